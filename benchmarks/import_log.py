"""Sampling 1,000 requests from a log of 1,000,000 rows, beside loading the same file with csv.DictReader.

Also times reading a set of 10,000 requests, beside json.loads. Run: python benchmarks/import_log.py [ROWS]
"""

import csv
import importlib.util
import os
import random
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

IMPORT = "import sys; from pytest_recjudge._cli import main; sys.exit(main(sys.argv[1:]))"
LOAD_ROWS = "import csv, sys; rows = list(csv.DictReader(open(sys.argv[1], newline='', encoding='utf-8')))"
TO_PARQUET = "import sys, pyarrow.csv as c, pyarrow.parquet as p; p.write_table(c.read_csv(sys.argv[1]), sys.argv[2])"
READ_SET = "import sys, pathlib, pytest_recjudge._files.sets as s; s.read_set(pathlib.Path(sys.argv[1]))"
LOAD_LINES = "import json, sys; rows = [json.loads(line) for line in open(sys.argv[1], encoding='utf-8')]"
COLUMNS = [
    "request_id",
    "user_id",
    "time",
    "arm",
    "position",
    "item_id",
    "title",
    "category",
    "price",
    "click",
    "dwell_s",
]


def write_log(path, rows, length, scattered=False):
    """`scattered` spreads the rows of each request over the whole file, as a warehouse may."""
    chance, start, requests = random.Random(0), datetime(2026, 5, 1), rows // length
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        for row in range(rows):
            request, position = divmod(row, requests)[::-1] if scattered else divmod(row, length)
            item, click = chance.randrange(50_000), chance.random() < 0.1
            moment = start + timedelta(seconds=request)
            shown = [
                position + 1,
                f"n{item}",
                f"Notes, part {item}, on a weekend of camping",
                f"c{item % 30}",
                item / 100,
            ]
            writer.writerow(
                [f"r{request}", f"u{request % 20_000}", moment, "ab"[request % 2], *shown, int(click), 30 * click]
            )


def measure(label, code, *arguments):
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-c", code, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{label} failed")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"{label:<52}{time.perf_counter() - started:7.1f}{usage.ru_utime + usage.ru_stime:7.1f}{megabytes:8.0f}")


def main(rows):
    print(f"{rows:,} rows; load average {os.getloadavg()[0]:.1f}\n{'':<52}{'wall s':>7}{'CPU s':>7}{'peak MB':>8}")
    with tempfile.TemporaryDirectory() as folder:
        log, parquet, out = (Path(folder, name) for name in ("log.csv", "log.parquet", "set.jsonl"))

        def sample(label, path, *options, size=1000):
            measure(label, IMPORT, "import", "table", path, "--out", out, "--force", "--sample", size, *options)
            assert len(out.read_bytes().splitlines()) == size

        write_log(log, rows, 10)
        measure("baseline: list(csv.DictReader)", LOAD_ROWS, log)
        sample("CSV, 10 rows a request", log)
        if importlib.util.find_spec("pyarrow"):
            subprocess.run([sys.executable, "-c", TO_PARQUET, log, parquet], check=True)
            sample("Parquet, 10 rows a request", parquet)
        write_log(log, rows, 10, scattered=True)
        sample("CSV, rows scattered, grouped by user and time", log, "--drop", "request_id")
        write_log(log, rows, 1)
        sample("CSV, 1 row a request, stratified by arm", log, "--stratify", "arm")
        measure(
            "the same log as interactions",
            IMPORT,
            "import",
            "interactions",
            log,
            "--out",
            out,
            "--force",
            "--sample",
            1000,
        )

        write_log(log, 100_010, 10)
        sample("importing 10,000 requests of 10 items", log, size=10_000)
        measure("baseline: json.loads of that set", LOAD_LINES, out)
        measure("reading and validating that set", READ_SET, out)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)

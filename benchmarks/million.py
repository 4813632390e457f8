"""The whole gate on two jobs' outputs, beside RecTools' metrics alone, as whole processes.

    uv venv peers && uv pip install -p peers rectools ranx pyarrow    # RecTools pins numpy and pandas
    python benchmarks/million.py --peers peers/bin/python [PART ...]

Each job wrote ten items a user to Parquet, and the metrics are nDCG, recall and MRR. The candidate is worse, so the
gate also explains its verdict. The exit status is 1 if a target is missed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import duckdb

HERE = Path(__file__).resolve().parent
PARTS = ["peers", "growth", "pytest", "memory"]
METRICS = ["ndcg@10", "recall@10", "mrr@10"]
ITEMS = 50_000
ROUNDS = 3
COMMAND = [sys.executable, "-c", "from pytest_recjudge._cli import main; exit(main())"]
COMPARE = [
    *COMMAND,
    "compare",
    "old.parquet",
    "new.parquet",
    "--truth=truth.parquet",
    f"--dimension={','.join(METRICS)}",
]
PYTEST = [sys.executable, "-m", "pytest", "-q", "-pno:hypothesispytest", "-pno:asyncio", "-pno:rerunfailures"]
TESTS = f"""
import os
from pathlib import Path

import pytest
from pytest_recjudge import assert_no_regression

pytestmark = pytest.mark.recjudge(Path(os.environ["SET"]), {METRICS}, recommender=Path(os.environ["LISTS"]))

def test_record(rec_run, rec_snapshot):
    assert rec_run == rec_snapshot

def test_gate(rec_run):
    assert_no_regression(rec_run, baseline="v1")
"""
missed = []


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float
    output: str

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.cpu:.1f} s of CPU, {self.megabytes:,.0f} MB"


def run(folder, *command, status=0, **variables):
    environment = {**os.environ, "PYTHONPATH": str(HERE.parent), **variables}
    with tempfile.TemporaryFile("w+") as log, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=errors)
        _, ended, used = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(ended)
        seconds = time.perf_counter() - start
        log.seek(0), errors.seek(0)
        if process.returncode != status:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{log.read()[-3000:]}{errors.read()[-3000:]}")
        return Cost(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, log.read())


def compare(folder, *options):
    cost = run(folder, *COMPARE, *options, status=1)
    if "ndcg@10 fell" not in cost.output:
        sys.exit(cost.output)
    return cost


def target(what, value, most):
    if value > most:
        missed.append(what)
    print(f"  {'MISSED' if value > most else 'holds '}  {what}: {value:,.3g}, at most {most:,g}")


def write_tables(folder, users):
    """A user likes one to five of the 200 items around a taste of their own. Each job shows ten of those 200."""
    database = duckdb.connect(config={"memory_limit": "1GB", "temp_directory": str(folder / "spilled")})
    database.execute("SET enable_progress_bar = false")
    places = f"range({users}) AS users(user_id), LATERAL (SELECT unnest(range(1, 11)) AS rank)"

    def item(salt, taste="hash(user_id)"):
        # A step that is prime to 200 repeats no item.
        step = f"[1, 3, 7, 9][1 + (hash('step {salt}' || user_id) % 4)::INT]"
        return f"(({taste} % {ITEMS} + (hash('{salt}' || user_id) % 200 + rank * {step}) % 200) % {ITEMS})::BIGINT"

    mistaken = "hash(user_id + (user_id % 4 = 0)::INT)"
    tables = {
        "old": f"SELECT user_id, {item('old')} AS item_id, rank FROM {places}",
        "new": f"SELECT user_id, {item('new', mistaken)} AS item_id, rank FROM {places}",
        "truth": f"SELECT user_id, {item('truth')} AS item_id FROM {places} WHERE rank <= 1 + user_id % 5",
    }
    for name, select in tables.items():
        database.sql(select).write_parquet(str(folder / f"{name}.parquet"))


def tables_of(root, users):
    folder = root / str(users)
    if not folder.exists():
        folder.mkdir(parents=True)
        # In a process of its own, since a child's peak memory starts from its parent's.
        run(HERE, sys.executable, "-c", f"import million; million.write_tables(million.Path(r'{folder}'), {users})")
    return folder


def our_figures(folder):
    cost = compare(folder, "--json=report.json", "--html=report.html")
    sizes = ", ".join(f"{kind} {(folder / f'report.{kind}').stat().st_size / 1e6:.1f} MB" for kind in ("html", "json"))
    print(f"  The gate with both reports: {cost}; {sizes}")
    [candidate] = json.loads((folder / "report.json").read_text())["runs"]
    return {name: figures["score"] for name, figures in candidate["dimensions"].items()}


def peers(root, args):
    print(f"{args.users:,} users.")
    folder = tables_of(root, args.users)
    ours = compare(folder)
    print(f"  The gate: {ours}")
    figures = our_figures(folder)
    rectools = run(folder, args.peers, HERE / "million_peers.py", "rectools")
    print(f"  RecTools, the metrics alone: {rectools}")
    target("time / RecTools'", ours.seconds / rectools.seconds, 1)
    target("MB", ours.megabytes, 2000)
    _agree("RecTools", figures, rectools)
    print("A tenth of them, since ranx takes minutes on all.")
    tenth = tables_of(root, args.users // 10)
    _agree("ranx", our_figures(tenth), run(tenth, args.peers, HERE / "million_peers.py", "ranx"))


def _agree(peer, figures, cost):
    theirs = json.loads(cost.output)
    target(f"difference from {peer}", max(abs(figures[name] - theirs[name]) for name in METRICS), 1e-9)


def growth(root, args):
    print("A tenth of the users, half of them, and all.")
    costs = {}
    for users in (args.users // 10, args.users // 2, args.users):
        costs[users] = compare(tables_of(root, users))
        print(f"  {users:,}: {costs[users]}")
    target("CPU, all / a tenth", costs[args.users].cpu / costs[args.users // 10].cpu, 11)


def under_pytest(root, args):
    tables = tables_of(root, args.users // 10)
    print(f"{args.users // 10:,} requests under pytest, in {ROUNDS} rounds. The set is the table of truth.")
    rounds = [_record_and_gate(tables, "truth.parquet") for _ in range(ROUNDS)]
    for what in rounds[0]:
        costs = sorted(one[what] for one in rounds)
        print(f"  {what.capitalize()}: {costs[ROUNDS // 2]} ({costs[0].seconds:.1f} to {costs[-1].seconds:.1f} s)")
        target(f"seconds for {what}", costs[ROUNDS // 2].seconds, 20)
    print("The same requests as JSON Lines, each of which is validated and held in memory. These have no target.")
    for what, cost in _record_and_gate(tables, "requests.jsonl").items():
        print(f"  {what.capitalize()}: {cost}")


def _record_and_gate(tables, set_file):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for table in tables.glob("*.parquet"):
            (folder / table.name).symlink_to(table)
        requests = f"""SELECT user_id AS id, {{'id': user_id}} AS user, list(item_id) AS truth
            FROM '{tables / "truth.parquet"}' GROUP BY user_id ORDER BY user_id"""
        duckdb.execute(f"COPY ({requests}) TO '{folder / 'requests.jsonl'}'")
        (folder / "pyproject.toml").write_text("[tool.pytest.ini_options]\n[tool.recjudge]\n")
        (folder / "test_lists.py").write_text(TESTS)
        record = [*PYTEST, "-k", "test_record", "--snapshot-update"]
        costs = {
            "recording": run(folder, *record, SET=set_file, LISTS="old.parquet"),
            "gating": run(folder, *PYTEST, "-k", "test_gate", status=1, SET=set_file, LISTS="new.parquet"),
            "recording other lists over it": run(folder, *record, SET=set_file, LISTS="new.parquet"),
        }
    if "ndcg@10 fell" not in costs["gating"].output:
        sys.exit(costs["gating"].output)
    return costs


def memory(root, args):
    print("Ten times the users.")
    fewer, more = (compare(tables_of(root, users)) for users in (args.users, 10 * args.users))
    print(f"  {args.users:,}: {fewer}\n  {10 * args.users:,}: {more}")
    print(f"  {(more.megabytes - fewer.megabytes) * 2**20 / (9 * args.users):,.0f} bytes for each further user")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; default: all")
    parser.add_argument("--peers", type=os.path.abspath, metavar="PYTHON", help="one that has RecTools and ranx")
    parser.add_argument("--users", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="write the tables here, and leave them")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    if "peers" in (args.parts or PARTS) and not args.peers:
        parser.error("the part peers needs --peers")
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as folder:
        for part in args.parts or PARTS:
            measure = {"peers": peers, "growth": growth, "pytest": under_pytest, "memory": memory}[part]
            measure((args.keep or Path(folder)).absolute(), args)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())

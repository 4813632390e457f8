"""`recjudge recif` at the size of RecIF-Bench's `video` task, beside the cost of `json.load` on the same file.

The data is synthetic. Each command runs in a process of its own, from start-up to its last line of output.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

GENERATIONS = 128
MOST_SECONDS, MOST_GB = 30, 3
RECJUDGE = [sys.executable, "-c", "from pytest_recjudge._cli import main; raise SystemExit(main())"]
JSON_LOAD = [sys.executable, "-c", "import json, sys; json.load(open(sys.argv[1], encoding='utf-8'))"]


def write_files(folder, samples, history, catalogue):
    """Gives the generations file, and its pass@32 as counted here."""
    rng = random.Random(0)
    numbers = rng.sample(range(8192**3), catalogue)
    ids = [f"<|sid_begin|><s_a_{n >> 26}><s_b_{n >> 13 & 8191}><s_c_{n & 8191}><|sid_end|>" for n in numbers]
    with (folder / "sid2pid.json").open("w") as file:
        entries = (
            f'"{n}": [{{"pid": {at + 1}, "count": 2, "count_after_downsample": 1}}]' for at, n in enumerate(numbers)
        )
        file.write("{" + ", ".join(entries) + "}")
    path, passed = folder / "test_generated.json", 0
    with path.open("w", encoding="utf-8") as file:
        file.write('{"model_name": "synthetic", "task_name": "video", "split": "test", "samples": {')
        for number in range(samples):
            truth, generated = rng.sample(range(catalogue), 10), rng.choices(range(catalogue), k=GENERATIONS)
            generated[rng.randrange(GENERATIONS)] = rng.choice(truth)
            passed += not set(truth).isdisjoint(generated[:32])
            sample = {
                "prompt": "用户看过这些视频：" + "".join(rng.choices(ids, k=history)),
                "generations": [ids[at] for at in generated],
                "ground_truth": "".join(ids[at] for at in truth),
                "logprobs": [-20 * rng.random() for _ in generated],
                "metadata": {"answer_pid": [at + 1 for at in truth]},
            }
            file.write(f'{", " if number else ""}"{number}": {json.dumps(sample, ensure_ascii=False)}')
        file.write("}}")
    return path, passed / samples


def measure(name, command, folder):
    """Prints wall time, CPU time and peak memory. Gives whether they are within the limits, and the output."""
    started = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds, gigabytes = time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e9
    if status:
        raise SystemExit(f"{name} failed: {command}")
    print(f"{name:<36}{seconds:7.1f} s{usage.ru_utime + usage.ru_stime:7.1f} s CPU{gigabytes:7.2f} GB", flush=True)
    return seconds < MOST_SECONDS and gigabytes < MOST_GB, output


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=38_781)
    parser.add_argument("--history", type=int, default=100, help="semantic ids in each prompt")
    parser.add_argument("--catalogue", type=int, default=200_000, help="entries in the id map")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        path, expected = write_files(folder, args.samples, args.history, args.catalogue)
        size = f"{path.stat().st_size / 1e6:,.0f} MB"
        print(f"{args.samples:,} samples of {GENERATIONS} generations, {size}; load {os.getloadavg()[0]:.1f}")
        measure("json.load alone", [*JSON_LOAD, path], folder)
        command = [*RECJUDGE, "recif", path]
        within, output = measure("12 metrics, --json", [*command, "--json"], folder)
        figures = json.loads(output)["video"]
        if max(abs(figures[metric] - expected) for metric in ("pass@32", "pid_pass@32")) > 1e-9:
            raise SystemExit(f"pass@32 should be {expected}: {figures}")
        within &= measure("12 metrics with intervals", command, folder)[0]
        within &= measure("the same, top_k_by_logprobs", [*command, "--selection", "top_k_by_logprobs"], folder)[0]
    print(f"{'Within' if within else 'NOT within'} {MOST_SECONDS} s and {MOST_GB} GB.")
    return not within


if __name__ == "__main__":
    sys.exit(main())

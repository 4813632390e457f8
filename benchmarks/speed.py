"""Whole processes against a stand-in judge on loopback, beside pydantic-evals and hand-written pytest + litellm.

python benchmarks/speed.py [PART ...] [--release CHECKOUT]

Rivals take turns within each round, and figures are medians. pydantic-evals is installed into a virtual environment
of its own, unless --peer-python names one that has it. With --release, that checkout runs cold, warm and large too.
The part `instructions` needs it and valgrind. Its counts repeat to under 1%, so they show what times on a shared
machine cannot. The exit status is 1 if a target is missed.
"""

import argparse
import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from urllib.request import ProxyHandler, build_opener

from speed_support import projects

SUPPORT = Path(__file__).parent / "speed_support"
PARTS = ["cold", "warm", "unrelated", "large", "candidate", "interrupt", "instructions"]
REQUESTS, AT_ONCE, DELAY = 1000, 64, 0.2
FLOOR = REQUESTS / AT_ONCE * DELAY
FOUR = ["content_quality", "interest_match", "diversity", "novelty"]
# Plugins that only our own tests need would pad every baseline.
PYTEST = [sys.executable, "-m", "pytest", "-q", "-pno:hypothesispytest", "-pno:asyncio", "-pno:rerunfailures"]
OURS = [*PYTEST, "test_floor.py"]


@dataclass
class Timing:
    seconds: float
    cpu: float
    megabytes: float
    calls: int


class Bench:
    def __init__(self, folder, port, rounds, peer_python, release):
        self.folder, self.rounds, self.peer_python = folder, rounds, peer_python
        self.address = f"http://127.0.0.1:{port}"
        self.missed = 0
        #: What to put before a command so that it runs the release.
        self.as_release = ["env", f"PYTHONPATH={release.resolve()}"] if release else None

    def calls(self, delay=None):
        """Since the last time."""
        query = "" if delay is None else f"?delay={delay}"
        with build_opener(ProxyHandler({})).open(f"{self.address}/control{query}", b"") as response:
            return json.load(response)

    def project(self, name, rows, dimensions):
        shutil.rmtree(self.folder / name, ignore_errors=True)
        return projects.write_project(self.folder / name, f"{self.address}/v1", rows, dimensions)

    def start(self, folder, command, log):
        environment = {**os.environ, "JUDGE_URL": f"{self.address}/v1"}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        return subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)

    def run(self, folder, command, *, cold=False):
        if cold:
            shutil.rmtree(folder / ".recjudge", ignore_errors=True)
        self.calls()
        with tempfile.TemporaryFile("w+") as log:
            started = time.perf_counter()
            process = self.start(folder, command, log)
            _, process.returncode, used = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
            if process.returncode:
                log.seek(0)
                sys.exit(f"{' '.join(map(str, command))} failed:\n{log.read()[-3000:]}")
        return Timing(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, self.calls())

    def race(self, rivals, *, calls, cold=False, rounds=None):
        """`rivals` maps a name to a folder and a command. Each must make exactly `calls` calls."""
        timings = {name: [] for name in rivals}
        for _ in range(rounds or self.rounds):
            for name, (folder, command) in rivals.items():
                timings[name].append(timing := self.run(folder, command, cold=cold))
                if timing.calls != calls:
                    sys.exit(f"{name} made {timing.calls} calls, not {calls}")
        medians = []
        for name, runs in timings.items():
            medians.append(middle := Timing(*map(median, zip(*(vars(run).values() for run in runs), strict=True))))
            spread = f"({min(run.seconds for run in runs):.2f} to {max(run.seconds for run in runs):.2f})"
            print(f"  {name:44}{middle.seconds:7.2f} s {spread:18}{middle.cpu:6.2f} s CPU{middle.megabytes:7.0f} MB")
        return medians

    def target(self, what, value, most):
        self.verdict(value <= most, f"{what}: {value:,.2f}, at most {most:,g}")

    def verdict(self, holds, text):
        self.missed += not holds
        print(f"  {'holds ' if holds else 'MISSED'}  {text}")

    def peer(self):
        if not self.peer_python:
            subprocess.run([sys.executable, "-m", "venv", self.folder / "peer"], check=True)
            self.peer_python = self.folder / "peer/bin/python"
            packages = ["pydantic-evals", "pydantic-ai-slim[openai]"]
            subprocess.run([self.peer_python, "-m", "pip", "install", "-q", *packages], check=True)
        ask = "from importlib.metadata import version; print(version('pydantic-evals'))"
        return self.peer_python, subprocess.check_output([self.peer_python, "-c", ask], text=True).strip()


def one_call_each(bench):
    folder = bench.project("small", projects.requests(REQUESTS, 1), FOUR[:1])
    shutil.copy(SUPPORT / "by_hand.py", folder / "test_by_hand.py")
    return folder


def cold(bench):
    folder, (python, version) = one_call_each(bench), bench.peer()
    print(f"Cold: {REQUESTS:,} requests, one call each, {AT_ONCE} at a time, {DELAY} s a call. Floor {FLOOR:.2f} s.")
    bench.calls(DELAY)
    rivals = {
        "pytest-recjudge, direct": (folder, OURS),
        "pytest-recjudge, through litellm": (folder, [*OURS, "--recjudge-judge=litellm"]),
        "hand-written pytest + litellm": (folder, [*PYTEST, "-pno:recjudge", "test_by_hand.py"]),
        f"pydantic-evals {version}": (folder, [python, SUPPORT.resolve() / "with_pydantic_evals.py"]),
    }
    if release := bench.as_release:
        rivals["the release, direct"] = folder, [*release, *OURS]
        rivals["the release, through litellm"] = folder, [*release, *OURS, "--recjudge-judge=litellm"]
    direct, litellm, by_hand, peer, *released = bench.race(rivals, calls=REQUESTS, cold=True)
    for name, ours, theirs in zip(["direct", "through litellm"], [direct, litellm], released, strict=False):
        bench.target(f"{name} / the release", ours.seconds / theirs.seconds, 1)
    bench.target("direct / floor", direct.seconds / FLOOR, 1.4)
    bench.target("through litellm / pydantic-evals", litellm.seconds / peer.seconds, 1)
    bench.target("direct / pydantic-evals", direct.seconds / peer.seconds, 0.5)
    bench.target("through litellm / hand-written", litellm.seconds / by_hand.seconds, 1)


def warm_and_replay(bench, name, prefix):
    """Two rivals, for which a cache is filled and a version recorded."""
    rows = projects.requests(REQUESTS, 1)
    cached, recorded = (bench.project(f"{name} {kind}", rows, FOUR[:1]) for kind in ("cached", "recorded"))
    bench.run(cached, [*prefix, *OURS])
    bench.run(recorded, [*prefix, *PYTEST, "test_record.py", "--snapshot-update"])
    shutil.rmtree(recorded / ".recjudge")
    return {
        f"{name}, warm cache": (cached, [*prefix, *OURS]),
        f"{name}, replay": (recorded, [*prefix, *OURS, "--recjudge-mode=replay"]),
    }


def warm(bench):
    print(f"Warm and replay: the same {REQUESTS:,} requests.")
    bench.calls(0)
    folder = one_call_each(bench)
    by_hand = [*PYTEST, "-pno:recjudge", "test_by_hand.py"]
    bench.run(folder, by_hand)
    rivals = {
        "empty parametrized tests": (folder, [*PYTEST, "-pno:recjudge", "test_empty.py"]),
        "hand-written, warm cache": (folder, by_hand),
        **warm_and_replay(bench, "pytest-recjudge", []),
    }
    if bench.as_release:
        rivals |= warm_and_replay(bench, "the release", bench.as_release)
    empty, _, cached, replayed, *released = bench.race(rivals, calls=0, rounds=3 * bench.rounds)
    for name, ours, theirs in zip(["warm", "replay"], [cached, replayed], released, strict=False):
        bench.target(f"{name} / the release", ours.seconds / theirs.seconds, 1)
    for name, timing in [("warm", cached), ("replay", replayed)]:
        bench.target(f"{name} / empty tests", timing.seconds / empty.seconds, 1.4)
        bench.target(f"{name}, MB", timing.megabytes, 150)


def unrelated(bench):
    print("An unrelated run. It takes a quiet machine to see a difference this small.")
    folder = one_call_each(bench)
    for name, module in [("1 test", "test_one.py"), (f"{REQUESTS:,} tests", "test_empty.py")]:
        rivals = {
            f"{name}, -p no:recjudge": (folder, [*PYTEST, "-pno:recjudge", module]),
            f"{name}, installed": (folder, [*PYTEST, module]),
        }
        without, installed = bench.race(rivals, calls=0, rounds=7 * bench.rounds)
        bench.target("installed / turned off", installed.seconds / without.seconds, 1.05)


def large(bench):
    print(f"Large, warm: 10 items and {len(FOUR)} dimensions a request.")
    bench.calls(0)
    folders = {n: bench.project(f"large{n}", projects.requests(n, 10), FOUR) for n in (REQUESTS, 10 * REQUESTS)}
    chosen = [row for row in projects.requests(10 * REQUESTS, 10) if row["tags"]]
    due = len({item["id"] for row in chosen for item in row["items"]}) + len(chosen) * (10 + 2)
    selected = bench.run(folders[10 * REQUESTS], [*OURS, "-k", "chosen"])
    bench.verdict(selected.calls == due, f"-k selects {len(chosen)}: {selected.calls} calls, and {due} are theirs")
    for folder in folders.values():
        bench.run(folder, OURS)
    rivals = {f"{n:,} requests": (folder, OURS) for n, folder in folders.items()}
    if bench.as_release:
        rivals[f"the release, {REQUESTS:,} requests"] = folders[REQUESTS], [*bench.as_release, *OURS]
    small, big, *released = bench.race(rivals, calls=0)
    for theirs in released:
        bench.target(f"{REQUESTS:,} requests / the release", small.seconds / theirs.seconds, 1)
    bench.target("10,000 / 1,000", big.seconds / small.seconds, 12)
    bench.target("10,000, MB", big.megabytes, 1500)


def candidate(bench):
    print(f"A candidate that replaces a tenth of the items of {REQUESTS:,} lists, with {len(FOUR)} dimensions.")
    bench.calls(0)
    rows = projects.requests(REQUESTS, 10)
    folder = bench.project("candidate", rows, FOUR)
    first = bench.run(folder, OURS)
    places = random.Random(1).sample([(row, n) for row in range(REQUESTS) for n in range(10)], REQUESTS)
    for row, n in places:
        rows[row]["items"][n] = projects.post(f"new{row}-{n}")
    projects.write_set(folder, rows)
    lists, calls = len({row for row, _ in places}), bench.run(folder, OURS).calls
    due = f"2 x {len(places):,} new items + 2 x {lists:,} changed lists"
    bench.verdict(calls == 2 * len(places) + 2 * lists, f"{calls:,} calls for {due}; the baseline took {first.calls:,}")


def interrupt(bench):
    print("Ctrl-C while the judge holds its calls.")
    folder = one_call_each(bench)
    bench.calls(30)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for judge in ("direct", "litellm"):
        waits = []
        for _ in range(bench.rounds):
            shutil.rmtree(folder / ".recjudge", ignore_errors=True)
            process, calls = bench.start(folder, [*OURS, f"--recjudge-judge={judge}"], subprocess.DEVNULL), 0
            while (calls := calls + bench.calls()) < AT_ONCE and process.poll() is None:
                time.sleep(0.05)
            started = time.perf_counter()
            process.send_signal(signal.SIGINT)
            if process.wait() != 2:
                sys.exit(f"pytest ended with status {process.returncode}, and not as interrupted")
            waits.append(time.perf_counter() - started)
        bench.target(f"{judge}, seconds to exit", median(waits), 2)


def instructions(bench):
    if not (bench.as_release and shutil.which("valgrind")):
        print("Instructions are not counted, since that needs --release and valgrind.")
        return
    print(f"Instructions, in millions, for the same {REQUESTS:,} requests.")
    bench.calls(0)
    sides = {"pytest-recjudge": [], "the release": bench.as_release}
    warmed = {name: [*warm_and_replay(bench, name, prefix).values()] for name, prefix in sides.items()}
    cases = {
        "warm": (0, []),
        "replay": (1, ["--recjudge-mode=replay"]),
        "cold, direct": (0, []),
        "cold, through litellm": (0, ["--recjudge-judge=litellm"]),
    }
    for what, (project, options) in cases.items():
        folders = [warmed[name][project][0] for name in sides]
        for folder in folders if what.startswith("cold") else ():
            shutil.rmtree(folder / ".recjudge")
        with ThreadPoolExecutor(2) as threads:
            ours, theirs = threads.map(partial(_counted, bench, options), folders, sides.values())
        bench.verdict(ours <= theirs, f"{what}: {ours / 1e6:,.0f}, and the release {theirs / 1e6:,.0f}")


def _counted(bench, options, folder, prefix):
    valgrind = ["valgrind", "--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={os.devnull}"]
    with tempfile.TemporaryFile("w+") as log:
        process = bench.start(folder, [*prefix, *valgrind, *OURS, *options], log)
        failed = process.wait()
        log.seek(0)
        output = log.read()
    if failed:
        sys.exit(output[-3000:])
    return int(re.search(rf"=={process.pid}== I\s+refs:\s+([\d,]+)", output)[1].replace(",", ""))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; default: all")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peer-python", help="a Python that has pydantic-evals and the openai client")
    parser.add_argument("--release", type=Path, metavar="CHECKOUT", help="an earlier release, to compare with")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="build the projects here, and leave them")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    sys.stdout.reconfigure(line_buffering=True)
    print(f"Load average at the start: {os.getloadavg()[0]:.1f}")
    server = subprocess.Popen([sys.executable, SUPPORT / "server.py"], stdout=subprocess.PIPE)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            port = int(server.stdout.readline())
            bench = Bench(args.keep or Path(scratch), port, args.rounds, args.peer_python, args.release)
            for part in args.parts or PARTS:
                globals()[part](bench)
    finally:
        server.kill()
    return 1 if bench.missed else 0


if __name__ == "__main__":
    sys.exit(main())

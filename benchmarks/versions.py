"""What a version costs: bytes and lines in git, and the memory and CPU time of a gate on a large set.

python benchmarks/versions.py [PART ...] [--release CHECKOUT]

With --release, that checkout does the same work in the same run. The exit status is 1 if a target is missed.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from speed_support.projects import WORDS

HERE = Path(__file__).resolve().parents[1]
PARTS = ["movielens", "histories", "many", "trend"]
PYTEST = [sys.executable, "-m", "pytest", "-q", "-pno:hypothesispytest", "-pno:asyncio", "-pno:rerunfailures"]
RECORD = [*PYTEST, "-k", "test_record", "--snapshot-update"]
GATE = [*PYTEST, "-k", "test_gate"]
TESTS = """
import pytest
from pytest_recjudge import assert_no_regression

pytestmark = pytest.mark.recjudge("feed", dimensions={dimensions})

def test_record(rec_run, rec_snapshot):
    assert rec_run == rec_snapshot

def test_gate(rec_run):
    assert_no_regression(rec_run, baseline="v1")
"""
RUBRIC = """
question = "Is the title short?"
scope = "item"
evidence = ["item.title"]
rule = "rules:is_short"
levels = { 0 = "Long.", 1 = "Middling.", 2 = "Short." }
"""
RULE = """
def is_short(evidence):
    length = len(evidence["item.title"])
    return (length < 36) + (length < 32), f"It has {length} characters."
"""
missed = []


class Project:
    """A user's project in a git repository, run with the plugin of one checkout."""

    def __init__(self, folder, checkout, dimensions):
        self.folder, self.checkout = folder, checkout
        self.set = folder / "golden/sets/feed.jsonl"
        self.set.parent.mkdir(parents=True, exist_ok=True)
        self.write("pyproject.toml", "[tool.pytest.ini_options]\n[tool.recjudge]\n")
        self.write("golden/test_feed.py", TESTS.format(dimensions=dimensions))

    def write(self, name, text):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(text)

    def run(self, *command):
        """Gives the seconds of CPU and the peak megabytes."""
        environment = {**os.environ, "PYTHONPATH": str(self.checkout)}
        with tempfile.TemporaryFile("w+") as log:
            process = subprocess.Popen(command, cwd=self.folder, env=environment, stdout=log, stderr=log)
            _, process.returncode, used = os.wait4(process.pid, 0)
            if process.returncode:
                log.seek(0)
                sys.exit(f"{' '.join(map(str, command))} failed:\n{log.read()[-3000:]}")
        return used.ru_utime + used.ru_stime, used.ru_maxrss / 1024

    def git(self, *arguments, given=None):
        command = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.org", *arguments]
        return subprocess.check_output(command, cwd=self.folder, input=given, text=True)

    def commit(self):
        """Gives the files that changed under versions/, and the lines added to those that GitHub would show."""
        self.git("add", "golden/versions")
        rows = [row.split("\t") for row in self.git("diff", "--cached", "--numstat", "--no-renames").splitlines()]
        paths = "".join(f"{path}\n" for _, _, path in rows)
        marks = self.git("check-attr", "--stdin", "linguist-generated", given=paths).splitlines()
        self.git("commit", "--quiet", "--allow-empty", "--message", "Record")
        shown = [int(added) for (added, _, _), mark in zip(rows, marks, strict=True) if not mark.endswith(": set")]
        return len(rows), sum(shown)

    def megabytes(self):
        return sum(path.stat().st_size for path in self.folder.glob("golden/versions/**/*") if path.is_file()) / 1e6


def target(what, value, most):
    holds = value <= most
    if not holds:
        missed.append(what)
    print(f"  {'holds ' if holds else 'MISSED'}  {what}: {value:,.2f}, at most {most:,g}")


def replace_an_item_in_a_tenth(project):
    requests = [json.loads(line) for line in project.set.read_text("utf-8").splitlines()]
    films = {item["id"]: item for request in requests for item in request["items"]}
    dice = random.Random(0)
    for request in dice.sample(requests, len(requests) // 10):
        shown = {item["id"] for item in request["items"]}
        request["items"][0] = films[dice.choice(sorted(films.keys() - shown))]
        request.pop("behavior", None)
    project.set.write_text("".join(json.dumps(request) + "\n" for request in requests))


def movielens(folder, checkouts, data):
    print("2,000 MovieLens requests, with interest_match and diversity by the embedded judge.")
    first = {}
    for name, checkout in checkouts.items():
        project = Project(folder / f"movielens-{name}", checkout, ["interest_match", "diversity"])
        project.write("pyproject.toml", f'[tool.pytest.ini_options]\n[tool.recjudge]\ncache = "{folder}/cache"\n')
        importing = ["import", "movielens", str(data), "--per-user=10", "--sample=2000", f"--out={project.set}"]
        project.run(sys.executable, "-c", f"from pytest_recjudge._cli import main; exit(main({importing}))")
        if len(project.set.read_bytes().splitlines()) != 2000:
            sys.exit(f"{data} gives fewer than 2,000 requests.")
        project.git("init", "--quiet")
        project.run(*RECORD)
        first[name] = project.megabytes()
        print(f"  {name}: the first version: {first[name]:.2f} MB, {project.commit()[0]:,} files")
        project.run(*RECORD)
        unchanged, _ = project.commit()
        project.run(*RECORD, "--recjudge-version=v2")
        second = project.megabytes() - first[name]
        print(f"  {name}: a second with the same lists: {second:.2f} MB more, {project.commit()[0]:,} files")
        replace_an_item_in_a_tenth(project)
        project.run(*RECORD)
        files, lines = project.commit()
        print(f"  {name}: 200 other lists, recorded in place: {lines:,} reviewable lines, {files:,} files")
        if name == "ours":
            target("files that unchanged lists change", unchanged, 0)
            target("reviewable lines for 200 lists", lines, 220)
    if "release" in first:
        target("first version / release's", first["ours"] / first["release"], 0.2)


def large_project(folder, checkout, requests, items, history):
    """Lists and histories draw on 20,000 posts, and one rule scores every item."""
    project = Project(folder, checkout, ["short_title"])
    project.write("golden/rubrics/short_title.toml", RUBRIC)
    project.write("golden/rules.py", RULE)
    dice = random.Random(0)
    posts = []
    for number in range(20_000):
        title = f"{' '.join(dice.sample(WORDS, 5))} {number}"
        posts.append(json.dumps({"id": f"n{number}", "title": title, "category": dice.choice(WORDS)}))
    with project.set.open("w") as file:
        for number in range(requests):
            drawn = dice.sample(posts, items + history)
            user = f'{{"id": "u{number}", "history": [{", ".join(drawn[items:])}]}}'
            file.write(f'{{"id": "r{number}", "user": {user}, "items": [{", ".join(drawn[:items])}]}}\n')
    return project


def record_and_gate(name, project):
    recording, _ = project.run(*RECORD)
    cpu, megabytes = project.run(*GATE)
    stored = f"{project.megabytes():.0f} MB on disk, recorded in {recording:.0f} s of CPU"
    print(f"  {name}: {stored}; the gate takes {cpu:.1f} s of CPU and {megabytes:,.0f} MB")
    return cpu, megabytes


def histories(folder, checkouts, _):
    print("10,000 requests of 20 items and histories of 200, with one rule.")
    found = {}
    for name, checkout in checkouts.items():
        found[name] = record_and_gate(name, large_project(folder / f"histories-{name}", checkout, 10_000, 20, 200))
    target("MB", found["ours"][1], 1000)
    if "release" in found:
        target("CPU / release's", found["ours"][0] / found["release"][0], 0.333)


def many(folder, checkouts, _):
    print("Requests of 10 items and histories of 5, with one rule.")
    found = {}
    for name, checkout in checkouts.items():
        # The targets are not relative to the release, and the larger set would take it many minutes.
        for requests in (10_000, 100_000) if name == "ours" else (10_000,):
            project = large_project(folder / f"many-{name}-{requests}", checkout, requests, 10, 5)
            found[name, requests] = record_and_gate(f"{name}, {requests:,}", project)
    target("100,000, MB", found["ours", 100_000][1], 4000)
    target("CPU, 100,000 / 10,000", found["ours", 100_000][0] / found["ours", 10_000][0], 12)


def trend(folder, checkouts, _):
    print("200 recordings of 2,000 requests on three metrics. Each changes a tenth of the lists.")
    sys.path.insert(0, str(HERE))
    from pytest_recjudge import evaluate
    from pytest_recjudge._versions.recorder import Recorder

    dimensions = ["ndcg@10", "recall@10", "mrr@10"]
    project = Project(folder / "trend", checkouts["ours"], dimensions)
    project.git("init", "--quiet")
    dice, films = random.Random(0), [str(film) for film in range(200)]
    requests = [{"id": f"r{n}", "user": {"id": f"u{n}"}, "truth": dice.sample(films, 10)} for n in range(2000)]
    for number in range(200):
        changed = [{**one, "items": dice.sample(films, 10)} for one in dice.sample(requests, 200 if number else 2000)]
        recorder = Recorder(project.folder / "golden", "v1")
        recorder.results = list(evaluate(changed, dimensions, name="feed", root=project.folder))
        recorder.save({}, {}, {})
        project.git("add", "golden/versions")
        project.git("commit", "--quiet", "--message", f"Retrain {number}")
    cpu, _ = project.run(sys.executable, "-c", "from pytest_recjudge._cli import main; exit(main(['trend']))")
    target("seconds of CPU for the trend, git's included", cpu, 10)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; default: all")
    parser.add_argument("--release", type=Path, metavar="CHECKOUT", help="an earlier release, to compare with")
    parser.add_argument("--data", type=Path, default=HERE.parent / "shared/data/movielens")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="build the projects here, and leave them")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    sys.stdout.reconfigure(line_buffering=True)
    checkouts = {"ours": HERE}
    if args.release:
        checkouts["release"] = args.release.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        for part in args.parts or PARTS:
            globals()[part]((args.keep or Path(scratch)).resolve(), checkouts, args.data.resolve())
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())

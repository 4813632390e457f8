"""Makes a gate of every kind, and lists the keys of its `data`. `python -m tests.release.gate_data` adds to the pin."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.server import JudgeServer

PIN = Path(__file__).with_name("gate_data.txt")
#: Below these, the keys are users' names and levels.
KEYED_BY_USERS = (".distribution", ".statuses", ".causes", ".sources", "latency.kappa")
TESTS = """
import contextlib, pytest
from pytest_recjudge import *

def feed(worth, arm=None):
    def items(n):
        return [{"id": f"n{n}-{w}", "title": f"Post {n} worth {w}", "category": "a"} for w in worth]

    def more(n):
        return {"arm": arm, "tags": [f"t{n % 2}"], "behavior": {f"n{n}-{worth[0]}": {"click": n % 2}}}

    return [{"id": f"{arm or 'r'}{n}", "user": {"id": f"{arm}{n}"}, "items": items(n), **more(n)} for n in range(12)]

def judged(requests, judge="main"):
    return evaluate(requests, ["quality"], judge=judge, name="feed")

@pytest.mark.recjudge(feed([0, 1, 2]), ["quality"], name="feed")
def test_gates(rec_run, rec_benchmark):
    other, arms = judged(feed([0, 1, 2]), "other"), judged(feed([1, 2], "control") + feed([0, 1], "new"))
    for gate in [
        lambda: assert_scores(rec_run, {"quality": 1}, weights={"quality": 1}, composite=1),
        lambda: assert_no_regression(judged(feed([0, 1])), rec_run, must_pass="r0"),
        lambda: assert_no_regression(other, rec_run),
        lambda: assert_experiment(arms),
        lambda: assert_kappa(other, "quality", 0.1),
        lambda: assert_judges_agree(rec_run, "other", baseline=judged(feed([0, 1]))),
        lambda: assert_judge_sane(rec_run, sample=3, probes="repeat"),
        lambda: assert_latency(rec_benchmark(calls=2), p95=60),
    ]:
        with contextlib.suppress(AssertionError):
            gate()
"""


def reply(call):
    worth = int(call.evidence.split("worth ")[1][0])
    return worth if call.body["model"] == "main" else min(2, worth + 1)


def write_project(root, url):
    judges = "".join(
        f'[tool.recjudge.judges.{n}]\nmodel = "openai/{n}"\napi_base = "{url}"\n' for n in ("main", "other")
    )
    labels = [f"r{n},n{n}-{w},quality,{rater},{w}\n" for n in range(12) for w in range(3) for rater in "ab"]
    files = {
        "pyproject.toml": f'[tool.pytest.ini_options]\n[tool.recjudge]\njudge = "main"\n{judges}',
        "golden/rubrics/quality.toml": 'question = "Good?"\nscope = "item"\nevidence = ["item.title"]\n'
        '[levels]\n0 = "No."\n1 = "Partly."\n2 = "Yes."\n',
        "golden/labels/feed.csv": "case,item,dimension,rater,score\n" + "".join(labels),
        "golden/test_gates.py": TESTS,
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")


def paths(value, path):
    yield path
    if isinstance(value, list):
        for entry in value:
            yield from paths(entry, f"{path}[]")
    elif isinstance(value, dict) and not path.endswith(KEYED_BY_USERS):
        for key, entry in value.items():
            yield from paths(entry, f"{path}.{key}")


def keys_in(report):
    return {path for gate in report["gates"] for path in paths(gate["data"], gate["name"])}


def pinned():
    return set(PIN.read_text(encoding="utf-8").splitlines())


def main():
    server = JudgeServer()
    server.reply = reply
    with TemporaryDirectory() as folder:
        write_project(Path(folder), server.url)
        subprocess.run([sys.executable, "-m", "pytest", "-q", "--recjudge-json=report.json"], cwd=folder, check=True)
        found = keys_in(json.loads(Path(folder, "report.json").read_bytes()))
    server.close()
    PIN.touch()
    PIN.write_text("\n".join(sorted(pinned() | found)) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()

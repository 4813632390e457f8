"""A run that does not use the plugin pays nothing for it."""

import json
import re

PROBE = """
import json, os, sys, threading

def pytest_unconfigure():
    with open(os.environ["PROBE"], "w") as file:
        json.dump({"modules": sorted(sys.modules), "threads": threading.active_count(), "sockets": SOCKETS}, file)

SOCKETS = []
sys.addaudithook(lambda event, args: SOCKETS.append(event) if event == "socket.__new__" else None)
"""


def test_it_imports_prints_and_creates_nothing(project, monkeypatch, tmp_path):
    project.write("conftest.py", PROBE)
    project.write("test_other.py", "def test_other():\n    assert True\n")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("PROBE", str(tmp_path / "probe.json"))

    def observe(*args):
        outcome = project.pytest("-q", *args, subprocess=True)
        outcome.assert_outcomes(passed=1)
        seen = json.loads((tmp_path / "probe.json").read_text())
        files = sorted(path.name for path in project.root.iterdir() if not path.name.startswith("runpytest"))
        return set(seen.pop("modules")), seen, files, re.sub(r"in [\d.]+s", "", outcome.stdout.str()), outcome.errlines

    modules_without, *without = observe("-p", "no:recjudge")
    modules_with, *with_plugin = observe()
    assert modules_with - modules_without == {"pytest_recjudge", "pytest_recjudge.plugin"}
    assert not {"litellm", "scipy", "numpy", "pydantic"} & modules_with
    assert with_plugin == without


def test_pytest_rewrites_the_users_asserts_and_not_ours(project):
    project.tests("""
        import sys

        def test_loaders():
            assert type(sys.modules[assert_scores.__module__].__loader__).__name__ == "SourceFileLoader"
            assert type(__loader__).__name__ == "AssertionRewritingHook"
    """)
    project.pytest(subprocess=True).assert_outcomes(passed=1)

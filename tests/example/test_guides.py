"""Follows each guide as it is written, and looks for the output that it quotes."""

import csv
import re
import shlex
import shutil
import subprocess

import pytest

from pytest_recjudge import evaluate, load_version
from pytest_recjudge._model.labels import change_fingerprint
from pytest_recjudge._scoring.rescoring import moved_judgments

from ..conftest import CHECKOUT

pytestmark = pytest.mark.slow

STEP = re.compile(r"^```(?P<kind>\w+)\n(?P<code>.*?)^```$|^<!-- marks: (?P<marks>[a-z ]+) -->$", re.M | re.S)


class Reader:
    def __init__(self, project, capsys):
        self.project = project
        self.capsys = capsys
        self.seen = ""

    def console(self, code):
        for line in code.splitlines():
            program, *arguments = shlex.split(line)
            if program == "git":
                identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
                subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)
            elif program == "pytest":
                self.project.pytest(*arguments)
            else:
                assert (program, self.project.cli(*arguments) < 2) == ("recjudge", True)
        self.seen = " ".join(self.capsys.readouterr().out.split())

    def text(self, code):
        for line in code.splitlines():
            for part in line.split("…"):
                assert " ".join(part.split()) in self.seen

    def diff(self, code):
        name, old, new = code.splitlines()
        path = self.project.root / name.removeprefix("--- ")
        source = path.read_text(encoding="utf-8")
        assert source.count(old[1:]) == 1
        path.write_text(source.replace(old[1:], new[1:]), encoding="utf-8")

    def toml(self, code):
        with (self.project.root / "pyproject.toml").open("a", encoding="utf-8") as file:
            file.write(code)

    def python(self, code):
        """tests/release/test_docs.py runs these."""

    def marks(self, marks):
        """What the review page would save."""
        recorded = load_version("v1", "feed")
        today = evaluate([result.request for result in recorded], ["interest_match"])
        moved = moved_judgments("interest_match", recorded, today)
        path = self.project.write("golden/reviews/git-main..v1.csv", "case,item,dimension,mark,judgment\n")
        with path.open("a", newline="") as file:
            for (old, new), mark in zip(moved, marks.split(), strict=True):
                csv.writer(file).writerow([new.case, new.item, new.dimension, mark, change_fingerprint(old, new)])


@pytest.mark.parametrize("path", sorted(CHECKOUT.glob("docs/guide-*.md")), ids=lambda path: path.stem)
def test_a_guide_gives_the_output_that_it_shows(project, capsys, path):
    guide = path.read_text(encoding="utf-8")
    (project.root / "pyproject.toml").unlink()
    if "recjudge init" not in guide:
        shutil.copytree(CHECKOUT / "golden", project.golden, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(CHECKOUT / "pyproject.toml", project.root)
    reader = Reader(project, capsys)
    for step in STEP.finditer(guide):
        if step["marks"]:
            reader.marks(step["marks"])
        else:
            getattr(reader, step["kind"])(step["code"])

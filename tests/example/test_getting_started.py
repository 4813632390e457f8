"""Follows Getting started on MovieLens, as it is written."""

import re
import shutil

import pytest

from ..conftest import CHECKOUT
from .test_guides import STEP, Reader

pytestmark = pytest.mark.slow

PAGES = ["getting-started.md", "getting-started.zh.md"]


class Newcomer(Reader):
    def sh(self, code):
        """What it installs is installed."""

    def python(self, code):
        path = self.project.golden / "test_feed_quality.py"
        source, replaced = re.subn(
            r"def recommend.*?\n\n\n", lambda _: f"{code}\n\n", path.read_text(), count=1, flags=re.S
        )
        assert replaced
        path.write_text(source)


def steps(page):
    text = (CHECKOUT / "docs" / page).read_text(encoding="utf-8")
    return [(step["kind"], step["code"]) for step in STEP.finditer(text)]


def test_from_a_log_to_an_accepted_trade_off(project, capsys, shared_data):
    pytest.importorskip("implicit")
    (project.root / "pyproject.toml").unlink()
    for name in ("ratings.csv", "movies.csv"):
        shutil.copy(shared_data("movielens") / name, project.root)
    reader = Newcomer(project, capsys)
    for kind, code in steps(PAGES[0]):
        getattr(reader, kind)(code)


def test_the_chinese_page_has_the_same_steps():
    english, chinese = ([step for step in steps(page) if step[0] != "toml"] for page in PAGES)
    assert chinese == english

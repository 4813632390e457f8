from pathlib import Path

import pytest

from pytest_recjudge._cli import main
from pytest_recjudge._files.sets import read_set


class Importing:
    """Runs `recjudge import` in an empty project."""

    def __init__(self, capsys):
        self._capsys = capsys
        self.output = ""

    def write(self, name, text, encoding="utf-8"):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    def status(self, *args):
        status = main(["import", *map(str, args)])
        captured = self._capsys.readouterr()
        self.output = captured.out + captured.err
        return status

    def __call__(self, *args):
        assert self.status(*args, "--out", "feed", "--force") == 0, self.output
        return read_set(Path("golden/sets/feed.jsonl"))

    def refusal(self, *args):
        before = set(Path().rglob("*"))
        assert self.status(*args) == 2, self.output
        assert not [path for path in set(Path().rglob("*")) - before if path.is_file()]
        return self.output

    def log(self, text, *options):
        return self("table", self.write("log.csv", text), *options)

    def log_refusal(self, text, *options):
        return self.refusal("table", self.write("log.csv", text), *options)


@pytest.fixture
def importing(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RECJUDGE_PSEUDONYM_KEY", raising=False)
    (tmp_path / "golden").mkdir()
    return Importing(capsys)

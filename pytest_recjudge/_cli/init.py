"""`recjudge init`: a small working start in a user's project."""

import argparse
import shlex
import tomllib
from pathlib import Path
from string import Template

from .._files.config import load_config
from .._files.reading import parse_toml, read_text
from .._files.writing import write_text
from .._model.errors import InputError
from .._model.settings import GIT
from .._model.text import shown
from .._versions.git import main_branch
from .pipelines import SERVICES, pipeline

_STARTER = Path(__file__).with_name("starter")
_SET = "sets/feed.jsonl"
_CATALOG = "catalogue/feed.jsonl"
_TESTS = "test_feed_quality.py"
_NEXT_STEPS = """
Next:
  1. Judge the sample. This needs no key; the first run downloads a small model.
       pytest {golden}
  2. Replace {set} and {catalog} with your own, and call your model in {tests}.
       recjudge import interactions YOUR_LOG.csv --items YOUR_ITEMS.csv --out feed --force
  3. Record the lists and their scores, and commit them to your main branch. Until then nothing is gated.
       pytest {golden} --snapshot-update
  4. After each change, run the same command: it gates the change, and records it for review."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=Path, default=Path(), help="the project's root (default: here)")
    parser.add_argument("--ci", choices=SERVICES, help="write a pipeline that gates each pull request")


def run(args: argparse.Namespace) -> int:
    root = args.folder.resolve()
    _add_settings(root / "pyproject.toml")
    golden = load_config(root).golden
    # The sample has no recording, and would fail the pipeline of a project that is under way.
    if not (args.ci and golden.exists()):
        _write_sample(golden)
    if args.ci:
        files, advice = pipeline(args.ci, root, golden)
        print()
        for path, text in files.items():
            _create(path, text)
        print(advice)
    return 0


def _write_sample(golden: Path) -> None:
    for name, source in ((_SET, "feed.jsonl"), (_CATALOG, "catalogue.jsonl"), (_TESTS, f"{_TESTS}.txt")):
        _create(golden / name, read_text(_STARTER / source))
    _create(golden / ".gitignore", "__pycache__/\n")
    names = {"set": _SET, "catalog": _CATALOG, "tests": _TESTS}
    places = {name: shown(golden / path) for name, path in names.items()}
    print(_NEXT_STEPS.format(golden=shlex.quote(Path(shown(golden)).as_posix()), **places))


def _create(path: Path, text: str) -> None:
    if path.exists():
        print(f"kept     {shown(path)}")
    else:
        write_text(path, text)
        print(f"created  {shown(path)}")


def _settings(root: Path) -> str:
    template = Template(read_text(_STARTER / "settings.toml"))
    branch = main_branch(root)
    if branch is None:
        return template.substitute(baseline="v1", meaning='the last recording. In a git repository, use "git:main"')
    return template.substitute(baseline=f"{GIT}{branch}", meaning="the recording at the merge base with this branch")


def _add_settings(path: Path) -> None:
    """Appends, so that the file's comments, line ends and permissions stay as they are."""
    table = _settings(path.parent)
    if not path.exists():
        _create(path, table)
        return
    text = read_text(path)
    tools = parse_toml(path, text).get("tool")
    if isinstance(tools, dict) and "recjudge" in tools:
        print(f"kept     {shown(path)}")
        return
    addition = ("\n" if text.endswith("\n") else "\n\n") + table
    try:
        tomllib.loads(text + addition)
    except tomllib.TOMLDecodeError:
        raise InputError(
            f"{shown(path)}: `tool` is written as one value, so [tool.recjudge] cannot be added. "
            "Write it as [tool.NAME] tables, and run this again."
        ) from None
    with path.open("a", encoding="utf-8", newline="\r\n" if b"\r\n" in path.read_bytes() else "\n") as file:
        file.write(addition)
    print(f"updated  {shown(path)}: added [tool.recjudge]")

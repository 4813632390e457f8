"""`recjudge agreement`: two label files, the raters of one file, or a set's judgments against its labels."""

import json
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from .._files.labels import LABEL_SUFFIXES
from .._model.errors import InputError
from .._model.settings import Mode
from .._model.text import printable
from .agreement_files import compare_files
from .agreement_output import output_data, output_lines

_FILES_ONLY = ("scale", "clip", "levels", "against", "cluster", "source")
_SET_ONLY = ("judge", "version", "mode", "triage", "export", "fit")
_LEVEL = re.compile(r"(.+?)=\s*(-?\d+)\s*(?:,|$)")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("first", metavar="A", help="a label file, which is the reference; or the name of a set")
    parser.add_argument("second", metavar="B", nargs="?", help="the label file to compare with A")
    parser.add_argument("--dimension", help="only this dimension")
    parser.add_argument("--raters", type=_names, metavar="NAMES", help="the raters or columns of A, with commas")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    files = parser.add_argument_group("label files")
    files.add_argument("--scale", type=_scale, metavar="LOW-HIGH", help="such as 0-3; below zero, --scale=-1-3")
    files.add_argument("--clip", action="store_true", help="move a grade outside the scale to its nearer end")
    files.add_argument("--levels", type=_levels, metavar="NAME=SCORE,…", help="such as 'no=0,partly=1,yes=2'")
    files.add_argument("--against", type=_names, metavar="NAMES", help="the raters or columns of B")
    files.add_argument("--cluster", metavar="COLUMN", help="the column of A that holds the user or query")
    files.add_argument("--source", type=_sources, metavar="WHO", help="who made A, or A and B: such as human,model")
    sets = parser.add_argument_group("a set against its labels")
    sets.add_argument("--judge", help="default: the one that the set's version recorded, else the project's")
    sets.add_argument("--version", help="judge the requests of this recorded version: the ones that the raters saw")
    sets.add_argument("--mode", choices=get_args(Mode), help="replay never calls a judge")
    sets.add_argument("--triage", type=Path, metavar="CSV", help="list the disagreements, with a column for the cause")
    sets.add_argument("--export", type=Path, metavar="JSONL", help="write them as chat examples for fine-tuning")
    sets.add_argument("--fit", action="store_true", help="fit the judge's cut points to the labels")


def run(args: Namespace) -> int:
    first = Path(args.first)
    about_files = bool(args.second) or first.is_file() or first.suffix.lower() in LABEL_SUFFIXES
    if about_files:
        _refuse(args, _SET_ONLY, "a set, as in `recjudge agreement feed`")
        found = compare_files(args)
    else:
        from .agreement_set import compare_set

        _refuse(args, _FILES_ONLY, f"label files, and {first} is not one")
        found = compare_set(args)
    if args.json:
        parts = [output_data(output) for output in found]
        data = parts[0] if len(parts) == 1 else {"dimensions": parts}
        print(json.dumps({"format": 1, **data}, indent=2))
    else:
        blocks = ["\n".join(map(printable, output_lines(output))) for output in found]
        print("\n\n".join(blocks))
    return 0


def _refuse(args: Namespace, options: Sequence[str], meant_for: str) -> None:
    for option in options:
        if getattr(args, option):
            raise InputError(f"--{option} is for {meant_for}. Remove it, or change the arguments.")


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _scale(text: str) -> range:
    ends = re.fullmatch(r"(-?\d{1,9})(?:-|\.\.|:|,)(-?\d{1,9})", text.strip())
    if not ends or int(ends[1]) >= int(ends[2]):
        raise ArgumentTypeError(f"{text!r} is not a scale. Give its lowest and its highest grade, such as 0-3.")
    return range(int(ends[1]), int(ends[2]) + 1)


def _levels(text: str) -> dict[str, int]:
    if _LEVEL.sub("", text).strip() or not text.strip():
        raise ArgumentTypeError(f"{text!r} does not give each name a score. Write it as 'no=0,partly=1,yes=2'.")
    return {name.strip(): int(score) for name, score in _LEVEL.findall(text)}


def _sources(text: str) -> list[str]:
    sources = _names(text)
    if len(sources) > 2 or set(sources) - {"human", "model"}:
        raise ArgumentTypeError("write human or model for A, or one for each file, such as human,model.")
    return sources

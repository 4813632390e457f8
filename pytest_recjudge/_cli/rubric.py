"""`recjudge rubric`: a built-in rubric, copied into the project to be edited."""

import argparse
from typing import get_args

from .._files.config import load_config
from .._files.reading import read_text
from .._files.rubrics import built_in_rubrics
from .._files.writing import write_text
from .._model.errors import InputError, suggest
from .._model.rubric import Language
from .._model.text import shown


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", help="a built-in dimension, such as diversity")
    parser.add_argument("--language", choices=get_args(Language), help="default: the project's")


def run(args: argparse.Namespace) -> int:
    config = load_config()
    built_in = built_in_rubrics(args.language or config.settings.language)
    if args.name not in built_in:
        raise InputError(f"There is no built-in rubric {args.name!r}. {suggest(args.name, built_in)}")
    copy = config.golden / "rubrics" / f"{args.name}.toml"
    if copy.exists():
        raise InputError(f"{shown(copy)}: the project has this rubric already. Edit it, or move it away first.")
    write_text(copy, read_text(built_in[args.name]))
    print(f"created  {shown(copy)}")
    print("It replaces the built-in one, and is the same evaluator until you edit it.")
    return 0

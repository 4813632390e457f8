"""`recjudge train`: a small judge that needs no key, from a set's labels or from an LLM's recorded scores."""

import json
import re
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import get_args

from .._api.evaluation import open_project
from .._api.labelled_set import usual_evaluator
from .._files.config import Config
from .._model.errors import InputError
from .._model.judge_settings import EMBEDDED
from .._model.settings import Mode
from .._model.text import printable
from .._training.examples import from_labels, from_teacher
from .._training.output import training_data, training_lines
from .._training.training import train


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("set", metavar="SET", help="the golden set to learn from")
    parser.add_argument("--dimension", required=True, metavar="NAME", help="the rubric that the judge is to answer")
    parser.add_argument("--name", required=True, metavar="JUDGE", help="it is written to golden/judges/JUDGE/")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--from", dest="teacher", metavar="VERSION", help="learn this version's scores, not the labels")
    source.add_argument("--version", help="the recorded version whose requests the raters saw")
    parser.add_argument("--raters", metavar="NAMES", help="only these raters' labels, with commas")
    parser.add_argument(
        "--encoder",
        metavar="MODEL",
        help="a sentence encoder on the hub or in a folder, or 'characters'; with --fine-tune, the model to tune",
    )
    parser.add_argument("--fine-tune", action="store_true", help="also tune a cross-encoder, which takes minutes")
    parser.add_argument("--judge", help="the judge to compare with (default: the one that the set has now)")
    parser.add_argument("--mode", choices=get_args(Mode), help="replay never calls that judge")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")


def run(args: Namespace) -> int:
    raters = [name.strip() for name in args.raters.split(",")] if args.raters else None
    with open_project(mode=args.mode) as project:
        folder = _folder(project.config, args.name)
        present, _ = project.config.judge(args.judge or usual_evaluator(project, args.set, args.dimension).judge)
        if args.teacher:
            training_set = from_teacher(project, args.set, args.dimension, args.teacher, raters)
        else:
            training_set = from_labels(project, args.set, args.dimension, args.version, raters)
        training = train(project, training_set, folder, present=present, model=args.encoder, fine_tune=args.fine_tune)
    if args.json:
        print(json.dumps(training_data(training), indent=2))
    else:
        print("\n".join(map(printable, training_lines(training))))
    return 0


def _folder(config: Config, name: str) -> Path:
    if not re.fullmatch(r"\w[\w-]*", name):
        raise InputError(f"--name is {name!r}. Use letters, digits, '_' and '-', such as small.")
    table = config.settings.judges.get(name)
    if name == EMBEDDED or (table and table.kind != "trained"):
        raise InputError(
            f"The project already has a judge named {name}, which would hide this one. Choose another --name."
        )
    return config.golden / "judges" / name

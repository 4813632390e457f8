"""The `recjudge` command. Each command's module has `configure(parser)` and `run(args) -> int`."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from .._model.errors import RecjudgeError
from .._model.gate import GateFailure
from .._model.text import printable

COMMANDS = {
    "init": ("init", "write a small working start into this project"),
    "import": ("import_", "build a golden set from logs or public data"),
    "check": ("check", "validate config, sets, rubrics, labels and versions, with no judge"),
    "diff": ("diff", "show the lists and judgments that moved between two versions"),
    "migrate": ("migrate", "convert recorded versions to the newest format, with no judge"),
    "prune": ("prune", "remove what no recorded version needs"),
    "agreement": ("agreement", "measure agreement between labels and judgments"),
    "train": ("train", "train a small judge from labels or from an LLM's recorded scores"),
    "judges": ("judges", "list the judges, and with --check find out what works"),
    "report": ("report", "write the HTML report from versions or a JSON report"),
    "review": ("review", "write a page for labelling or for reviewing changes"),
    "cache": ("cache", "show, prune or clear the cache"),
    "recif": ("recif", "score RecIF-Bench generations"),
    "scan": ("scan", "find the passages of a long report that answer a question"),
    "simulate": ("simulate", "run simulated users against recommenders"),
}


def build_parser(loaded: Sequence[str]) -> argparse.ArgumentParser:
    """Only the commands in `loaded` are imported, so that none pays for another's libraries."""
    parser = argparse.ArgumentParser(prog="recjudge", description="Regression gates for recommenders and judges.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (module_name, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name in loaded:
            module = import_module(f"{__name__}.{module_name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Exit status: 0 done, 1 a check failed, 2 the input or the set-up is wrong."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe on Windows cannot take every character.
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = list(sys.argv[1:] if argv is None else argv)
    args = build_parser(arguments[:1]).parse_args(arguments)
    try:
        return int(args.run(args))
    except (RecjudgeError, GateFailure, OSError) as error:
        message = "\n".join(printable(line) for line in str(error).split("\n"))
        print(f"recjudge {args.command}: {message}", file=sys.stderr)
        return 1 if isinstance(error, GateFailure) else 2
    except KeyboardInterrupt:
        return 130

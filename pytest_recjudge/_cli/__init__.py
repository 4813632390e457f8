"""The `recjudge` command. Each command's module has `configure(parser)` and `run(args) -> int`."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from .._api.gate import GateFailure
from .._model.errors import RecjudgeError
from .._model.text import printable

#: By job, each command's module and summary.
_JOBS = {
    "Start": {
        "init": ("init", "write a small working start into this project"),
        "import": ("import_", "build a golden set from logs or public data"),
        "rubric": ("rubric", "copy a built-in rubric into this project, to edit it"),
        "check": ("check", "validate config, sets, rubrics, labels and versions, with no judge"),
    },
    "See what changed": {
        "compare": ("compare", "gate one or more candidates' lists against a baseline's, and rank them"),
        "experiment": ("experiment", "diagnose an A/B test from its logs, with no project"),
        "diff": ("diff", "show the lists and judgments that moved between two versions"),
        "accept": ("accept", "accept what the last run's gates failed on, once, with a reason"),
        "trend": ("trend", "show each recording in git's history, with its figures"),
        "report": ("report", "write the HTML report from versions or a JSON report"),
    },
    "Get a judge that you can trust": {
        "judges": ("judges", "list the judges, and with --check find out what works"),
        "review": ("review", "write a page for labelling or for reviewing changes"),
        "agreement": ("agreement", "measure agreement between labels and judgments"),
        "train": ("train", "train a small judge from labels or from an LLM's recorded scores"),
    },
    "Keep the project tidy": {
        "migrate": ("migrate", "convert recorded versions to the newest format, with no judge"),
        "prune": ("prune", "remove what no recorded version needs"),
        "cache": ("cache", "show, prune or clear the cache"),
    },
    "Task packs": {
        "recif": ("recif", "score RecIF-Bench generations"),
        "scan": ("scan", "find the passages of a long report that answer a question"),
        "simulate": ("simulate", "run simulated users against recommenders"),
    },
}
COMMANDS = {name: command for commands in _JOBS.values() for name, command in commands.items()}


def build_parser(loaded: Sequence[str]) -> argparse.ArgumentParser:
    """Only the commands in `loaded` are imported, so that none pays for another's libraries."""
    parser = argparse.ArgumentParser(
        prog="recjudge",
        description="Regression gates for recommenders and judges.",
        epilog=_commands_by_job(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND", help="one of those below")
    for name, (module_name, summary) in COMMANDS.items():
        command = commands.add_parser(name, description=summary, allow_abbrev=False)
        if name in loaded:
            module = import_module(f"{__name__}.{module_name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser


def _commands_by_job() -> str:
    width = max(map(len, COMMANDS))
    lines = []
    for job, commands in _JOBS.items():
        lines.append(f"{job}:")
        lines += [f"  {name:<{width}}  {summary}" for name, (_, summary) in commands.items()]
        lines.append("")
    return "\n".join([*lines, "`recjudge COMMAND --help` lists a command's options."])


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

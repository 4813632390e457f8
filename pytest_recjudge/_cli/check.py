"""`recjudge check`: every problem in a project's files at once, with no judge."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from .._model.errors import InputError
from .._model.text import count, printable
from .._project.checking import Findings, check_project


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=Path, help="the project, or a folder in it (default: this one)")


def _lines(findings: Findings) -> Iterator[str]:
    for name, lacks in findings.lacks.items():
        yield f"{name}: {count(findings.sizes[name], 'request')}. Those that lack a dimension's evidence:"
        width = max((len(lack.dimension) for lack in lacks), default=0)
        digits = len(f"{findings.sizes[name]:,}")
        for lack in lacks:
            yield f"  {lack.dimension:<{width}}  {lack.requests:>{digits},}  {lack.reason}".rstrip()
        yield ""
    yield from (f"warning: {warning}" for warning in findings.warnings)
    yield from findings.problems
    read = ", ".join(count(n, noun) for noun, n in findings.read.items() if n)
    verdict = count(len(findings.problems), "problem") if findings.problems else "No problems"
    yield f"{verdict}. Read {read}." if read else f"{verdict}."


def run(args: argparse.Namespace) -> int:
    if args.folder and not args.folder.is_dir():
        raise InputError(f"{args.folder}: this is not a folder. Give the project's folder, or nothing.")
    findings = check_project(args.folder)
    for line in _lines(findings):
        print(printable(line))
    return 1 if findings.problems else 0

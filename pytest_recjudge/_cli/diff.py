"""`recjudge diff OLD NEW`."""

import sys
from argparse import ArgumentParser, Namespace

from .._files.config import load_config
from .._model.text import printable
from .._report.diff import run_diff
from .._versions.versions import read_run, version_sets


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("old", help="a recorded version, such as v1")
    parser.add_argument("new", help="the version to compare it with")
    parser.add_argument("--set", help="only this set")
    parser.add_argument("--all", action="store_true", help="every judgment that moved, not just the worst")


def run(args: Namespace) -> int:
    golden = load_config().golden
    old_sets, new_sets = version_sets(golden, args.old), version_sets(golden, args.new)
    blocks = []
    for name in [args.set] if args.set else sorted({*old_sets, *new_sets}):
        if args.set or (name in old_sets and name in new_sets):
            old, new = read_run(golden, args.old, name), read_run(golden, args.new, name)
            blocks.append(run_diff(old, new, sys.maxsize if args.all else 20))
        else:
            blocks.append([f"{name}: only in {args.old if name in old_sets else args.new}"])
    print("\n\n".join("\n".join(map(printable, lines)) for lines in blocks))
    return 0

"""`recjudge diff OLD NEW`."""

from argparse import ArgumentParser, Namespace

from .._files.config import load_config
from .._model.text import printable
from .._report.diff import run_diff
from .._versions.versions import open_version, run_of, unfinished


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("old", help="a version, such as v1 or git:origin/main")
    parser.add_argument("new", help="the version to compare it with")
    parser.add_argument("--set", help="only this set")
    parser.add_argument("--all", action="store_true", help="every list and judgment that moved, not just the worst")


def run(args: Namespace) -> int:
    config = load_config()
    settings = config.settings
    old_name, new_name = args.old, args.new
    old = open_version(config.golden, old_name, settings.version)
    new = open_version(config.golden, new_name, settings.version)
    old_sets, new_sets = old.sets(), new.sets()
    blocks = []
    for name in [args.set] if args.set else sorted({*old_sets, *new_sets}):
        if not args.set and (name not in old_sets or name not in new_sets):
            blocks.append([f"{name}: only in {old_name if name in old_sets else new_name}"])
            continue
        lines = run_diff(run_of(old, old_name, name), run_of(new, new_name, name), whole=args.all)
        for label, version in ((old_name, old), (new_name, new)):
            if lacking := version.unrecorded(name):
                lines.append(unfinished(label, name, lacking))
        blocks.append(lines)
    print("\n\n".join("\n".join(map(printable, lines)) for lines in blocks))
    return 0

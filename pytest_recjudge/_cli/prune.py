"""`recjudge prune`: removes what no version needs."""

from argparse import ArgumentParser, Namespace

from .._files.config import load_config
from .._model.text import count, printable
from .._versions.draft import writing_lock
from .._versions.upkeep import Pruning, plan_pruning


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="only say what would be removed")


def run(args: Namespace) -> int:
    config = load_config()
    with writing_lock(config.golden):
        plan = plan_pruning(config.golden)
        lines = _lines(plan)
        if not lines:
            print("Nothing to remove.")
            return 0
        print("To remove:", *map(printable, lines), sep="\n  ", flush=True)
        if args.dry_run:
            print("This was a dry run: nothing was removed.")
            return 0
        plan.apply()
    print("Removed. What is still needed of those files is in new ones." if plan.moved else "Removed.")
    return 0


def _lines(plan: Pruning) -> list[str]:
    lines = []
    for path, (unneeded, parts) in plan.packs.items():
        lines.append(f"{plan.tree.place(path)}: no version needs {unneeded:,} of its {count(parts, 'part')}")
    lines += [f"{plan.tree.place(path)}: no version reads it" for path in plan.leftovers]
    return lines

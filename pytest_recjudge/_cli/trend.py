"""`recjudge trend`: each recording in git's history, with its figures. Nothing is judged."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .._files.config import load_config
from .._model.errors import InputError, suggest
from .._model.text import printable
from .._report.trend import trend_lines, write_trend_page
from .._versions.git import Repository
from .._versions.trend import read_trend
from .._versions.versions import open_version
from .report import check_outputs


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--set", help="only this set")
    parser.add_argument("--last", type=int, metavar="N", help="only the newest N recordings")
    parser.add_argument("--html", type=Path, metavar="PATH", help="also draw it")


def run(args: Namespace) -> int:
    check_outputs([], {"--html": args.html})
    if args.last is not None and args.last < 1:
        raise InputError(f"--last is {args.last}. Give a number from 1 up.")
    config = load_config()
    version = config.settings.version
    sets = open_version(config.golden, version, salvage=True).sets()
    if args.set and args.set not in sets:
        raise InputError(f"{version} holds no set {args.set!r}. {suggest(args.set, sets)}")
    trends = {name: read_trend(config.golden, version, name, args.last) for name in ([args.set] if args.set else sets)}
    trends = {name: points for name, points in trends.items() if points}
    if not trends:
        raise InputError(
            f"No commit holds a recording of {args.set or version}. Record with pytest --snapshot-update, and commit "
            "that. Without git, `recjudge report` draws the trend of named versions."
        )
    print("\n\n".join("\n".join(map(printable, trend_lines(name, points))) for name, points in trends.items()))
    if Repository(config.golden).is_shallow():
        print("This clone is shallow, so earlier recordings may be missing: git fetch --unshallow")
    if args.html:
        write_trend_page(args.html, trends)
        print(printable(f"Wrote {args.html}."))
    return 0

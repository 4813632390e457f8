"""`recjudge import`: a golden set from logs or public data."""

import argparse
import re
from collections import Counter
from collections.abc import Callable
from datetime import UTC
from pathlib import Path

from .._files.columns import Spelling
from .._files.config import load_config
from .._files.packing import plain_name
from .._files.reading import shown
from .._importers.imported import Imported
from .._importers.mind import import_mind
from .._importers.movielens import import_movielens
from .._importers.output import check_free, labels_path, set_path, write_import
from .._importers.recbole import import_recbole
from .._importers.sampling import Sampling
from .._importers.timelines import Cutting
from .._importers.trec import TrecFiles, import_trec
from .._importers.wishes import Wishes
from .._model.errors import InputError
from .._model.text import count, printable
from .._model.times import read_time
from .log_options import input_options, log_options, map_option, positive, read_input, truth_option

Options = Callable[[argparse.ArgumentParser], None]


def configure(parser: argparse.ArgumentParser) -> None:
    formats = parser.add_subparsers(dest="format", required=True, metavar="FORMAT")

    def add(name: str, summary: str, *groups: Options) -> None:
        command = formats.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        for group in (*groups, _output_options):
            group(command)

    with_behavior = (_history_option, truth_option, input_options)
    add("table", "a log of what was shown, or graded pairs", log_options, _label_column_option, _label_options)
    add("mind", "MIND's behaviors.tsv and news.tsv", _mind_options, *with_behavior)
    add("movielens", "a MovieLens folder of .csv or .dat files", _movielens_options, _cut_options, *with_behavior)
    add("recbole", "RecBole's atomic files", _recbole_options, map_option, _cut_options, *with_behavior)
    add("trec", "a TREC run with qrels, or qrels alone", _trec_options, _label_options, input_options)


def _output_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the set").add_argument
    meaning = "the set to write (default: under golden/sets, named after the input)"
    add("-o", "--out", type=Path, metavar="PATH", help=meaning)
    add("--force", action="store_true", help="replace files that exist")


def _label_column_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--label", action="append", metavar="COLUMN,…", help="columns of grades, one for each rater")


def _label_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("labels").add_argument
    add("--dimension", help="what was graded (default, beside a query: relevance)")
    add("--levels", action="append", metavar="NAME=SCORE,…", help="scores for level names or other grades")
    add("--label-source", choices=["human", "model"], help="who graded")


def _history_option(parser: argparse.ArgumentParser) -> None:
    help = "the newest entries of a history to keep (default: %(default)s)"
    parser.add_argument("--history", type=positive, default=Cutting.history, metavar="N", help=help)


def _cut_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--at", metavar="TIME", help="one request time for all (default: before each user's last list)")
    for option, default, meaning in (
        ("--length", Cutting.length, "items in a list"),
        ("--per-user", Cutting.per_user, "consecutive requests for each user"),
        ("--min-history", Cutting.min_history, "earlier events that a request needs"),
    ):
        parser.add_argument(option, type=positive, default=default, metavar="N", help=f"{meaning} (default: {default})")


def _mind_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(importer=_mind)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="the folder, or behaviors.tsv and news.tsv")


def _movielens_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(importer=_movielens)
    parser.add_argument(
        "paths", nargs=1, type=Path, metavar="DIR", help="with ratings, movies and perhaps tags, as .csv or .dat"
    )
    parser.add_argument("--catalog", type=Path, metavar="PATH", help="also write every film as an item, one a line")


def _recbole_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(importer=_recbole)
    parser.add_argument("paths", nargs=1, type=Path, metavar="PATH", help="the folder, or its .inter file")


def _trec_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(importer=_trec)
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="FILE", help="a run or qrels, then any further qrels")
    add(
        "--qrels", action="extend", nargs="+", type=Path, metavar="FILE", help="each is a rater; the first is the truth"
    )
    add("--queries", type=Path, metavar="FILE", help="lines of id, tab and text, or JSON Lines")
    add("--documents", type=Path, metavar="FILE", help="lines of id, tab and text, or JSON Lines")
    add("--length", type=positive, metavar="N", help="the top documents to keep (default: all)")


def _mind(args: argparse.Namespace, _: Wishes, sampling: Sampling, spelling: Spelling) -> Imported:
    first, *others = args.paths
    if len(others) > 1:
        raise InputError("Give the folder, or behaviors.tsv and then news.tsv.")
    behaviors = first / "behaviors.tsv" if first.is_dir() else first
    return import_mind(
        behaviors, others[0] if others else behaviors.parent / "news.tsv", args.history, sampling, spelling
    )


def _cutting(args: argparse.Namespace, spelling: Spelling) -> Cutting:
    try:
        at = spelling.zoned(read_time(args.at, spelling.date_order)) if args.at else None
    except ValueError as error:
        raise InputError(f"--at: {error}") from None
    at = at.replace(tzinfo=UTC) if at and not at.tzinfo else at
    return Cutting(args.length, args.history, args.min_history, args.per_user, at)


def _movielens(args: argparse.Namespace, _: Wishes, sampling: Sampling, spelling: Spelling) -> Imported:
    return import_movielens(args.paths[0], _cutting(args, spelling), sampling, spelling)


def _recbole(args: argparse.Namespace, wishes: Wishes, sampling: Sampling, spelling: Spelling) -> Imported:
    return import_recbole(args.paths[0], wishes, _cutting(args, spelling), sampling, spelling)


def _trec(args: argparse.Namespace, wishes: Wishes, sampling: Sampling, spelling: Spelling) -> Imported:
    files = TrecFiles(args.paths[0], (*args.paths[1:], *(args.qrels or ())), args.queries, args.documents)
    return import_trec(files, args.length, wishes, sampling, spelling)


def _summary(imported: Imported, target: Path) -> list[str]:
    requests = imported.requests
    sampled = f" of {imported.available:,}" if imported.available > len(requests) else ""
    items = count(sum(len(request.items) for request in requests), "item")
    lines = [f"Wrote {shown(target)}: {count(len(requests), 'request')}{sampled}, {items}."]
    for arm, size in sorted(Counter(request.arm for request in requests if request.arm).items())[:20]:
        signals = [s for request in requests if request.arm == arm for s in request.behavior.values() if "click" in s]
        clicks = f", {count(round(sum(s['click'] for s in signals)), 'click')}" if signals else ""
        lines.append(f"  {arm}: {count(size, 'request')}{clicks}")
    if imported.labels:
        lines.append(f"Wrote {shown(labels_path(target))}: {count(len(imported.labels), 'label')}.")
        for rater in dict.fromkeys(label.rater for label in imported.labels):
            scores = Counter(label.score for label in imported.labels if label.rater == rater)
            lines.append(f"  {rater}: " + ", ".join(f"{n:,} at {score}" for score, n in sorted(scores.items())))
    return lines


def run(args: argparse.Namespace) -> int:
    given = vars(args)
    stem = plain_name(args.paths[0]).stem if args.format in ("table", "trec") else args.format
    target = set_path(args.out, load_config().golden, re.sub(r"[^\w-]+", "-", stem).strip("-") or args.format)
    inputs = [*args.paths, *(path for name in ("items", "users", "qrels") for path in given.get(name) or ())]
    for path in filter(None, (target, given.get("catalog"))):
        check_free(path, args.force, inputs)
    imported = read_input(args)
    if imported.labels:
        check_free(labels_path(target), args.force, inputs)
    write_import(imported, target, given.get("catalog"))
    for line in (*imported.notes, *_summary(imported, target)):
        print(printable(line))
    if args.format == "table" and not any(item.title or item.text for r in imported.requests for item in r.items):
        print("warning: no item has a title or a text, which judges need. Give --map title=COLUMN, or --items FILE.")
    if given.get("catalog"):
        print(f"Wrote {shown(args.catalog)}: {count(len(imported.catalog), 'item')}.")
    return 0

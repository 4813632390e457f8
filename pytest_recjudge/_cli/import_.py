"""`recjudge import`: a golden set from logs or public data."""

import argparse
import re
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from .._files.cells import read_whole
from .._files.columns import Spelling
from .._files.config import load_config
from .._files.packing import plain_name
from .._files.reading import shown
from .._files.rows import naming_encoding, text_encoding
from .._importers.imported import Imported
from .._importers.layout import Wishes
from .._importers.log import Log, import_logs
from .._importers.mind import import_mind
from .._importers.movielens import import_movielens
from .._importers.names import FIELDS
from .._importers.output import check_free, labels_path, set_path, write_import
from .._importers.privacy import KEY_VARIABLE, drop_fields, pseudonymise
from .._importers.recbole import import_recbole
from .._importers.sampling import Sampling
from .._importers.timelines import Cutting
from .._importers.trec import TrecFiles, import_trec
from .._model.errors import InputError, suggest
from .._model.text import count, printable
from .._model.times import read_time

T = TypeVar("T")
Importer = Callable[[argparse.Namespace, Wishes, Sampling, Spelling], Imported]


def configure(parser: argparse.ArgumentParser) -> None:
    formats = parser.add_subparsers(dest="format", required=True, metavar="FORMAT")

    def add(name: str, summary: str, importer: Importer, *groups: Callable[[Any], None]) -> None:
        command = formats.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.set_defaults(importer=importer)
        for group in (*groups, _shared_options):
            group(command)

    add(
        "table", "a log with a row per shown item, or graded pairs", _table, _table_options, _map_option, _label_options
    )
    add("mind", "MIND's behaviors.tsv and news.tsv", _mind, _mind_options, _history_option)
    add("movielens", "a MovieLens folder of CSV files", _movielens, _movielens_options, _cut_options, _history_option)
    add("recbole", "RecBole's atomic files", _recbole, _recbole_options, _map_option, _cut_options, _history_option)
    add("trec", "a TREC run with qrels, or qrels alone", _trec, _trec_options, _label_options)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _shared_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the set").add_argument
    add(
        "-o",
        "--out",
        type=Path,
        metavar="PATH",
        help="the set to write (default: under golden/sets, named after the input)",
    )
    add("--force", action="store_true", help="replace files that exist")
    add("--sample", type=_positive, metavar="N", help="keep N whole requests")
    add("--seed", type=int, default=0, help="of the sample (default: 0)")
    add("--pseudonymise", "--pseudonymize", action="store_true", help=f"hash user ids under the key in {KEY_VARIABLE}")
    add(
        "--drop",
        action="append",
        default=[],
        metavar="NAME,…",
        help="leave out columns, or fields such as user.profile",
    )
    add = parser.add_argument_group("how the input is written").add_argument
    add("--encoding", default="utf-8", help="such as gbk, cp1252 or utf-16 (default: utf-8)")
    add("--date-order", choices=["dmy", "mdy", "ymd"], help="for dates such as 01/02/2026")
    add("--timezone", metavar="ZONE", help="of times that state none: UTC, Asia/Shanghai or +08:00")
    add("--decimal", choices=["point", "comma"], help="for numbers such as 1,234")


def _table_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="LOG", help="CSV, TSV, xlsx, Parquet or JSON Lines")
    add(
        "--items",
        action="append",
        type=Path,
        metavar="FILE",
        help="a table to join on item_id: one, or one for each log",
    )
    add(
        "--users",
        action="append",
        type=Path,
        metavar="FILE",
        help="a table to join on user_id: one, or one for each log",
    )
    add("--arm", action="append", metavar="NAME", help="the arm of a whole log: one, or one for each log")
    add("--stratify", choices=["arm", "tag"], help="keep each one's share in the sample")
    add("--sheet", help="the log's sheet in a workbook")
    add("--label", action="append", metavar="COLUMN,…", help="columns of grades, one for each rater")


def _map_option(parser: argparse.ArgumentParser) -> None:
    help = f"COLUMN may be A+B; FIELD is behavior.NAME or one of: {', '.join(FIELDS)}"
    parser.add_argument("--map", action="append", metavar="FIELD=COLUMN,…", help=help)


def _label_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("labels").add_argument
    add("--dimension", help="what was graded (default, beside a query: relevance)")
    add("--levels", action="append", metavar="NAME=SCORE,…", help="scores for level names or other grades")
    add("--label-source", choices=["human", "model"], help="who graded")


def _history_option(parser: argparse.ArgumentParser) -> None:
    help = "the newest entries of a history to keep (default: %(default)s)"
    parser.add_argument("--history", type=_positive, default=Cutting.history, metavar="N", help=help)


def _cut_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--at", metavar="TIME", help="one request time for all (default: before each user's last list)")
    for option, default, meaning in (
        ("--length", Cutting.length, "items in a list"),
        ("--per-user", Cutting.per_user, "consecutive requests for each user"),
        ("--min-history", Cutting.min_history, "earlier events that a request needs"),
    ):
        parser.add_argument(
            option, type=_positive, default=default, metavar="N", help=f"{meaning} (default: {default})"
        )


def _mind_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="the folder, or behaviors.tsv and news.tsv")


def _movielens_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs=1, type=Path, metavar="DIR", help="with ratings.csv, movies.csv and perhaps tags.csv"
    )
    parser.add_argument("--catalog", type=Path, metavar="PATH", help="also write every film as an item, one a line")


def _recbole_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs=1, type=Path, metavar="PATH", help="the folder, or its .inter file")


def _trec_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="FILE", help="a run or qrels, then any further qrels")
    add(
        "--qrels", action="extend", nargs="+", type=Path, metavar="FILE", help="each is a rater; the first is the truth"
    )
    add("--queries", type=Path, metavar="FILE", help="lines of id, tab and text, or JSON Lines")
    add("--documents", type=Path, metavar="FILE", help="lines of id, tab and text, or JSON Lines")
    add("--length", type=_positive, metavar="N", help="the top documents to keep (default: all)")


def _each(values: Sequence[T] | None, option: str, logs: int) -> Sequence[T | None]:
    if values and len(values) not in (1, logs):
        raise InputError(f"{option} is given {len(values)} times for {count(logs, 'log')}. Give one, or one for each.")
    return [None] * logs if not values else [*values] * (logs // len(values))


def _table(args: argparse.Namespace, wishes: Wishes, sampling: Sampling, spelling: Spelling) -> Imported:
    beside = [_each(getattr(args, name), f"--{name}", len(args.paths)) for name in ("arm", "items", "users")]
    return import_logs([Log(*parts) for parts in zip(args.paths, *beside, strict=True)], wishes, sampling, spelling)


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


def _split(values: Sequence[str] | None) -> list[str]:
    return [part.strip() for value in values or () for part in value.split(",") if part.strip()]


def _pairs(values: Sequence[str] | None, option: str, example: str) -> dict[str, str]:
    # A comma with no '=' after it belongs to a column's name.
    parts = [part for value in values or () for part in re.split(r",(?=[^,]*=)", value)]
    if wrong := [part for part in parts if not all(side.strip() for side in part.partition("="))]:
        raise InputError(f"{option} {wrong[0]}: write it as {example}.")
    return {name.strip(): value.strip() for name, _, value in (part.partition("=") for part in parts)}


def _wishes(given: dict[str, Any]) -> Wishes:
    mapped = _pairs(given.get("map"), "--map", "FIELD=COLUMN, such as item_id=sku")
    mapped = {f"behavior.{name}" if name in ("click", "dwell_s") else name: column for name, column in mapped.items()}
    for name, column in mapped.items():
        if name not in FIELDS and not re.fullmatch(r"behavior\..+", name):
            remedy = f"The field comes first: {column}={name}." if column in FIELDS else suggest(name, FIELDS)
            raise InputError(f"--map {name}={column}: {name!r} is not a field or behavior.NAME. {remedy}")
    levels = {}
    for name, text in _pairs(given.get("levels"), "--levels", "NAME=SCORE, such as no=0,yes=1").items():
        if (score := read_whole(text)) is None:
            raise InputError(f"--levels {name}={text}: give a whole number as the score.")
        levels[name] = score
    source: Any = given.get("label_source") or "unstated"
    return Wishes(mapped, _split(given["drop"]), _split(given.get("label")), given.get("dimension"), levels, source)


def _zone(name: str | None) -> tzinfo | None:
    if name is None:
        return None
    try:
        if name.startswith(("+", "-")):
            return datetime.strptime(name, "%z").tzinfo
        return UTC if name.upper() == "UTC" else ZoneInfo(name)
    except (ValueError, KeyError, OSError):
        raise InputError(f"--timezone {name}: no such zone. Write one such as UTC, Asia/Shanghai or +08:00.") from None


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
    wishes = _wishes(given)
    spelling = Spelling(
        text_encoding(args.encoding), given.get("sheet"), args.date_order, _zone(args.timezone), args.decimal
    )
    sampling = Sampling(args.sample, args.seed, given.get("stratify"))
    with naming_encoding("--encoding gbk, for instance"):
        imported = args.importer(args, wishes, sampling, spelling)
    if args.pseudonymise:
        pseudonymise(imported)
    # A name is dropped as a field too: a joined table may give it under another column's name.
    if wishes.dropped:
        drop_fields(imported, wishes.dropped, wishes.used)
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

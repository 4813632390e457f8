"""The options that say how to read a log, for every command that takes one."""

import argparse
import re
from collections.abc import Sequence
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from .._files.reading import naming_encoding, reworded
from .._importers.imported import Imported
from .._importers.log import import_logs
from .._importers.log_tables import open_layout, with_joined
from .._importers.names import FIELDS
from .._importers.options import ImportOptions
from .._importers.privacy import KEY_VARIABLE, drop_fields, pseudonymise
from .._importers.sampling import Sampling
from .._importers.truth import take_truth
from .._model.errors import InputError, suggest
from .._model.request import Item, User
from .._model.text import count
from .._tables.cells import read_whole
from .._tables.column import DECIMAL_REMEDY
from .._tables.table import ReadOptions
from .._tables.text_files import text_encoding

T = TypeVar("T")
_OPEN_FIELDS = ("behavior.NAME", "user.attributes.NAME", "item.attributes.NAME")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def log_options(parser: argparse.ArgumentParser) -> None:
    """All that `read_input` needs to read impression logs."""
    for group in (_table_options, map_option, truth_option, input_options):
        group(parser)
    parser.set_defaults(importer=_impression_logs)


def input_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what to keep").add_argument
    add("--sample", type=positive, metavar="N", help="keep N whole requests")
    add("--seed", type=int, default=0, help="of the sample (default: 0)")
    add("--pseudonymise", "--pseudonymize", action="store_true", help=f"hash user ids under the key in {KEY_VARIABLE}")
    add("--drop", action="append", metavar="NAME,…", help="leave out columns, or fields such as user.profile")
    add = parser.add_argument_group("how the input is written").add_argument
    add("--encoding", default="utf-8", help="such as gbk, cp1252 or utf-16 (default: utf-8)")
    add("--date-order", choices=["dmy", "mdy", "ymd"], help="for dates such as 01/02/2026")
    add("--timezone", metavar="ZONE", help="of times that state none: UTC, Asia/Shanghai or +08:00")
    add("--decimal", choices=["point", "comma"], help="for numbers such as 1,234")


def _table_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    formats = "CSV, TSV, xlsx, Parquet or JSON Lines: a file, compressed or not, or a folder of parts"
    add("paths", nargs="+", type=Path, metavar="LOG", help=formats)
    for option, key in (("--items", "item_id"), ("--users", "user_id")):
        meaning = f"a table to join on {key}: one, or one for each log"
        add(option, action="append", type=Path, metavar="FILE", help=meaning)
    add("--arm", action="append", metavar="NAME", help="the arm of a whole log: one, or one for each log")
    add("--stratify", choices=["arm", "tag"], help="keep each one's share in the sample")
    add("--sheet", help="the log's sheet in a workbook")


def map_option(parser: argparse.ArgumentParser) -> None:
    meaning = f"COLUMN may be A+B; FIELD is one of: {', '.join([*FIELDS, *_OPEN_FIELDS])}"
    parser.add_argument("--map", action="append", metavar="FIELD=COLUMN,…", help=meaning)


def truth_option(parser: argparse.ArgumentParser) -> None:
    meaning = "make the items with this behaviour, such as click, the truth for ranking metrics"
    parser.add_argument("--truth", metavar="SIGNAL", help=meaning)


def read_input(args: argparse.Namespace) -> Imported:
    """The requests that `args.importer` reads, in memory. It needs no project, and writes nothing."""
    given = vars(args)
    options = _options(given)
    decimal_remedy = "Write it as 1234.5, or import it with --decimal point or --decimal comma."
    with naming_encoding("--encoding gbk, for instance"), reworded(DECIMAL_REMEDY, decimal_remedy):
        imported: Imported = args.importer(args, options)
    if given.get("truth"):
        take_truth(imported, args.truth)
    if args.pseudonymise:
        pseudonymise(imported)
    # A name is dropped as a field too: a joined table may give it under another column's name.
    if options.dropped:
        drop_fields(imported, options.dropped, options.used)
    return imported


def _impression_logs(args: argparse.Namespace, options: ImportOptions) -> Imported:
    beside = [_each(getattr(args, name), f"--{name}", len(args.paths)) for name in ("items", "users", "arm")]
    logs = []
    for path, items, users, arm in zip(args.paths, *beside, strict=True):
        logs.append(with_joined(open_layout(path, "log", options), items, users, options, arm))
    return import_logs(logs, options)


def _each(values: Sequence[T] | None, option: str, logs: int) -> Sequence[T | None]:
    if not values:
        return [None] * logs
    if len(values) not in (1, logs):
        raise InputError(f"{option} is given {len(values)} times for {count(logs, 'log')}. Give one, or one for each.")
    return [*values] * (logs // len(values))


def _split(values: Sequence[str] | None) -> list[str]:
    return [part.strip() for value in values or () for part in value.split(",") if part.strip()]


def _pairs(values: Sequence[str] | None, option: str, example: str) -> dict[str, str]:
    # A comma with no '=' after it belongs to a column's name.
    parts = [part for value in values or () for part in re.split(r",(?=[^,]*=)", value)]
    if wrong := [part for part in parts if not all(side.strip() for side in part.partition("="))]:
        raise InputError(f"{option} {wrong[0]}: write it as {example}.")
    return {name.strip(): value.strip() for name, _, value in (part.partition("=") for part in parts)}


def _field(name: str, column: str) -> str:
    """A field may also be written as a rubric's path: user.id is user_id, and user.platform an attribute."""
    if name in ("click", "dwell_s"):
        return f"behavior.{name}"
    if name in FIELDS or re.fullmatch(r"(behavior|user\.attributes|item\.attributes)\..+", name):
        return name
    owner, _, key = name.partition(".")
    if owner not in ("user", "item") or not key:
        known = [*FIELDS, *_OPEN_FIELDS]
        remedy = f"The field comes first: {column}={name}." if column in FIELDS else suggest(name, known)
        raise InputError(f"--map {name}={column}: {name!r} is not a field, nor {', '.join(_OPEN_FIELDS)}. {remedy}")
    if key == "id":
        return f"{owner}_id"
    if key == "attributes":
        return f"{owner}.attributes.{column}"
    record = User if owner == "user" else Item
    return key if key in record.model_fields else f"{owner}.attributes.{key}"


def _options(given: dict[str, Any]) -> ImportOptions:
    pairs = _pairs(given.get("map"), "--map", "FIELD=COLUMN, such as item_id=sku")
    mapped = {_field(name, column): column for name, column in pairs.items()}
    levels = {}
    for name, text in _pairs(given.get("levels"), "--levels", "NAME=SCORE, such as no=0,yes=1").items():
        if (score := read_whole(text)) is None:
            raise InputError(f"--levels {name}={text}: give a whole number as the score.")
        levels[name] = score
    encoding, zone = text_encoding(given["encoding"]), _zone(given["timezone"])
    return ImportOptions(
        mapped=mapped,
        dropped=_split(given["drop"]),
        labels=_split(given.get("label")),
        dimension=given.get("dimension"),
        levels=levels,
        source=given.get("label_source") or "unstated",
        sampling=Sampling(given["sample"], given["seed"], given.get("stratify")),
        reading=ReadOptions(encoding, given.get("sheet"), given["date_order"], zone, given["decimal"]),
    )


def _zone(name: str | None) -> tzinfo | None:
    if name is None:
        return None
    try:
        if name.startswith(("+", "-")):
            return datetime.strptime(name, "%z").tzinfo
        return UTC if name.upper() == "UTC" else ZoneInfo(name)
    except (ValueError, KeyError, OSError):
        raise InputError(f"--timezone {name}: no such zone. Write one such as UTC, Asia/Shanghai or +08:00.") from None

"""Review files: people's marks on the scores that a new evaluator moved."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import get_args

from .._model.errors import suggest
from .._model.labels import Mark, Review
from .._model.settings import review_stem
from .cells import quoted, read_id, unguarded
from .label_columns import NAMES
from .packing import COMPRESSED_SUFFIXES, plain_name
from .problems import Problems
from .rows import files_in
from .tables import TABLE_SUFFIXES, open_table, write_csv

REVIEW_COLUMNS = ("set", "case", "item", "dimension", "mark", "judgment", "reviewer", "note")
_MARKS: dict[str, Mark] = {mark: mark for mark in get_args(Mark)}
_SECOND_DOWNLOAD = re.compile(r" ?\(\d+\)$")


def files_by_name(folder: Path, suffixes: Sequence[str]) -> dict[str, list[Path]]:
    """`NAME.csv`, a second download of it, and every file in the folder `NAME/`."""
    by_name = defaultdict(list)
    for path in _tables_in(folder, suffixes):
        by_name[name_of(path)].append(path)
    for inner in sorted(folder.glob("[!.]*/")):
        by_name[inner.name] += _tables_in(inner, suffixes)
    return by_name


def name_of(path: Path) -> str:
    """'feed' for feed.csv, feed.csv.gz and 'feed (1).csv'."""
    return _SECOND_DOWNLOAD.sub("", plain_name(path).stem)


def _tables_in(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    paths = files_in(folder, (*suffixes, *COMPRESSED_SUFFIXES))
    return [path for path in paths if plain_name(path).suffix.lower() in suffixes]


def filled(field: str, value: str) -> str:
    if not value:
        raise ValueError(f"the {field} is blank. Fill it in on every row.")
    return value


def review_files(golden: Path) -> list[Path]:
    return [path for paths in files_by_name(golden / "reviews", TABLE_SUFFIXES).values() for path in paths]


def load_reviews(golden: Path, old: str, new: str) -> list[Review]:
    """Every reviewer's marks: those in the folder `reviews/OLD..NEW/`, and in `reviews/OLD..NEW.csv`.

    A run is reviewed before it is recorded, and so perhaps under another name. A mark that a fingerprint binds to one
    input and its two scores therefore counts from any file that is not named after another baseline.
    """
    reviews = []
    for name, paths in files_by_name(golden / "reviews", TABLE_SUFFIXES).items():
        if ".." in name and not name.startswith(review_stem(old, "")):
            continue
        is_own = name == review_stem(old, new)
        for path in paths:
            reviews += [review for review in read_reviews(path) if is_own or review.judgment]
    return reviews


def read_reviews(path: Path) -> list[Review]:
    """The marks of one file. A row whose mark is blank has not been reviewed, and gives none."""
    table = open_table(path, REVIEW_COLUMNS)
    columns = {field: table.find(*NAMES.get(field, (field,))) for field in REVIEW_COLUMNS}
    for field in ("case", "dimension", "mark"):
        table.require(field, *NAMES.get(field, ()))
    reviews = []
    with Problems() as problems:
        for line, cells in table.rows():
            row = {field: "" if column is None else cells[column] for field, column in columns.items()}
            if row["mark"].strip():
                with problems.at(table.place(line)):
                    reviews.append(_review(row, table.place(line)))
    return reviews


def _review(row: Mapping[str, str], place: str) -> Review:
    if (mark := row["mark"].strip().casefold()) not in _MARKS:
        raise ValueError(f"{quoted(mark)} is not a mark. {suggest(mark, _MARKS)}")
    return Review(
        set=unguarded(row["set"]) or None,
        case=filled("case", read_id(row["case"])),
        item=read_id(row["item"]) or None,
        dimension=filled("dimension", unguarded(row["dimension"])),
        mark=_MARKS[mark],
        judgment=unguarded(row["judgment"]) or None,
        reviewer=unguarded(row["reviewer"]),
        note=unguarded(row["note"]),
        place=place,
    )


def write_reviews(path: Path, reviews: Iterable[Review]) -> None:
    write_csv(path, REVIEW_COLUMNS, ([getattr(review, column) for column in REVIEW_COLUMNS] for review in reviews))

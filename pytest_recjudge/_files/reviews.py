"""Review files: people's marks on the scores that a new evaluator moved."""

from collections.abc import Mapping
from pathlib import Path
from typing import get_args

from .._model.errors import InputError, suggest
from .._model.labels import Mark, Review
from .._model.settings import review_stem
from .._model.text import quoted
from .._tables.cells import read_id, unguarded
from .._tables.opening import open_table
from .._tables.suffixes import TABLE_SUFFIXES
from .label_columns import NAMES
from .labels import files_by_name, filled
from .problems import Problems

REVIEW_COLUMNS = ("set", "case", "item", "dimension", "mark", "judgment", "reviewer", "note")
_MARKS: dict[str, Mark] = {mark: mark for mark in get_args(Mark)}


def review_files(golden: Path) -> list[Path]:
    return [path for paths in files_by_name(golden / "reviews", TABLE_SUFFIXES).values() for path in paths]


def load_reviews(golden: Path, old: str, new: str) -> list[Review]:
    """Every reviewer's marks: those in the folder `reviews/OLD..NEW/`, and in `reviews/OLD..NEW.csv`.

    A run is reviewed before it is recorded, and so perhaps under another name. A mark that a fingerprint binds to one
    input and its two scores therefore counts from any file that is not named after another baseline.
    """
    own_name = review_stem(old, new)
    reviews = []
    for name, paths in files_by_name(golden / "reviews", TABLE_SUFFIXES).items():
        if ".." in name and not name.startswith(review_stem(old, "")):
            continue
        for review in (review for path in paths for review in read_reviews(path)):
            if name == own_name or review.judgment:
                reviews.append(review)
            elif _may_mean(own_name, name, golden):
                raise InputError(
                    f"{review.place}: with no `judgment`, only the file's place can say which change this marks. "
                    f"Move the file into the folder of that change, such as reviews/{own_name}/."
                )
    return reviews


def _may_mean(own_name: str, name: str, golden: Path) -> bool:
    """ann.csv and v1..v2-ann.csv may be about v1..v2, unless v2-ann is a version."""
    if ".." not in name:
        return True
    is_version = (golden / "versions" / name.partition("..")[2]).exists()
    return name.startswith((f"{own_name}-", f"{own_name}_", f"{own_name} ")) and not is_version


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

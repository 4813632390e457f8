"""The list of disagreements, in which people write down why each one happened."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .._model.errors import InputError, suggest
from .._model.text import quoted, shown
from .._tables.cells import read_id, unguarded
from .._tables.opening import open_table
from .problems import Problems
from .spreadsheets import write_csv

MODEL_ERROR = "model error"
CAUSES = ("missing input", "unclear rubric", MODEL_ERROR)
#: `cause` and `better_reason` are for people to fill in. `state` is 'open', or 'past' for what they filled in before.
COLUMNS = (
    "state",
    "case",
    "item",
    "dimension",
    "asked_for",
    "subject",
    "judge_score",
    "judge_reason",
    "labels",
    "label_source",
    "cause",
    "better_reason",
    "input",
)
Row = dict[str, Any]


def update_triage(path: Path, rows: Iterable[Row]) -> list[Row]:
    """Write the rows, and give them back with what was filled in for them. Nothing filled in is ever dropped."""
    if path.suffix.lower() != ".csv":
        raise InputError(f"{shown(path)}: the triage list is written as CSV. Give it a name that ends in .csv.")
    filled = {_key(row): row for row in _read(path) if row["cause"] or row["better_reason"]} if path.exists() else {}
    current = []
    for row in rows:
        before = filled.pop(_key(row), {})
        current.append(row | {"state": "open"} | {name: before.get(name, "") for name in ("cause", "better_reason")})
    past = [row | {"state": "past"} for row in filled.values()]
    write_csv(path, COLUMNS, ([row[name] for name in COLUMNS] for row in [*current, *past]))
    return current


def _key(row: Row) -> tuple[str, ...]:
    return row["case"], row["item"] or "", row["dimension"], str(row["judge_score"]), row["input"] or ""


def _read(path: Path) -> list[Row]:
    table = open_table(path, COLUMNS)
    columns = {name: column for name in COLUMNS if (column := table.find(name)) is not None}
    if not len(columns) == len(COLUMNS) == sum(map(bool, table.names)):
        raise InputError(
            f"{shown(path)}: a triage list has the columns {', '.join(COLUMNS)}, and writing it again would lose any "
            "other. Restore them, or choose another name."
        )
    rows = []
    with Problems() as problems:
        for line, cells in table.rows():
            with problems.at(table.place(line)):
                cell = {name: cells[column] for name, column in columns.items()}
                row = {name: unguarded(text) for name, text in cell.items()}
                row |= {name: read_id(cell[name]) for name in ("case", "item", "judge_score")}
                row["cause"] = cause = " ".join(row["cause"].casefold().replace("_", " ").split())
                if cause and cause not in CAUSES:
                    raise ValueError(f"{quoted(cause)} is not a cause. {suggest(cause, CAUSES)}")
                rows.append(row)
    return rows

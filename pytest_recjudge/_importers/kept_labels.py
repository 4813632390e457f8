"""The labels that an import finds in its label file and must keep, since people have added them."""

from collections.abc import Iterable
from pathlib import Path

from .._files.label_columns import EXPECTED, NAMES
from .._files.problems import Problems
from .._model.errors import InputError
from .._model.labels import spelling_key
from .._model.text import count, shown
from .._tables.cells import read_id, read_whole, unguarded
from .._tables.opening import open_table
from .imported import Imported

_FIELDS = ("case", "item", "dimension", "rater", "score", "source")
Cell = str | int | None


def label_rows(path: Path, imported: Imported) -> tuple[list[str], list[list[Cell]]]:
    """The file's header and rows once the import's labels are in it.

    An imported label replaces the score of the same rater for the same thing. These raters' labels of what the set no
    longer holds go. Every other row, and every other column, stays.
    """
    header, old_rows = _read(path) if path.exists() else (list(_FIELDS), [])
    new = {_key(label.case, label.item, label.dimension, label.rater): label for label in imported.labels}
    raters = {rater for *_, rater in new}
    in_set: set[tuple[str, str | None]] = {(request.id, None) for request in imported.requests}
    in_set |= {(request.id, item.id) for request in imported.requests for item in request.items}
    kept, replaced = [], {}
    for row in old_rows:
        key = _key(*(str(row[field]) for field in _FIELDS[:4]))
        if key in new:
            replaced[key] = row
        elif key[3] not in raters or key[:2] in in_set:
            kept.append(row)
    rows = [replaced.get(key, {}) | {field: getattr(label, field) for field in _FIELDS} for key, label in new.items()]
    if kept:
        imported.notes.append(f"Kept in {shown(path)}: {count(len(kept), 'row')} that the import does not give.")
    if changed := sum(row["score"] != new[key].score for key, row in replaced.items()):
        imported.notes.append(f"Changed in {shown(path)}: {count(changed, 'score')} by the import's raters.")
    return header, [[row.get(name) for name in header] for row in (*rows, *kept)]


def _key(case: str, item: str | None, dimension: str, rater: str) -> tuple[str, str | None, str, str]:
    return case, item or None, spelling_key(dimension), spelling_key(rater)


def _read(path: Path) -> tuple[list[str], Iterable[dict[str, Cell]]]:
    table = open_table(path, EXPECTED)
    fields = {column: field for field in _FIELDS if (column := table.find(*NAMES[field])) is not None}
    has_settings = path.with_suffix(".labels.toml").exists()
    if has_settings or not {"case", "dimension", "rater", "score"}.issubset(fields.values()):
        raise InputError(
            f"{shown(path)}: it holds labels in a form of its own, which an import would replace. Move it"
            f"{' and its settings' if has_settings else ''} into {shown(path.with_suffix(''))}/, where it is read too."
        )
    names = [fields.get(n, name or f"column {n + 1}") for n, name in enumerate(table.names)]
    rows = []
    with Problems() as problems:
        for number, cells in table.rows():
            written = dict.fromkeys(_FIELDS, "") | dict(zip(names, cells, strict=True))
            row: dict[str, Cell] = {name: unguarded(cell) for name, cell in written.items()}
            with problems.at(table.place(number)):
                row |= {field: read_id(written[field]) for field in ("case", "item", "rater")}
            if (score := read_whole(written["score"])) is not None:
                row["score"] = score
            rows.append(row)
    return list(dict.fromkeys([*names, *_FIELDS])), rows

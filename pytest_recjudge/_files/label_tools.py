"""The exports of Label Studio and Argilla, as a table with a row for each answer."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from .._model.errors import InputError
from .._tables.cells import cell_text, name_key
from .._tables.table import Table
from .structures import structure_in

ExportedTask = Mapping[str, Any]
# Where these tools keep what was shown to the rater, and so its ids.
_SHOWN = ("data", "fields", "metadata")
_ANSWER_TYPES = ("rating", "choices", "number")


class Annotation(NamedTuple):
    question: str
    rater: Any
    value: Any


def chosen(cell: str) -> str:
    """The one value in a cell such as [{"rating": 2}], {"choices": ["yes"]} or [2]. Any other cell is as it was."""
    value: Any = structure_in(cell)
    if value is None:
        return cell
    while isinstance(value, list | dict):
        if isinstance(value, dict):
            value = [value[kind] for kind in _ANSWER_TYPES if kind in value] or [cell]
        if len(value) > 1:
            return cell
        value = value[0] if value else ""
    return cell_text(value)


def _label_studio(record: ExportedTask) -> Iterator[Annotation]:
    for annotation in record["annotations"] or ():
        if annotation.get("was_cancelled"):
            continue
        rater = annotation["completed_by"]
        if isinstance(rater, dict):
            rater = rater.get("email") or rater["id"]
        for result in annotation["result"]:
            if result["type"] in _ANSWER_TYPES:
                yield Annotation(result["from_name"], rater, result["value"])


def _argilla(record: ExportedTask) -> Iterator[Annotation]:
    for question, responses in (record["responses"] or {}).items():
        for response in responses:
            if response.get("status") in (None, "submitted"):
                yield Annotation(question, response["user_id"], response["value"])


def _flat_argilla(record: ExportedTask) -> Iterator[Annotation]:
    for name, values in record.items():
        if name.endswith(".responses") and values:
            statuses = record.get(f"{name}.status") or [None] * len(values)
            for rater, value, status in zip(record[f"{name}.users"], values, statuses, strict=True):
                if status in (None, "submitted"):
                    yield Annotation(name.removesuffix(".responses"), rater, value)


def _reader_of(table: Table) -> tuple[str, Callable[[ExportedTask], Iterator[Annotation]]] | None:
    if {"annotations", "data"}.issubset(table.names):
        return "Label Studio", _label_studio
    if {"responses", "fields"}.issubset(table.names):
        return "Argilla", _argilla
    if any(name.endswith(".responses.users") for name in table.names):
        return "Argilla", _flat_argilla
    return None


def with_a_row_for_each_answer(table: Table, is_graded: Callable[[str], bool], has_dimension: bool) -> Table:
    """Any other table is as it was. A question's name is the dimension, unless it is the only one and has one."""
    if not (reader := _reader_of(table)):
        return table
    tool, answers_of = reader
    rows: list[tuple[int, dict[str, Any], Annotation]] = []
    for line, cells in table.rows():
        record = {name: _value(cell) for name, cell in zip(table.names, cells, strict=True)}
        try:
            answers = [answer for answer in answers_of(record) if is_graded(answer.question)]
            shown = _shown(record)
        except (KeyError, TypeError, AttributeError, ValueError):
            raise InputError(
                f"{table.place(line)}: this is not a record as {tool} writes one. Export it again, or write a "
                "table with the columns case, item, rater and score."
            ) from None
        rows += [(line, shown, answer) for answer in answers]
    names = list(dict.fromkeys(name for _, shown, _ in rows for name in shown))
    questions = {answer.question for _, _, answer in rows}
    if len(questions) > 1 or not (has_dimension or "dimension" in names):
        names = [name for name in names if name != "dimension"]
        rows = [(line, shown | {"dimension": answer.question}, answer) for line, shown, answer in rows]
        names.append("dimension")

    def cells_of(shown: ExportedTask, answer: Annotation) -> list[str]:
        values = [*(shown.get(name) for name in names), answer.rater, answer.value]
        return [cell_text(value) for value in values]

    answers_by_row = ((line, cells_of(shown, answer)) for line, shown, answer in rows)
    return table.with_rows([*names, "rater", "score"], answers_by_row)


def _value(cell: str) -> Any:
    structure = structure_in(cell)
    return cell if structure is None else structure


def _shown(record: ExportedTask) -> dict[str, Any]:
    """A record's plain values. A `source` or a `score` among them is the document's, and not the label's."""
    values = dict(record)
    for name in _SHOWN:
        values |= record.get(name) or {}
    taken = ("rater", "score", "source", "use", "")
    return {
        name.removeprefix("metadata."): value
        for name, value in values.items()
        if name_key(name) not in taken and not isinstance(value, list | dict)
    }

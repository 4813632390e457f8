"""A list or an object in one cell, as JSON, Python, numpy, Postgres, Spark and Athena print them."""

import ast
import csv
import json
import re
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from .._model.text import quoted
from .._tables.cells import NULL_MARKS, NULL_WORDS, cell_text, has_no_value, read_single_id
from .._tables.json_text import decode_json

Structure = list[Any] | dict[str, Any]

_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
# numpy puts no commas between entries, and Python would join two such strings into one.
_ENTRY_END = re.compile(rf"""({_STRING}|[}})]|\bNone|\bnan)(\s+(?=['"{{]|None|nan|array))?""")
_ELLIPSIS = re.compile(r"[\s,\[](?:\.\.\.|…)[\s,\]]")
_NUMERIC = re.compile(r"[-+]?[0-9][0-9.eE+-]*|True|False|None|nan")
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,30})(\.[0-9]*)?")
_PAIR = re.compile(r"\s*([\w.]+)(?:=| -> |: ?)(.*)", re.DOTALL)
_TEXT_SEPARATORS = "|,;、，；\n"
ID_SEPARATORS = "|,;，\n "


def read_structure(cell: str) -> Structure | None:
    """None for a cell that holds neither. Raises ValueError for a list that was shortened for display."""
    cell = cell.strip()
    if not cell.startswith(("[", "{", "(", "array(")):
        return None
    try:
        value: Structure = decode_json(cell)
    except ValueError:
        pass
    else:
        return value
    is_unclosed = cell[0] == "[" and "]" not in cell
    if is_unclosed or _ELLIPSIS.search(re.sub(_STRING, "", cell)):
        raise ValueError(f"the list {quoted(cell)} was cut short. Export it whole: as Parquet, or as JSON.")
    printed = _from_python(cell)
    if printed is not None:
        return printed
    inside = cell[1:-1]
    if cell[0] + cell[-1] == "[]" and "]" not in inside:
        return _from_brackets(inside)
    if cell[0] + cell[-1] == "{}":
        return _from_braces(inside)
    return None


def structure_in(cell: str) -> Structure | None:
    """For a cell that may as well be text."""
    try:
        return read_structure(cell)
    except ValueError:
        return None


def _from_python(cell: str) -> Structure | None:
    # With no quotes or calls, Python would only misread ids such as 1_0 and 12e3.
    if not any(mark in cell for mark in "'\"("):
        return None
    source = _ENTRY_END.sub(lambda end: end[1] + "," if end[2] else end[1], cell)
    try:
        with warnings.catch_warnings(action="ignore"):
            value = _evaluated(ast.parse(source, mode="eval").body)
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return None
    return value if isinstance(value, list | dict) else None


def _evaluated(node: ast.expr | None) -> Any:
    """Nothing is run: np.int64(7) and array([7]) are what they enclose."""
    match node:
        case ast.List(entries) | ast.Tuple(entries) | ast.Set(entries):
            return [_evaluated(entry) for entry in entries]
        case ast.Dict(keys, values):
            return {cell_text(_evaluated(key)): _evaluated(value) for key, value in zip(keys, values, strict=True)}
        case ast.Call(ast.Name("Row"), [], fields):
            return {field.arg: _evaluated(field.value) for field in fields}
        case ast.Call(ast.Attribute(ast.Name("np" | "numpy")) | ast.Name("array" | "tensor" | "Decimal"), [inner]):
            return _evaluated(inner)
        case ast.Call(ast.Name("Timestamp" | "UUID"), [inner]):
            return _evaluated(inner)
        case ast.Attribute(ast.Name("np"), "True_" | "False_" as name):
            return name == "True_"
        case ast.Name("nan" | "NULL") | ast.Attribute(ast.Name("np"), "nan"):
            return None
        case ast.Constant(bytes() as text):
            return text.decode()
    return ast.literal_eval(node or "")


def _from_brackets(inside: str) -> list[Any] | None:
    """numpy's [1 2 3], and Spark's [a, b]."""
    parts = inside.split()
    if not all(map(_NUMERIC.fullmatch, parts)):
        parts = split(inside, _TEXT_SEPARATORS)
    if any(part.strip().startswith(("'", '"', "{", "[")) for part in parts):
        return None
    return [_bare(part) for part in parts]


def _from_braces(inside: str) -> Structure | None:
    """Postgres's {a,"b c"}, Athena's {a=1, b=2} and Spark's {a -> 1}."""
    try:
        parts = next(csv.reader([inside], escapechar="\\", skipinitialspace=True, strict=True))
    except csv.Error:
        return None
    pairs = [pair for part in parts if (pair := _PAIR.fullmatch(part))]
    if any(part.startswith("{") or part.endswith("}") for part in parts) or 0 < len(pairs) < len(parts):
        return None
    if pairs:
        return {pair[1]: _bare(pair[2]) for pair in pairs}
    return [_bare(part) for part in parts]


def _bare(text: str) -> Any:
    text = text.strip()
    if text in NULL_MARKS or text in ("null", "None", "nan"):
        return None
    if number := _PLAIN_NUMBER.fullmatch(text):
        return float(text) if number[1] else int(text)
    return text


def split(text: str, separators: str) -> list[str]:
    """At the first of `separators` that the text holds."""
    separator = next((mark for mark in separators if mark in text), separators[0])
    return text.split() if separator == " " else text.split(separator)


def read_list(cell: str, separators: str = _TEXT_SEPARATORS, key_names: Sequence[str] = ()) -> list[str]:
    """The filled entries of a list, or of values with separators between them. An object gives one of `key_names`."""
    cell = cell.strip()
    entries = read_structure(cell)
    if entries is None and cell[:1] + cell[-1:] in ("[]", "{}") and not cell.count("]") > 1:
        raise ValueError(f'cannot read the list {quoted(cell)}. Write it as JSON, such as ["a", "b"].')
    if entries is None:
        entries = [] if has_no_value(cell) and cell != "NA" else split(cell, separators)
    if key_names and isinstance(entries, list):
        entries = [_under(entry, key_names) for entry in entries]
    if entries and (isinstance(entries, dict) or any(isinstance(entry, dict | list) for entry in entries)):
        raise ValueError(f"{quoted(cell)} holds objects or lists, and not plain values. Export only the values.")
    texts = (cell_text(entry).strip() for entry in entries)
    return [text for text in texts if text and text not in NULL_MARKS]


def _under(entry: Any, key_names: Sequence[str]) -> Any:
    if isinstance(entry, dict):
        return next((entry[name] for name in key_names if entry.get(name) is not None), entry)
    return entry


def read_ids(cell: str) -> list[str]:
    entries = read_list(cell, ID_SEPARATORS, ("item_id", "id"))
    if len(entries) == 1 and '"' not in cell and "'" not in cell:
        entries = entries[0].split()
    return [read_single_id(entry) for entry in entries if entry not in NULL_WORDS]


def keys_in(value: object) -> Iterator[str]:
    """The keys of every object in a value, at any depth. That of {"key": "click", "value": 1} is click."""
    pending = [value]
    while pending:
        current = pending.pop()
        if isinstance(current, dict):
            yield from current
            yield from (current[name] for name in ("key", "type") if isinstance(current.get(name), str))
            pending += current.values()
        elif isinstance(current, list):
            pending += current

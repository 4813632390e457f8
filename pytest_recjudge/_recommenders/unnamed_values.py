"""Ids beside numbers that have no name: pairs, two arrays, a matrix, a Series. What is not certain is refused."""

from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from enum import IntEnum
from numbers import Integral, Real
from typing import Any, NamedTuple

from .entries import BadList, brief
from .list_columns import NAMES, find_columns, is_key_named, names_items
from .ordering import FEWEST_RISING, FILLER_IDS, MASKED_SCORE, MAY_BE_DISTANCES


class IdsWithScores(NamedTuple):
    """Ids or items as they were given, and a score for each if they have any."""

    ids: Sequence[Any]
    scores: Sequence[float] | None = None


class _Kind(IntEnum):
    """From what must be ids to what cannot be."""

    NO_NUMBERS = 0
    INTEGERS = 1
    WHOLE_FLOATS = 2
    FRACTIONS = 3


def is_number(value: object) -> bool:
    return isinstance(value, Real | Decimal) and not isinstance(value, bool)


def is_row(value: object) -> bool:
    """A list, a tuple or an array. A named tuple is a record."""
    if isinstance(value, list | tuple):
        return not hasattr(value, "_asdict") and not hasattr(value, "asDict")
    return hasattr(value, "to_pylist") or bool(getattr(value, "shape", None))


def values_of(row: Any) -> list[Any]:
    """In Python's own types, but for a float32, which must be seen to have rounded an id."""
    if hasattr(row, "to_pylist"):
        return list(row.to_pylist())
    if not hasattr(row, "tolist"):
        return [value.item() if _is_tensor_of_one(value) else value for value in row]
    if str(getattr(row, "dtype", "")).endswith("float32"):
        import numpy as np

        return list(np.array(row.tolist(), "float32"))
    return list(row.tolist())


def _is_tensor_of_one(value: object) -> bool:
    return getattr(value, "ndim", None) == 0 and not is_number(value)


def _kind(values: Sequence[Any]) -> _Kind:
    if not all(map(is_number, values)):
        return _Kind.NO_NUMBERS
    if all(isinstance(value, Integral) for value in values):
        return _Kind.INTEGERS
    return _Kind.WHOLE_FLOATS if all(float(value).is_integer() for value in values) else _Kind.FRACTIONS


def _could_be_ids(values: Sequence[Any]) -> bool:
    """Ids that are numbers are whole, and all of one type."""
    floats = [value for value in values if is_number(value) and not isinstance(value, Integral)]
    return not floats or (len(floats) == len(values) and _kind(floats) is _Kind.WHOLE_FLOATS)


def _holds_ids(ids: Sequence[Any], values: Sequence[Any]) -> bool:
    """Whether the types alone say which of the two are the ids."""
    return _could_be_ids(ids) and _kind(ids) < _kind(values)


def _ambiguous(output: object) -> BadList:
    return BadList(
        f"returned {brief(output)}, in which the ids cannot be told from the other values. Return the ids alone, "
        'best first, as in [101, 5], or name both, as in [{"id": 101, "score": 9}, {"id": 5, "score": 4}]'
    )


def _count_up(values: Sequence[Any]) -> bool:
    """0, 1, 2 or 1, 2, 3, as ranks and the numbers of rows do."""
    counted = [list(range(first, first + len(values))) for first in (0, 1)]
    return len(values) >= FEWEST_RISING and list(values) in counted


def _real_values(ids: Sequence[Any], values: Sequence[Any]) -> list[float]:
    """Without those of filler."""
    pairs = zip(ids, map(float, values), strict=True)
    return [value for one, value in pairs if str(one) not in FILLER_IDS and value > MASKED_SCORE]


def _only_rise(values: Sequence[float]) -> bool:
    return len(set(values)) > 1 and values == sorted(values)


def _scored(ids: Sequence[Any], values: Sequence[Any]) -> IdsWithScores:
    """Whole numbers that rise are counts, unless they are 1, 2, 3."""
    real = _real_values(ids, values)
    like_distances = len(real) >= FEWEST_RISING and _only_rise(real) and _kind(values) > _Kind.INTEGERS
    if like_distances or _count_up(real):
        raise BadList(MAY_BE_DISTANCES)
    return IdsWithScores(ids, [float(value) for value in values])


def _from_arrays(first: Sequence[Any], second: Sequence[Any]) -> IdsWithScores:
    if _holds_ids(first, second):
        return _scored(first, second)
    # Values before ids are what a search gives, best first. So those that rise are distances, as in faiss's L2.
    sign = -1 if _only_rise(_real_values(second, first)) else 1
    return IdsWithScores(second, [sign * float(value) for value in first])


def flat_values(value: Any) -> list[Any]:
    """A matrix of one row is that row."""
    row = values_of(value)
    return values_of(row[0]) if len(row) == 1 and is_row(row[0]) else row


def from_rows(output: Any, given: Sequence[Any]) -> IdsWithScores:
    """`given` are the lists, tuples or arrays that `output` consists of."""
    rows = [flat_values(row) for row in given]
    widths = set(map(len, rows))
    columns = list(zip(*rows, strict=False))
    is_couple = isinstance(output, tuple) and len(rows) == 2
    are_tuples = all(isinstance(row, tuple) for row in given)
    are_arrays = len(rows) == 2 and len(widths) == 1 and (_holds_ids(*rows) or _holds_ids(*reversed(rows)))
    # (ids, scores) is never two pairs, whatever the length of the lists.
    may_be_pairs = widths == {2} and not (is_couple and not are_tuples)
    if may_be_pairs and (pairs := _from_pairs(*columns, are_tuples=are_tuples and not is_couple)):
        if are_arrays and not are_tuples:
            raise _ambiguous(output)
        return pairs
    if are_arrays:
        return _from_arrays(*rows)
    if len(rows) == 1 and (widths != {2} or _kind(rows[0]) is _Kind.NO_NUMBERS):
        return IdsWithScores(rows[0])
    if widths == {0} or (widths == {1} and not is_couple):
        return IdsWithScores([value for row in rows for value in row])
    if len(widths) == 1 and (is_couple or widths == {2}):
        raise _ambiguous(output)
    raise BadList(f"returned {brief(output)}, which is not one list. Return ids, (id, score) pairs or (ids, scores)")


def _from_pairs(first: Sequence[Any], second: Sequence[Any], *, are_tuples: bool) -> IdsWithScores | None:
    """A list of tuples, such as Counter.most_common gives, is (id, score) also where both are integers."""
    if _holds_ids(first, second):
        return _scored(first, second)
    if are_tuples and _kind(first) is _kind(second) is _Kind.INTEGERS and not _count_up(first):
        return _scored(first, second)
    if _holds_ids(second, first) and _kind(first) is _Kind.FRACTIONS:
        return _scored(second, first)
    return None


def from_scores(by_id: Mapping[Any, Any]) -> IdsWithScores:
    """A dict of numbers is of id to score, unless either side counts up as ranks do."""
    ids, scores = list(by_id), values_of(by_id.values())
    if "id" in by_id or "item_id" in by_id:
        raise BadList(f"returned the one item {brief(by_id)}; return an ordered list of items")
    may_hold_ranks = _kind(scores) is _Kind.INTEGERS and not isinstance(by_id, Counter)
    if may_hold_ranks and (_count_up(scores) or _count_up(ids)):
        raise _ambiguous(by_id)
    return IdsWithScores(ids, [float(score) for score in scores])


def numbers_its_rows(series: Any) -> bool:
    """Whether its index is the one that pandas gives by default."""
    index = series.index
    return index.name is None and getattr(index, "start", None) == 0 and index.step == 1


def from_series(series: Any) -> IdsWithScores:
    """A pandas Series holds the ids in its values or in its index. The names say which, or else the values do."""
    index, values = values_of(series.index), values_of(series)
    in_index = names_items(series.index.name)
    kind = _kind(values)
    if names_items(series.name) and not in_index:
        return IdsWithScores(values)
    numbers_rows = numbers_its_rows(series)
    if kind is _Kind.NO_NUMBERS and not in_index:
        return IdsWithScores(values)
    named = find_columns(["item_id", str(series.name)])
    are_scores = named.has_order or is_key_named(series.name, ["count", "proportion", "size"])
    are_scores = are_scores or (in_index and kind is _Kind.INTEGERS)
    if numbers_rows and kind is not _Kind.FRACTIONS and not are_scores:
        return IdsWithScores(values)
    if numbers_rows or kind is _Kind.NO_NUMBERS or names_items(series.name):
        raise _ambiguous(series.head(3).to_dict())
    if are_scores:
        sign = -1 if named.distances or is_key_named(series.name, NAMES["rank"]) else 1
        return IdsWithScores(index, [sign * float(value) for value in values])
    if in_index or kind is _Kind.FRACTIONS:
        return _scored(index, values)
    raise _ambiguous(series.head(3).to_dict())

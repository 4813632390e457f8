"""Lists whose ids meet nothing else that is known. They would score 0 on both sides of a gate, which is no change."""

from collections.abc import Collection, Iterable, Set

from .._model.text import one_line


def unknown_ids(recommended: Iterable[str], truth: Set[str], others: Iterable[str] = ()) -> str | None:
    """What is wrong with a run's lists, in words that follow the recommender's name.

    `others` are ids of the histories and the catalogue. With no truth, nothing can be said.
    """
    given = set()
    for one in recommended:
        if one in truth:
            return None
        given.add(one)
    if not given or not truth:
        return None
    if zeros := _differing_zeros(given, truth):
        return zeros
    if not given.isdisjoint(others):
        return None
    return (
        f"gave no id that is in the truth, the histories or the catalogue: it gave {_quoted(min(given))}, and the "
        f"truth has {_quoted(min(truth))}. Give the items' own ids, and not a model's row numbers. If the ids are "
        "right, name a catalogue that holds them"
    )


def _differing_zeros(recommended: Collection[str], truth: Collection[str]) -> str | None:
    by_digits = {one.lstrip("0"): one for one in truth}
    if not (given := min((one for one in recommended if one.lstrip("0") in by_digits), default=None)):
        return None
    return (
        f"gave no id that is in the truth. Only leading zeros differ: it gave {_quoted(given)} for "
        f"{_quoted(by_digits[given.lstrip('0')])}. Read ids as text, as with dtype=str"
    )


def _quoted(one: str) -> str:
    return repr(one_line(one, 40))

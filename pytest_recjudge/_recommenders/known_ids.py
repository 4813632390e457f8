"""Lists whose ids meet nothing else that is known. They would score 0 on both sides of a gate, which is no change."""

from collections.abc import Collection

from .._model.text import count, one_line


def unknown_ids(recommended: Collection[str], known: Collection[str]) -> str | None:
    """What is wrong with a run's lists, in words that follow the recommender's name.

    `known` are the ids in the truth, the histories and the catalogue. With none, nothing can be said.
    """
    if not len(recommended) or not len(known) or not set(known).isdisjoint(recommended):
        return None
    said = f"gave {count(len(recommended), 'id')}, and none is in the truth, the histories or the catalogue"
    by_digits = {one.lstrip("0"): one for one in known}
    if given := min((one for one in recommended if one.lstrip("0") in by_digits), default=None):
        return (
            f"{said}. Only leading zeros differ: it gave {_quoted(given)} for {_quoted(by_digits[given.lstrip('0')])}. "
            "Read ids as text, as with dtype=str"
        )
    return (
        f"{said}: it gave {_quoted(min(recommended))}, and they have {_quoted(min(known))}. Give the items' own ids, "
        "and not a model's row numbers. If the ids are right, name a catalogue that holds them"
    )


def _quoted(one: str) -> str:
    return repr(one_line(one, 40))

"""What fields settle, and what code can count, about the variety of one list."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations, groupby, starmap
from typing import Any

from .titles import alike, spellings


def rule(evidence: Mapping[str, Any]) -> tuple[int, str] | None:
    first_at: dict[str, int] = {}
    for position, item in enumerate(evidence["items.id"], 1):
        if first_at.setdefault(item, position) != position:
            return 0, f"Item {item} is repeated, at positions {first_at[item]} and {position}."
    return None


def features(evidence: Mapping[str, Any]) -> dict[str, float | None]:
    categories = _usable(evidence["items.category"])
    titles = spellings(_usable(evidence["items.title"]))
    runs = [len(list(run)) for category, run in groupby(categories) if category]
    return {
        "distinct_categories": len(set(filter(None, categories))) or None,
        "top_category_share": _top_share(categories),
        "top_author_share": _top_share(_usable(evidence["items.author"])),
        "top_author_type_share": _top_share(_usable(evidence["items.author_type"])),
        "longest_category_run": max(runs, default=None),
        "near_duplicate_titles": sum(starmap(alike, combinations(titles, 2))) if titles else None,
    }


def _usable(column: Sequence[str | None] | None) -> list[str | None]:
    """A field of every item, or nothing where most items lack it: counts over the rest would look like variety."""
    values = [value if value and value.strip() else None for value in column or ()]
    return values if 2 * values.count(None) <= len(values) else []


def _top_share(column: Sequence[str | None]) -> float | None:
    return round(max(Counter(filter(None, column)).values()) / len(column), 3) if column else None

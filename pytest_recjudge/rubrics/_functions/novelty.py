"""What fields settle, and what code can count, about a list beside the user's history."""

from collections.abc import Mapping
from typing import Any

from .titles import alike, spellings

# As many entries as the judge is shown. The rule reads the whole history.
_RECENT = 20


def rule(evidence: Mapping[str, Any]) -> tuple[int, str] | None:
    consumed = {entry["id"] for entry in evidence["user.history"]}
    again = [(position, item) for position, item in enumerate(evidence["items.id"], 1) if item in consumed]
    if not again:
        return None
    position, item = again[0]
    others = f", with {len(again) - 1} more of the list" if len(again) > 1 else ""
    return 0, f"Already consumed: item {item}, at position {position}, is in the user's history{others}."


def features(evidence: Mapping[str, Any]) -> dict[str, float | None]:
    recent = evidence["user.history"][-_RECENT:]
    shown = spellings(evidence["items.title"] or ())
    seen = spellings(entry.get("title") for entry in recent)
    echoes = sum(any(alike(title, old) for old in seen) for title in shown)
    return {
        "seen_category_share": _seen_share(evidence["items.category"], {entry.get("category") for entry in recent}),
        "seen_author_share": _seen_share(evidence["items.author"], {entry.get("author") for entry in recent}),
        "titles_like_history": echoes if shown and seen else None,
    }


def _seen_share(column: list[str | None] | None, seen: set[str | None]) -> float | None:
    stated = [value for value in column or () if value]
    return round(sum(value in seen for value in stated) / len(stated), 3) if stated and any(seen) else None

"""The conditions that groups and slices are made of, such as 'platform = android' and 'age ≤ 24'.

A condition is known by its text, so the name of a group that was found can be given back as a slice.
"""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from ..._scoring.columns import Mask, TraitColumn
from ..._scoring.traits import OF_ITEMS, TAGS, Value, as_text, short_name

AND = " and "
_AFTER_A_NAME = re.compile(r"\s*(=|≤|≥|<=|>=|from\b|has\b|lacks\b|is unknown$)\s*(.*)", re.DOTALL)
_OF_TAGS = {"has": "tagged", "lacks": "not tagged"}


class Condition(NamedTuple):
    path: str
    #: =, ≤, ≥, from, has, lacks, or 'is unknown'.
    relation: str
    #: A band of numbers is '18 to 24' or '18..24'.
    value: str = ""

    def text(self, paths: Collection[str]) -> str:
        if self.path == TAGS:
            return f"{_OF_TAGS[self.relation]} '{self.value}'"
        name = next(name for name in _spellings(self.path) if path_named(name, paths) == self.path)
        value = f"'{self.value}'" if self.relation in _OF_TAGS else self.value
        return f"{name} {self.relation} {value}".rstrip()

    def holds(self, column: TraitColumn) -> Mask:
        if self.relation == "is unknown":
            return column.codes < 0
        if column.values and isinstance(column.values[0], float):
            low, high = self._ends()
            numbers = np.array(column.values)
            matches = (low <= numbers) & (numbers <= high)
        else:
            matches = np.array([self._matches(value) for value in column.values], dtype=bool)
        found: Mask = np.append(matches, False)[column.codes]
        return ~found if self.relation == "lacks" else found

    def _matches(self, value: Value) -> bool:
        if self.relation not in ("=", *_OF_TAGS):
            return False
        return self.value in value if isinstance(value, frozenset) else self.value == as_text(value)

    def _ends(self) -> tuple[float, float]:
        try:
            ends = [float(end) for end in re.split(r" to |\.\.", self.value, maxsplit=1)]
        except ValueError:
            return np.nan, np.nan
        return -np.inf if self.relation == "≤" else ends[0], np.inf if self.relation == "≥" else ends[-1]


def _spellings(path: str) -> list[str]:
    owner = "item" if path.startswith(OF_ITEMS) else "user"
    return [short_name(path), f"{owner}.{short_name(path)}", path]


def path_named(name: str, paths: Collection[str]) -> str | None:
    """A user's attribute comes before an item's of the same name."""
    return next((path for path in sorted(paths, reverse=True) if name in _spellings(path)), None)


def condition_in(text: str, paths: Collection[str]) -> Condition | None:
    for relation, words in _OF_TAGS.items():
        if text.startswith(f"{words} '") and TAGS in paths:
            return Condition(TAGS, relation, text.removeprefix(f"{words} '").removesuffix("'"))
    for name in (name for path in paths for name in _spellings(path) if text.startswith(name)):
        match, path = _AFTER_A_NAME.fullmatch(text, len(name)), path_named(name, paths)
        if match and path:
            relation = match[1].replace("<=", "≤").replace(">=", "≥")
            value = match[2].strip()
            if relation in _OF_TAGS:
                value = value.removeprefix("'").removesuffix("'")
            return Condition(path, relation, value)
    return None


def rows_named(text: str, traits: Mapping[str, TraitColumn]) -> Mask | None:
    """Of one condition, or of several with 'and' between them. None unless some request meets them."""
    # A value may hold the word too, as 'Food and drink' does.
    for split in re.finditer(AND, text):
        first, rest = rows_named(text[: split.start()], traits), rows_named(text[split.end() :], traits)
        if first is not None and rest is not None and (first & rest).any():
            return first & rest
    condition = condition_in(text, traits)
    holds = condition and condition.holds(traits[condition.path])
    return holds if holds is not None and holds.any() else None

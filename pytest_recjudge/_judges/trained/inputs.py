"""A rubric's evidence, sorted into what is judged, what it is judged against, and the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from ..._model.fingerprint import fingerprint
from ..._model.ports import RubricInput
from ..embedded.comparison import item_text

_TEXT_PATHS = frozenset(
    ["item.title", "item.text", "items.title", "items.text", "query", "user.profile", "user.interests", "user.history"]
)
# An id says nothing of an item or a user that has not been seen.
_ID_PATHS = frozenset(["item.id", "items.id", "user.id"])
_LONGEST_TAG = 40


@dataclass(frozen=True)
class Parts:
    #: The item's text or each item's. Where the rubric shows none, that of the query or the user.
    subjects: Sequence[str]
    #: The texts of 'query', 'interests' and 'history', where there are any.
    wants: Mapping[str, Sequence[str]]
    #: The rubric's features and the numeric attributes, by path.
    numbers: Mapping[str, float]
    #: Every other value, as in 'item.category=camping'.
    tags: Sequence[str]

    @property
    def texts(self) -> list[str]:
        wanted = [text for texts in self.wants.values() for text in texts]
        return [*self.subjects, *wanted]


def input_fingerprint(rubric_input: RubricInput) -> str:
    """Of all that the judge is shown, so one item in two requests is one input unless the rubric sees the user."""
    return fingerprint([rubric_input.evidence, rubric_input.features])


def parts_of(rubric_input: RubricInput) -> Parts:
    evidence = rubric_input.evidence
    subjects = _subject_texts(evidence)
    wants = _wanted_texts(evidence)
    if not subjects and wants:
        subjects = ["\n".join(text for texts in wants.values() for text in texts)]
        wants = {}
    numbers: dict[str, float] = {}
    tags: list[str] = []
    for path, value in evidence.items():
        if path not in _TEXT_PATHS and path not in _ID_PATHS:
            _collect(path, value, evidence.get("time"), numbers, tags)
    _collect("features", rubric_input.features, None, numbers, tags)
    numbers |= _category_shares(evidence)
    return Parts(subjects, wants, numbers, tags)


def _subject_texts(evidence: Mapping[str, Any]) -> list[str]:
    own = item_text(evidence, "item.")
    if own:
        return [own]
    columns = {name: evidence[f"items.{name}"] for name in ("title", "text") if f"items.{name}" in evidence}
    texts = []
    for row in zip(*columns.values(), strict=True):
        texts.append(item_text(dict(zip(columns, row, strict=True))))
    return [text for text in texts if text]


def _wanted_texts(evidence: Mapping[str, Any]) -> dict[str, list[str]]:
    given = {
        "query": [evidence.get("query", "")],
        "interests": [evidence.get("user.profile", ""), *evidence.get("user.interests", ())],
        "history": [item_text(entry) for entry in evidence.get("user.history", ())],
    }
    wants = {}
    for kind, texts in given.items():
        written = [text for text in texts if text.strip()]
        if written:
            wants[kind] = written
    return wants


def _collect(path: str, value: object, now: datetime | None, numbers: dict[str, float], tags: list[str]) -> None:
    """Adds a value of any shape to `numbers` and `tags`. A date counts by its age, and a list by its mean."""
    if isinstance(value, bool):
        numbers[path] = float(value)
        tags.append(f"{path}={value}")
    elif isinstance(value, int | float):
        numbers[path] = float(value)
    elif isinstance(value, str):
        words = [value] if len(value) <= _LONGEST_TAG else value.split()
        tags += [f"{path}={word.strip().casefold()}" for word in words]
    elif isinstance(value, datetime) and path == "time":
        tags += [f"time.hour={value.hour}", f"time.weekday={value.weekday()}", f"time.month={value.month}"]
    elif isinstance(value, datetime) and now:
        numbers[f"days since {path}"] = (now - value) / timedelta(days=1)
    elif isinstance(value, datetime):
        numbers[path] = value.year + value.month / 12
    elif isinstance(value, Mapping):
        for key, inner in value.items():
            _collect(f"{path}.{key}", inner, now, numbers, tags)
    elif isinstance(value, list):
        for entry in value:
            own: dict[str, float] = {}
            _collect(path, entry, now, own, tags)
            for name, number in own.items():
                numbers[name] = numbers.get(name, 0.0) + number / len(value)


def _category_shares(evidence: Mapping[str, Any]) -> dict[str, float]:
    shown = evidence.get("items.category") or [evidence.get("item.category")]
    categories = [category for category in shown if category]
    history = [entry["category"] for entry in evidence.get("user.history", ()) if entry.get("category")]
    shares = {}
    if categories and history:
        alike = sum(history.count(category) for category in categories)
        shares["share of the history in the same category"] = alike / len(history) / len(categories)
    if len(categories) > 1:
        shares["distinct categories for each item"] = len(set(categories)) / len(categories)
    return shares

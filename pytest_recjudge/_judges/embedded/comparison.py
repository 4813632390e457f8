"""Turns a rubric's evidence into the texts that the embedded judge compares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

from ..._model.ports import RubricInput
from ..._model.request import is_empty
from ..._model.rubric import Similarity
from ..._rubrics.evidence import Evidence

_TEXT_FIELDS = ("title", "text")
_METHODS: dict[str, Similarity] = {method: method for method in get_args(Similarity)}


@dataclass(frozen=True, slots=True)
class TextComparison:
    """How `texts` relate to what was asked for, or seen before. The names of the fields are in cache keys."""

    method: Similarity
    levels: Sequence[int]
    texts: Sequence[str]
    wanted: Sequence[str] = ()
    history: Sequence[str] = ()
    #: Of `texts`, for diversity.
    categories: Sequence[str | None] = ()


def method_of(rubric_input: RubricInput | None) -> Similarity | None:
    """None where similarity cannot answer."""
    if rubric_input is None:
        return None
    return rubric_input.rubric.similarity or _METHODS.get(rubric_input.dimension.name)


def comparison_of(rubric_input: RubricInput | None) -> TextComparison | None:
    method = method_of(rubric_input)
    if rubric_input is None or method is None:
        return None
    shown = rubric_input.evidence
    levels = list(rubric_input.rubric.levels)
    if method == "diversity":
        return TextComparison(method, levels, _list_texts(shown), categories=shown.get("items.category", ()))
    if method == "novelty":
        return TextComparison(method, levels, _list_texts(shown), history=_history_texts(shown))
    texts = [item_text(shown, "item.")]
    if method == "relevance":
        wanted = [shown["query"]] if "query" in shown else []
        return TextComparison(method, levels, texts, wanted)
    stated = [shown.get("user.profile", ""), *shown.get("user.interests", ())]
    wanted = [text for text in stated if not is_empty(text)]
    return TextComparison(method, levels, texts, wanted, _history_texts(shown))


def item_text(fields: Mapping[str, Any], prefix: str = "") -> str:
    parts = [fields.get(prefix + name, "") for name in _TEXT_FIELDS]
    return "\n".join(part for part in parts if not is_empty(part))


def _list_texts(shown: Evidence) -> list[str]:
    columns = {name: shown[f"items.{name}"] for name in _TEXT_FIELDS if f"items.{name}" in shown}
    rows = zip(*columns.values(), strict=True)
    return [item_text(dict(zip(columns, row, strict=True))) for row in rows]


def _history_texts(shown: Evidence) -> list[str]:
    texts = [item_text(entry) for entry in shown.get("user.history", ())]
    return [text for text in texts if text]

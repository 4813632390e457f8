"""Turns a rubric's evidence into the texts that the embedded judge compares."""

from collections.abc import Mapping, Sequence
from typing import Any

from .._model.rubric import Similarity
from .evidence import Evidence, is_empty
from .ports import Comparison

_TEXT_FIELDS = ("title", "text")


def item_text(fields: Mapping[str, Any], prefix: str = "") -> str:
    return "\n".join(fields[prefix + name] for name in _TEXT_FIELDS if not is_empty(fields.get(prefix + name)))


def comparison(method: Similarity, levels: Sequence[int], shown: Evidence) -> Comparison:
    if method in ("diversity", "novelty"):
        columns = {name: shown[f"items.{name}"] for name in _TEXT_FIELDS if f"items.{name}" in shown}
        texts = [item_text(dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)]
    else:
        texts = [item_text(shown, "item.")]
    if method == "diversity":
        return Comparison(method, levels, texts, categories=shown.get("items.category", ()))
    if method == "relevance":
        return Comparison(method, levels, texts, wanted=[shown["query"]] if "query" in shown else [])
    stated = [shown.get("user.profile", ""), *shown.get("user.interests", ())] if method == "interest_match" else []
    history = [item_text(entry) for entry in shown.get("user.history", ())]
    return Comparison(
        method, levels, texts, [text for text in stated if not is_empty(text)], [text for text in history if text]
    )

"""From similarities to levels."""

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from ..._model.ports import Fault, Question, Value
from ..._model.text import one_line
from .calibration import MULTILINGUAL_ENCODER
from .comparison import TextComparison, comparison_of
from .encoder import Encoder
from .models import Array

# One like item in a history may be chance, so an interest takes three. Where a short history is all that is known
# of the user, it takes one for every seven entries.
_ENTRIES_A_NEIGHBOUR = 7
_MOST_NEIGHBOURS = 3
# In characters. A long passage says what it is about at its start, and the rest blurs that.
_OPENING = 300


class Grader:
    def __init__(self, encoder: Encoder, cuts: Mapping[Any, Sequence[float]]) -> None:
        self._encoder = encoder
        self._name = encoder.name
        self._model = encoder.model
        self._cuts = {**encoder.calibration.cuts, **cuts}

    def grade(self, questions: Sequence[Question]) -> list[Value | Fault]:
        comparisons = []
        for question in questions:
            compared = comparison_of(question.rubric_input)
            assert compared is not None, "the backend turns other questions away"
            comparisons.append(compared)
        unreadable = self._encoder.unreadable(text for compared in comparisons for text in _texts(compared))
        obstacles = [self._obstacle(compared, unreadable) for compared in comparisons]
        sound = [compared for compared, obstacle in zip(comparisons, obstacles, strict=True) if not obstacle]
        measures = iter(self._measure(sound) if sound else ())
        grades: list[Value | Fault] = []
        for compared, obstacle in zip(comparisons, obstacles, strict=True):
            if obstacle:
                grades.append(Fault("unsupported", obstacle))
            else:
                measure, meaning = next(measures)
                grades.append(self._level(compared, measure, meaning))
        return grades

    def _obstacle(self, compared: TextComparison, unreadable: set[str]) -> str | None:
        method = compared.method
        if self._model.cross_encoder and method != "relevance":
            return f"{self._name} is a cross-encoder, which answers only relevance"
        if len(self._cuts[method]) != len(compared.levels) - 1:
            return f"{len(compared.levels)} levels need {len(compared.levels) - 1} cut points; set cuts.{method}"
        foreign = [text for text in _texts(compared) if text in unreadable]
        if foreign:
            return (
                f"{self._name} cannot read {one_line(foreign[0], 20)!r}; "
                f'use a judge with model = "embedded/{MULTILINGUAL_ENCODER}", or an LLM'
            )
        if not compared.texts or not all(compared.texts):
            return "the embedded judge needs a title or a text for each item"
        if method == "diversity":
            return None if len(compared.texts) > 1 else "a list of one item has no diversity to measure"
        if not compared.wanted and not compared.history:
            return "there is no query, interest or titled history to compare with"
        return None

    def _measure(self, comparisons: Sequence[TextComparison]) -> list[tuple[float, str]]:
        """For each, a figure for which higher is better, and what it means."""
        if self._model.cross_encoder:
            pairs = [[(compared.wanted[0], view) for view in _views(compared)] for compared in comparisons]
            logits = iter(self._model.score([pair for own in pairs for pair in own]))
            return [(fmean(next(logits) for _ in own), "cross-encoder score against the query") for own in pairs]
        texts = {text for compared in comparisons for text in [*_texts(compared), *_views(compared)]}
        vectors = self._encoder.vectors(texts)
        return [self._compare(compared, vectors) for compared in comparisons]

    def _compare(self, compared: TextComparison, vectors: Mapping[str, Array]) -> tuple[float, str]:
        def matrix(texts: Sequence[str]) -> Array:
            return np.stack([vectors[text] for text in texts])

        items = matrix(compared.texts)
        if compared.method == "diversity":
            return _diversity(items, compared.categories)
        if compared.method == "novelty":
            nearest = (items @ matrix(compared.history).T).max(axis=1)
            return 1 - float(nearest.mean()), "mean distance in meaning from the nearest history entry"
        if compared.method == "relevance":
            similarities = matrix(_views(compared)) @ vectors[compared.wanted[0]]
            return float(similarities.mean()), "similarity to the query"
        candidates = []
        if compared.wanted:
            similarities = matrix(compared.wanted) @ items[0]
            candidates.append((float(similarities.max()), f"similarity to {_quoted(compared.wanted, similarities)}"))
        if compared.history:
            similarities = matrix(compared.history) @ items[0]
            in_proportion = math.ceil(len(similarities) / _ENTRIES_A_NEIGHBOUR)
            nearest_few = _MOST_NEIGHBOURS if compared.wanted else min(_MOST_NEIGHBOURS, in_proportion)
            neighbours = float(np.sort(similarities)[-nearest_few:].mean())
            candidates.append((neighbours, f"similarity to history such as {_quoted(compared.history, similarities)}"))
        return max(candidates)

    def _level(self, compared: TextComparison, measure: float, meaning: str) -> Value | Fault:
        if not math.isfinite(measure):
            return Fault("invalid_reply", f"{self._name} gave a similarity that is not a number")
        # Rounded, so that the noise of batching and of other processors seldom crosses a cut.
        measure, cuts = round(measure, 4), self._cuts[compared.method]
        grade = {
            "score": compared.levels[bisect_right(cuts, measure)],
            "reason": f"{meaning}: {measure:.2f} (cuts {', '.join(f'{cut:g}' for cut in cuts)})",
            "similarity": measure,
        }
        if compared.method == "relevance":
            grade["confidence"] = round(
                0.5 + math.tanh((measure - cuts[0]) / self._encoder.calibration.width / 2) / 2, 4
            )
        return grade


def _diversity(items: Array, categories: Sequence[str | None]) -> tuple[float, str]:
    """Short texts of one category lie nearly as far apart as any, so where it is known the category counts half."""
    alike = items @ items.T
    names = np.array([(category or "").strip().casefold() for category in categories] or [""] * len(items))
    known = np.outer(names != "", names != "")
    alike = np.where(known, (alike + np.equal.outer(names, names)) / 2, alike)
    basis = "meaning and category" if known.any() else "meaning"
    return 1 - float(alike[np.triu_indices(len(items), 1)].mean()), f"mean distance between the items in {basis}"


def _texts(compared: TextComparison) -> list[str]:
    return [*compared.texts, *compared.wanted, *compared.history]


def _views(compared: TextComparison) -> list[str]:
    """Relevance is the mean of a passage's measure and its opening's."""
    text = compared.texts[0]
    return [text, text[:_OPENING]] if compared.method == "relevance" and len(text) > _OPENING else [text]


def _quoted(texts: Sequence[str], similarities: Array) -> str:
    return f"“{one_line(texts[int(similarities.argmax())], 40)}”"

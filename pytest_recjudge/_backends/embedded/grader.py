"""From similarities to levels."""

import base64
import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from ..._judging.ports import Comparison, Fault, Store, Value
from ..._model.fingerprint import digest
from ..._model.rubric import Similarity
from ..._model.text import one_line
from .calibration import MULTILINGUAL_ENCODER, calibration
from .models import Array, load_model

_MOST_UNREADABLE = 0.3
# One like item in a history may be chance, so an interest takes three. Where a short history is all that is known
# of the user, it takes one for every seven entries.
_ENTRIES_A_NEIGHBOUR = 7
_MOST_NEIGHBOURS = 3
_VECTORS_IN_MEMORY = 50_000
# In characters. A long passage says what it is about at its start, and the rest blurs that.
_OPENING = 300


class Grader:
    def __init__(self, model: str, cuts: Mapping[Similarity, Sequence[float]], store: Store, root: Path) -> None:
        self._name = model
        self._model = load_model(str(root / model) if (root / model).is_dir() else model)
        self._calibration = calibration(model, cross_encoder=self._model.cross_encoder)
        self._cuts = {**self._calibration.cuts, **cuts}
        self._store = store
        self._vectors: dict[str, Array] = {}

    def grade(self, comparisons: Sequence[Comparison]) -> list[Value | Fault]:
        texts = {text for compared in comparisons for text in _texts(compared)}
        english_only = self._calibration.english_only
        unreadable = {
            text
            for text in texts - self._vectors.keys()
            if self._model.unreadable_share(text, english_only=english_only) > _MOST_UNREADABLE
        }
        obstacles = [self._obstacle(compared, unreadable) for compared in comparisons]
        sound = [compared for compared, obstacle in zip(comparisons, obstacles, strict=True) if not obstacle]
        measures = iter(self._measure(sound) if sound else ())
        return [
            Fault("unsupported", obstacle) if obstacle else self._level(compared, *next(measures))
            for compared, obstacle in zip(comparisons, obstacles, strict=True)
        ]

    def _obstacle(self, compared: Comparison, unreadable: set[str]) -> str | None:
        method = compared.method
        if self._model.cross_encoder and method != "relevance":
            return f"{self._name} is a cross-encoder, which answers only relevance"
        if len(self._cuts[method]) != len(compared.levels) - 1:
            return f"{len(compared.levels)} levels need {len(compared.levels) - 1} cut points; set cuts.{method}"
        if foreign := next((text for text in _texts(compared) if text in unreadable), None):
            return (
                f"{self._name} cannot read {one_line(foreign, 20)!r}; "
                f'use a judge with model = "embedded/{MULTILINGUAL_ENCODER}", or an LLM'
            )
        if not compared.texts or not all(compared.texts):
            return "the embedded judge needs a title or a text for each item"
        if method == "diversity":
            return None if len(compared.texts) > 1 else "a list of one item has no diversity to measure"
        return (
            None
            if compared.wanted or compared.history
            else "there is no query, interest or titled history to compare with"
        )

    def _measure(self, comparisons: Sequence[Comparison]) -> list[tuple[float, str]]:
        """For each, a figure for which higher is better, and what it means."""
        if self._model.cross_encoder:
            pairs = [[(compared.wanted[0], view) for view in _views(compared)] for compared in comparisons]
            logits = iter(self._model.score([pair for own in pairs for pair in own]))
            return [(fmean(next(logits) for _ in own), "cross-encoder score against the query") for own in pairs]
        self._encode({text for compared in comparisons for text in [*_texts(compared), *_views(compared)]})
        return [self._compare(compared) for compared in comparisons]

    def _compare(self, compared: Comparison) -> tuple[float, str]:
        def matrix(texts: Sequence[str]) -> Array:
            return np.stack([self._vectors[text] for text in texts])

        items = matrix(compared.texts)
        if compared.method == "diversity":
            return _diversity(items, compared.categories)
        if compared.method == "novelty":
            nearest = (items @ matrix(compared.history).T).max(axis=1)
            return 1 - float(nearest.mean()), "mean distance in meaning from the nearest history entry"
        if compared.method == "relevance":
            similarities = matrix(_views(compared)) @ self._vectors[compared.wanted[0]]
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

    def _level(self, compared: Comparison, measure: float, meaning: str) -> Value | Fault:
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
            grade["confidence"] = round(0.5 + math.tanh((measure - cuts[0]) / self._calibration.width / 2) / 2, 4)
        return grade

    def _encode(self, texts: set[str]) -> None:
        """Each text is encoded once: its vector is kept in the store."""
        if len(self._vectors) > _VECTORS_IN_MEMORY:
            self._vectors.clear()
        keys = {f"vector:{digest(f'{self._name}:{text}', 32)}": text for text in sorted(texts - self._vectors.keys())}
        stored = self._store.get(keys) if keys else {}
        if missing := [key for key in keys if key not in stored]:
            vectors = self._model.encode([keys[key] for key in missing])
            units = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype("<f4")
            encoded = {key: base64.b64encode(unit.tobytes()).decode() for key, unit in zip(missing, units, strict=True)}
            self._store.put(encoded)
            stored.update(encoded)
        self._vectors.update({text: np.frombuffer(base64.b64decode(stored[key]), "<f4") for key, text in keys.items()})


def _diversity(items: Array, categories: Sequence[str | None]) -> tuple[float, str]:
    """Short texts of one category lie nearly as far apart as any, so where it is known the category counts half."""
    alike = items @ items.T
    names = np.array([(category or "").strip().casefold() for category in categories] or [""] * len(items))
    known = np.outer(names != "", names != "")
    alike = np.where(known, (alike + np.equal.outer(names, names)) / 2, alike)
    basis = "meaning and category" if known.any() else "meaning"
    return 1 - float(alike[np.triu_indices(len(items), 1)].mean()), f"mean distance between the items in {basis}"


def _texts(compared: Comparison) -> list[str]:
    return [*compared.texts, *compared.wanted, *compared.history]


def _views(compared: Comparison) -> list[str]:
    """Relevance is the mean of a passage's measure and its opening's."""
    text = compared.texts[0]
    return [text, text[:_OPENING]] if compared.method == "relevance" and len(text) > _OPENING else [text]


def _quoted(texts: Sequence[str], similarities: Array) -> str:
    return f"“{one_line(texts[int(similarities.argmax())], 40)}”"

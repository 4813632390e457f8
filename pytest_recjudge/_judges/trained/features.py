"""An input as numbers. A stored head's weights go with exactly these, so a change here needs a new format."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Protocol

import numpy as np

from ..._model.ports import Store
from ..embedded.encoder import Encoder
from ..embedded.models import Array
from .inputs import Parts
from .spelling import CharacterEncoder, grams, hashed, share, words
from .stored import CHARACTERS

SPELLING_SIZE = 2048
TAGS_SIZE = 256
# In characters. A long passage says what it is about at its start.
_OPENING = 300
# Of a subject, and of what is wanted, the words that are compared one by one.
_MOST_WORDS = 40
_NEAREST_FEW = 3

Vectors = Mapping[str, Array]


class TextEncoder(Protocol):
    name: str

    def unreadable(self, texts: Iterable[str]) -> set[str]: ...

    def vectors(self, texts: Iterable[str]) -> Vectors: ...


@dataclass(frozen=True)
class Description:
    #: Figures that mean the same for any subject, such as its similarity to the query. One may be absent.
    measures: Mapping[str, float]
    #: The meaning of what is judged, and of the wanted text that is nearest to it. Zeros where there is none.
    subject: Array
    wanted: Array
    spelling: Array
    tags: Array
    #: The two texts as a cross-encoder reads them.
    pair: tuple[str, str]


def open_encoder(name: str, store: Store, root: Path) -> TextEncoder:
    if name == CHARACTERS:
        return CharacterEncoder()
    return Encoder(name, store, root)


def describe(inputs: Sequence[Parts], encoder: TextEncoder) -> list[Description]:
    # The empty text gives the vectors' size, even where the rubric shows no text.
    texts = {""}
    for parts in inputs:
        texts.update(parts.texts)
        texts.update(subject[:_OPENING] for subject in parts.subjects)
        if parts.wants:
            texts.update(word for text in parts.texts for word in words(text)[:_MOST_WORDS])
    vectors = encoder.vectors(texts)
    return [_describe(parts, vectors) for parts in inputs]


def _describe(parts: Parts, vectors: Vectors) -> Description:
    measures = {}
    for path, number in parts.numbers.items():
        measures[path] = number
        # Counts and ages matter by their order of magnitude.
        measures[f"magnitude of {path}"] = math.asinh(number)
    subject = wanted = np.zeros_like(vectors[""])
    nearest = []
    if parts.subjects:
        meanings = np.stack([(vectors[text] + vectors[text[:_OPENING]]) / 2 for text in parts.subjects])
        subject = meanings.mean(axis=0)
        nearest = _nearest_wants(parts, meanings, vectors)
        measures |= _subject_measures(parts, meanings, nearest, vectors)
    if nearest:
        wanted = _matrix(nearest, vectors).mean(axis=0)
    spelt = {gram for text in parts.subjects for gram in grams(text, 4)}
    context = [*dict.fromkeys(nearest), *parts.wants.get("query", ()), *parts.wants.get("interests", ())]
    return Description(
        measures=measures,
        subject=subject,
        wanted=wanted,
        spelling=hashed(spelt, SPELLING_SIZE),
        tags=hashed(parts.tags, TAGS_SIZE),
        pair=("\n".join(dict.fromkeys(context)), "\n".join(parts.subjects)),
    )


def _matrix(texts: Sequence[str], vectors: Vectors) -> Array:
    return np.stack([vectors[text] for text in texts])


def _nearest_wants(parts: Parts, meanings: Array, vectors: Vectors) -> list[str]:
    """For each subject, the query, interest or history entry that is most like it."""
    wants = [text for texts in parts.wants.values() for text in texts]
    if not wants:
        return []
    similarities = meanings @ _matrix(wants, vectors).T
    return [wants[index] for index in similarities.argmax(axis=1)]


def _subject_measures(parts: Parts, meanings: Array, nearest: Sequence[str], vectors: Vectors) -> dict[str, float]:
    """For a list, the mean over its items, and how the items relate to each other."""
    each = []
    for index, text in enumerate(parts.subjects):
        own = _style(text)
        if nearest:
            own |= _closeness(parts, meanings[index], vectors)
            own |= _shared_spelling(nearest[index], text)
            own |= _matched_words(nearest[index], text, vectors)
        each.append(own)
    by_name = defaultdict(list)
    for own in each:
        for name, value in own.items():
            by_name[name].append(value)
    measures = {name: fmean(values) for name, values in by_name.items()}
    if len(each) > 1:
        measures |= _variety(meanings)
    if len(each) > 1 and nearest:
        measures["similarity of the first item"] = by_name["similarity"][0]
        measures["similarity of the worst item"] = min(by_name["similarity"])
    return measures


def _style(text: str) -> dict[str, float]:
    found = words(text)
    return {
        "length": math.log1p(len(text)),
        "digits": sum(map(str.isdigit, text)) / len(text),
        "capitals": sum(map(str.isupper, text)) / len(text),
        "exclamations": math.log1p(text.count("!") + text.count("！")),
        "distinct words": len(set(found)) / max(1, len(found)),
    }


def _closeness(parts: Parts, meaning: Array, vectors: Vectors) -> dict[str, float]:
    measures = {}
    best = []
    for kind, texts in parts.wants.items():
        similarities = np.sort(_matrix(texts, vectors) @ meaning)
        best.append(float(similarities[-1]))
        measures[f"similarity to the {kind}"] = best[-1]
        if kind != "query":
            measures[f"similarity to a few of the {kind}"] = float(similarities[-_NEAREST_FEW:].mean())
            measures[f"similarity to all of the {kind}"] = float(similarities.mean())
    return {"similarity": max(best), **measures}


def _shared_spelling(wanted: str, text: str) -> dict[str, float]:
    asked, offered = grams(wanted, 3), grams(text, 3)
    measures = {
        "length of what is wanted": math.log1p(len(wanted)),
        "wanted short spellings found": share(asked, offered),
        "wanted long spellings found": share(grams(wanted, 5), grams(text, 5)),
        "wanted spellings in the opening": share(asked, grams(text[:_OPENING], 3)),
        "spellings that were wanted": share(offered, asked),
    }
    wanted_words = words(wanted)
    if wanted_words:
        measures["wanted words found"] = share(set(wanted_words), set(words(text)))
        measures["first wanted word found"] = share(grams(wanted_words[0], 3), offered)
        measures["last wanted word found"] = share(grams(wanted_words[-1], 3), offered)
    return measures


def _matched_words(wanted: str, text: str, vectors: Vectors) -> dict[str, float]:
    """Meanings word by word. The last word of a short query or a product's name is often the kind of thing it is."""
    wanted_words, text_words = words(wanted)[:_MOST_WORDS], words(text)[:_MOST_WORDS]
    if not wanted_words or not text_words:
        return {}
    asked, offered = _matrix(wanted_words, vectors), _matrix(text_words, vectors)
    word_to_word = asked @ offered.T
    best = word_to_word.max(axis=1)
    word_to_text = asked @ vectors[text]
    wanted_to_word = offered @ vectors[wanted]
    # A word counts as far as it carries the meaning of what is wanted.
    importance = np.maximum(asked @ vectors[wanted], 0) ** 2 + 1e-6
    measures = {
        "mean match of wanted words": best.mean(),
        "weighted match of wanted words": np.average(best, weights=importance),
        "worst match of a wanted word": best.min(),
        "best match of a wanted word": best.max(),
        "match of the first wanted word": best[0],
        "match of the last wanted word": best[-1],
        "mean match of own words": word_to_word.max(axis=0).mean(),
        "match of the last own word": word_to_word[:, -1].max(),
        "match of the last words": word_to_word[-1, -1],
        "match of all words": word_to_word.mean(),
        "similarity to the best wanted word": word_to_text.max(),
        "similarity to the worst wanted word": word_to_text.min(),
        "similarity to the last wanted word": word_to_text[-1],
        "similarity of the best own word": wanted_to_word.max(),
        "similarity of the last own word": wanted_to_word[-1],
        "number of wanted words": math.sqrt(len(wanted_words)),
    }
    return {name: float(value) for name, value in measures.items()}


def _variety(meanings: Array) -> dict[str, float]:
    alike = meanings @ meanings.T
    pairs = alike[np.triu_indices(len(meanings), 1)]
    return {
        "number of items": math.log(len(meanings)),
        "similarity among the items": float(pairs.mean()),
        "similarity of the two most alike items": float(pairs.max()),
        "similarity of neighbouring items": float(alike.diagonal(1).mean()),
    }

"""What a text's spelling says, in any script and with no model."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from zlib import crc32

import numpy as np

from ..embedded.models import Array
from .stored import CHARACTERS

# Kana and Han are written without spaces.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_RUNS = re.compile(rf"([{_UNSPACED}]+)|([^\W{_UNSPACED}]+)")
_VECTOR_SIZE = 512


def _runs(text: str) -> list[tuple[str, str]]:
    """Each run of letters, as (unspaced, '') or as ('', word)."""
    return _RUNS.findall(unicodedata.normalize("NFKC", text).casefold())


@lru_cache(maxsize=4096)
def words(text: str) -> tuple[str, ...]:
    """In a script without spaces, every two neighbouring characters stand for a word."""
    found = []
    for unspaced, word in _runs(text):
        if word:
            found.append(word)
        else:
            found += _windows(unspaced, 2)
    return tuple(found)


@lru_cache(maxsize=4096)
def grams(text: str, size: int) -> frozenset[str]:
    """Character n-grams. One Han character says about as much as three letters, so theirs are shorter."""
    runs = _runs(text)
    found = set()
    spaced = " ".join(word for _, word in runs if word)
    if spaced:
        found.update(_windows(f" {spaced} ", size))
    for unspaced, _ in runs:
        if unspaced:
            found.update(_windows(unspaced, size - 2))
    return frozenset(found)


def _windows(text: str, size: int) -> list[str]:
    starts = range(max(1, len(text) - size + 1))
    return [text[start : start + size] for start in starts]


def share(wanted: Collection[str], offered: Collection[str]) -> float:
    """How much of `wanted` is in `offered`."""
    if not wanted:
        return 0.0
    return sum(part in offered for part in wanted) / len(wanted)


def hashed(tokens: Iterable[str], size: int) -> Array:
    """A vector of length one, or of zeros for no tokens. Signs make two tokens in one place cancel on average."""
    hashes = np.array([crc32(token.encode(errors="replace")) for token in tokens], dtype=np.int64)
    signs = np.where(hashes >> 31, 1.0, -1.0)
    vector = np.bincount(hashes % size, weights=signs, minlength=size)
    return (vector / max(1.0, float(np.linalg.norm(vector)))).astype(np.float32)


class CharacterEncoder:
    """Texts are near where they are spelt alike. It knows no meanings, and reads every script."""

    name = CHARACTERS

    def unreadable(self, texts: Iterable[str]) -> set[str]:
        return set()

    def vectors(self, texts: Iterable[str]) -> Mapping[str, Array]:
        return {text: hashed(grams(text, 3) | grams(text, 4), _VECTOR_SIZE) for text in set(texts)}

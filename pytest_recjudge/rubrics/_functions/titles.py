"""Whether two titles say nearly the same, in languages with and without spaces."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from rapidfuzz.fuzz import ratio

_ALIKE_FROM = 80
# Each Chinese or Japanese character is a word of its own, since nothing marks where their words end.
_WORD = r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+"

Spelling = tuple[str, str]


@lru_cache(maxsize=65536)
def _spelling(title: str) -> Spelling:
    """The title's words as written and as sorted, without case, punctuation or emoji."""
    words = re.findall(_WORD, unicodedata.normalize("NFKC", title).casefold()) or title.split()
    return "".join(words), "".join(sorted(words))


def spellings(titles: Iterable[str | None]) -> list[Spelling]:
    return [_spelling(title) for title in titles if title and title.strip()]


def alike(one: Spelling, other: Spelling) -> bool:
    return ratio(one[0], other[0]) >= _ALIKE_FROM or ratio(one[1], other[1]) >= _ALIKE_FROM

"""BM25 over English and Chinese text."""

import logging
import re
import unicodedata
from collections.abc import Sequence

from ._checking import without_footnote_marks

_CHINESE = re.compile(r"([\u3400-\u9fff]+)")


def _terms(texts: Sequence[str]) -> list[list[str]]:
    import Stemmer
    from bm25s.stopwords import STOPWORDS_EN_PLUS

    # A stemmer may not be shared between threads.
    stem, common = Stemmer.Stemmer("english").stemWords, frozenset(STOPWORDS_EN_PLUS)
    return [stem([word for word in _words(text) if word not in common]) for text in texts]


def _words(text: str) -> list[str]:
    parts = _CHINESE.split(unicodedata.normalize("NFKC", without_footnote_marks(text)).casefold())
    words = re.findall(r"\w+", " ".join(parts[::2]))
    if parts[1::2]:
        import rjieba

        words += [word for run in parts[1::2] for word in rjieba.cut_for_search(run)]
    return words


class KeywordIndex:
    def __init__(self, texts: Sequence[str]) -> None:
        import bm25s

        # bm25s sets its own level to DEBUG, which would put a line in an application's log for every query.
        logging.getLogger("bm25s").setLevel(logging.NOTSET)
        self._terms = _terms(texts)
        self._index = bm25s.BM25()
        if any(self._terms):
            self._index.index(self._terms, show_progress=False)

    def scores(self, query: str) -> list[float]:
        """One for each text: 0 where it shares no term with the query."""
        terms = _terms([query])[0]
        if not terms or not any(self._terms):
            return [0.0] * len(self._terms)
        return [float(score) for score in self._index.get_scores(terms)]

"""Is a quote or a figure really in the text? Only case, spacing and punctuation may differ."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

# A number is one token, with its sign, so that neither 2,000 nor 12 is found in 12,000.5.
_TOKEN = re.compile(
    r"(?P<number>(?:(?<![\w%)])[-−–])?(?:(?<![\w.])\.)?\d+(?:[.,'’]\d+|[\xa0\u2009\u202f]\d{3}(?!\d))*)"
    r"|per ?cent\b|[\u3400-\u9fff]|[^\W\d_\u3400-\u9fff]+|[%％‰$€£¥<>≤≥]",
    re.IGNORECASE,
)
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(?:[, ]\d{3})+(?:\.\d+)?")
_POWERS = ("hundred", "thousand", "million", "billion", "trillion", "lakh", "crore")
_MULTIPLES = frozenset([*_POWERS, *(f"{word}s" for word in _POWERS), "bn", "mn", *"百千万亿"])
_SCALES = _MULTIPLES | {"%", "‰"}
# As in $1.2m. Away from a figure they are more often part of a unit, such as m3.
_SUFFIXES = frozenset("kmb")
_SHORTEST_QUOTE = 3
_PART_OF_A_WORD = re.compile(r"[₀-₉]|(?:(?<=(?<![^\W\d])m)|(?<=(?<![^\W\d])(?:[kcdM]m|Nm|ft|yd)))[²³]|(?<=CO)²")
_FOOTNOTE_MARK = re.compile(r"[⁰¹²³⁴-⁹˒]")
_CLOSING = re.compile(r"[.!?。！？”’)]+")


def _token(found: re.Match[str]) -> str:
    token = unicodedata.normalize("NFKC", found[0]).casefold()
    if found.lastgroup == "number":
        token = re.sub("[−–]", "-", token)
        return re.sub("[, ]", "", token) if _THOUSANDS.fullmatch(token) else token
    return "%" if token in ("percent", "per cent") else token


def without_footnote_marks(text: str) -> str:
    """CO₂ is CO2 and m³ is m3, but other raised digits point to a footnote, and are no part of a word or a figure."""
    level = _PART_OF_A_WORD.sub(lambda digit: unicodedata.normalize("NFKC", digit[0]), text)
    return _FOOTNOTE_MARK.sub(" ", level)


def tokens(text: str) -> list[str]:
    return [_token(found) for found in _TOKEN.finditer(unicodedata.normalize("NFC", without_footnote_marks(text)))]


def quote_span(quote: str, text: str) -> tuple[int, int] | None:
    """Where a quote first stands in the text, with the stop that ends it."""
    words, spans = [], []
    # Each character is replaced by one, so places in this are places in the text.
    for found in _TOKEN.finditer(without_footnote_marks(text)):
        words.append(_token(found))
        spans.append(found.span())
    quoted = tokens(quote)
    ends = _ends(quoted, words)
    if not ends:
        return None
    start = spans[ends[0] - len(quoted)][0]
    end = spans[ends[0] - 1][1]
    closing = _CLOSING.match(text, end)
    return start, closing.end() if closing else end


def _ends(part: Sequence[str], whole: Sequence[str]) -> list[int]:
    """Where each occurrence of `part` ends."""
    size = len(part)
    return [at + size for at in range(len(whole) - size + 1) if whole[at : at + size] == part] if part else []


def quote_fault(quote: str, text: str) -> str | None:
    words = tokens(quote)
    if not _ends(words, tokens(text)):
        return "the quote is not in the passage"
    return "the quote is too short to show anything" if len(words) < min(_SHORTEST_QUOTE, len(tokens(text))) else None


def figure_fault(value: str, unit: str | None, year: str | None, quote: str, text: str, heading: str) -> str | None:
    """The value must be in its quote. A table gives unit and year at its head, so those may be anywhere in view."""
    fault = quote_fault(quote, text)
    if fault and not _is_whole_lines(quote, text):
        return fault
    figure, quoted, whole, units = tokens(value), tokens(quote), tokens(text), tokens(unit or "")
    if not (ends := _ends(figure, quoted)):
        return f"the figure {value} is not in its quote"
    in_view = [*tokens(heading), "", *whole]
    if units and not _ends(units, in_view):
        return f"the unit {unit} is not in the passage"
    if year and not _ends(tokens(year), in_view) and not _ends(["fy", year[-2:]], in_view):
        return f"the year {year} is not in the passage"
    # Read on in the passage, since the quote may stop short of the word "million".
    places = [stop - len(quoted) + end for stop in _ends(quoted, whole) for end in ends]
    agrees = any(_scale_agrees(whole[at : at + 1], units, whole[: at - len(figure)]) for at in places)
    if not agrees or (_only_in_multiples(units, in_view) and _MULTIPLES.union(_SUFFIXES).isdisjoint(figure)):
        return f"the passage gives {value} on another scale, such as millions or per cent"
    return None


def _is_whole_lines(quote: str, text: str) -> bool:
    """A chart prints a figure on a line of its own, and its year on the next, so nothing longer can be quoted."""
    lines = [tokens(line) for line in text.split("\n")]
    return tokens(quote) in [*lines, *(first + second for first, second in pairwise(lines))]


def _scale_agrees(following: Sequence[str], units: Sequence[str], before: Sequence[str]) -> bool:
    if following and following[0] in _SCALES | _SUFFIXES:
        return following[0] in units
    # A scale that does not follow the figure must head its row or column, and not belong to an earlier figure.
    heads = {word for previous, word in zip(["", *before], before, strict=False) if not _is_amount(previous)}
    return _SCALES.intersection(units) <= heads


def _only_in_multiples(units: Sequence[str], in_view: Sequence[str]) -> bool:
    """Whether 'tonnes' is printed only as, say, 'thousand tonnes', which a table says once for all its figures."""
    starts = [end - len(units) for end in _ends(units, in_view)]
    before = [[word for word in in_view[max(0, at - 2) : at] if word != "of"][-1:] for at in starts]
    return bool(before) and all(_MULTIPLES.intersection(words) for words in before)


def _is_amount(token: str) -> bool:
    return token[-1:].isdigit() and not re.fullmatch(r"(?:19|20)\d\d", token)


def has_decimal_commas(text: str) -> bool:
    """Whether anything is written as 12,5 or 1.200.000."""
    return re.search(r"\d,\d{1,2}(?![\d,])|\d\.\d{3}\.\d{3}", text) is not None


def as_number(value: str, *, decimal_commas: bool) -> int | float | None:
    """None for anything but one number, and for 1,240 or 1.240 in a report where either might be meant."""
    if not _TOKEN.fullmatch(value) or (decimal_commas and re.search(r"[.,]\d{3}$", value)):
        return None
    plain = re.sub(r",(?=\d{1,2}$)", ".", tokens(value)[0])
    if not re.fullmatch(r"-?\d{1,15}(\.\d+)?", plain):
        return None
    return float(plain) if "." in plain else int(plain)

"""Which spellings name one thing."""

import re
from collections.abc import Iterable, Iterator, Sequence

from .._checking import tokens

#: The words of a name, as they are compared.
Key = tuple[str, ...]

COMPANY: Key = ("company",)

_ARTICLES = frozenset(["the", "a", "an", "our", "its", "their"])
_LEGAL_FORMS = frozenset(["inc", "ltd", "limited", "llc", "plc", "corp", "corporation", "gmbh", "ag", "sa", "nv"])
_FIRST_PERSON = ("we", "our", "us", "the company", "the group", "我们", "本公司", "本集团")
_POSSESSIVE = re.compile(r"(?<=\w)['’]s\b")
_ABBREVIATION = re.compile(r"\(\s*(?:the )?[\"“]?([A-Z][A-Za-z]{0,7}[A-Z])s?[\"”]?\s*\)")
_FEWEST_INITIALS = 3
_MINOR_WORDS = frozenset(["and", "of", "for", "on", "in", "the"])


def _singular(word: str) -> str:
    if len(word) > 4 and word.endswith("ies"):
        return f"{word[:-3]}y"
    if len(word) > 3 and word.endswith("s") and not word.endswith("ss"):
        return word[:-1]
    return word


def _words(text: str) -> Key:
    # The country is not the pronoun.
    plain = re.sub(r"\bUS\b", "USA", _POSSESSIVE.sub("", text)).replace("&", " and ")
    return tuple(map(_singular, tokens(plain)))


def _bare(name: str) -> Key:
    words = _words(name)
    while len(words) > 1 and words[0] in _ARTICLES:
        words = words[1:]
    while len(words) > 1 and words[-1] in _LEGAL_FORMS:
        words = words[:-1]
    return words


def holds(whole: Key, part: Key) -> bool:
    return bool(part) and any(whole[at : at + len(part)] == part for at in range(len(whole)))


class Names:
    """Case, punctuation, plurals, articles and legal forms aside, and by the abbreviations that the report defines.

    Names that are merely alike stay apart, since Scope 1 is not Scope 2, and a false merger makes a false path.
    """

    def __init__(self, texts: Iterable[str], company: Sequence[str]) -> None:
        #: What the report calls its own author.
        self.company = company
        meanings: dict[Key, set[Key]] = {}
        for text in texts:
            for short, long in _abbreviations(text):
                meanings.setdefault(_bare(short), set()).add(_bare(long))
        self._same = {short: long.pop() for short, long in meanings.items() if len(long) == 1}
        own = {self.key(name) for name in [*company, *_FIRST_PERSON]} | {_bare(name) for name in company}
        own |= {short for short, long in self._same.items() if long in own}
        own |= {_bare(short) for name in company for short in _shortenings(name)}
        self._same |= dict.fromkeys(own, COMPANY)

    def key(self, name: str) -> Key:
        bare = _bare(name)
        return self._same.get(bare, bare)

    def spellings(self, key: Key) -> list[Key]:
        others = [other for other, same in self._same.items() if same == key]
        if key == COMPANY:
            # "A company" and "a group of tenants" are not the author.
            return [*(other for other in others if other not in (COMPANY, ("group",))), *map(_words, _FIRST_PERSON)]
        return [key, *others]

    def is_named(self, key: Key, text: str) -> bool:
        words = _words(text)
        return any(holds(words, spelling) for spelling in self.spellings(key))


def _abbreviations(text: str) -> Iterator[tuple[str, str]]:
    """Such as Enterprise Risk Management ("ERM"), where the letters are the initials of the words before."""
    for found in _ABBREVIATION.finditer(text):
        letters = [letter.casefold() for letter in found[1] if letter.isupper()]
        before = re.findall(r"[^\W\d_]+", text[max(0, found.start() - 120) : found.start()])
        for size in range(2, len(before) + 1):
            words = before[-size:]
            initials = [word[0].casefold() for word in words if word.casefold() not in _MINOR_WORDS]
            ends_in_legal_form = words[-1].casefold() in _LEGAL_FORMS
            if initials == letters or (ends_in_legal_form and initials[:-1] == letters):
                yield found[1], " ".join(words)
                break


def _shortenings(name: str) -> Iterator[str]:
    """The first words with the initials of the rest, as in CT REIT. A report seldom defines its own short name."""
    words = name.split()
    for kept in range(1, len(words) - _FEWEST_INITIALS + 1):
        initials = "".join(word[0] for word in words[kept:])
        yield " ".join([*words[:kept], initials])

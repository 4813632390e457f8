"""Errors whose message is written for the user: the file, the place and the remedy."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

_SHOWN_PROBLEMS = 20


class RecjudgeError(Exception):
    """Something that the user can put right. The message says how."""


class InputError(RecjudgeError):
    """One or more faults in files or arguments, each a complete sentence with its place."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems: Sequence[str] = problems

    def __str__(self) -> str:
        hidden = len(self.problems) - _SHOWN_PROBLEMS
        more = [f"… and {hidden} more. Correct these first."] if hidden > 0 else []
        return "\n".join([*self.problems[:_SHOWN_PROBLEMS], *more])


class FatalError(RecjudgeError):
    """A fault that no later test can escape, such as a dead cache or a rejected key."""


def suggest(name: str, known: Iterable[str]) -> str:
    """The remedy for a name that is not among `known`."""
    choices = sorted(known)
    if close := get_close_matches(name, choices, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from: {', '.join(choices[:30])}." if choices else "There are none."

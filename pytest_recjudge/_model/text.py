"""Users' text and figures on one line of plain output."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

# Control characters, line separators, and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Text that a terminal shows and never obeys."""
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str, width: int = 100) -> str:
    flat = " ".join(text.split())
    return printable(flat if len(flat) <= width else flat[: width - 1] + "…")


def quoted(cell: str) -> str:
    """A cell or an id as a message shows it."""
    return f"'{one_line(cell, 50)}'"


def shown(path: Path) -> str:
    """A path as the user would type it from here."""
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)


def number(value: float | None, spec: str = ".2f") -> str:
    if value is None:
        return "n/a"
    # A recall of 0.004 is not 0.00.
    return format(value, spec.replace(".2f", ".4f") if 5e-5 < abs(value) < 0.01 else spec)


def count(n: int, noun: str, plural: str | None = None) -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def aligned(rows: Sequence[Sequence[str]], sides: str) -> list[str]:
    """An indented table. `sides` has < or > for each column."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{side}{width}" for side, width in zip(sides, widths, strict=True)]
    return ["  " + "  ".join(map(format, row, formats)).rstrip() for row in rows]


def words(name: str) -> str:
    """'isClicked_7d' as 'is clicked 7 d'."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=\D)(?=\d)|(?<=\d)(?=\D)", " ", name)
    return " ".join(re.sub(r"[\W_]+", " ", spaced).casefold().split())

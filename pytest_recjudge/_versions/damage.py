"""What can be wrong with a version's files, and what can still be read of them."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .._model.errors import InputError
from .._model.growth import check_format
from .._model.text import one_line

VERSION_FORMAT = 3
#: What code raises that takes a file apart and trusts its shape.
MISSHAPEN = (ValueError, LookupError, TypeError, AttributeError, RecursionError)

_CONFLICT = re.compile(
    rb"^<{7}.*\n(?P<ours>(?:.*\n)*?)(?:\|{7}.*\n(?:.*\n)*?)?={7}\r?\n(?P<theirs>(?:.*\n)*?)>{7}.*\n?", re.MULTILINE
)


class Damaged(InputError):
    """A file that recording may write over, unlike one of a newer format."""


def damaged(place: str, why: str) -> Damaged:
    return Damaged(
        f"{place}: the file is damaged: {why}. Restore it from version control, or record it again: "
        "pytest --snapshot-update"
    )


def misshapen(place: str, error: Exception) -> Damaged:
    if isinstance(error, Damaged):
        return error
    why = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
    return damaged(place, one_line(why, 160))


def conflicted(place: str) -> Damaged:
    return Damaged(
        f"{place}: the file is damaged by a merge conflict. Resolve the code's conflicts, then run "
        "pytest --snapshot-update, which writes over this one and keeps the answers of both sides."
    )


def has_conflict(content: bytes) -> bool:
    return content.startswith(b"<<<<<<<") or b"\n<<<<<<<" in content


def sides(content: bytes) -> list[bytes]:
    """The file as each side of a conflict has it."""
    return [_CONFLICT.sub(rb"\g<ours>", content), _CONFLICT.sub(rb"\g<theirs>", content)]


def parse_stored(content: bytes, place: str, newest: int = VERSION_FORMAT) -> dict[str, Any]:
    """A JSON object with a format number."""
    data: dict[str, Any] = json.loads(content)
    check_format(data["format"], newest, place)
    return data


class Faults:
    """Raises each fault that it is told of or, with `salvage`, notes it so that the rest can be read."""

    def __init__(self, *, salvage: bool) -> None:
        self._salvage = salvage
        self.found: list[str] = []

    def add(self, fault: Damaged) -> None:
        if not self._salvage:
            raise fault from None
        self.found += fault.problems

    @contextmanager
    def reading(self, place: str) -> Iterator[None]:
        """Around code that takes a file apart and trusts its shape. A salvaged fault ends the block."""
        try:
            yield
        except (Damaged, *MISSHAPEN) as error:
            self.add(misshapen(place, error))

    def parse(self, content: bytes, place: str, newest: int = VERSION_FORMAT) -> list[dict[str, Any]]:
        """The object in a JSON file. A salvaged conflict gives that of each side, and other damage none."""
        if not has_conflict(content):
            with self.reading(place):
                return [parse_stored(content, place, newest)]
            return []
        self.add(conflicted(place))
        found = []
        for side in sides(content):
            with Faults(salvage=True).reading(place):
                found.append(parse_stored(side, place, newest))
        return found

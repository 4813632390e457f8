"""A recorded set: `<set>.jsonl`, with one line for each request, and `<set>.ids`.

No line depends on another, and a blank line keeps each from the next, since git takes changes to adjacent lines
for a conflict. So no count or checksum can tell that a line was lost: the list of ids does that.
"""

import io
import json
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from pydantic_core import from_json, to_json

from .._scoring.pairing import some
from .._scoring.stored import natural_order
from .damage import MISSHAPEN, VERSION_FORMAT, Faults, conflicted, damaged, has_conflict, misshapen, parse_stored
from .lines import Line
from .store import utf8
from .trees import Tree

LINES = ".jsonl"
IDS = ".ids"
_MARKERS = (b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>")


@dataclass
class Listing:
    set: str
    format: int = VERSION_FORMAT
    #: It holds nothing about its users: see `privacy`.
    private: bool = False
    #: The fingerprints of those behind its scores. Format 2 has none.
    evaluators: list[str] = field(default_factory=list)
    #: By request.
    lines: dict[str, Line] = field(default_factory=dict)
    #: From salvage: requests that a conflict gives several lines, or whose line is lost.
    unresolved: dict[str, list[Line]] = field(default_factory=dict)

    def candidates(self, case: str) -> list[Line]:
        return [self.lines[case]] if case in self.lines else self.unresolved.get(case, [])

    def files(self) -> dict[str, bytes]:
        """Contents by suffix."""
        texts = {case: line.text() for case, line in self.lines.items()}
        cases = sorted(texts, key=natural_order)
        named = {"format": VERSION_FORMAT, "set": self.set}
        header = {**named, "evaluators": self.evaluators, **({"private": True} if self.private else {})}
        return {
            LINES: b"\n\n".join([_json(header), *(texts[case] for case in cases)]) + b"\n",
            IDS: b"\n".join([_json(named), *map(to_json, cases)]) + b"\n",
        }


def _json(header: dict[str, Any]) -> bytes:
    return utf8(json.dumps(header, ensure_ascii=False))


def set_name_in(tree: Tree, stem: str, faults: Faults) -> str | None:
    """`stem` is the path of a set's files without their suffixes."""
    for path in (stem + LINES, stem + IDS):
        if name := _header(tree.read(path) or b"", tree.place(path)).get("set"):
            return str(name)
    faults.add(damaged(tree.place(stem + LINES), "its first line does not name its set"))
    return None


def read_listing(tree: Tree, stem: str, set_name: str, faults: Faults) -> Listing | None:
    """None where the version has no such set."""
    lines, ids = tree.read(stem + LINES), tree.read(stem + IDS)
    if lines is None and ids is None:
        return None
    place = tree.place(stem + LINES)
    listing = parse_listing(lines, place, set_name, faults)

    # The ids are written after the lines, so they may be fewer, or absent, but never more.
    lost = []
    if ids is not None:
        with faults.reading(tree.place(stem + IDS)):
            cases = [str(from_json(text)) for _, text in _body(ids, tree.place(stem + IDS), set_name, faults)]
            lost = [case for case in cases if case not in listing.lines and case not in listing.unresolved]
    if lost:
        faults.add(damaged(place, f"it has lost the lines of {some(lost)}"))
        listing.unresolved.update({case: [] for case in lost})
    return listing


def parse_listing(content: bytes | None, place: str, set_name: str, faults: Faults) -> Listing:
    header = _header(content or b"", place)
    listing = Listing(set_name, header.get("format", 2), header.get("private", False), header.get("evaluators", []))
    for number, text in _body(content, place, set_name, faults):
        try:
            line = Line.parse(text)
        except MISSHAPEN as error:
            faults.add(misshapen(f"{place}:{number}", error))
            continue
        first = listing.lines.setdefault(line.case, line)
        if first is not line and first != line:
            listing.unresolved.setdefault(line.case, [first]).append(line)
    for case in listing.unresolved:
        del listing.lines[case]
    if listing.unresolved and not has_conflict(content or b""):
        faults.add(damaged(place, f"it has two lines for {some(list(listing.unresolved))}"))
    return listing


def _rows(content: bytes) -> Iterator[tuple[int, bytes]]:
    for number, line in enumerate(io.BytesIO(content.removeprefix(BOM_UTF8)), start=1):
        text = line.strip()
        if text and not text.startswith(_MARKERS):
            yield number, text


def _body(content: bytes | None, place: str, set_name: str, faults: Faults) -> Iterator[tuple[int, bytes]]:
    """The rows after the header, which is checked."""
    if content is None:
        faults.add(damaged(place, "it is missing"))
        return iter(())
    if has_conflict(content):
        faults.add(conflicted(place))
    if _header(content, place).get("set") != set_name:
        faults.add(damaged(place, f"its first line does not name the set {set_name!r}"))
    return islice(_rows(content), 1, None)


def _header(content: bytes, place: str) -> dict[str, Any]:
    """Empty where it is damaged."""
    for _, header in islice(_rows(content), 1):
        with Faults(salvage=True).reading(place):
            return parse_stored(header, place)
    return {}

"""A recorded set as a reviewer reads it: `<set>.jsonl`, with one line for each request, and `<set>.ids`.

No line depends on another, and a blank line keeps each from the next, since git takes changes to adjacent lines
for a conflict. So no count or checksum can tell that a line was lost: the list of ids does that.
"""

import io
import json
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from .._model.judgment import Judgment
from .._scoring.pairing import some
from .._scoring.run import Result, Scores
from .._scoring.statistics import scores_requests
from .._scoring.stored import natural_order
from .damage import VERSION_FORMAT, Faults, conflicted, damaged, has_conflict, parse_stored
from .store import utf8
from .trees import Tree

LINES = ".jsonl"
IDS = ".ids"
_MARKERS = (b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>")

_compact = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


@dataclass(frozen=True, slots=True)
class Line:
    case: str
    #: Its name in the store. None where nothing of the request was recorded.
    record: str | None
    #: Dimensions that the request should have and lacks.
    unrecorded: Sequence[str]
    text: bytes

    @classmethod
    def of(cls, fields: dict[str, Any]) -> "Line":
        pairs = ", ".join(f"{_compact(name)}: {_compact(value)}" for name, value in fields.items())
        return cls.parse(utf8(f"{{{pairs}}}"))

    @classmethod
    def parse(cls, text: bytes) -> "Line":
        fields = json.loads(text.decode())
        unrecorded = fields.get("unrecorded", ())
        record = fields.get("record") if unrecorded else fields["record"]
        if not isinstance(fields["id"], str):
            raise ValueError("an id is not text")
        return cls(fields["id"], record, unrecorded, text)

    def lacking(self, dimensions: Sequence[str]) -> "Line":
        """The line, saying also which of these dimensions it has no scores for."""
        fields = json.loads(self.text)
        unrecorded = {*self.unrecorded, *dimensions} - fields.get("scores", {}).keys()
        if unrecorded == set(self.unrecorded):
            return self
        return Line.of({**fields, "unrecorded": sorted(unrecorded)})

    def shows(self, result: Result) -> bool:
        fields = json.loads(self.text.decode())
        return all(fields.get(name) == value for name, value in overview(result).items())


def unrecorded_line(case: str, dimensions: Sequence[str]) -> Line:
    return Line.of({"id": case, "unrecorded": sorted(dimensions)})


def overview(result: Result) -> dict[str, Any]:
    """What a line shows of its record."""
    scores = {name: _shown_scores(result.dimensions[name]) for name in sorted(result.dimensions)}
    return {"id": result.request.id, "items": [item.id for item in result.request.items], "scores": scores}


def _shown_scores(scores: Scores) -> object:
    """Of the first list, where several were drawn."""
    judgments = [judgment for judgment in scores.judgments if judgment.draw is None]
    if not scores_requests(scores.evaluator.dimension) and scores.coverage:
        return "counted"
    if len(judgments) == 1 and judgments[0].position is None:
        return _brief(judgments[0])
    return [_brief(judgment) for judgment in judgments]


def _brief(judgment: Judgment) -> float | str:
    if judgment.score is None:
        return judgment.status
    if isinstance(judgment.score, float):
        return float(f"{judgment.score:.4g}")
    return judgment.score


@dataclass
class Listing:
    set: str
    #: By request. Only salvage gives a request several lines, from a conflict, or none, where its line is lost.
    lines: dict[str, list[Line]] = field(default_factory=dict)

    def files(self) -> dict[str, bytes]:
        """Contents by suffix. Each request must have one line."""
        cases = sorted(self.lines, key=natural_order)
        header = utf8(json.dumps({"format": VERSION_FORMAT, "set": self.set}, ensure_ascii=False))
        return {
            LINES: b"\n\n".join([header, *(self.lines[case][0].text for case in cases)]) + b"\n",
            IDS: b"\n".join([header, *(utf8(_compact(case)) for case in cases)]) + b"\n",
        }


def set_name_in(tree: Tree, stem: str, faults: Faults) -> str | None:
    """`stem` is the path of a set's files without their suffixes."""
    for path in (stem + LINES, stem + IDS):
        if name := _named_set(tree.read(path) or b"", tree.place(path)):
            return name
    faults.add(damaged(tree.place(stem + LINES), "its first line does not name its set"))
    return None


def read_listing(tree: Tree, stem: str, set_name: str, faults: Faults) -> Listing | None:
    """None where the version has no such set."""
    lines, ids = tree.read(stem + LINES), tree.read(stem + IDS)
    if lines is None and ids is None:
        return None
    listing, place = Listing(set_name), tree.place(stem + LINES)
    for number, text in _body(lines, place, set_name, faults):
        with faults.reading(f"{place}:{number}"):
            line = Line.parse(text)
            others = listing.lines.setdefault(line.case, [])
            if line not in others:
                others.append(line)
    twice = [case for case, found in listing.lines.items() if len(found) > 1]
    if twice and not has_conflict(lines or b""):
        faults.add(damaged(place, f"it has two lines for {some(twice)}"))

    # The ids are written after the lines, so they may be fewer, or absent, but never more.
    lost = []
    if ids is not None:
        with faults.reading(tree.place(stem + IDS)):
            cases = [str(json.loads(text)) for _, text in _body(ids, tree.place(stem + IDS), set_name, faults)]
            lost = [case for case in cases if case not in listing.lines]
    if lost:
        faults.add(damaged(place, f"it has lost the lines of {some(lost)}"))
        listing.lines.update({case: [] for case in lost})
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
        return
    if has_conflict(content):
        faults.add(conflicted(place))
    if _named_set(content, place) != set_name:
        faults.add(damaged(place, f"its first line does not name the set {set_name!r}"))
    yield from islice(_rows(content), 1, None)


def _named_set(content: bytes, place: str) -> str | None:
    for _, header in islice(_rows(content), 1):
        with Faults(salvage=True).reading(place):
            return str(parse_stored(header, place)["set"])
    return None

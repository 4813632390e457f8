"""Weighted information points: the judge's two kinds of reply, and the F1 that they amount to."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, TypedDict

from .._model.ports import Question, Value
from .._model.text import one_line
from .._rubrics.prompts import fence, line, object_schema
from .._rubrics.replies import find_object, invalid, read_number
from ._prompts import Prompt

_WEIGHTS = (1, 2, 3, 4, 5)
_CORE = 5


class InformationPoint(TypedDict):
    text: str
    weight: int


def _list_of(entry: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": entry}


_TEXT = {"type": "string"}
_POINTS = object_schema(points=_list_of(object_schema(text=_TEXT, weight={"type": "integer", "enum": list(_WEIGHTS)})))
_MATCHING = object_schema(
    matches=_list_of(object_schema(true=_TEXT, generated=_TEXT)),
    unmatched_true=_list_of(_TEXT),
    unmatched_generated=_list_of(_TEXT),
)


def extraction(prompt: Prompt, caption: str, *, is_truth: bool) -> Question:
    """The judge sees one caption, and not whose it is, so the truth's points serve every candidate."""
    return Question(prompt.instructions, fence(line("caption", caption)), _POINTS, partial(_parse_points, is_truth))


def matching(prompt: Prompt, true: Sequence[InformationPoint], generated: Sequence[InformationPoint]) -> Question:
    true_ids, generated_ids = _by_id("T", true), _by_id("G", generated)
    body = "".join(line(name, point) for name, point in (true_ids | generated_ids).items())
    return Question(prompt.instructions, fence(body), _MATCHING, partial(_parse_matches, true_ids, generated_ids))


def _by_id(letter: str, points: Sequence[InformationPoint]) -> dict[str, InformationPoint]:
    return {f"{letter}{number}": point for number, point in enumerate(points, start=1)}


def _entries(reply: Mapping[str, Any], key: str) -> list[Any]:
    if not isinstance(entries := reply.get(key, []), list):
        raise invalid(f"{key!r} is not a list")
    return entries


def _parse_points(is_truth: bool, text: str) -> Value:
    points: dict[str, InformationPoint] = {}
    for entry in _entries(find_object(text, "points"), "points"):
        if not isinstance(entry, dict) or not isinstance(said := entry.get("text"), str) or not (said := said.strip()):
            raise invalid(f"the point {one_line(repr(entry), 60)} has no text")
        if (weight := read_number(entry.get("weight"), "weight")) not in _WEIGHTS:
            raise invalid(f"the weight {weight:g} is not one of {list(_WEIGHTS)}")
        if said in points:
            raise invalid(f"the point {one_line(said, 40)!r} is given twice")
        points[said] = {"text": said, "weight": int(weight)}
    if is_truth and not points:
        raise invalid("the reply finds no point in the true caption")
    return {"points": list(points.values())}


def _parse_matches(true: Mapping[str, InformationPoint], generated: Mapping[str, InformationPoint], text: str) -> Value:
    """Pairs of indexes. Every point must be accounted for once, as it was given."""
    reply = find_object(text, "matches")
    pairs = []
    for match in _entries(reply, "matches"):
        if not isinstance(match, dict) or match.keys() - {"reason"} != {"true", "generated"}:
            raise invalid(f"the match {one_line(repr(match), 60)} is not just a 'true' and a 'generated' id")
        pairs.append((_known(match["true"], true), _known(match["generated"], generated)))
    used = Counter(name for pair in pairs for name in pair)
    used.update(_known(entry, true) for entry in _entries(reply, "unmatched_true"))
    used.update(_known(entry, generated) for entry in _entries(reply, "unmatched_generated"))
    for name in (*true, *generated):
        if used[name] != 1:
            raise invalid(f"the matching {'reuses' if used[name] else 'drops'} the point {name}")
    return {"matches": sorted([list(true).index(one), list(generated).index(other)] for one, other in pairs)}


def _known(entry: object, points: Mapping[str, InformationPoint]) -> str:
    """The id of a point that is named by its id, or repeated whole beside it."""
    fields = entry if isinstance(entry, dict) else {"id": entry}
    if not isinstance(name := fields.get("id"), str) or name not in points:
        raise invalid(f"the matching invents the point {one_line(repr(entry), 60)}")
    if "weight" in fields and read_number(fields["weight"], "weight") != points[name]["weight"]:
        raise invalid(f"the matching reweights the point {name}")
    if fields.get("text", points[name]["text"]) != points[name]["text"] or fields.keys() - {"id", "text", "weight"}:
        raise invalid(f"the matching rewrites the point {name}")
    return name


def f1(
    true: Sequence[InformationPoint],
    generated: Sequence[InformationPoint],
    qualities: Mapping[tuple[int, int], float],
    *,
    weighted: bool,
    core: bool,
) -> float:
    """`qualities` has a q for each matched pair of indexes. A point without a match is one whose q is 0."""

    def worth(point: InformationPoint) -> int:
        return 0 if core and point["weight"] != _CORE else point["weight"] if weighted else 1

    true_q = {one: q for (one, _), q in qualities.items()}
    generated_q = {other: q for (_, other), q in qualities.items()}
    tp = math.fsum(worth(point) * true_q.get(n, 0) for n, point in enumerate(true))
    fn = math.fsum(worth(point) * (1 - true_q.get(n, 0)) for n, point in enumerate(true))
    fp = math.fsum(worth(point) * (1 - generated_q.get(n, 0)) for n, point in enumerate(generated))
    return 2 * tp / (2 * tp + fp + fn) if tp else 0.0

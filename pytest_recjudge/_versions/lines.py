"""One request of a recorded set, as a reviewer reads it in a diff."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from operator import attrgetter, eq
from typing import Any, NamedTuple, Self

from pydantic_core import from_json, to_json

from .._model.fingerprint import canonical, digest
from .._model.request import Item
from .._scoring.plain import AnyResult, Fields, PlainResult, as_plain
from .._scoring.run import Result
from .._scoring.statistics import scores_requests

#: In place of a score, on a dimension that has only a figure of the whole set.
COUNTED = "counted"
_ID = attrgetter("id")


class Line(NamedTuple):
    case: str
    items: Sequence[str]
    #: By dimension: a score or why there is none, or a list of those.
    scores: Mapping[str, Any]
    #: Equal where the user, the time, the query and the truth are. Format 2 has none.
    context: str | None = None
    #: Its name in the store. None where nothing of the request was recorded.
    record: str | None = None
    #: Its nDCG, where it has truth and no dimension that reads it. The gate then measures that by itself.
    truth: float | None = None
    #: Dimensions that the request should have and lacks.
    unrecorded: Sequence[str] = ()

    @classmethod
    def of(cls, result: AnyResult, record: str | None = None, truth: float | None = None) -> Self:
        plain = as_plain(result)
        request = plain.request
        context = digest(canonical([asked(request), request.get("truth")]), 8)
        items = [item.id for item in request.get("items", ())]
        return cls(request["id"], items, _shown_scores(plain), context, record, truth)

    @classmethod
    def parse(cls, text: bytes) -> Self:
        fields = from_json(text)
        if not isinstance(fields["id"], str):
            raise ValueError("an id is not text")
        unrecorded = fields.get("unrecorded", ())
        if unrecorded and "record" not in fields:
            return cls(fields["id"], [], {}, unrecorded=unrecorded)
        context, truth = fields.get("context"), fields.get("truth")
        return cls(fields["id"], fields["items"], fields["scores"], context, fields["record"], truth, unrecorded)

    def text(self) -> bytes:
        text = b'{"id": ' + to_json(self.case)
        if self.record:
            text += b', "items": %b, "scores": %b' % (to_json(self.items), to_json(self.scores))
            if self.truth is not None:
                text += b', "truth": ' + to_json(self.truth)
            text += b', "context": %b, "record": %b' % (to_json(self.context), to_json(self.record))
        if self.unrecorded:
            text += b', "unrecorded": ' + to_json(self.unrecorded)
        return text + b"}"

    def score(self, dimension: str, top_k: int | None = None) -> float | None:
        """The mean of what was scored, at the first positions or at all."""
        shown = self.scores.get(dimension)
        if not isinstance(shown, list):
            return None if isinstance(shown, str) else shown
        scores = [score for score in shown[:top_k] if not isinstance(score, str)]
        return sum(scores) / len(scores) if scores else None

    def lacking(self, dimensions: Iterable[str]) -> Self:
        """The line, saying also which of these dimensions it has no scores for."""
        unrecorded = {*self.unrecorded, *dimensions} - self.scores.keys()
        if unrecorded == set(self.unrecorded):
            return self
        return self._replace(unrecorded=sorted(unrecorded))

    def lists(self, items: Sequence[Item]) -> bool:
        """Whether it has these items' ids, in this order."""
        return len(items) == len(self.items) and all(map(eq, self.items, map(_ID, items)))

    def shows(self, result: PlainResult) -> bool:
        if self.case != result.request["id"] or not self.lists(result.request.get("items", ())):
            return False
        return self.scores == _shown_scores(result, first_list_only=self.context is None)


def truth_scores(results: Iterable[Result]) -> dict[str, float]:
    """By request, the nDCG of its whole list, where it has truth."""
    by_length = defaultdict(list)
    for result in results:
        if result.request.truth and result.request.items:
            by_length[len(result.request.items)].append(result)
    found = {}
    for length, alike in by_length.items():
        from .._metrics.metrics import measured_results
        from .._metrics.ranking import ranking_metric

        metric = ranking_metric("ndcg", length)
        for result in measured_results(alike, [metric], [metric.spec.name]):
            if (score := result[metric.spec.name].score) is not None:
                found[result.request.id] = _rounded(score)
    return found


def unrecorded_line(case: str, dimensions: Iterable[str]) -> Line:
    return Line(case, [], {}, unrecorded=sorted(dimensions))


def asked(request: Fields) -> list[Any]:
    """What a recommender is given, without what a catalogue adds to it. Stored digests depend on this."""
    fields = [request.get("time"), request.get("query")]
    if (user := request.get("user")) is not None:
        history = [item.id for item in user.get("history", ())]
        fields += [user.get("id"), user.get("profile"), user.get("interests", []), user.get("attributes", {}), history]
    return fields


def _shown_scores(result: PlainResult, *, first_list_only: bool = False) -> dict[str, Any]:
    shown: dict[str, Any] = {}
    for name in sorted(result.dimensions):
        evaluator, judgments = result.dimensions[name]
        if not scores_requests(evaluator.dimension) and any(map(_is_counted, judgments)):
            shown[name] = COUNTED
            continue
        if first_list_only:
            judgments = [judgment for judgment in judgments if "draw" not in judgment]
        if len(judgments) == 1 and "position" not in judgments[0]:
            shown[name] = _brief(judgments[0])
        else:
            shown[name] = [_brief(judgment) for judgment in judgments]
    return shown


def _is_counted(judgment: Mapping[str, Any]) -> bool:
    return "score" in judgment and not judgment.get("fallback")


def _brief(judgment: Mapping[str, Any]) -> float | str:
    score: float | str = judgment["score" if "score" in judgment else "status"]
    return _rounded(score) if score and isinstance(score, float) else score


@lru_cache(maxsize=4096)
def _rounded(score: float) -> float:
    return float(f"{score:.4g}")

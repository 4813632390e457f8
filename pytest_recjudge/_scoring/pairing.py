"""Which requests of two runs can be compared, and what is lost on the way."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from .._model.evaluator import DimensionSpec
from .._model.judgment import Judgment
from .._model.text import one_line
from .run import Result, Scores
from .statistic import RequestValue
from .statistics import statistic_of
from .values import request_value, usable


def some(names: Sequence[str], shown: int = 3, total: int | None = None) -> str:
    """`total` is their number, where `names` are only the first."""
    more = (total or len(names)) - shown
    return ", ".join([*(one_line(name, 40) for name in names[:shown]), *([f"{more:,} more"] if more > 0 else [])])


def is_fault(judgment: Judgment) -> bool:
    """A score that should be there, as against one for which the request holds no evidence."""
    return bool(judgment.fallback) or judgment.status in ("judge_failed", "fetch_failed")


def why_unscored(judgment: Judgment) -> str:
    return "fallback judge" if judgment.fallback else judgment.cause or judgment.status


def tally(causes: Counter[str]) -> str:
    return ", ".join(f"{n:,} {cause}" for cause, n in sorted(causes.items(), key=lambda pair: (-pair[1], pair[0])))


def judgments_of(result: Result, dimension: str) -> Sequence[Judgment]:
    scores = result.dimensions.get(dimension)
    return scores.judgments if scores else ()


@dataclass
class Paired:
    """One dimension on the requests that have a score on both sides, and an account of the rest."""

    old: list[RequestValue] = field(default_factory=list)
    new: list[RequestValue] = field(default_factory=list)
    #: By request: the share of its scores that the baseline had, or that is new, and that a fault has taken.
    lost: dict[str, float] = field(default_factory=dict)
    lost_to: Counter[str] = field(default_factory=Counter)
    #: For each request to which the dimension applies: its cluster, and the share scored before and after.
    coverage: list[tuple[str, float, float]] = field(default_factory=list)
    #: By request: the share that faults on either side keep out of the comparison.
    unseen: dict[str, float] = field(default_factory=dict)
    #: Requests in which a smaller share is scored than was.
    thinned: list[str] = field(default_factory=list)
    unscored: Counter[str] = field(default_factory=Counter)
    #: Requests with no evidence for the dimension on either side.
    inapplicable: int = 0

    def covered(self, side: int) -> float | None:
        return fmean(shares[side] for _, *shares in self.coverage) if self.coverage else None


def line_up(spec: DimensionSpec, pairs: Iterable[tuple[Result, Result]]) -> Paired:
    """Each pair's values on one dimension. What a fault took on one side is left out of both."""
    statistic = statistic_of(spec)
    found = Paired()
    for old_result, new_result in pairs:
        old, new = judgments_of(old_result, spec.name), judgments_of(new_result, spec.name)
        before, after = usable(old), usable(new)
        request = new_result.request
        shares = len(before) / max(1, len(old)), len(after) / max(1, len(new))
        if shares != (1, 1):
            if not (before or after or any(map(is_fault, [*old, *new]))):
                found.inapplicable += 1
                continue
            before, after = _account(found, request.id, old, new)
            if shares[1] < shares[0]:
                found.thinned.append(request.id)
        then = request_value(statistic, old_result.request, before)
        now = request_value(statistic, request, after)
        if then and now:
            found.old.append(then)
            found.new.append(now)
        found.coverage.append((now.cluster if then and now else request.id, *shares))
    return found


def _account(
    found: Paired, case: str, old: Sequence[Judgment], new: Sequence[Judgment]
) -> tuple[list[Judgment], list[Judgment]]:
    """Note what one request lacks. Returns its scores without the subjects that a fault took on either side."""
    failed_before = {judgment.item for judgment in old if is_fault(judgment)}
    faulty = failed_before | {judgment.item for judgment in new if is_fault(judgment)}
    before, after = (usable(j for j in side if j.item not in faulty) for side in (old, new))
    found.unscored.update(why_unscored(judgment) for judgment in new if judgment.value is None)
    if usable(old) and not usable(new):
        found.lost[case] = 1.0
        found.lost_to.update([why_unscored(judgment) for judgment in new] or ["empty list or not judged"])
    elif lost := [judgment for judgment in new if is_fault(judgment) and judgment.item not in failed_before]:
        found.lost[case] = len(lost) / len(new)
        found.lost_to.update(map(why_unscored, lost))
    if not (before and after):
        found.unseen[case] = 1.0
    elif faulty:
        found.unseen[case] = max(sum(j.item in faulty for j in side) / len(side) for side in (old, new))
    return before, after


def was_asked(judgment: Judgment) -> bool:
    return judgment.status == "judge_failed" or (judgment.status == "scored" and judgment.source != "rule")


def first_places(result: Result, top_k: int | None) -> Result:
    """With only the judgments of the first positions. Those of a whole list stay, and so does the request."""
    if top_k is None:
        return result
    dimensions = {}
    for name, scores in result.dimensions.items():
        kept = [judgment for judgment in scores.judgments if (judgment.position or 0) <= top_k]
        dimensions[name] = Scores(scores.evaluator, kept)
    return replace(result, dimensions=dimensions)

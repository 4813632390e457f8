"""Which requests of two runs can be compared, and what is lost on the way."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from .._model.evaluator import DimensionSpec
from .._model.judgment import Judgment
from .._model.request import same_context, same_list
from .._model.run import Result, Run
from .._model.text import count, one_line
from .._stats.interval import paired_difference
from .statistic import RequestValue, Statistic
from .statistics import statistic_of
from .values import request_value, usable

MIN_PAIRS = 2
#: New items lack evidence now and then, as old ones did. A net loss above the first figure must be chance to
#: pass, and one above the second never does.
_EVIDENCE_LOSS = (0.01, 0.1)


@dataclass(kw_only=True)
class Pairing:
    """Request ids by what became of them. `resampled` ones have another user state, time or query."""

    cases: list[str] = field(default_factory=list)
    lists_changed: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    resampled: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    baseline_errors: list[str] = field(default_factory=list)


def pair(baseline: Run, run: Run) -> Pairing:
    found = Pairing(dropped=sorted(case for case in baseline.results if case not in run.results))
    for case, new in sorted(run.results.items()):
        old = baseline.results.get(case)
        if new.error:
            found.errors.append(case)
        elif old is None:
            found.added.append(case)
        elif old.error:
            found.baseline_errors.append(case)
        elif new.request.unavailable.get("generations") == "fetch_failed":
            # A sample that cannot be read is a lost score, not another sample.
            found.cases.append(case)
        elif not same_context(old.request, new.request):
            found.resampled.append(case)
        else:
            found.cases.append(case)
            if _ids(old) != _ids(new) or not same_list(old.request, new.request):
                found.lists_changed.append(case)
    return found


def _ids(result: Result) -> list[str]:
    return [item.id for item in result.request.items]


def some(names: Sequence[str], shown: int = 3) -> str:
    rest = [f"{len(names) - shown:,} more"] if len(names) > shown else []
    return ", ".join([*(one_line(name, 40) for name in names[:shown]), *rest])


def unpaired(pairing: Pairing) -> list[str]:
    """What was left out, as phrases."""
    kinds = {
        "dropped": pairing.dropped,
        "added": pairing.added,
        "with another user state, time or query": pairing.resampled,
        "with no list in the baseline": pairing.baseline_errors,
    }
    return [f"{len(cases):,} {kind} ({some(cases)})" for kind, cases in kinds.items() if cases]


def pairing_problems(pairing: Pairing, baseline: Run, run: Run, min_paired: float, max_lost: float) -> list[str]:
    problems = []
    if len(pairing.errors) > max_lost * len(run):
        problems.append(recommender_errors([run.results[case] for case in pairing.errors], len(run)))
    paired = len(pairing.cases)
    # A set may grow, but a verdict on less than half of it is not a verdict on the set.
    if paired < min_paired * len(baseline) or paired < min(min_paired, 0.5) * len(run):
        problems.append(
            f"Too few pairs: {paired:,} of the {len(baseline):,} requests of {baseline.label} and the {len(run):,} of "
            f"{run.label} can be compared. Record the baseline on today's set, or lower min_paired ({min_paired:g})."
        )
    elif paired < MIN_PAIRS:
        problems.append(f"Too few pairs: {count(paired, 'request')} cannot show that nothing regressed. Add more.")
    return problems


def recommender_errors(failed: Sequence[Result], requests: int) -> str:
    return (
        f"The recommender failed on {len(failed):,} of {count(requests, 'request')} "
        f"({some([result.request.id for result in failed])}): {one_line(failed[0].error or '', 160)}"
    )


def shorter_lists(old: Iterable[Result], new: Iterable[Result], name: str) -> list[str]:
    """A mean rises when bad items are dropped and nothing takes their place, so that is said aloud."""
    before, after = ([len(one.request.items) for one in side if not one.error] for side in (old, new))
    if not (before and after) or fmean(after) >= 0.9 * fmean(before):
        return []
    lengths = f"{fmean(after):.1f} items on average, from {fmean(before):.1f}"
    return [f"The lists of {name} are shorter ({lengths}). A mean score does not see that."]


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
    unscored: Counter[str] = field(default_factory=Counter)
    #: Requests with no evidence for the dimension on either side.
    inapplicable: int = 0

    def covered(self, side: int) -> float | None:
        return fmean(shares[side] for _, *shares in self.coverage) if self.coverage else None


def line_up(spec: DimensionSpec, pairs: Iterable[tuple[Result, Result]], statistic: Statistic | None = None) -> Paired:
    """Each pair's values under `statistic`, by default the dimension's own."""
    statistic = statistic or statistic_of(spec)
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


def coverage_problems(name: str, found: Paired, min_paired: float, max_lost: float, alpha: float) -> list[str]:
    """Why the scores of one dimension cannot stand for the set."""
    requests = len(found.coverage)
    if sum(found.lost.values()) > max_lost * requests:
        return [
            f"{name} lost coverage: {count(len(found.lost), 'request')} ({some(list(found.lost))}) "
            f"lost scores to {tally(found.lost_to)}. What has no score may be what got worse. "
            f"Put that right and run again, or accept a share with max_lost (now {max_lost:g})."
        ]
    if len(found.new) < MIN_PAIRS or sum(found.unseen.values()) > (1 - min_paired) * requests + 1e-9:
        seen = requests - sum(found.unseen.values())
        why = f" Unscored now: {tally(found.unscored)}." if found.unscored else ""
        if not requests:
            return [f"{name} has no score on either side: no request holds its evidence. Add that, or leave it out."]
        return [
            f"Too few pairs for {name}: {seen / requests:.0%} of its {count(requests, 'request')} is scored on both "
            f"sides.{why} Score the rest, and record the baseline again if the gaps are there."
        ]
    if (loss := _evidence_loss(found, alpha)) > max_lost:
        return [
            f"{name} lost coverage: the share of items with a score fell by {loss:.0%} ({tally(found.unscored)}). "
            f"Give the new items the evidence that it needs, or accept a share with max_lost (now {max_lost:g})."
        ]
    return []


def _evidence_loss(found: Paired, alpha: float) -> float:
    """The net fall in coverage, or 0 where it is no more than a change of items explains."""
    clusters, before, after = zip(*found.coverage, strict=True)
    loss = fmean(before) - fmean(after)
    if loss <= _EVIDENCE_LOSS[0]:
        return 0.0
    p = paired_difference(before, after, clusters).p(-1)
    return loss if loss > _EVIDENCE_LOSS[1] or p is None or p <= alpha else 0.0


def was_asked(judgment: Judgment) -> bool:
    return judgment.status == "judge_failed" or (judgment.status == "scored" and judgment.source != "rule")

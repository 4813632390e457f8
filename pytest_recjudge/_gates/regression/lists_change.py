"""Did the lists get worse? One dimension of both sides, under one evaluator."""

from statistics import fmean

from ..._model.text import count
from ..._scoring.means import Mean
from ..._scoring.pairing import Paired, Pairing, first_places, line_up, some
from ..._scoring.run import BaseRun
from ..._scoring.statistic import RequestValue
from ..._scoring.statistics import scores_requests, statistic_of
from ..._stats.interval import TINY
from ..diagnosis.slices import in_slice
from ..old_checks.changes import FewLists
from ..old_checks.dimension import dimension_checks
from ..old_checks.gaps import coverage_problems
from ..old_checks.scores import Compared
from ..old_checks.sides import Sides
from ..old_checks.text import from_to
from .result import DimensionChange, Fall
from .terms import Runs, Terms

_KEPT = 20
_SATURATED = 0.85
#: Of the scale, the fall that is told whatever the verdict.
_RUIN = 0.75


def examine_lists(change: DimensionChange, old: BaseRun, runs: Runs, terms: Terms, few: FewLists | None) -> set[str]:
    """Fills in `change`, whose checks are then still to be decided. Returns the requests that were compared."""
    name = change.dimension
    spec = runs.run.evaluator(name).dimension
    pairs = [
        (first_places(then, terms.top_k), first_places(now, terms.top_k)) for then, now in runs.pairs(old, runs.run)
    ]
    found = line_up(spec, pairs)
    if not change.problems:
        change.problems += coverage_problems(name, found, terms.min_paired, terms.max_lost, terms.tolerance.alpha)
    change.pairs, change.coverage_after = len(found.new), found.covered(1)
    if not found.new:
        return set()

    statistic = statistic_of(spec)
    compared = Compared(spec, Sides(found.old, found.new, True, statistic), terms.tolerance)
    checks, change.further_checks = dimension_checks(compared, terms.slices, few)
    if not checks:
        change.problems.append(f"{name} {statistic.needs} on both sides. Add samples.")
        return set()
    change.checks = checks + change.checks
    change.after, change.lists_part = checks[0].after, checks[0].difference
    if change.before is None:
        change.before, change.coverage_before = checks[0].before, found.covered(0)

    if scores_requests(spec):
        change.worst = _worst(compared)
        change.must_pass = [
            fall for pair in compared.sides.pairs() if (fall := _must_pass_fall(compared, terms, *pair))
        ]
    change.caveats += _caveats(compared, found, runs.pairing)
    change.hidden = _hidden(compared, runs.pairing)
    if runs.pairing.lists_changed:
        change.saturated = _saturation(compared)
    tested = {check.slice for check in checks}
    for tag, required in terms.slices.items():
        if required and tag not in tested and any(in_slice(tag, one.request) for one in found.new):
            change.problems.append(f"In the slice {tag!r}, {name} {statistic.needs}. Add samples.")
    gaps = [case for case in dict.fromkeys([*found.unseen, *found.thinned]) if case in terms.must_pass]
    if gaps:
        change.problems.append(f"{name} is not scored in full on both sides of must-pass {some(gaps)}.")
    return {one.request.id for one in found.new}


def _harm(compared: Compared, then: RequestValue, now: RequestValue) -> float:
    return (now.value - then.value) * compared.worse


def _more_zeros(compared: Compared, then: RequestValue, now: RequestValue) -> float:
    zeros = compared.zeros.statistic
    return (zeros.value(now.judgments) or 0.0) - (zeros.value(then.judgments) or 0.0)


def _worst(compared: Compared) -> list[Fall]:
    falls = []
    for (then, now), (old_zeros, new_zeros) in zip(compared.sides.pairs(), compared.zeros.pairs(), strict=True):
        harm, more_zeros = _harm(compared, then, now), new_zeros.value - old_zeros.value
        if harm > TINY or more_zeros > TINY:
            falls.append((-round(harm, 9), -more_zeros, now.request.id, then.value, now.value))
    return [Fall(case, compared.spec.name, before, after) for _, _, case, before, after in sorted(falls)[:_KEPT]]


def _must_pass_fall(compared: Compared, terms: Terms, then: RequestValue, now: RequestValue) -> Fall | None:
    """In its mean, in its share of zeros or, failing those, in its rank-weighted mean."""
    case, name = now.request.id, compared.spec.name
    if case not in terms.must_pass:
        return None
    if _harm(compared, then, now) > compared.margin + TINY or _more_zeros(compared, then, now) > TINY:
        return Fall(case, name, then.value, now.value)
    if "order" in terms.tolerance.allowed or not (then.request.ordered and now.request.ordered):
        return None
    before, after = (Mean(by_rank=True).value(one.judgments) or 0.0 for one in (then, now))
    if (after - before) * compared.worse > compared.margin + TINY:
        return Fall(case, name, before, after)
    return None


def _caveats(compared: Compared, found: Paired, pairing: Pairing) -> list[str]:
    name, changed, caveats = compared.spec.name, set(pairing.inputs_changed), []
    moved = [now.request.id for then, now in compared.sides.pairs() if abs(now.value - then.value) > TINY]
    unsteady = [case for case in moved if case not in changed]
    if unsteady and compared.spec.judged:
        caveats.append(
            f"{name} moved on {count(len(unsteady), 'request')} with the same list and evaluator ({some(unsteady)}): "
            "the judge is not repeatable, or the model behind its name has changed."
        )
    if found.unseen:
        gaps = list(found.unseen)
        caveats.append(f"{name} is compared without the unscored part of {count(len(gaps), 'request')} ({some(gaps)}).")
    if found.inapplicable:
        caveats.append(f"{name} has no evidence on either side of {count(found.inapplicable, 'request')}.")
    return caveats


def _hidden(compared: Compared, pairing: Pairing) -> str | None:
    """Falls on requests that are too few for any test."""
    if not compared.sides.statistic.per_request:
        return None
    pairs = compared.sides.pairs()
    few, which = [], "request"
    # A hit that turns into a miss is the smallest fall that there is.
    if not (compared.all_or_nothing and compared.fewest_scores == 1):
        few = [pair for pair in pairs if _harm(compared, *pair) >= max(_RUIN * compared.scale, TINY)]
    if not few and len(pairing.lists_changed) <= len(pairs) / 4:
        changed = set(pairing.lists_changed)
        among = [(then, now) for then, now in pairs if now.request.id in changed]
        if among and fmean(_harm(compared, *pair) for pair in among) > compared.margin + TINY:
            few, which = among, "changed list"
    if not few:
        return None
    before, after = fmean(then.value for then, _ in few), fmean(now.value for _, now in few)
    cases = [now.request.id for _, now in sorted(few, key=lambda pair: -_harm(compared, *pair))]
    verb = "rose" if after > before else "fell"
    return (
        f"{compared.spec.name} {verb} {from_to(before, after)} on {count(len(few), which)} ({some(cases)}), which the "
        "mean hides. Name such requests in must_pass to fail on them."
    )


def _saturation(compared: Compared) -> float | None:
    judgments = [judgment for one in compared.sides.old for judgment in one.judgments]
    if not compared.spec.levels or all(judgment.source == "rule" for judgment in judgments):
        return None
    best = sum(judgment.score == compared.spec.high for judgment in judgments) / len(judgments)
    return best if best >= _SATURATED else None

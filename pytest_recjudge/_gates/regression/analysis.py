"""A run against its baseline: what changed, and whether it got worse."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from ..._model.evaluator import DimensionSpec
from ..._model.labels import Label, Review
from ..._model.run import Result, Run
from ..._model.text import count
from ..._scoring.pairing import (
    MIN_PAIRS,
    Paired,
    Pairing,
    coverage_problems,
    line_up,
    pairing_problems,
    shorter_lists,
    some,
)
from ..._scoring.rescoring import same_scale
from ..._scoring.statistics import statistic_of
from ..._scoring.values import zero_share
from ..._stats.interval import TINY, Interval, paired_difference
from ..verdicts import Check, Tolerance, all_or_nothing, compare_points, decide, gravest
from .evaluator_change import EvaluatorChange, examine

_KEPT = 20


@dataclass(frozen=True, kw_only=True)
class Terms:
    """What was asked for. `slices` maps each tag to whether it must be shown to hold."""

    dimensions: Sequence[str]
    tolerance: Tolerance
    slices: Mapping[str, bool]
    must_pass: Collection[str]
    kappa_margin: float
    min_paired: float
    max_lost: float


@dataclass(frozen=True)
class Fall:
    case: str
    dimension: str
    before: float
    after: float


@dataclass(kw_only=True)
class DimensionChange:
    """`before` is as recorded. `checks` and `worst` compare lists under today's evaluator alone."""

    dimension: str
    verdict: str = "incomplete"
    changed: list[str] = field(default_factory=list)
    before: float | None = None
    after: float | None = None
    lists_part: Interval | None = None
    judge_part: Interval | None = None
    pairs: int = 0
    coverage_before: float | None = None
    coverage_after: float | None = None
    checks: list[Check] = field(default_factory=list)
    worst: list[Fall] = field(default_factory=list)
    evaluator: EvaluatorChange | None = None
    must_pass: list[Fall] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    #: A fall on a few requests that the mean of the set hides.
    hidden: str | None = None


@dataclass(kw_only=True)
class Comparison:
    verdict: str
    alpha: float
    pairing: Pairing
    rejudged: str | None
    problems: list[str]
    must_pass: list[Fall]
    dimensions: list[DimensionChange]


def needing_rejudgment(baseline: Run, run: Run, dimensions: Sequence[str]) -> list[str]:
    """The dimensions for which the baseline holds no scores by today's evaluator."""
    recorded, today = baseline.dimensions, run.dimensions
    return [
        name
        for name in dimensions
        if name in today
        and (name not in recorded or baseline.evaluator(name).fingerprint != run.evaluator(name).fingerprint)
    ]


def compare(
    baseline: Run,
    run: Run,
    pairing: Pairing,
    terms: Terms,
    *,
    rejudged: Run | None = None,
    labels: Sequence[Label] = (),
    reviews: Sequence[Review] = (),
) -> Comparison:
    """`rejudged` holds the baseline's side of every pair, scored by today's evaluator."""
    problems = pairing_problems(pairing, baseline, run, terms.min_paired, terms.max_lost)
    if not (problems or terms.dimensions):
        problems.append(f"Nothing was judged for {run.set}. Name the dimensions in the marker.")
    sides = _Sides(baseline, run, rejudged, pairing, labels, reviews)
    changes, compared = [], set()
    stale = needing_rejudgment(baseline, run, terms.dimensions)
    today = run.dimensions
    for name in terms.dimensions if pairing.cases else ():
        change = DimensionChange(dimension=name, changed=["lists"] if pairing.lists_changed else [])
        changes.append(change)
        if name not in today:
            change.problems.append(
                f"{name} is in {baseline.label} but was not judged now. Add it to the marker, or name the dimensions "
                "to compare with dimensions=[…]."
            )
        elif (old := _changed_evaluator(change, sides, terms) if name in stale else baseline) is not None:
            compared |= _changed_lists(change, old, sides, terms)
    decide([check for change in changes for check in change.checks], terms.tolerance.alpha)
    for change in changes:
        _conclude(change, terms)
    problems += _uncompared(baseline, run, compared, terms) if pairing.cases else []
    verdicts = [*(change.verdict for change in changes), "incomplete" if problems else "held"]
    before, after = ([side.results[case] for case in pairing.cases] for side in (baseline, run))
    if shorter_lists(before, after, run.label):
        verdicts.append("inconclusive")
    return Comparison(
        verdict=gravest(verdicts),
        alpha=terms.tolerance.alpha,
        pairing=pairing,
        rejudged=rejudged.label if rejudged else None,
        problems=problems + [problem for change in changes for problem in change.problems],
        must_pass=[fall for change in changes for fall in change.must_pass],
        dimensions=changes,
    )


@dataclass(frozen=True)
class _Sides:
    baseline: Run
    run: Run
    rejudged: Run | None
    pairing: Pairing
    labels: Sequence[Label]
    reviews: Sequence[Review]

    def pairs(self, old: Run, new: Run) -> list[tuple[Result, Result]]:
        return [(old.results[case], new.results[case]) for case in self.pairing.cases]


def _changed_evaluator(change: DimensionChange, sides: _Sides, terms: Terms) -> Run | None:
    """Test the evaluator on the baseline's inputs. Returns the run against which the lists can then be tested."""
    name, baseline, rejudged, alpha = change.dimension, sides.baseline, sides.rejudged, terms.tolerance.alpha
    now = sides.run.evaluator(name)
    then = baseline.evaluator(name) if name in baseline.dimensions else None
    change.changed += now.changes_from(then) if then else ["new dimension"]
    if rejudged is None or name not in rejudged.dimensions:
        change.problems.append(
            f"{baseline.label} has no {name} scores by today's evaluator, and this run cannot judge its lists again. "
            "Pass the run that rec_run or evaluate() gives, or record the baseline again."
        )
        return None
    if rejudged.evaluator(name).fingerprint != now.fingerprint:
        change.problems.append(
            f"{sides.run.label} was not scored by today's evaluator of {name}, so {baseline.label} cannot be put on "
            "its scale. Evaluate it again."
        )
        return None
    if then is None:
        change.caveats.append(f"{baseline.label} has no {name} scores, so today's evaluator scored both sides' lists.")
        return rejudged
    found = line_up(now.dimension, sides.pairs(baseline, rejudged))
    change.problems += coverage_problems(name, found, terms.min_paired, terms.max_lost, alpha)
    if not found.new:
        return None
    change.before, change.coverage_before = fmean(one.value for one in found.old), found.covered(0)
    if same_scale(then.dimension, now.dimension):
        before, after = ([one.value for one in side] for side in (found.old, found.new))
        change.judge_part = paired_difference(before, after, [one.cluster for one in found.new], 1 - alpha)
    change.evaluator, change.checks = examine(
        name,
        baseline,
        rejudged,
        run=sides.run,
        labels=sides.labels,
        reviews=sides.reviews,
        margin=terms.kappa_margin,
        alpha=alpha,
    )
    if not change.evaluator.compared:
        change.problems.append(
            f"{name} has another scope than in {baseline.label}, so no score has a counterpart. Record a new baseline."
        )
    return rejudged


def _changed_lists(change: DimensionChange, old: Run, sides: _Sides, terms: Terms) -> set[str]:
    """Test the lists under one evaluator. Returns the requests that were compared."""
    name, spec = change.dimension, sides.run.evaluator(change.dimension).dimension
    found = line_up(spec, sides.pairs(old, sides.run))
    if not change.problems:
        change.problems += coverage_problems(name, found, terms.min_paired, terms.max_lost, terms.tolerance.alpha)
    change.pairs, change.coverage_after = len(found.new), found.covered(1)
    if not found.new:
        return set()
    checks = compare_points(spec, found.old, found.new, terms.tolerance, paired=True, slices=terms.slices)
    if not checks:
        change.problems.append(f"{name} {statistic_of(spec).needs} on both sides. Add samples.")
        return set()
    change.checks = checks + change.checks
    change.after, change.lists_part = checks[0].after, checks[0].difference
    if change.before is None:
        change.before, change.coverage_before = checks[0].before, found.covered(0)

    falls = []
    for then, now in zip(found.old, found.new, strict=True):
        drop, more_zeros = then.value - now.value, zero_share(now, spec) - zero_share(then, spec)
        if drop > TINY or more_zeros > TINY:
            fall = Fall(now.request.id, name, then.value, now.value)
            falls.append((-round(drop, 9), -more_zeros, fall.case, fall))
            if fall.case in terms.must_pass and (drop > checks[0].margin + TINY or more_zeros > TINY):
                change.must_pass.append(fall)
    change.worst = [fall for *_, fall in sorted(falls)[:_KEPT]]
    change.caveats += _caveats(name, found, sides.pairing)
    change.hidden = _hidden(spec, found, sides.pairing, checks[0].margin)
    if gaps := [case for case in found.unseen if case in terms.must_pass]:
        change.problems.append(f"{name} is not scored in full on both sides of must-pass {some(gaps)}.")
    return {one.request.id for one in found.new}


def _caveats(name: str, found: Paired, pairing: Pairing) -> list[str]:
    caveats = []
    drops = {now.request.id: then.value - now.value for then, now in zip(found.old, found.new, strict=True)}
    changed = set(pairing.lists_changed)
    if unsteady := [case for case, drop in drops.items() if abs(drop) > TINY and case not in changed]:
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


def _hidden(spec: DimensionSpec, found: Paired, pairing: Pairing, margin: float) -> str | None:
    pairs = list(zip(found.old, found.new, strict=True))
    few = [(then, now) for then, now in pairs if then.value - now.value >= 0.75 * (spec.high - spec.low)]
    if all_or_nothing(spec, [*found.old, *found.new]) and all(len(then.judgments) == 1 for then, _ in few):
        few = []  # A hit that turns into a miss is the smallest fall that there is.
    which = "request"
    if len(pairing.lists_changed) <= len(pairs) / 4:
        changed = set(pairing.lists_changed)
        among = [(then, now) for then, now in pairs if now.request.id in changed]
        if not few and among and fmean(then.value - now.value for then, now in among) > margin + TINY:
            few, which = among, "changed list"
    if not few or not statistic_of(spec).per_request:
        return None
    before, after = (fmean(one.value for one in side) for side in zip(*few, strict=True))
    cases = [now.request.id for _, now in sorted(few, key=lambda pair: pair[1].value - pair[0].value)]
    return (
        f"{spec.name} fell from {before:.2f} to {after:.2f} on {count(len(few), which)} ({some(cases)}), which the "
        "mean hides. Name such requests in must_pass to fail on them."
    )


def _conclude(change: DimensionChange, terms: Terms) -> None:
    verdicts = [check.verdict for check in change.checks if check.counts]
    if lone := next((check for check in change.checks if check.counts and check.verdict == "incomplete"), None):
        where = "" if lone.slice is None else f" in the slice {lone.slice!r}"
        change.problems.append(
            f"{change.dimension} fell on some requests{where}, and all are of one user or query, so chance cannot be "
            "told from change. Add requests of other users."
        )
    if evaluator := change.evaluator:
        if broken := [case for case in evaluator.worse_cases if case in terms.must_pass]:
            change.problems.append(f"The new evaluator of {change.dimension} is worse on must-pass {some(broken)}.")
            verdicts.append("regressed")
        verdicts.append(evaluator.verdict)
        against_labels = [check.verdict for check in change.checks if check.measure in ("kappa", "distance")]
        evaluator.verdict = gravest([evaluator.verdict, *against_labels])
    verdicts += ["regressed"] * len(change.must_pass) + ["incomplete"] * len(change.problems)
    change.verdict = gravest(verdicts, "incomplete")
    for check in change.checks if change.problems else ():
        check.verdict = gravest([check.verdict, "incomplete"])


def _uncompared(baseline: Run, run: Run, compared: set[str], terms: Terms) -> list[str]:
    """Must-pass requests and named slices cannot pass by being left out."""
    problems = []
    if missing := sorted(case for case in terms.must_pass if case not in compared):
        problems.append(f"Must-pass {some(missing)} cannot be compared: not on both sides alike, or without a score.")
    for tag in (tag for tag, required in terms.slices.items() if required):
        cases = {result.request.id for side in (baseline, run) for result in side if tag in result.request.tags}
        paired = sum(tag in run.results[case].request.tags for case in cases & compared)
        if paired < max(MIN_PAIRS, terms.min_paired * len(cases & baseline.results.keys())):
            problems.append(f"Too few pairs in the slice {tag!r}: {paired:,} of {count(len(cases), 'request')}.")
    return problems

"""Every reason not to merge. Only the first function needs statistics."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ..._model.text import count, one_line
from ..._scoring.columns import Mask
from ..._scoring.pairing import some
from ..._scoring.run import BaseRun, results_of
from ..._stats.digits import from_to
from ..._stats.interval import TINY
from ..checks.check import Check
from ..checks.slices import Slice
from ..checks.text import harm_done, subject
from ..checks.thresholds import ENOUGH_PAIRS, FEWEST_PAIRS
from .options import GateOptions
from .result import DimensionChange, Failure
from .runs import Runs

_EXAMPLES = 100
_CAUSES = 3
#: The errors of so many requests are read to tell their causes apart.
_ERRORS_READ = 1000


def failed_checks(checks: Iterable[Check]) -> Iterator[Failure]:
    """Where a dimension's own figure regressed, its other checks would only repeat that."""
    told = set()
    for check in checks:
        if check.verdict in ("regressed", "probably_worse") and check.name not in told:
            if check.verdict == "regressed" and check.kind == "mean" and check.slice is None:
                told.add(check.name)
            key = f"{check.name}: {check.kind} {check.words} {check.slice or ''}".strip()
            yield Failure(
                key=key,
                name=check.name,
                verdict=check.verdict,
                text=harm_done(check),
                size=check.harm,
                examples=check.examples,
            )


def problem(text: str) -> Failure:
    """What could not be compared. Nobody can accept it."""
    return Failure(key=text, verdict="incomplete", text=text)


def unpaired(runs: Runs, options: GateOptions, slices: Sequence[Slice]) -> Iterator[Failure]:
    pairing, baseline, run = runs.pairing, runs.baseline, runs.run
    paired = len(pairing.cases)
    # The baseline's job wrote no list for a user that it did not know, and today's need not. That is never most users.
    is_excused = runs.from_job and len(pairing.never_listed) + len(pairing.baseline_errors) <= paired
    unknown = pairing.never_listed.rows if is_excused else np.array([], dtype=int)
    errors = pairing.errors.where(~np.isin(pairing.errors.rows, unknown))
    has_failed = len(errors) > options.max_lost * len(run)
    if has_failed:
        yield problem(recommender_errors(run, errors, len(run)))

    baseline_has_failed = not is_excused and paired < options.enough * (paired + len(pairing.baseline_errors))
    if baseline_has_failed:
        yield problem(
            f"Too few pairs: {baseline.label} has no list for {count(len(pairing.baseline_errors), 'request')} "
            f"({some(pairing.baseline_errors)}). Record it again, or lower min_paired ({options.enough:g})."
        )

    left = [*pairing.dropped[:_EXAMPLES], *pairing.resampled[:_EXAMPLES]]
    gone = len(pairing.dropped) + len(pairing.resampled)
    if gone and (options.min_paired is None or paired < options.min_paired * len(baseline)):
        text = (
            f"{gone:,} of the {count(len(baseline), 'request')} of {baseline.label} ({some(left, total=gone)}) left "
            "the set, or have another user state, time or query, and today's lists for them are not known"
        )
        yield Failure(key="requests that left", verdict="incomplete", text=text, size=gone, examples=left)
    elif paired < FEWEST_PAIRS and not (has_failed or baseline_has_failed):
        yield problem(f"Too few pairs: {count(paired, 'request')} cannot show that nothing regressed. Add more.")
    elif paired < min(ENOUGH_PAIRS, len(pairing.added)):
        text = f"only {paired:,} of today's {len(run):,} requests are in {baseline.label}, too few to speak for all"
        yield Failure(key="requests that came", verdict="incomplete", text=text, size=len(pairing.added))
    for one in slices:
        if one.required and one.part.new.sum() < FEWEST_PAIRS:
            yield problem(f"Too few pairs in the slice {one.name!r}: {int(one.part.new.sum()):,}.")


def recommender_errors(run: BaseRun, failed: Sequence[str], requests: int) -> str:
    """Messages that differ only inside quotes have one cause."""
    by_cause = defaultdict(list)
    results = results_of(run, failed[:_ERRORS_READ])
    for case in failed[:_ERRORS_READ]:
        by_cause[re.sub(r"'[^']*'", "", results[case].error or "")].append(case)
    commonest = sorted(by_cause.values(), key=len, reverse=True)
    causes = [f"({some(cases)}): {one_line(run.results[cases[0]].error or '', 300)}" for cases in commonest[:_CAUSES]]
    if len(commonest) > _CAUSES:
        causes.append(f"{len(commonest) - _CAUSES:,} other errors")
    return f"The recommender failed on {len(failed):,} of {count(requests, 'request')} {'; and '.join(causes)}"


def fallen_must_pass(checks: Iterable[Check], must_pass: Mask) -> Iterator[Failure]:
    """Each such request is held to the margins by itself. Its first fall is told."""
    waiting = must_pass.copy()
    for check in checks:
        if not (check.holds_each and check.values and waiting.any()):
            continue
        before, after = check.values.before, check.values.after
        harms = (after - before) * check.worse
        places = np.flatnonzero(waiting & (harms > check.margin + TINY))
        waiting[places] = False
        for place, case in zip(places, check.values.sides.new.names(places), strict=True):
            text = f"on must-pass {one_line(case, 40)}, {subject(check)} went {from_to(before[place], after[place])}"
            size = float(harms[place])
            yield Failure(key=f"must pass: {case}", verdict="regressed", text=text, size=size, examples=[case])


def changed_evaluator(change: DimensionChange, must_pass: Sequence[str]) -> Iterator[Failure]:
    name, evaluator = change.dimension, change.evaluator
    if change.mixed_judges:
        text = f"the judge of {name} changed behind its name, so its old and new answers are not one scale"
        yield Failure(key=f"{name}: judge", verdict="unreviewed", text=text)
    if evaluator is None:
        return
    key = f"{name}: evaluator"
    is_told = any(one.kind == "labels" and one.verdict == "regressed" for one in change.checks)
    broken = [case for case in evaluator.worse_cases if case in must_pass]
    if broken:
        text = f"the new evaluator of {name} is worse on must-pass {some(broken)}"
        yield Failure(key=f"{key} on must-pass", verdict="regressed", text=text, size=len(broken), examples=broken)
    if evaluator.verdict == "regressed" and not is_told:
        text = f"the new evaluator of {name} is marked or labelled as worse"
        yield Failure(key=key, verdict="regressed", text=text, size=evaluator.regressed, examples=evaluator.worse_cases)
    if evaluator.untested:
        text = f"the evaluator of {name} changed with the lists, and the baseline cannot show how it grades what is new"
        yield Failure(key=f"{key} {evaluator.fingerprint}", verdict="unreviewed", text=text, size=evaluator.untested)
    elif evaluator.verdict == "unreviewed":
        yield Failure(key=key, verdict="unreviewed", text=f"the evaluator of {name} changed, and scores moved with it")

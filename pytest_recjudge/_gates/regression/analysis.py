"""A run against its baseline: measure, decide, and gather the reasons not to merge."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._model.errors import InputError, suggest
from ..._scoring.columns import Mask
from ..._scoring.pairing import some
from ..._stats.interval import TINY
from ..checks.check import Check
from ..checks.of_lists import list_checks
from ..checks.of_scores import TRUTH
from ..checks.slices import Slice, choices_of, holding, named_slices, tag_slices, tags_of
from ..checks.verdicts import counts, decide, gravest, probably_better
from ..diagnosis.analysis import diagnose
from . import failures
from .dimension import measure_dimension, measure_truth
from .evaluator_change import settled
from .options import GateOptions
from .result import Comparison, DimensionChange, Failure
from .runs import Runs


def compare(runs: Runs, options: GateOptions) -> Comparison:
    pairing, tolerance = runs.pairing, options.tolerance
    slices = _slices(runs, options) if pairing.cases else []
    must_pass, uncompared = _must_pass(runs, options.must_pass)
    measured = _measured(runs, options, slices, must_pass) if pairing.cases else []
    lists = list_checks(runs.recorded, tolerance)

    decided = iter(_decided([*(check for one in measured for check in one.checks), *lists], runs, options))
    dimensions = [_concluded(one, [next(decided) for _ in one.checks], tolerance.alpha) for one in measured]
    lists = list(decided)
    found = Comparison(
        alpha=tolerance.alpha,
        pairing=pairing,
        dimensions=dimensions,
        lists=lists,
        failures=[],
        off=list(tolerance.allowed),
        outgrown=len(pairing.added) > (1 - options.enough) * len(runs.run) + TINY,
    )
    # A broken list also explains its scores, so it comes first.
    reasons = [*failures.failed_checks(lists), *failures.failed_checks(found.checks[: len(found.checks) - len(lists)])]
    reasons += failures.fallen_must_pass(found.checks, must_pass)
    for one in dimensions:
        reasons += failures.changed_evaluator(one, pairing.cases.where(must_pass)[:])
    reasons += failures.unpaired(runs, options, slices)
    reasons += _problems(dimensions, runs, uncompared)
    got_worse = pairing.inputs_changed and any(one.verdict in ("regressed", "probably_worse") for one in found.checks)
    diagnosis = diagnose(runs.sides, found.checks, tolerance.alpha) if got_worse else None
    return replace(found, failures=reasons, diagnosis=diagnosis)


def _slices(runs: Runs, options: GateOptions) -> list[Slice]:
    if not isinstance(options.slices, bool):
        return named_slices(runs.sides, options.slices, runs.run.set)
    return tag_slices(runs.sides) if options.slices else []


def _must_pass(runs: Runs, names: Sequence[str]) -> tuple[Mask, list[str]]:
    """The pairs that have one of these ids or tags, and the ids of such requests that have no partner."""
    cases = runs.pairing.cases
    if not names:
        return np.zeros(len(cases), dtype=bool), []
    ids: set[str] = set()
    choices: set[str] = set()
    for side in (runs.recorded.old, runs.recorded.new):
        tags = tags_of(side.columns)
        choices.update(choices_of(tags))
        is_named = np.isin(side.columns.ids, [name.encode() for name in names])
        for name in names:
            is_named |= holding(tags, name)
        ids.update(side.columns.names(np.flatnonzero(is_named)))
    for name in names:
        if name not in ids and name not in choices:
            hint = suggest(name, [*choices, *cases[:1000]])
            raise InputError(f"must_pass: {name!r} is not a request id or tag in {runs.run.set}. {hint}")
    paired = np.isin(cases.columns.ids[cases.rows], [case.encode() for case in ids])
    return paired, sorted(ids.difference(cases.where(paired)))


def _measured(runs: Runs, options: GateOptions, slices: Sequence[Slice], must_pass: Mask) -> list[DimensionChange]:
    """The primary measure is the first against truth or, failing that, the first of all."""
    dimensions = [measure_dimension(name, runs, options, slices, must_pass) for name in options.dimensions]
    added = measure_truth(runs.truth_metric, runs, options, slices) if runs.truth_metric and runs.adds_truth else None
    if added:
        dimensions.append(added)
    wanted = [one for one in dimensions if one.dimension == (TRUTH if added else runs.truth_metric)]
    primary = next(iter(wanted or dimensions), None)
    return [_as_primary(one) if one is primary else one for one in dimensions]


def _as_primary(change: DimensionChange) -> DimensionChange:
    checks = [replace(check, role="primary") if check is change.figure else check for check in change.checks]
    return replace(change, checks=checks)


def _decided(checks: Sequence[Check], runs: Runs, options: GateOptions) -> list[Check]:
    """The primary measure outranks any proxy. Beside its gain a style is a trade-off; beside its fall none gains."""
    alpha = options.tolerance.alpha
    decided = decide(checks, alpha)
    primary = next((check for check in decided if check.role == "primary"), None)
    if primary is None:
        return decided
    # A list that is cut short or repeats its best item scores higher, and is no better.
    is_broken = any(check.kind == "lists" and check.is_flaw and check.verdict == "regressed" for check in decided)
    if is_broken or primary.harm > TINY:
        decided = [replace(check, gained=False) for check in decided]
    if primary.name in (TRUTH, runs.truth_metric) and probably_better(primary):
        return [
            replace(one, verdict="trade_off") if one.role == "style" and counts(one, alpha) else one for one in decided
        ]
    return decided


def _concluded(change: DimensionChange, checks: Sequence[Check], alpha: float) -> DimensionChange:
    problems = list(change.problems)
    lone = next((check for check in checks if check.is_required and check.verdict == "incomplete"), None)
    if lone:
        where = "" if lone.slice is None else f" in the slice {lone.slice!r}"
        problems.append(
            f"{change.dimension} fell on some requests{where}, and all are of one user or query, so chance cannot be "
            "told from change. Add requests of other users."
        )
    verdicts = [check.verdict for check in checks if counts(check, alpha)]
    evaluator = change.evaluator and settled(change.evaluator, [check for check in checks if check.kind == "labels"])
    if evaluator:
        verdicts.append(evaluator.verdict)
    if change.mixed_judges or (evaluator and evaluator.untested):
        verdicts.append("unreviewed")
        checks = [replace(check, gained=False) for check in checks]
    if problems:
        # Harm that is shown stands, and nothing else does.
        verdicts.append("incomplete")
        checks = [replace(check, verdict=gravest([check.verdict, "incomplete"]), gained=False) for check in checks]
    return replace(
        change, checks=checks, evaluator=evaluator, problems=problems, verdict=gravest(verdicts, "incomplete")
    )


def _problems(dimensions: Sequence[DimensionChange], runs: Runs, uncompared: Sequence[str]) -> list[Failure]:
    texts = [text for one in dimensions for text in one.problems]
    if runs.pairing.cases and not runs.run.dimensions:
        texts.append(f"Nothing was judged for {runs.run.set}. Name the dimensions in the marker.")
    if uncompared:
        texts.append(f"Must-pass {some(uncompared)} cannot be compared: it is not on both sides alike.")
    return [failures.problem(text) for text in texts]

"""A comparison as JSON, which is `Gate.data`. It holds the words too, so that a page decides nothing."""

from dataclasses import asdict
from typing import Any

from ..._scoring.pairs import Pairing
from ..checks.table import telling_checks
from ..checks.text import check_data
from .result import Comparison, DimensionChange
from .summary import next_step, why

#: Of each kind of request, so many are named.
_NAMED = 100
_KINDS = ("lists_changed", "catalog_changed", "added", "dropped", "resampled", "errors", "baseline_errors")


def to_data(found: Comparison, *, rejudged: str | None, strict: bool) -> dict[str, Any]:
    """`rejudged` is the label of the baseline's side as it scores today, where that differs."""
    alpha = found.alpha
    return {
        "verdict": found.verdict,
        "why": why(found, strict=strict),
        "next_step": next_step(found, strict=strict),
        "primary": found.primary and found.primary.name,
        "alpha": alpha,
        "off": list(found.off),
        "pairing": _pairing(found.pairing),
        "rejudged": rejudged,
        "failures": [asdict(failure) | {"examples": list(failure.examples[:_NAMED])} for failure in found.failures],
        "table": [check_data(check, alpha) for check in telling_checks(found.checks, alpha)],
        "dimensions": [_dimension(one, alpha) for one in found.dimensions],
        "lists": [check_data(check, alpha) for check in found.lists],
        "diagnosis": found.diagnosis and asdict(found.diagnosis),
    }


def _pairing(pairing: Pairing) -> dict[str, Any]:
    kinds = {kind: getattr(pairing, kind) for kind in _KINDS}
    named = {kind: cases[:_NAMED] for kind, cases in kinds.items()}
    return {"paired": len(pairing.cases), **named, "counts": {kind: len(cases) for kind, cases in kinds.items()}}


def _dimension(change: DimensionChange, alpha: float) -> dict[str, Any]:
    figure = change.figure
    return {
        "dimension": change.dimension,
        "verdict": change.verdict,
        "evaluator_changes": list(change.evaluator_changes),
        "before": change.before,
        "after": figure and figure.after,
        "gained": bool(figure and figure.gained),
        "lists_part": figure and asdict(figure.difference),
        "judge_part": change.judge_part and asdict(change.judge_part),
        "checks": [check_data(check, alpha) for check in change.checks],
        "evaluator": change.evaluator and asdict(change.evaluator),
        "problems": list(change.problems),
    }

"""A comparison as JSON, which is `Gate.data`. It holds the words too, so that a page decides nothing."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice
from typing import Any

from ..._model.text import count
from ..._scoring.pairs import Pairing
from ..checks.check import Check
from ..checks.table import telling_checks
from ..checks.text import change_heading, check_data, figure, got_worse, harm_done, subject
from ..checks.verdicts import counts
from ..diagnosis.text import diagnosis_data
from .evaluator_text import evaluator_lines
from .result import Comparison, DimensionChange
from .summary import finding, next_step, why
from .text import Text

#: Of each kind of request, so many are named.
_NAMED = 100
#: Of the requests that got worse, so many are listed for all checks together.
_LISTED = 20_000
_KINDS = ("lists_changed", "catalog_changed", "added", "dropped", "resampled", "errors", "baseline_errors")


def to_data(text: Text, *, rejudged: str | None) -> dict[str, Any]:
    """`rejudged` is the label of the baseline's side as it scores today, where that differs."""
    found, runs, strict, alpha = text.found, text.runs, text.strict, text.found.alpha
    return {
        "verdict": found.verdict,
        "finding": finding(found, runs.run.set, runs.baseline.label, strict=strict),
        "why": why(found, strict=strict),
        "next_step": next_step(found, text.versions, strict=strict),
        "changed": text.what_changed(),
        "unscored": text.unscored()[:_NAMED],
        "primary": found.primary and found.primary.name,
        "alpha": alpha,
        "off": list(found.off),
        "pairing": _pairing(found.pairing),
        "rejudged": rejudged,
        "failures": [asdict(failure) | {"examples": list(failure.examples[:_NAMED])} for failure in found.failures],
        "other_failures": _other_failures(found, why(found, strict=strict)),
        "change_heading": change_heading(alpha).capitalize(),
        "table": [_check(check, found) for check in telling_checks(found.tabled, alpha)],
        "fallen": list(_fallen(text)),
        "dimensions": [_dimension(one, text) for one in found.dimensions],
        "lists": [_check(check, found) for check in found.lists],
        "diagnosis": found.diagnosis and diagnosis_data(found.diagnosis),
    }


def _pairing(pairing: Pairing) -> dict[str, Any]:
    kinds = {kind: getattr(pairing, kind) for kind in _KINDS}
    named = {kind: cases[:_NAMED] for kind, cases in kinds.items()}
    return {"paired": len(pairing.cases), **named, "counts": {kind: len(cases) for kind, cases in kinds.items()}}


def _check(check: Check, found: Comparison) -> dict[str, Any]:
    data = check_data(check, found.alpha)
    if any(failure.accepted is not None and failure.text == harm_done(check) for failure in found.failures):
        data["tone"] = "warn"
        data["text"]["verdict"] += ", accepted"
    return data


def _other_failures(found: Comparison, told: str) -> list[dict[str, str]]:
    """Those that no check stands for and the summary does not name, such as a second must-pass request."""
    of_checks = set(map(harm_done, found.checks))
    others = [one for one in found.failures if one.text not in of_checks and one.text.removesuffix(".") not in told]
    return [
        {"text": one.text, "tone": "bad"}
        if one.accepted is None
        else {"text": f"{one.text} (accepted: {one.accepted})", "tone": "warn"}
        for one in others[:_NAMED]
    ]


def _fallen(text: Text) -> Iterator[dict[str, Any]]:
    """For each check that shows harm, the requests that got worse, with their figures on both sides."""
    harmed = [check for check in text.found.checks if check.beyond_margin and counts(check, text.found.alpha)]
    for check in harmed:
        if not (check.worst and check.fell):
            continue
        worst = islice(zip(*check.worst, strict=True), _LISTED // len(harmed))
        rows = [[case, figure(old, check), figure(new, check)] for case, old, new in worst]
        told = f"It {got_worse(check)}."
        if len(rows) < check.fell:
            told += f" The report lists the worst {count(len(rows), 'request')}."
        dimension = text.runs.dimension_of(check.name)
        yield {"subject": subject(check), "dimension": dimension, "text": told, "requests": rows}


def _dimension(change: DimensionChange, text: Text) -> dict[str, Any]:
    mean = change.figure
    return {
        "dimension": change.dimension,
        "verdict": change.verdict,
        "evaluator_changes": list(change.evaluator_changes),
        "before": change.before,
        "after": mean and mean.after,
        "gained": bool(mean and mean.gained),
        "lists_part": mean and asdict(mean.difference),
        "judge_part": change.judge_part and asdict(change.judge_part),
        "checks": [_check(check, text.found) for check in change.checks],
        "evaluator": change.evaluator and asdict(change.evaluator),
        "evaluator_lines": evaluator_lines(change, text.runs, text.versions),
        "problems": list(change.problems),
    }

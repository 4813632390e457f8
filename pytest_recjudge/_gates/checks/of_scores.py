"""Puts every check of a dimension's scores to both sides."""

from collections.abc import Sequence
from dataclasses import replace

from .check import Check, Role
from .scored import Scored
from .scores import bad_lists, changed_lists, crowd, mean, order, worst_run, zeros
from .scores.raw_score import raw
from .slices import Slice

#: The check that the regression gate adds where the set has truth, and no dimension is a metric against it.
TRUTH = "truth"
#: What `allow` takes to switch these off.
SCORE_CHECKS = ("order", "finer_value", "few", TRUTH)


def score_checks(scored: Scored, slices: Sequence[Slice] = ()) -> list[Check]:
    """The dimension's own figure comes first. There are none where that is undefined."""
    checks = mean.checks(scored)
    if not checks:
        return []
    checks += zeros.checks(scored) + worst_run.checks(scored)
    for one in slices:
        checks += _in_slice(scored, one)
    if not scored.per_request:
        return checks
    off = scored.tolerance.allowed
    checks += _order(scored)
    if "finer_value" not in off:
        checks += _of_raw_scores(scored)
    if "few" not in off:
        checks += bad_lists.checks(scored) + changed_lists.checks(scored) + crowd.checks(scored)
    return checks


def _order(scored: Scored) -> list[Check]:
    return [] if "order" in scored.tolerance.allowed else order.checks(scored)


def _in_slice(scored: Scored, one: Slice) -> list[Check]:
    checks = mean.checks(scored, one.part) + zeros.checks(scored, one.part)
    role: Role = "required" if one.required else "watched"
    # A set may have a hundred slices, and nothing reads their values again.
    return [replace(check, slice=one.name, role=role, values=None) for check in checks]


def _of_raw_scores(scored: Scored) -> list[Check]:
    own = raw(scored)
    checks = mean.checks(own) if own else []
    if not (own and checks):
        return []
    checks += _order(own)
    if "few" not in scored.tolerance.allowed:
        checks += changed_lists.checks(own)
    return [
        replace(check, kind=f"raw_{check.kind}", words=_raw_words(check), role="watched", holds_each=False)
        for check in checks
    ]


def _raw_words(check: Check) -> str:
    return f"{check.words} in raw scores" if check.words else "raw score"

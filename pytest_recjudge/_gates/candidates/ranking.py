"""Puts the regression gate's results in order, and corrects them for the number of candidates."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..._model.errors import InputError
from ..._scoring.run import BaseRun
from ..._stats.interval import TINY
from ..checks.check import Check
from ..checks.text import subject
from ..checks.verdicts import counts, passes, with_p_values
from ..regression.notes import not_compared
from ..regression.result import Comparison
from ..regression.runs import Runs
from ..regression.summary import why

_EXAMPLES = 200


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """What is kept of its comparison, whose arrays would add up over a sweep."""

    name: str
    run: BaseRun
    verdict: str
    passed: bool
    #: Why it failed.
    reason: str | None
    notes: Sequence[str]
    #: None where scores were lost, or are on another scale. Such a candidate has no rank.
    primary: Check | None
    #: The name under which runs hold the primary measure's scores.
    dimension: str
    #: By subject, each dimension's figure and each style of the lists.
    figures: Mapping[str, Check]
    #: What else got worse.
    costs: Sequence[Check]
    #: The requests whose primary measure moved most, either way.
    examples: Sequence[str]
    gained: bool = False
    like_best: bool | None = None


@dataclass(frozen=True, kw_only=True)
class Ranking:
    baseline_name: str
    baseline: BaseRun
    alpha: float
    #: The best on the primary measure first.
    candidates: Sequence[Candidate]

    @property
    def primary(self) -> Check | None:
        return self.candidates[0].primary

    @property
    def recommended(self) -> Candidate | None:
        return next((one for one in self.candidates if one.passed and one.gained), None)

    @property
    def subjects(self) -> list[str]:
        """The primary measure's comes first."""
        return list(dict.fromkeys(name for one in self.candidates for name in one.figures))


def candidate_of(name: str, found: Comparison, runs: Runs, *, strict: bool) -> Candidate:
    is_comparable = not any(failure.verdict in ("incomplete", "unreviewed") for failure in found.failures)
    primary = found.primary if is_comparable else None
    figures = [check for check in found.checks if check.kind == "mean" or check.role == "style"]
    return Candidate(
        name=name,
        run=runs.run,
        verdict=found.verdict,
        passed=passes(found.verdict, strict),
        reason=why(found, strict=strict) if found.failures else None,
        notes=not_compared(found.pairing),
        primary=primary and _without_arrays(primary),
        dimension=runs.dimension_of(primary.name) if primary else "",
        figures={subject(check): _without_arrays(check) for check in figures if primary and check.slice is None},
        costs=_costs(found) if primary else [],
        examples=_moved_most(primary) if primary else [],
    )


def _without_arrays(check: Check) -> Check:
    return replace(check, values=None, worst=None)


def _costs(found: Comparison) -> list[Check]:
    """Harm that counts or is certain. A dimension's first check speaks for its others."""
    costs: dict[str, Check] = {}
    for check in found.checks:
        is_certain = check.kind == "mean" and check.p_adjusted is not None and check.p_adjusted <= found.alpha
        if is_certain or (check.beyond_margin and counts(check, found.alpha)):
            costs.setdefault(check.name, check)
    return [_without_arrays(check) for check in costs.values() if check.role != "primary"]


def _moved_most(check: Check) -> list[str]:
    assert check.values
    moves = np.abs(check.values.after - check.values.before)
    return check.values.sides.new.names(np.argsort(-moves, kind="stable")[:_EXAMPLES])


def ranked(
    candidates: Sequence[Candidate], alpha: float, between: Callable[[Candidate, Candidate], Check | None]
) -> list[Candidate]:
    """`between` gives the primary measure's check, with its first argument as the baseline."""
    measured = sorted(((one, one.primary) for one in candidates if one.primary), key=lambda pair: pair[1].harm)
    unranked = [one for one in candidates if one.primary is None]
    if not measured:
        return unranked
    order, primaries = zip(*measured, strict=True)
    subjects = sorted(set(map(subject, primaries)))
    if len(subjects) > 1:
        raise InputError(
            f"The candidates have different primary measures: {', '.join(subjects)}. Name the dimensions to compare."
        )
    best, *others = order
    gains = _gains(primaries, alpha)
    likes = [True, *_like_best([between(best, other) for other in others], alpha)]
    rows = zip(order, gains, likes, strict=True)
    return [replace(one, gained=gained, like_best=is_like) for one, gained, is_like in rows] + unranked


def _gains(primaries: Sequence[Check], alpha: float) -> list[bool]:
    """To the gate a gain is a whole interval on the better side, which is a one-sided test at half of alpha."""
    return [check.gained and _is_shown(check, alpha / 2) for check in with_p_values(primaries, toward=-1)]


def _like_best(checks: Sequence[Check | None], alpha: float) -> list[bool]:
    """Any of the candidates could have come out best, so alpha is shared among them all."""
    corrected = iter(with_p_values([check for check in checks if check]))
    return [check is None or not _is_shown(next(corrected), alpha / (len(checks) + 1)) for check in checks]


def _is_shown(check: Check, alpha: float) -> bool:
    return check.p_adjusted is not None and check.p_adjusted <= alpha


def unbeaten(harms: Sequence[tuple[float, float]]) -> list[bool]:
    """For each pair of harms, whether no other is as small in both and smaller in one."""
    points = np.array(harms)
    is_as_good = (points[:, None] <= points + TINY).all(axis=2)
    return [not beaten for beaten in (is_as_good & ~is_as_good.T).any(axis=0)]

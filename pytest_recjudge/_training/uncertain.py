"""Which judgments are most worth a label: those that lie nearest to another level."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise

from .._model.errors import InputError
from .._model.judgment import Judgment
from .._scoring.run import BaseRun

#: What a judgment's detail may hold beside its level, the most telling first.
_CONTINUOUS_SCORES = ("expected", "similarity", "confidence")


def most_uncertain(
    run: BaseRun, dimension: str, size: int, skip: Collection[tuple[str, str | None]] = ()
) -> list[Judgment]:
    """Up to `size` judgments of distinct inputs, none of which is labelled anywhere that `skip` names."""
    judgments = [judgment for judgment in run[dimension].judgments if judgment.draw is None]
    asked = [judgment for judgment in judgments if judgment.value is not None and judgment.source != "rule"]
    if not asked:
        return []
    name = _continuous_score(asked, dimension)
    measured = [(judgment.detail[name], judgment) for judgment in asked if judgment.detail and name in judgment.detail]
    borders = _borders(measured)

    def certainty(entry: tuple[float, Judgment]) -> float:
        value, _ = entry
        return min(abs(value - border) for border in borders)

    seen = {judgment.input for judgment in judgments if (judgment.case, judgment.item) in skip}
    picked = []
    for _, judgment in sorted(measured, key=certainty):
        if judgment.input not in seen:
            seen.add(judgment.input)
            picked.append(judgment)
    return picked[:size]


def _continuous_score(judgments: Sequence[Judgment], dimension: str) -> str:
    for name in _CONTINUOUS_SCORES:
        if any(name in (judgment.detail or {}) for judgment in judgments):
            return name
    raise InputError(
        f"The judge of {dimension} gives only a level, so nothing says where it is unsure. Leave out --uncertain, or "
        'use a run of a trained judge, the embedded one, or an LLM with reading = "probabilities".'
    )


def _borders(measured: Sequence[tuple[float, Judgment]]) -> list[float]:
    """Where the judge passes from one level to the next, read off its own judgments."""
    by_level = defaultdict(list)
    for value, judgment in measured:
        by_level[judgment.score or 0].append(value)
    levels = sorted(by_level)
    if len(levels) > 1:
        return [(max(by_level[lower]) + min(by_level[upper])) / 2 for lower, upper in pairwise(levels)]
    # With one level throughout, the borders lie beyond the two ends.
    values = by_level[levels[0]]
    return [min(values), max(values)]

"""What became of judgments, and short ways to name some of them."""

from collections import Counter
from collections.abc import Sequence

from .._model.judgment import Judgment
from .._model.text import one_line
from .run import Result


def some(names: Sequence[str], shown: int = 3, total: int | None = None) -> str:
    """`total` is their number, where `names` are only the first."""
    more = (total or len(names)) - shown
    return ", ".join([*(one_line(name, 40) for name in names[:shown]), *([f"{more:,} more"] if more > 0 else [])])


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


def was_asked(judgment: Judgment) -> bool:
    return judgment.status == "judge_failed" or (judgment.status == "scored" and judgment.source != "rule")

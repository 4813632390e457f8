"""Judgments as lines of a failure message."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from .._model.draws import as_drawn
from .._model.evaluator import DimensionSpec
from .._model.judgment import Judgment
from .._model.text import count, one_line
from .run import Result

#: Gives judgments back with their reasons, which a judge that is read from its probabilities gives only when asked.
Explain = Callable[[Sequence[tuple[Result, Judgment]]], list[tuple[Result, Judgment]]]

SCREEN = 12
_DISTANCES = {"diversity": "distance between items", "novelty": "distance from history"}


def measure_name(spec: DimensionSpec) -> str:
    """What the embedded judge's measure is. Judgments store it as 'similarity', even where it is the opposite."""
    method = (spec.rubric or {}).get("similarity") or spec.name
    return _DISTANCES.get(method, "similarity")


def subject_of(result: Result, judgment: Judgment) -> str:
    """The request, and the position and title of the item."""
    case = one_line(result.request.id, 60)
    if judgment.draw:
        is_retrain = result.request.training_runs > len(result.request.draws)
        case += f" ({'training run' if is_retrain else 'draw'} {judgment.draw})"
    if judgment.position is None:
        return case
    item = as_drawn(result.request, judgment.draw).items[judgment.position - 1]
    return f"{case} #{judgment.position} “{one_line(item.title or item.text or item.id, 60)}”"


def outcome_of(judgment: Judgment) -> str:
    """The score and what decided it, or the status and its cause."""
    if judgment.score is None:
        return judgment.status + (f" ({judgment.cause})" if judgment.cause else "")
    decided_by = f"fallback judge {judgment.fallback}" if judgment.fallback else judgment.source
    return f"{judgment.score:.3g} ({decided_by})"


def judgment_line(result: Result, judgment: Judgment) -> str:
    reason = one_line(judgment.reason, 140 if judgment.score is not None else 300)
    line = f"  {subject_of(result, judgment)}  {judgment.dimension} = {outcome_of(judgment)}"
    return f"{line}: {reason}" if reason else line


def cut_to_screen(lines: Sequence[str], most: int = SCREEN) -> list[str]:
    return list(lines) if len(lines) <= most + 1 else [*lines[:most], f"  … and {len(lines) - most:,} more"]


def worst_rank(entry: tuple[Result, Judgment]) -> tuple[bool, float, int]:
    """For sorting: what has no score, then the worst score first, and among equals the highest on the page."""
    result, judgment = entry
    merit = judgment.score or 0
    if result[judgment.dimension].evaluator.dimension.lower_is_better:
        merit = -merit
    return judgment.score is not None, merit, judgment.position or 0


def unscored_lines(entries: Iterable[tuple[Result, Judgment]]) -> list[str]:
    """One line for each kind of absence, with an example, so that an outage is one line and not hundreds."""
    counts: Counter[tuple[str, str]] = Counter()
    examples: dict[tuple[str, str], tuple[Result, Judgment]] = {}
    for result, judgment in entries:
        counts[kind := (judgment.dimension, outcome_of(judgment) if not judgment.fallback else "fallback")] += 1
        examples.setdefault(kind, (result, judgment))
    lines = []
    for kind, n in counts.most_common():
        result, judgment = examples[kind]
        lines.append(judgment_line(result, judgment) + (f" [and {count(n - 1, 'other')} alike]" if n > 1 else ""))
        if judgment.reply:
            lines.append(f"    the reply was: {one_line(judgment.reply, 160)}")
    return lines

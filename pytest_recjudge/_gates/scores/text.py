"""The outcome of `assert_scores` in words."""

from ..._model.text import number, one_line
from ..._report.lines import SCREEN, cut_to_screen, unscored_lines, worst_first
from .result import ScoresResult


def summary(found: ScoresResult, where: str) -> str:
    if found.limits.top_k:
        where += f", top {found.limits.top_k}"
    if found.verdict != "passed":
        return f"{where}: {'; '.join(found.gaps + found.faults)}"
    figures = ", ".join(f"{name} {number(one.score)}" for name, one in found.dimensions.items())
    return f"{where}: scores hold ({figures})"


def lines(found: ScoresResult) -> list[str]:
    errors = [f"  {one_line(result.request.id)}: {one_line(result.error or '', 300)}" for result in found.errors]
    # One judgment may miss several limits.
    culprits = {id(judgment): (result, judgment) for result, judgment in found.culprits}
    return [
        *cut_to_screen(errors, 4),
        *cut_to_screen(unscored_lines(found.unscored), 6),
        *worst_first(culprits.values(), SCREEN),
    ]


def notes(found: ScoresResult) -> list[str]:
    return [f"Some {name} scores are from the fallback judge {judge!r}." for name, judge in sorted(found.fallbacks)]

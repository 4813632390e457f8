"""The outcome of `assert_scores` in words."""

from ..._model.text import number, one_line
from ..._scoring.lines import SCREEN, Explain, cut_to_screen, judgment_line, unscored_lines, worst_rank
from .result import ScoresResult

#: Each may cost a call.
_EXPLAINED = 3


def summary(found: ScoresResult, where: str) -> str:
    if found.limits.top_k:
        where += f", top {found.limits.top_k}"
    if found.verdict != "passed":
        return f"{where}: {'; '.join(found.gaps + found.faults)}"
    figures = ", ".join(f"{name} {number(one.score)}" for name, one in found.dimensions.items())
    return f"{where}: scores hold ({figures})"


def lines(found: ScoresResult, explain: Explain) -> list[str]:
    if not (found.errors or found.unscored or found.culprits):
        return []
    errors = [f"  {one_line(result.request.id)}: {one_line(result.error or '', 300)}" for result in found.errors]
    # One judgment may miss several limits.
    culprits = {id(judgment): (result, judgment) for result, judgment in found.culprits}
    told = [*cut_to_screen(errors, 4), *cut_to_screen(unscored_lines(found.unscored), 6)]
    worst = sorted(culprits.values(), key=worst_rank)
    told += [judgment_line(*entry) for entry in explain(worst[:_EXPLAINED]) + worst[_EXPLAINED:SCREEN]]
    if len(worst) > SCREEN:
        told.append(f"  … and {len(worst) - SCREEN:,} more")
    return told


def notes(found: ScoresResult) -> list[str]:
    return [f"Some {name} scores are from the fallback judge {judge!r}." for name, judge in sorted(found.fallbacks)]

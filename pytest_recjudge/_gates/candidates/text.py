"""A ranking in words and figures. The terminal, Markdown, a notebook and the page all show these."""

from dataclasses import replace
from typing import Any

from ..._model.text import count, one_line
from ..checks.check import Check
from ..checks.text import change, change_heading, figure, movement, relative, subject
from .ranking import Candidate, Ranking


def summary(ranking: Ranking) -> str:
    baseline, primary, chosen = ranking.baseline_name, ranking.primary, ranking.recommended
    if chosen and chosen.primary:
        choice = f"Choose {chosen.name}: {movement(chosen.primary)} against {baseline}."
        if chosen is not ranking.candidates[0]:
            choice += " Those above it fail, or show no clear gain."
        return f"{choice} It pays: {costs(chosen)}." if chosen.costs else choice
    if primary is None or not any(one.passed for one in ranking.candidates):
        return f"Keep {baseline}: no candidate passes the gate."
    return f"Keep {baseline}: no candidate that passes the gate is clearly better on {subject(primary)}."


def digits_of(ranking: Ranking, name: str) -> Check:
    """A check that lends all figures of one subject its digits, which show its standard error, within reason."""
    checks = [one.figures[name] for one in ranking.candidates if name in one.figures]
    levels = [level for check in checks for level in (check.before, check.after)]
    lowest, span = min(levels), max(levels) - min(levels)
    error = max(check.difference.se or 0.0 for check in checks)
    step = min(max(error, span / 100), span / 10)
    return replace(checks[0], before=lowest, after=lowest + step)


def table(ranking: Ranking) -> list[list[str]]:
    """The headings, a row for each candidate, and the baseline's."""
    primary = ranking.primary
    digits = digits_of(ranking, subject(primary)) if primary else None
    measure = subject(primary) if primary else "score"
    rows = [["candidate", measure, change_heading(ranking.alpha), "won/tied/lost", "verdict", "pays"]]
    for one in ranking.candidates:
        figures = ["n/a"] * 3
        if check := one.primary:
            moved = change(check.difference, digits) + relative(check.after - check.before, check)
            users = "/".join(f"{n:,}" for n in _outcomes(check).values())
            figures = [figure(check.after, digits), moved, users or "n/a"]
        rows.append([one_line(one.name, 200), *figures, verdict(one), costs(one)])
    return [
        *rows,
        [
            one_line(ranking.baseline_name, 200),
            figure(primary.before if primary else None, digits),
            "",
            "",
            "baseline",
            "",
        ],
    ]


def _outcomes(check: Check) -> dict[str, int]:
    """Empty for a figure of the whole set."""
    if check.rose is None or check.fell is None:
        return {}
    return {"won": check.rose, "tied": check.difference.n - check.rose - check.fell, "lost": check.fell}


def verdict(candidate: Candidate) -> str:
    words = candidate.verdict.replace("_", " ")
    if not candidate.passed:
        return f"fails: {words}"
    return f"{words} (a gain)" if candidate.gained else words


def tone(candidate: Candidate) -> str:
    if not candidate.passed:
        return "bad"
    return "good" if candidate.gained else "plain"


def costs(candidate: Candidate) -> str:
    return "; ".join(f"{subject(one)} {figure(one.after - one.before, one, '+')}" for one in candidate.costs)


def notes(ranking: Ranking) -> list[str]:
    told = []
    ranked = [one for one in ranking.candidates if one.primary]
    if len(ranked) > 1:
        best, *alike = (one.name for one in ranked if one.like_best)
        if alike:
            told.append(f"Cannot be told from the best, {best}: {', '.join(alike)}.")
        else:
            told.append(f"{best} scores clearly better than every other candidate.")
        told.append(f"A gain is corrected for trying {count(len(ranked), 'candidate')}. Each interval is not.")
    told += [f"{one.name} fails: {one.reason}" for one in ranking.candidates if one.reason]
    told += dict.fromkeys(note for one in ranked for note in [*one.notes, *one.run.notes])
    return told


def flat_rows(ranking: Ranking) -> list[dict[str, Any]]:
    return [_flat_row(one, ranking) for one in ranking.candidates]


def _flat_row(candidate: Candidate, ranking: Ranking) -> dict[str, Any]:
    row: dict[str, Any] = {
        "candidate": candidate.name,
        "recommended": candidate is ranking.recommended,
        "passed": candidate.passed,
        "verdict": candidate.verdict,
        "gained": candidate.gained,
        "like_best": candidate.like_best,
        **dict.fromkeys(["won", "tied", "lost"]),
        "pays": costs(candidate) or None,
        "reason": candidate.reason,
    }
    if candidate.primary:
        row |= _outcomes(candidate.primary)
    for name in ranking.subjects:
        check = candidate.figures.get(name)
        row[name] = check and check.after
        row[f"{name} change"] = check and check.difference.value
        row[f"{name} low"] = check and check.difference.low
        row[f"{name} high"] = check and check.difference.high
    return row

"""One task's figures as lines of text."""

from collections import Counter

from .._model.run import Run
from .._model.text import count, number, one_line
from .._report.figures import run_mean
from .._report.lines import outcome_of
from .._report.terminal import table
from ._files import RANKING_TASKS, id_map_name


def table_lines(scored: Run) -> list[str]:
    rows = [["metric", "value", "95% interval", "coverage", ""]]
    for metric in scored.dimensions:
        scores, estimate = scored[metric], run_mean(scored, metric)
        spec = next(iter(scores.by_case.values())).evaluator.dimension
        interval = "n/a"
        if estimate.low is not None and estimate.high is not None:
            interval = f"{max(estimate.low, spec.low):.4f} to {min(estimate.high, spec.high):.4f}"
        # Rounded down, so that only the whole is 100%.
        share = f"{int((scores.coverage or 0) * 1000 + 1e-9) / 10:g}%"
        value = "not computed" if estimate.value is None else number(estimate.value, ".4f")
        rows.append([metric, value, interval, share, ""])
    return table(rows, "  ")


def note_lines(name: str, scored: Run) -> list[str]:
    """Why coverage is lost, and what the figures depend on."""
    lines = _gaps(scored)
    if name in RANKING_TASKS and not any(metric.startswith("pid_") for metric in scored.dimensions):
        lines.append(f"The pid_ metrics need {id_map_name(name)}: give its folder with --id-map.")
    if name == "label_pred" and scored["auc"].score is None:
        lines.append("auc needs a scored sample of each label.")
    return [f"  {line}" for line in [*lines, *(scored.notes or ["Judge: none."])]]


def _gaps(scored: Run) -> list[str]:
    """One line for each way of losing a score, with an example."""
    samples: Counter[str] = Counter()
    examples: dict[str, str] = {}
    for result in scored:
        lost = {outcome_of(j) if j.score is None else "fallback": j for j in result.judgments if j.value is None}
        samples.update(lost.keys())
        for outcome, judgment in lost.items():
            why = f"only the fallback judge {judgment.fallback} answered" if judgment.fallback else judgment.reason
            examples.setdefault(outcome, f"sample {one_line(judgment.case, 40)}: {one_line(why, 300)}")
    return [
        f"Unscored: {n:,} of {count(len(scored), 'sample')}, {outcome}; {examples[outcome]}"
        for outcome, n in samples.most_common()
    ]

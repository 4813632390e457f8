"""One task's figures as lines of text."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from .._model.text import count, one_line
from .._report.figures import run_mean
from .._report.terminal import table
from .._scoring.lines import outcome_of
from .._scoring.run import BaseRun
from .._stats.digits import percent
from .._stats.interval import Interval
from ._files import RANKING_TASKS, id_map_name


@dataclass(frozen=True)
class MetricSummary:
    """One metric of a task, and the share of samples behind it."""

    figure: Interval
    coverage: float

    @property
    def value(self) -> float | None:
        return self.figure.value

    @property
    def interval(self) -> str:
        if self.figure.low is None:
            return "n/a"
        return f"{self.figure.low:.4f} to {self.figure.high:.4f}"


def metrics_of(run: BaseRun) -> dict[str, MetricSummary]:
    """Each sample has one judgment for each metric."""
    return {name: MetricSummary(run_mean(run, name), run[name].coverage or 0.0) for name in run.dimensions}


def table_lines(metrics: Mapping[str, MetricSummary]) -> list[str]:
    rows = [["metric", "value", "95% interval", "coverage", ""]]
    for name, metric in metrics.items():
        value = "not computed" if metric.value is None else f"{metric.value:.4f}"
        rows.append([name, value, metric.interval, percent(metric.coverage), ""])
    return table(rows, "  ")


def note_lines(name: str, scored: BaseRun, metrics: Mapping[str, MetricSummary]) -> list[str]:
    """Why coverage is lost, and what the figures depend on."""
    lines = _gaps(scored) if any(metric.coverage < 1 for metric in metrics.values()) else []
    if name in RANKING_TASKS and not any(metric.startswith("pid_") for metric in metrics):
        lines.append(f"The pid_ metrics need {id_map_name(name)}: give its folder with --id-map.")
    if name == "label_pred" and metrics["auc"].value is None:
        lines.append("auc needs a scored sample of each label.")
    return [f"  {line}" for line in [*lines, *(scored.notes or ["Judge: none."])]]


def _gaps(scored: BaseRun) -> list[str]:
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

"""One task's figures as lines of text."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

from .._model.auc import auc, pseudo_values
from .._model.evaluator import DimensionSpec
from .._model.judgment import Judgment
from .._model.request import cluster_of
from .._model.run import Run
from .._model.text import count, one_line
from .._report.figures import on_scale, percent
from .._report.lines import outcome_of
from .._report.terminal import table
from .._stats.interval import mean
from ._files import RANKING_TASKS, id_map_name


@dataclass
class Metric:
    """One metric of a task: the judgments that have a score, and their samples' clusters."""

    spec: DimensionSpec
    samples: int
    scored: list[Judgment] = field(default_factory=list)
    values: list[float] = field(default_factory=list)
    clusters: list[str] = field(default_factory=list)

    @property
    def coverage(self) -> float:
        return len(self.values) / self.samples

    @cached_property
    def value(self) -> float | None:
        if self.spec.statistic == "auc":
            return auc(self.scored)
        return fmean(self.values) if self.values else None

    @property
    def interval(self) -> str:
        found = mean(pseudo_values(self.scored) if self.spec.statistic == "auc" else self.values, self.clusters)
        found = on_scale(found, self.spec)
        return "n/a" if found.low is None else f"{found.low:.4f} to {found.high:.4f}"


def metrics_of(run: Run) -> dict[str, Metric]:
    """In one pass, since a task can have half a million judgments. Each sample has one for each metric."""
    metrics = {name: Metric(s.evaluator.dimension, len(run)) for name, s in next(iter(run)).dimensions.items()}
    for result in run:
        cluster = cluster_of(result.request)
        for name, scores in result.dimensions.items():
            (judgment,) = scores.judgments
            if (value := judgment.value) is not None:
                metric = metrics[name]
                metric.scored.append(judgment)
                metric.values.append(value)
                metric.clusters.append(cluster)
    return metrics


def table_lines(metrics: Mapping[str, Metric]) -> list[str]:
    rows = [["metric", "value", "95% interval", "coverage", ""]]
    for name, metric in metrics.items():
        value = "not computed" if metric.value is None else f"{metric.value:.4f}"
        rows.append([name, value, metric.interval, percent(metric.coverage), ""])
    return table(rows, "  ")


def note_lines(name: str, scored: Run, metrics: Mapping[str, Metric]) -> list[str]:
    """Why coverage is lost, and what the figures depend on."""
    lines = _gaps(scored) if any(metric.coverage < 1 for metric in metrics.values()) else []
    if name in RANKING_TASKS and not any(metric.startswith("pid_") for metric in metrics):
        lines.append(f"The pid_ metrics need {id_map_name(name)}: give its folder with --id-map.")
    if name == "label_pred" and metrics["auc"].value is None:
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

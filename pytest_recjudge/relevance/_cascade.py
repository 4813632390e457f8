"""Cheap stages that spare the LLM the passages that are plainly of no use."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import NamedTuple

from .._api.kappa import join_labels, labels_of
from .._dimensions.dimension import Dimension
from .._gates.arguments import need_run, within
from .._judges.judge import Judge
from .._model.errors import InputError
from .._model.judge_settings import EMBEDDED
from .._model.request import Item
from .._model.text import count
from .._project.project import Project, project_run
from .._scoring.labelled import left_out
from .._scoring.run import BaseRun, Result
from ._keywords import KeywordIndex
from ._verdicts import StageName, Verdict, judge_items, relevance_dimension, verdict_of

_EARLY_STAGES: tuple[StageName, ...] = ("bm25", "embedded")


@dataclass(frozen=True)
class Stage:
    """`calls_saved` counts the passages that this stage dropped, of the `passages` that reached it."""

    name: StageName
    passages: int
    calls_saved: int
    #: The share of all relevant passages that it dropped. Only `Cascade.measure` knows which are relevant.
    recall_lost: float | None = None


class EarlyVerdicts(NamedTuple):
    """What the early stages dropped, and what the encoder could not judge, which goes on to the LLM."""

    dropped: list[Verdict]
    failed: list[Verdict]


@dataclass(frozen=True, kw_only=True)
class Cascade:
    """BM25, then the embedded judge, ahead of the LLM. 0 turns a stage off."""

    #: The share of a query's passages that BM25 may drop, from the bottom.
    bm25_drop: float = 0.15
    #: The embedded judge drops a passage whose confidence is below this.
    embedded_below: float = 0.15
    #: Each stage leaves at least this many of a query's passages.
    keep: int = 5
    #: The name of the embedded judge to use.
    encoder: str = EMBEDDED

    def __post_init__(self) -> None:
        within("bm25_drop", self.bm25_drop, 0, 1)
        within("embedded_below", self.embedded_below, 0, 1)
        if type(self.keep) is not int or self.keep < 0:
            raise InputError(f"keep is {self.keep!r}. Give a number of passages, such as 5.")

    def measure(self, run: BaseRun, *, labels: bool | str | PathLike[str] = False) -> list[Stage]:
        """What each stage would have saved and lost on a run whose every passage was judged for relevance.

        Relevant is what the run's judge found so or, with `labels`, what the set's labels or that file say.
        """
        need_run("Cascade.measure", run)
        project = project_run(run, "Cascade.measure").project
        relevant = _relevant_by_labels(run, labels) if labels else _relevant_by_judge(run)
        dimension, encoder = relevance_dimension(project), embedded_judge(project, self.encoder)
        results = [result for result in run if result.request.query]
        with project:
            futures = [
                project.engine.submit(screen(self, project, dimension, encoder, r.request.query or "", r.request.items))
                for r in results
            ]
            screened = [future.result() for future in futures]
        # What the encoder cannot read it never drops. After any other failure, what it would drop is unknown.
        harmless = () if encoder.caller.stopped else ("unsupported", "missing_input")
        failed = [verdict for found in screened for verdict in found.failed if verdict.cause not in harmless]
        if failed:
            raise InputError(
                f"Recall is unknown: the encoder gave no verdict on {count(len(failed), 'passage')} "
                f"({failed[0].reason}). Put that right, or turn its stage off with embedded_below=0."
            )
        dropped = [(r, verdict) for r, found in zip(results, screened, strict=True) for verdict in found.dropped]
        stages = count_stages(sum(len(r.request.items) for r in results), [verdict for _, verdict in dropped])
        lost = [verdict.stage for result, verdict in dropped if _subject(result, verdict) in relevant]
        return [replace(s, recall_lost=lost.count(s.name) / len(relevant) if relevant else None) for s in stages]


def _subject(result: Result, verdict: Verdict) -> tuple[str, int | None]:
    return result.request.id, verdict.index + 1


def _relevant_by_judge(run: BaseRun) -> set[tuple[str, int | None]]:
    judgments, lowest = run["relevance"].judgments, run.evaluator("relevance").dimension.low
    unscored = [judgment for judgment in judgments if judgment.value is None]
    if unscored:
        raise InputError(
            f"Recall is unknown: {run.set} has no relevance grade for {count(len(unscored), 'passage')} "
            f"({unscored[0].case}: {unscored[0].reason}). Put that right and judge it again."
        )
    return {(j.case, j.position) for j in judgments if j.value is not None and j.value > lowest}


def _relevant_by_labels(run: BaseRun, labels: bool | str | PathLike[str]) -> set[tuple[str, int | None]]:
    path = None if isinstance(labels, bool) else labels
    _, joined = join_labels(run, "relevance", labels_of(run, "relevance", path), None)
    if joined.stale:
        raise InputError(f"Recall is unknown: {run.set} has stale labels. Label them again.", *left_out(joined))
    lowest = run.evaluator("relevance").dimension.low
    return {
        (entry.judgment.case, entry.judgment.position)
        for entry in [*joined.scored, *joined.unscored]
        if 2 * sum(label.score > lowest for label in entry.labels) >= len(entry.labels)
    }


def embedded_judge(project: Project, name: str) -> Judge:
    judge = project.judge(name)
    if not judge.abilities.measures_similarity:
        what = "is an LLM" if judge.abilities.prompted else "measures no similarity"
        raise InputError(f"The encoder {name!r} {what}. Name a judge whose model begins with 'embedded'.")
    return judge


def _lowest(scores: Sequence[float], most: int) -> list[int]:
    """The indexes of at most `most` lowest scores. A tie with one that stays also stays."""
    if most <= 0:
        return []
    first_kept = [*sorted(scores), math.inf][most]
    return [index for index, score in enumerate(scores) if score < first_kept]


async def screen(
    cascade: Cascade, project: Project, dimension: Dimension, encoder: Judge, query: str, items: Sequence[Item]
) -> EarlyVerdicts:
    dropped = await asyncio.to_thread(_drop_by_keywords, cascade, query, items)
    gone = {verdict.index for verdict in dropped}
    left = [index for index in range(len(items)) if index not in gone]
    if not cascade.embedded_below or len(left) <= cascade.keep:
        return EarlyVerdicts(dropped, [])
    judgments = await judge_items(project, dimension, encoder, query, [items[index] for index in left])
    verdicts = [verdict_of(j, dimension.spec, encoder, items[i], i) for i, j in zip(left, judgments, strict=True)]
    weights = [1.0 if verdict.weight is None else verdict.weight for verdict in verdicts]
    for at in _lowest(weights, len(left) - cascade.keep):
        if weights[at] < cascade.embedded_below:
            reason = f"not shown to the LLM: {verdicts[at].reason}"
            dropped.append(
                replace(verdicts[at], status="dropped", stage="embedded", grade=None, weight=None, reason=reason)
            )
    return EarlyVerdicts(dropped, [verdict for verdict in verdicts if verdict.status == "failed"])


def _drop_by_keywords(cascade: Cascade, query: str, items: Sequence[Item]) -> list[Verdict]:
    most = min(int(len(items) * cascade.bm25_drop + 1e-9), len(items) - cascade.keep)
    if most <= 0:
        return []
    scores = KeywordIndex([f"{item.title or ''}\n{item.text or ''}" for item in items]).scores(query)
    reason = "not shown to the LLM: its BM25 score, {:.2f}, is among the lowest"
    return [
        Verdict(passage=items[index], index=index, status="dropped", stage="bm25", reason=reason.format(scores[index]))
        for index in _lowest(scores, most)
    ]


def count_stages(passages: int, dropped: Sequence[Verdict]) -> list[Stage]:
    stages = []
    for name in _EARLY_STAGES:
        stages.append(Stage(name, passages, sum(verdict.stage == name for verdict in dropped)))
        passages -= stages[-1].calls_saved
    return [*stages, Stage("llm", passages, 0)]

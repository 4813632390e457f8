"""Judgments gathered by dimension, by request and by set."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from .auc import auc
from .errors import InputError, suggest
from .evaluator import Evaluator
from .judgment import Judgment
from .request import Request
from .text import printable


def mean_score(judgments: Iterable[Judgment]) -> float | None:
    values = [value for judgment in judgments if (value := judgment.value) is not None]
    return fmean(values) if values else None


def coverage(judgments: Sequence[Judgment]) -> float | None:
    """The share that was scored."""
    return sum(judgment.value is not None for judgment in judgments) / len(judgments) if judgments else None


@dataclass(frozen=True, slots=True, repr=False)
class Scores:
    """One dimension of one request."""

    evaluator: Evaluator
    judgments: Sequence[Judgment]

    @property
    def score(self) -> float | None:
        """The mean of what was scored, else None."""
        return mean_score(self.judgments)

    @property
    def coverage(self) -> float | None:
        return coverage(self.judgments)

    def __repr__(self) -> str:
        return f"<{self.evaluator.dimension.name} score={self.score} coverage={self.coverage}>"


@dataclass(frozen=True, slots=True, repr=False)
class Result:
    """One request as judged. `error` says why the recommender gave no list; then there are no dimensions."""

    set: str
    request: Request
    dimensions: Mapping[str, Scores]
    error: str | None = None

    def __getitem__(self, dimension: str) -> Scores:
        if self.error:
            raise InputError(f"{self.set}/{self.request.id} has no scores: {self.error}")
        if dimension not in self.dimensions:
            raise InputError(f"{dimension!r} was not judged for {self.set}. {suggest(dimension, self.dimensions)}")
        return self.dimensions[dimension]

    @property
    def judgments(self) -> list[Judgment]:
        return [judgment for scores in self.dimensions.values() for judgment in scores.judgments]

    def __repr__(self) -> str:
        return printable(f"<Result {self.set}/{self.request.id}>")


@dataclass(frozen=True, slots=True, repr=False)
class RunScores:
    """One dimension of a whole set."""

    by_case: Mapping[str, Scores]

    @property
    def judgments(self) -> list[Judgment]:
        return [judgment for scores in self.by_case.values() for judgment in scores.judgments]

    @property
    def score(self) -> float | None:
        """The mean of the requests' scores, so that a long list weighs no more than a short one."""
        if any(scores.evaluator.dimension.statistic == "auc" for scores in self.by_case.values()):
            return auc(self.judgments)
        means = [mean for scores in self.by_case.values() if (mean := scores.score) is not None]
        return fmean(means) if means else None

    @property
    def coverage(self) -> float | None:
        return coverage(self.judgments)

    def __repr__(self) -> str:
        return f"<score={self.score} coverage={self.coverage}>"


@dataclass(repr=False, eq=False)
class Run:
    """A set as judged, by request id. `label` tells runs of one set apart: a version, a judge or a recommender."""

    set: str
    label: str
    results: Mapping[str, Result] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results.values())

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, dimension: str) -> RunScores:
        by_case = {case: r.dimensions[dimension] for case, r in self.results.items() if dimension in r.dimensions}
        if not by_case:
            which = f"{self.set} ({self.label})" if self.label else self.set
            raise InputError(f"{dimension!r} was not judged for {which}. {suggest(dimension, self.dimensions)}")
        return RunScores(by_case)

    @property
    def dimensions(self) -> list[str]:
        return list(dict.fromkeys(name for result in self for name in result.dimensions))

    @property
    def judgments(self) -> list[Judgment]:
        return [judgment for result in self for judgment in result.judgments]

    @property
    def notes(self) -> list[str]:
        """What its dimensions say about their own scores."""
        found = {id(scores.evaluator): scores.evaluator for result in self for scores in result.dimensions.values()}
        return list(dict.fromkeys(line for evaluator in found.values() for line in evaluator.notes))

    def evaluator(self, dimension: str) -> Evaluator:
        """The one evaluator behind a dimension. A version that was recorded again only in part has none."""
        found = {scores.evaluator.fingerprint: scores.evaluator for scores in self[dimension].by_case.values()}
        if len(found) > 1:
            raise InputError(
                f"{self.label} holds {dimension!r} scores of {self.set} from {len(found)} different evaluators, which "
                f"are not one scale. Record all of it again: pytest --snapshot-update --recjudge-version={self.label}"
            )
        return next(iter(found.values()))

    def __repr__(self) -> str:
        return printable(f"<Run {self.set} ({self.label}), {len(self)} requests>")

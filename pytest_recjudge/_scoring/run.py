"""Judgments gathered by dimension, by request and by set."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from os import urandom
from typing import TYPE_CHECKING, Any

from .._model.errors import InputError, suggest
from .._model.evaluator import DimensionSpec, Evaluator
from .._model.judgment import Judgment
from .._model.request import Request
from .._model.text import printable
from .rows import flat_rows
from .statistic import RequestValue
from .statistics import scores_requests, statistic_of
from .values import request_values, usable

if TYPE_CHECKING:
    # It loads numpy, which a run of judges alone does without.
    from .columns import Columns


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
        """The mean of what was scored, else None. On a metric of the whole set, a request has none."""
        spec = self.evaluator.dimension
        if not scores_requests(spec):
            return None
        return statistic_of(spec).value(usable(self.judgments))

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

    def __contains__(self, dimension: object) -> bool:
        return dimension in self.dimensions

    @property
    def judgments(self) -> list[Judgment]:
        return [judgment for scores in self.dimensions.values() for judgment in scores.judgments]

    def __repr__(self) -> str:
        return printable(f"<Result {self.set}/{self.request.id}>")


def values_of(results: Iterable[Result], spec: DimensionSpec) -> list[RequestValue]:
    """The value of each result that has a score on the dimension."""
    judged = ((result.request, result[spec.name].judgments) for result in results if spec.name in result)
    return request_values(statistic_of(spec), judged)


class RunScores:
    """One dimension of a whole set, which at least one of `results` has."""

    def __init__(self, dimension: str, results: Collection[Result]) -> None:
        self.by_case = {result.request.id: result[dimension] for result in results if dimension in result}
        self._results = results

    @property
    def judgments(self) -> list[Judgment]:
        return [judgment for scores in self.by_case.values() for judgment in scores.judgments]

    @property
    def score(self) -> float | None:
        """The set's figure: for most dimensions the mean of the requests' scores."""
        spec = next(iter(self.by_case.values())).evaluator.dimension
        return statistic_of(spec).figure(values_of(self._results, spec))

    @property
    def coverage(self) -> float | None:
        """The share that was scored. A request that got no list counts as an average one with no score."""
        scored = coverage(self.judgments)
        if scored is None:
            return None
        failed = sum(result.error is not None for result in self._results)
        answered = len(self.by_case) / (len(self.by_case) + failed)
        return scored * answered

    def __repr__(self) -> str:
        return f"<score={self.score} coverage={self.coverage}>"


def _warnings(dimension: str, judgments: Sequence[Judgment]) -> list[str]:
    """A judge may say of an input that it is, for example, far from what it learnt on."""
    warned = Counter(one.detail["warning"] for one in judgments if one.detail and "warning" in one.detail)
    return [f"{dimension}: {n:,} of {len(judgments):,} inputs are {warning}." for warning, n in warned.items()]


@dataclass(repr=False, eq=False)
class BaseRun:
    """A set as judged, by request id. `label` describes it to people: its version, judge or recommender."""

    set: str
    label: str
    results: Mapping[str, Result] = field(default_factory=dict)
    #: Tells it from other runs, whatever their labels. Parts of one run have one key, in every process.
    key: str = field(default_factory=lambda: urandom(16).hex(), kw_only=True)
    #: Kept by `columns_of`.
    _columns: "Columns | None" = field(default=None, init=False)

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results.values())

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, dimension: str) -> RunScores:
        if dimension not in self:
            which = f"{self.set} ({self.label})" if self.label else self.set
            raise InputError(f"{dimension!r} was not judged for {which}. {suggest(dimension, self.dimensions)}")
        return RunScores(dimension, self.results.values())

    def __contains__(self, wanted: object) -> bool:
        """Whether a dimension of this name was judged, or this is one of the results."""
        if isinstance(wanted, str):
            return any(wanted in result for result in self)
        return wanted in self.results.values()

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
        notes = list(dict.fromkeys(line for evaluator in found.values() for line in evaluator.notes))
        judged = dict.fromkeys(evaluator.dimension.name for evaluator in found.values() if evaluator.judge)
        for name in judged:
            notes += _warnings(name, self[name].judgments)
        return notes

    def rows(self) -> list[dict[str, Any]]:
        """A flat dict for each judgment, and for each request with no list, as pandas and Polars take them."""
        return flat_rows(self)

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

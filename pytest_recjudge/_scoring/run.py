"""Judgments gathered by dimension, by request and by set."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import urandom
from typing import TYPE_CHECKING, Any

from .._model.errors import InputError, suggest
from .._model.evaluator import Evaluator
from .._model.judgment import Judgment
from .._model.request import Request
from .._model.text import printable
from .overview import DimensionOverview, Overview
from .rows import flat_rows
from .statistic import mean_of, mean_score, request_values
from .statistics import scores_requests, statistic_of

if TYPE_CHECKING:
    # It loads numpy, which a run of judges alone does without.
    from .columns import Columns


def share_scored(judgments: Sequence[Judgment]) -> float | None:
    return sum(judgment.value is not None for judgment in judgments) / len(judgments) if judgments else None


@dataclass(frozen=True, slots=True, repr=False)
class Scores:
    """One dimension of one request."""

    evaluator: Evaluator
    judgments: Sequence[Judgment]

    @property
    def score(self) -> float | None:
        """The mean of what was scored, else None. On a metric of the whole set, a request has none."""
        return mean_score(self.judgments) if scores_requests(self.evaluator.dimension) else None

    @property
    def coverage(self) -> float | None:
        return share_scored(self.judgments)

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


class LargeResults(Mapping[str, Result]):
    """Results that are too many to be read for a figure, and so bring their figures with them."""

    evaluators: Mapping[str, Evaluator]

    @property
    @abstractmethod
    def overview(self) -> Overview: ...


class TabularResults(LargeResults):
    """Results that are kept as arrays. Each is made when it is asked for."""

    @property
    @abstractmethod
    def columns(self) -> "Columns": ...

    @property
    @abstractmethod
    def requests(self) -> Mapping[str, Request]:
        """All of them, without the cost of their judgments."""

    @abstractmethod
    def with_metrics(self, metrics: Sequence[Any]) -> "TabularResults":
        """With these built-in metrics, in place of any that it has under their names."""

    @abstractmethod
    def take(self, ids: Iterable[str]) -> dict[str, Result]:
        """At least those of these requests that it has, made together."""

    @abstractmethod
    def to_store(self) -> Sequence[Any]:
        """All of them, and as a `PlainResult` each that has only scores of built-in metrics."""

    @abstractmethod
    def same_inputs(self, other: Mapping[str, Result]) -> bool:
        """Whether both are known to have the same users, truth, histories and catalogue."""


class RunScores:
    """One dimension of a whole set, which at least one of `results` has."""

    def __init__(self, dimension: str, results: Mapping[str, Result]) -> None:
        self._dimension = dimension
        self._results = results

    @cached_property
    def by_case(self) -> dict[str, Scores]:
        name = self._dimension
        return {case: result.dimensions[name] for case, result in self._results.items() if name in result.dimensions}

    @cached_property
    def evaluators(self) -> list[Evaluator]:
        """More than one where a version was recorded again only in part."""
        if isinstance(self._results, LargeResults):
            return [self._results.evaluators[self._dimension]]
        return list({scores.evaluator.fingerprint: scores.evaluator for scores in self.by_case.values()}.values())

    @property
    def judgments(self) -> list[Judgment]:
        return [judgment for scores in self.by_case.values() for judgment in scores.judgments]

    @cached_property
    def score(self) -> float | None:
        """The set's figure: for most dimensions the mean of the requests' scores."""
        if isinstance(self._results, LargeResults):
            return self._results.overview.dimensions[self._dimension].score
        spec = next(iter(self.by_case.values())).evaluator.dimension
        if spec.statistic == "mean":
            return mean_of(mean_score(scores.judgments) for scores in self.by_case.values())
        judged = ((self._results[case].request, scores.judgments) for case, scores in self.by_case.items())
        return statistic_of(spec).figure(request_values(judged))

    @cached_property
    def coverage(self) -> float | None:
        """The share that was scored. A request that got no list counts as an average one with no score."""
        if isinstance(self._results, LargeResults):
            return self._results.overview.dimensions[self._dimension].coverage
        scored = share_scored(self.judgments)
        if scored is None:
            return None
        failed = sum(result.error is not None for result in self._results.values())
        return scored * ((len(self._results) - failed) / len(self._results))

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
    #: What takes a pass over all results is kept: by `columns_of`, by `overview_of`, and for each dimension.
    _columns: "Columns | None" = field(default=None, init=False)
    _overview: Overview | None = field(default=None, init=False)
    _scores: dict[str, RunScores] = field(default_factory=dict, init=False)

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results.values())

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, dimension: str) -> RunScores:
        if dimension not in self:
            which = f"{self.set} ({self.label})" if self.label else self.set
            raise InputError(f"{dimension!r} was not judged for {which}. {suggest(dimension, self.dimensions)}")
        if dimension not in self._scores:
            self._scores[dimension] = RunScores(dimension, self.results)
        return self._scores[dimension]

    def __contains__(self, wanted: object) -> bool:
        """Whether a dimension of this name was judged, or this is one of the results."""
        if isinstance(wanted, str) and isinstance(self.results, LargeResults):
            return wanted in self.results.evaluators
        if isinstance(wanted, str):
            return any(wanted in result.dimensions for result in self)
        return wanted in self.results.values()

    @property
    def dimensions(self) -> list[str]:
        return list(self.results.evaluators if isinstance(self.results, LargeResults) else self._judged)

    @cached_property
    def _judged(self) -> list[str]:
        # With `sample=`, the result that has most dimensions knows their order.
        orders = sorted(dict.fromkeys(tuple(result.dimensions) for result in self), key=len, reverse=True)
        return list(dict.fromkeys(name for names in orders for name in names))

    @property
    def judgments(self) -> list[Judgment]:
        return [judgment for result in self for judgment in result.judgments]

    @property
    def notes(self) -> list[str]:
        """What its dimensions say about their own scores."""
        if isinstance(self.results, LargeResults):
            return list(self.results.overview.notes)
        found = [evaluator for name in self.dimensions for evaluator in self[name].evaluators]
        notes = list(dict.fromkeys(line for evaluator in found for line in evaluator.notes))
        judged = dict.fromkeys(evaluator.dimension.name for evaluator in found if evaluator.judge)
        for name in judged:
            notes += _warnings(name, self[name].judgments)
        return notes

    def rows(self) -> list[dict[str, Any]]:
        """A flat dict for each judgment, and for each request with no list, as pandas and Polars take them."""
        return flat_rows(self.set, self.label, list(self))

    def evaluator(self, dimension: str) -> Evaluator:
        """The one evaluator behind a dimension. A version that was recorded again only in part has none."""
        found = self[dimension].evaluators
        if len(found) > 1:
            raise InputError(
                f"{self.label} holds {dimension!r} scores of {self.set} from {len(found)} different evaluators, which "
                f"are not one scale. Record all of it again: pytest --snapshot-update --recjudge-version={self.label}"
            )
        return found[0]

    def __repr__(self) -> str:
        return printable(f"<Run {self.set} ({self.label}), {len(self)} requests>")


def same_inputs(first: BaseRun, second: BaseRun) -> bool:
    """Whether they are known to differ in nothing but their lists, without a look at any request."""
    return isinstance(first.results, TabularResults) and first.results.same_inputs(second.results)


def results_of(run: BaseRun, cases: Iterable[str]) -> Mapping[str, Result]:
    """At least these results. Where they have to be made, it is far quicker to ask for all of them at once."""
    return run.results.take(cases) if isinstance(run.results, TabularResults) else run.results


def requests_of(run: BaseRun) -> Mapping[str, Request]:
    if isinstance(run.results, TabularResults):
        return run.results.requests
    return {case: result.request for case, result in run.results.items()}


def overview_of(run: BaseRun) -> Overview:
    if isinstance(run.results, LargeResults):
        return run.results.overview
    if run._overview is None:
        run._overview = _overview(run)
    return run._overview


def _overview(run: BaseRun) -> Overview:
    dimensions = {}
    for name in run.dimensions:
        scores = run[name]
        unscored = [judgment for judgment in scores.judgments if judgment.value is None]
        faults = [one for one in unscored if one.fallback or one.status in ("judge_failed", "fetch_failed")]
        dimensions[name] = DimensionOverview(
            score=scores.score,
            coverage=scores.coverage,
            requests=len(scores.by_case),
            unscored=Counter(map(_why_absent, unscored)),
            faults=Counter("fallback judge" if one.fallback else one.cause or one.status for one in faults),
        )
    errors = sum(result.error is not None for result in run)
    return Overview(len(run), errors, len({result.request.arm for result in run}), run.notes, dimensions)


def _why_absent(judgment: Judgment) -> str:
    if judgment.fallback:
        return f"from fallback judge {judgment.fallback}"
    return f"{judgment.status} ({judgment.cause})" if judgment.cause else judgment.status

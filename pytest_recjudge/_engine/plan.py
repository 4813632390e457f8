"""What to judge, and with what."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeGuard
from uuid import uuid4

from .._dimensions.dimension import Dimension, evaluator_of
from .._judges.judge import Judge
from .._model.evaluator import Evaluator
from .._model.request import Request, cluster_of
from .._recommenders.filling import Catalog
from .._recommenders.settings import LiveRecommender
from .._scoring.run import Result

if TYPE_CHECKING:
    from .._metrics.metrics import Metric
    from .._scoring.lists import Lists

# Judgments begun ahead for each call that a judge can take: enough to keep it busy when most are cached.
_LOOK_AHEAD = 8
# Metrics cost little for each request only where many are measured together.
_MEASURED_TOGETHER = 128


def is_built_in(dimension: Dimension) -> "TypeGuard[Metric]":
    """Not by its class, whose module loads numpy."""
    return hasattr(dimension, "measure")


class LargeSet(Sequence[Request]):
    """Requests that are kept as tables, with their lists, and made only when they are asked for.

    They are in the order of their users' hashes, so the first of them are the sample.
    """

    #: The name of the job's output, and how long most of its lists are.
    recommender: str
    usual_length: int
    #: A sentence that says what was taken for the truth.
    how_it_was_read: str

    @abstractmethod
    def parts(self) -> "Iterable[Lists]": ...

    @abstractmethod
    def ids(self) -> Iterable[str]:
        """Each is that of the request and of its user."""


@dataclass(eq=False)
class Plan:
    """Results are recorded and compared under the name `set`."""

    set: str
    label: str
    requests: Sequence[Request]
    dimensions: Sequence[Dimension]
    judge: Judge
    recommender: LiveRecommender | None = None
    #: Above 0, the same questions are asked again under other keys.
    repeat: int = 0
    #: Where given, `requests` are those of the set that have one of these.
    tags: frozenset[str] = frozenset()
    #: Fills in the ids that the recommender returns. `requests` are filled in already.
    catalog: Catalog | None = None
    #: Further training runs of the recommender's recipe. Their lists follow its own, as further draws.
    retrains: Sequence[LiveRecommender] = ()
    #: The recommenders only look up the lists that a job wrote, so they need no thread, timeout or turn.
    is_written: bool = False
    #: Where given, only these users are put to a judge. See `cluster_of`.
    sample: frozenset[str] | None = None
    #: Where the requests were read from.
    file: Path | None = None
    #: The key of its run. A copy with other requests or another judge is another run, so it gets a new one.
    key: str = field(default_factory=lambda: uuid4().hex, init=False)
    #: It holds all that a marker or a call asked for. A copy may hold too few requests to tell a miss from a fault.
    is_as_asked: bool = field(default=False, init=False)
    #: By request: the engine's work that is under way or awaits the metrics, and the finished results.
    begun: dict[str, "Future[Result]"] = field(default_factory=dict, init=False, repr=False)
    finished: dict[str, Result] = field(default_factory=dict, init=False, repr=False)
    #: All of them, once they have been asked for.
    results: Mapping[str, Result] | None = field(default=None, init=False, repr=False)

    @cached_property
    def evaluators(self) -> list[Evaluator]:
        return [evaluator_of(dimension, self.judge) for dimension in self.dimensions]

    @cached_property
    def metrics(self) -> "list[Metric]":
        return [dimension for dimension in self.dimensions if is_built_in(dimension)]

    @cached_property
    def graded(self) -> list[tuple[Dimension, Evaluator]]:
        """The dimensions that take one request at a time."""
        pairs = zip(self.dimensions, self.evaluators, strict=True)
        return [(dimension, evaluator) for dimension, evaluator in pairs if not is_built_in(dimension)]

    def graded_for(self, request: Request) -> list[tuple[Dimension, Evaluator]]:
        if self.sample is None or cluster_of(request) in self.sample:
            return self.graded
        return [(dimension, evaluator) for dimension, evaluator in self.graded if not evaluator.judge]

    def dimensions_for(self, user: str) -> Sequence[str]:
        """The names of those on which the requests of this cluster are scored."""
        every, without_judge = self._names
        return every if self.sample is None or user in self.sample else without_judge

    @cached_property
    def _names(self) -> tuple[Sequence[str], Sequence[str]]:
        every = [evaluator.dimension.name for evaluator in self.evaluators]
        return every, [evaluator.dimension.name for evaluator in self.evaluators if not evaluator.judge]

    def finish(self, results: Iterable[Result]) -> None:
        """Add the metrics to results that have all else."""
        if self.metrics:
            from .._metrics.metrics import measured_results

            results = measured_results(list(results), self.metrics, [one.spec.name for one in self.dimensions])
        for result in results:
            self.finished[result.request.id] = result
            self.begun.pop(result.request.id, None)

    @cached_property
    def window(self) -> int:
        """How many requests to work on at once."""
        items = max((len(request.items) for request in self.requests[:50]), default=0) or 1
        judgments = sum(items if dimension.spec.scope == "item" else 1 for dimension in self.dimensions)
        for_the_judge = _LOOK_AHEAD * self.judge.concurrency * self.judge.spec.pack // max(judgments, 1)
        for_the_recommender = 0
        if self.recommender:
            settings = self.recommender.settings
            for_the_recommender = 2 * (settings.concurrency or 0) * (settings.batch or 1)
        return max(4 if self.graded else _MEASURED_TOGETHER, for_the_judge, for_the_recommender)

    @cached_property
    def asks_a_judge(self) -> bool:
        return any(evaluator.judge for evaluator in self.evaluators)

    @cached_property
    def ids_suffice(self) -> bool:
        return all(getattr(dimension, "ids_suffice", False) for dimension in self.dimensions)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {request.id: place for place, request in enumerate(self.requests)}

    def batch_of(self, request: Request, recommender: LiveRecommender) -> Sequence[Request]:
        """The requests that go to the recommender with this one. They are the same in every process."""
        size = recommender.settings.batch
        if not size:
            return [request]
        start = self._places[request.id] // size * size
        return self.requests[start : start + size]

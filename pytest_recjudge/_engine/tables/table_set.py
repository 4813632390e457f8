"""A table of truth with the lists that jobs wrote for it. It stands where a list of requests does."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ..._model.request import Request
from ..._recommenders.filling import Catalog, fill
from ..._scoring.columns import Mask
from ..._scoring.run import Result
from ..listing import as_served
from ..plan import LargeSet
from .coded_lists import CodedLists, Part
from .storage import Rows
from .truth_set import TruthSet

#: Requests are made so many at a time where all are asked for.
AT_ONCE = 10_000


class TableSet(LargeSet):
    """`jobs` are the training runs of one recipe."""

    def __init__(self, name: str, truth: TruthSet, jobs: Sequence[CodedLists], catalog: Catalog | None) -> None:
        self.name, self.truth, self.jobs, self.catalog = name, truth, jobs, catalog
        self.recommender, self.usual_length = jobs[0].name, jobs[0].usual_length
        self.how_it_was_read = truth.how_it_was_read

    def __len__(self) -> int:
        return len(self.truth)

    def __getitem__(self, place: Any) -> Any:
        rows = range(len(self))[place]
        if isinstance(rows, int):
            return self[rows : rows + 1][0]
        requests = [result.request for result in self.listed(np.array(sorted(rows)))] if rows else []
        return requests if rows.step > 0 else requests[::-1]

    def __iter__(self) -> Iterator[Request]:
        for start in range(0, len(self), AT_ONCE):
            yield from (result.request for result in self.listed(range(len(self))[start : start + AT_ONCE]))

    @cached_property
    def failed(self) -> Mask:
        failed: Mask = np.logical_or.reduce([job.failed for job in self.jobs])
        return failed

    def parts(self, job: CodedLists | None = None) -> Iterator[Part]:
        job = job or self.jobs[0]
        return (Part(job, rows, self.failed) for rows in job.parts())

    def listed(self, rows: Rows) -> list[Result]:
        """These users' requests with their lists, as the engine would serve them."""
        requests = self.truth.requests(rows)
        if self.catalog:
            requests = [_with_known_history(request, self.catalog) for request in requests]
        outcomes = [job.outcomes(rows) for job in self.jobs]
        results = []
        for place, request in enumerate(requests):
            answers = [(job.name, [of_job[place]]) for job, of_job in zip(self.jobs, outcomes, strict=True)]
            results.append(as_served(self.name, request, answers, self.catalog, ids_suffice=True))
        return results


def _with_known_history(request: Request, catalog: Catalog) -> Request:
    if not (request.user and request.user.history):
        return request
    used: dict[str, str] = {}
    user = request.user.model_copy(update={"history": fill(request.user.history, catalog, used)})
    return request.model_copy(update={"user": user, "catalog_rows": used})

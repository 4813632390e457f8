"""A table of truth with the lists that jobs wrote for it. It stands where a list of requests does."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ..._model.collector import collector_paused
from ..._model.request import Item, Request
from ..._recommenders.filling import Catalog, fill
from ..._scoring.columns import Mask
from ..._scoring.plain import Fields, request_of
from ..._scoring.run import Result
from ..listing import as_served
from ..plan import LargeSet
from .coded_lists import CodedLists, TablePart
from .storage import Rows
from .truth_set import TruthSet

#: Requests are made so many at a time where all are asked for.
AT_ONCE = 50_000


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
        return (result.request for result in self.every_listed)

    @cached_property
    def every_listed(self) -> list[Result]:
        everyone = range(len(self))
        with collector_paused():
            return [one for start in everyone[::AT_ONCE] for one in self.listed(everyone[start : start + AT_ONCE])]

    @cached_property
    def failed(self) -> Mask:
        failed: Mask = np.logical_or.reduce([job.failed for job in self.jobs])
        return failed

    def parts(self, job: CodedLists | None = None) -> Iterator[TablePart]:
        job = job or self.jobs[0]
        return (TablePart(job, rows, self.failed) for rows in job.parts())

    def ids(self) -> Iterator[str]:
        return map(bytes.decode, self.truth.ids.tolist())

    def listed(self, rows: Rows) -> list[Result]:
        """These users' requests with their lists, as the engine would serve them."""
        of_jobs = zip(*(job.lists(rows) for job in self.jobs), strict=True)
        results = []
        for request, lists, failed in zip(self.truth.plain(rows), of_jobs, self.failed[rows].tolist(), strict=True):
            if failed:
                results.append(self._failed(request, lists))
            else:
                results.append(Result(self.name, request_of(self._filled(request, lists)), {}))
        return results

    def plain(self, rows: Rows) -> Iterator[Fields]:
        """The same of one job, and whether or not they failed."""
        for request, items in zip(self.truth.plain(rows), self.jobs[0].lists(rows), strict=True):
            yield self._filled(request, [items])

    def _failed(self, request: Fields, lists: Sequence[list[Item]]) -> Result:
        answers = [(job.name, [job.outcome(request["id"], items)]) for job, items in zip(self.jobs, lists, strict=True)]
        return as_served(self.name, request_of(self._filled(request, [[]])), answers, self.catalog, ids_suffice=True)

    def _filled(self, request: Fields, lists: Sequence[list[Item]]) -> Fields:
        used: dict[str, str] = {}
        if self.catalog:
            if history := request["user"].get("history"):
                request["user"]["history"] = fill(history, self.catalog, used)
            lists = [fill(items, self.catalog, used) for items in lists]
        request["items"] = lists[0]
        if len(lists) > 1:
            request.update(draws=list(lists[1:]), training_runs=len(lists))
        if used:
            request["catalog_rows"] = used
        return request

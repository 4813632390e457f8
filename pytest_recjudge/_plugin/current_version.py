"""What `rec_snapshot` compares with, and what it tells the recorder."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

from .._engine.engine import Plan
from .._engine.plan import LargeSet
from .._model.request import Item, Request, cluster_of
from .._project.project import Project, ProjectRun
from .._report.diff import result_diff
from .._scoring.plain import AnyResult, as_plain, as_result, case_of
from .._scoring.run import BaseRun, Result, Scores
from .._scoring.stored import judgments_to_json
from .._versions.privacy import concealed, private_id, private_tag
from .._versions.recorder import Expected
from .._versions.version import Version
from .._versions.versions import find_current
from .outbox import Outbox

Match = Literal["same", "differs", "new"]


class CurrentVersion:
    """The version that snapshots are compared with, and the comparison that is under way."""

    def __init__(self, project: Project, outbox: Outbox, *, replacing: bool) -> None:
        self._project = project
        self.name = project.config.settings.version
        self._outbox = outbox
        self._recording = project.options.recording
        self._replacing = replacing
        self._announced: set[Plan] = set()
        self._private: dict[str, bool] = {}
        #: By set and request, where a live recommender has replaced them.
        self._logged_items: dict[str, dict[str, list[Item]]] = {}
        #: What syrupy is being asked about: results that all match alike.
        self.match: Match = "new"
        self.results: Sequence[AnyResult] = ()

    @cached_property
    def _version(self) -> Version | None:
        # To a recording, what is damaged is not recorded.
        return find_current(self._project.config.golden, self.name, salvage=self._recording)

    def is_private(self, set_name: str) -> bool:
        """A recording asks git. Otherwise, and where git has no say, it is as it was recorded."""
        if set_name not in self._private:
            private = self._project.is_kept_out_of_git(set_name) if self._recording else None
            if private is None:
                private = bool(self._version and self._version.is_private(set_name))
            self._private[set_name] = private
        return self._private[set_name]

    def as_stored(self, result: AnyResult) -> AnyResult:
        """With what it takes to run the recommender on it again, unless that is to be kept out of git."""
        if self.is_private(result.set):
            return concealed(result)
        if isinstance(result, Result) and (logged := self._logged_items.get(result.set, {}).get(result.request.id)):
            return replace(result, request=result.request.model_copy(update={"logged_items": logged}))
        return result

    def compare(self, given: AnyResult) -> tuple[Match, list[str]]:
        """With the differences, unless it is to be replaced anyway."""
        version = self._version
        line = version.lines(given.set).get(case_of(given)) if version else None
        if version is None or line is None or line.record is None:
            return "new", []
        if given.dimensions and line.scores.keys().isdisjoint(given.dimensions):
            return "new", []
        plain = as_plain(given)
        if self._replacing and not line.lists(plain.request.get("items", ())):
            return "differs", []
        if version.holds(plain):
            return "same", []
        stored, result = version.result(given.set, line.case), as_result(given)
        if stored is None:
            return "new", []
        if line.context is None:
            # Earlier formats have no place for them, which is no reason to record again.
            result = replace(result, request=result.request.model_copy(update={"logged_items": []}))
        if _is_stored(result, stored):
            return "same", []
        differences = [] if self._replacing else result_diff(stored, result)
        return ("differs" if differences or self._replacing else "same"), differences

    def record(self) -> None:
        """Passes the results on to the one process that writes."""
        self._outbox.message.records += self.results

    def expect_run(self, run: BaseRun) -> None:
        """Says that a finished recording holds all of it."""
        if isinstance(run, ProjectRun) and run.plan:
            self.expect_plan(run.plan, is_marked=False)
        elif self._recording:
            every = run.dimensions
            cases = [(self._stored_id(run.set, one.request), every if one.error else one.dimensions) for one in run]
            self._expect(run.set, cases, None)

    def expect_plan(self, plan: Plan, *, is_marked: bool = True) -> None:
        """The same of a marker's set, whether or not its tests get as far as the comparison."""
        if plan in self._announced:
            return
        self._announced.add(plan)
        if plan.recommender and not isinstance(plan.requests, LargeSet):
            logged = {request.id: request.items for request in plan.requests if request.items}
            self._logged_items.setdefault(plan.set, {}).update(logged)
        if not self._recording:
            return
        # Requests that are given in Python, with no name, may be one of several sets under the default name.
        is_whole = self._replacing and (plan.file is not None or (is_marked and plan.set != "requests"))
        self._expect(plan.set, self._cases_of(plan), plan.tags if is_whole else None)

    def _cases_of(self, plan: Plan) -> Iterator[tuple[str, Iterable[str]]]:
        """Each request's id in a version, with its dimensions."""
        requests = plan.requests
        if isinstance(requests, LargeSet) and not self.is_private(plan.set):
            return ((case, plan.dimensions_for(f"user:{case}")) for case in requests.ids())
        return ((self._stored_id(plan.set, one), plan.dimensions_for(cluster_of(one))) for one in requests)

    def _stored_id(self, set_name: str, request: Request) -> str:
        return private_id(request) if self.is_private(set_name) else request.id

    def _expect(self, set_name: str, scored: Iterable[tuple[str, Iterable[str]]], tags: Iterable[str] | None) -> None:
        """`tags` is None where the version may hold other requests of the set too."""
        private = self.is_private(set_name)
        cases = defaultdict(list)
        for case, dimensions in scored:
            cases[tuple(dimensions)].append(case)
        every = {name for names in cases for name in names}
        stored_tags = sorted(private_tag(tag) if private else tag for tag in tags or ())
        for names, ids in cases.items():
            without = sorted(every.difference(names))
            expected = Expected(set_name, ids, names, without, tags is not None, stored_tags, private)
            self._outbox.message.expected.append(expected)


def _is_stored(result: Result, stored: Result) -> bool:
    if result.request != stored.request:
        return False
    return all(name in stored and _same_scores(scores, stored[name]) for name, scores in result.dimensions.items())


def _same_scores(scores: Scores, stored: Scores) -> bool:
    if scores.evaluator.fingerprint != stored.evaluator.fingerprint:
        return False
    if scores.judgments == stored.judgments:
        return True
    # A tuple comes back as a list.
    as_stored: list[dict[str, Any]] = json.loads(json.dumps(judgments_to_json(scores.judgments)))
    return as_stored == judgments_to_json(stored.judgments)

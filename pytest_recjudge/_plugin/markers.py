"""From `recjudge` markers to plans."""

import inspect
from collections.abc import Iterable, Sequence
from pathlib import Path

import pytest

from .._engine.engine import Plan
from .._model.errors import InputError
from .._model.mapped_table import MappedTable
from .._project.plans import CatalogSource, Dimensions, RecommenderSource, Requests, TableSource, make_plan
from .._project.project import Project

_WORK = ("set", "requests", "evaluators", "sample")


class Markers:
    def __init__(self, project: Project) -> None:
        self._project = project
        # Each entry holds its marker or function, so that no other object can take its id.
        self._plans: dict[int, tuple[pytest.Mark, Plan]] = {}
        self._recommenders: list[object] = []

    @property
    def has_recommenders(self) -> bool:
        return bool(self._recommenders)

    @property
    def requests(self) -> int:
        """How many the markers so far ask for."""
        return sum(len(plan.requests) for _, plan in self._plans.values())

    def plan(self, node: pytest.Item) -> Plan:
        if not (marker := _marker_of(node)):
            raise InputError(
                f"{node.nodeid} names no golden set. Mark it: @pytest.mark.recjudge('feed', dimensions=['diversity'])"
            )
        if id(marker) not in self._plans:
            try:
                inspect.signature(self._make).bind(*marker.args, **marker.kwargs)
            except TypeError as error:
                raise InputError(
                    f"{node.nodeid}: the recjudge marker: {error}. "
                    "It takes a set, then dimensions=, judge=, recommender=, catalog=, history=, users=, "
                    "tags=, sample= and name=."
                ) from None
            self._plans[id(marker)] = marker, self._shared(self._make(*marker.args, **marker.kwargs))
        return self._plans[id(marker)][1]

    def _make(
        self,
        set: Requests,
        dimensions: Dimensions | None = None,
        *,
        judge: str | None = None,
        recommender: RecommenderSource | None = None,
        catalog: CatalogSource | None = None,
        history: TableSource | None = None,
        users: TableSource | None = None,
        tags: str | Sequence[str] | None = None,
        sample: int | None = None,
        name: str | None = None,
    ) -> Plan:
        return make_plan(
            self._project,
            set,
            dimensions,
            judge=judge,
            recommender=recommender,
            recommender_key=self._key_of,
            catalog=catalog,
            history=history,
            users=users,
            tags=tags,
            sample=sample,
            name=name,
        )

    def _key_of(self, recommender: object) -> str:
        """Every worker collects in the same order, so a number names the same recommender in each."""
        comparable = callable(recommender) or isinstance(recommender, Path | MappedTable)
        for number, known in enumerate(self._recommenders):
            if known is recommender or (comparable and type(known) is type(recommender) and known == recommender):
                return str(number)
        self._recommenders.append(recommender)
        return str(len(self._recommenders) - 1)

    def _shared(self, plan: Plan) -> Plan:
        """An equal plan that another marker made, so that both wait for the same results; else this one."""
        for _, other in self._plans.values():
            same_work = all(getattr(other, part) == getattr(plan, part) for part in _WORK)
            if same_work and not _conflict(plan, other):
                return other
        # Every worker collects in the same order, so the number names the same plan in each.
        plan.key = f"marker {len(self._plans)}"
        return plan


def _marker_of(node: pytest.Item) -> pytest.Mark | None:
    """The most specific one. pytest's closest is a base class's before a subclass's, a function's before a param's."""
    for owner in reversed(node.listchain()):
        if markers := [marker for marker in owner.own_markers if marker.name == "recjudge"]:
            if len(markers) > 1:
                written = getattr(getattr(owner, "obj", None), "__dict__", {}).get("pytestmark", [])
                if isinstance(written, list) and sum(marker.name == "recjudge" for marker in written) > 1:
                    raise InputError(
                        f"{owner.nodeid} has two recjudge markers, and only one can apply. Write a test for each, or "
                        "parametrize it: pytest.param(…, marks=pytest.mark.recjudge(…))."
                    )
            return markers[-1]
    return None


def _conflict(first: Plan, second: Plan) -> bool:
    """Whether the two give different results for one request and dimension."""
    evaluators = {evaluator.dimension.name: evaluator.fingerprint for evaluator in first.evaluators}
    requests = {request.id: request for request in first.requests}
    return (
        (first.recommender, first.retrains) != (second.recommender, second.retrains)
        or (first.recommender is not None and first.catalog is not second.catalog)
        or any(evaluators.get(e.dimension.name, e.fingerprint) != e.fingerprint for e in second.evaluators)
        or any((same := requests.get(r.id, r)) is not r and same != r for r in second.requests)
    )


def check_recordable(plans: Iterable[tuple[str, Plan]]) -> None:
    """Two tests must not record different results in one file."""
    seen: dict[Plan, str] = {}
    for test, plan in plans:
        if plan not in seen:
            for other, other_test in seen.items():
                if other.set == plan.set and _conflict(plan, other):
                    raise InputError(
                        f"{other_test} and {test} both snapshot {plan.set!r}, with different lists or judges. "
                        "Give one marker name='…', under which it is then recorded."
                    )
            seen[plan] = test

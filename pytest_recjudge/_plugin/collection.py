"""From markers to tests, and from the selected tests to the order in which their requests are judged."""

from collections.abc import Sequence

import pytest

from .._engine.engine import Plan
from .._model.errors import InputError
from .._model.request import Request
from .markers import Markers, check_recordable

JUDGED_FIXTURES = frozenset({"rec_case", "rec_result", "rec_run"})


class Collection:
    def __init__(self, markers: Markers) -> None:
        self.order: dict[pytest.Item, int] = {}
        #: How many of the selected tests use rec_snapshot.
        self.snapshot_tests = 0
        self._markers = markers
        self._recorded: list[tuple[str, Plan]] = []
        self._parametrized: dict[tuple[object, str], Plan] = {}
        self._jobs: list[tuple[Plan, Request]] = []
        self._job_of: dict[pytest.Item, int] = {}
        self._begun = range(0)

    def parametrize(self, metafunc: pytest.Metafunc) -> None:
        node, names = metafunc.definition, metafunc.fixturenames
        # A marker on a pytest.param is not visible yet.
        if "rec_case" not in names and not node.get_closest_marker("recjudge"):
            return
        plan = self._markers.plan(node)
        if "rec_snapshot" in names and not JUDGED_FIXTURES.isdisjoint(names):
            self._recorded.append((node.nodeid, plan))
            check_recordable(self._recorded)
        if "rec_case" in names:
            self._parametrized[node.parent, node.originalname] = plan
            metafunc.parametrize("rec_case", plan.requests, ids=[request.id for request in plan.requests])

    def check(self, items: Sequence[pytest.Item]) -> None:
        """Make tags selectable, and check the markers on a pytest.param, which `parametrize` cannot see."""
        recorded = []
        for item in items:
            if JUDGED_FIXTURES.isdisjoint(fixtures_of(item)) or not item.get_closest_marker("recjudge"):
                continue
            if request := case_of(item):
                # pytest escapes other characters in a test's id.
                item.extra_keyword_matches.update(request.tags, [] if request.id.isascii() else [request.id])
            plan = self._markers.plan(item)
            collected = self._parametrized.get((item.parent, getattr(item, "originalname", "")), plan)
            if collected is not plan and collected.requests != plan.requests:
                raise InputError(
                    f"{item.nodeid}: a marker on a parameter cannot change the requests of rec_result or rec_case. "
                    "Use rec_run, or write a test for each set."
                )
            if "rec_snapshot" in fixtures_of(item):
                recorded.append((item.nodeid, plan))
        check_recordable(recorded)

    def schedule(self, selected: Sequence[pytest.Item]) -> None:
        for order, item in enumerate(selected):
            self.order[item] = order
            if "rec_snapshot" in fixtures_of(item):
                self.snapshot_tests += 1
            if "rec_result" in fixtures_of(item) and (request := case_of(item)) and not _is_skipped(item):
                self._job_of[item] = len(self._jobs)
                self._jobs.append((self._markers.plan(item), request))

    def due_at(self, item: pytest.Item) -> list[tuple[Plan, Request]]:
        """What to begin when this test runs. It comes in batches, as each hand-over to the engine has a cost."""
        if (at := self._job_of.get(item)) is None:
            return []
        window = self._jobs[at][0].window
        if at in self._begun and at + window // 2 in self._begun:
            return []
        self._begun = range(at, at + window)
        return self._jobs[at : at + window]


def fixtures_of(item: pytest.Item) -> list[str]:
    return getattr(item, "fixturenames", [])


def uses_our_fixtures(item: pytest.Item) -> bool:
    return any(name.startswith("rec_") for name in fixtures_of(item))


def case_of(item: pytest.Item) -> Request | None:
    case = item.callspec.params.get("rec_case") if hasattr(item, "callspec") else None
    return case if isinstance(case, Request) else None


def _is_skipped(item: pytest.Item) -> bool:
    """So that nothing is paid for ahead of a test that will not run. A condition in a string counts as true."""
    conditions = [c for mark in item.iter_markers("skipif") for c in mark.args or [mark.kwargs.get("condition", True)]]
    return any(conditions) or item.get_closest_marker("skip") is not None

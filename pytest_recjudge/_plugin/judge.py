"""The `rec_judge` fixture."""

import pytest

from .._project.plans import Dimensions, Requests, make_plan
from .._scoring.run import BaseRun
from .runner import Runner


class BoundJudge:
    """A judge that shares the session's cache, mode and budget."""

    def __init__(self, runner: Runner, node: pytest.Item) -> None:
        self._runner = runner
        self._plan = runner.markers.plan(node) if node.get_closest_marker("recjudge") else None
        spec = (self._plan.judge if self._plan else runner.project.judge()).spec
        self.name: str = spec.name
        self.model: str = spec.model

    def evaluate(self, requests: Requests, dimensions: Dimensions | None = None, *, name: str | None = None) -> BaseRun:
        """As `pytest_recjudge.evaluate`, with this judge and, by default, the marker's dimensions and catalogue."""
        project = self._runner.project
        dimensions = dimensions or (self._plan.dimensions if self._plan else None)
        catalog = self._plan.catalog if self._plan else None
        return project.evaluate(make_plan(project, requests, dimensions, judge=self.name, catalog=catalog, name=name))

    def __repr__(self) -> str:
        return f"<judge {self.name} ({self.model})>"

"""A run that can reach its project, to read a baseline or to judge again."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from .._dimensions.dimension import Dimension
from .._engine.engine import Plan
from .._model.errors import InputError
from .._model.judge_settings import EMBEDDED
from .._model.request import Request
from .._report.notebook import Run
from .._scoring.run import BaseRun

if TYPE_CHECKING:
    from .project import Project


@dataclass(repr=False, eq=False, kw_only=True)
class ProjectRun(Run):
    """A run that can reach its project. A recorded version has no `plan`."""

    project: "Project"
    plan: Plan | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A project holds threads and connections, so only the results travel."""
        return Run, (self.set, self.label, dict(self.results))

    def baseline(self, version: str | None = None) -> "ProjectRun":
        if not (version := version or self.project.config.settings.baseline):
            raise InputError("No baseline is named. Pass baseline=, or set `baseline` in [tool.recjudge].")
        recorded = self.project.version(version, self.set, beside=self)
        if not self.plan or not (tags := self.plan.tags):
            return recorded
        # What the marker left out has not been dropped.
        kept = {r.request.id: r for r in recorded if r.request.id in self.results or tags.intersection(r.request.tags)}
        return replace(recorded, results=kept)

    def rejudge(
        self,
        requests: Iterable[Request],
        *,
        dimensions: Sequence[str | Dimension] | None = None,
        judge: str | None = None,
        repeat: int = 0,
        label: str | None = None,
    ) -> "ProjectRun":
        """Today's evaluator on other requests, whose ids must be distinct. A name means this run's dimension."""
        project, plan = self.project, self.plan
        own = {dimension.spec.name: dimension for dimension in plan.dimensions} if plan else {}
        named = dimensions or list(own) or self.dimensions
        chosen = [(own.get(name) or self._as_recorded(name)) if isinstance(name, str) else name for name in named]
        asked = project.judge(judge) if judge else plan.judge if plan else project.judge(self._recorded_judge())
        label = label or f"{self.label} ({judge or 'judged again'})"
        again = Plan(self.set, label, distinct(requests), project.dimensions(chosen), asked, None, repeat)
        again.sample = plan.sample if plan else None
        return project.evaluate(again)

    def _as_recorded(self, name: str) -> str:
        rubric = self.evaluator(name).dimension.rubric if name in self.dimensions else None
        return f"{name}:{rubric.get('language', 'en')}" if rubric else name

    def _recorded_judge(self) -> str | None:
        """The first judge of this version that the project still has, other than the default embedded one."""
        config = self.project.config
        configured = (config.judges.keys() - {EMBEDDED}) | config.settings.judges.keys()
        for result in self:
            for scores in result.dimensions.values():
                judge = scores.evaluator.judge
                if judge and judge.name in configured:
                    return judge.name
        return None


def distinct(requests: Iterable[Request]) -> list[Request]:
    by_id: dict[str, Request] = {}
    for request in requests:
        if request.id in by_id:
            raise InputError(f"Two requests have the id {request.id!r}. Make ids unique.")
        by_id[request.id] = request
    return list(by_id.values())


def project_run(run: BaseRun, why: str) -> ProjectRun:
    if not isinstance(run, ProjectRun):
        raise InputError(f"This needs a run from rec_run, evaluate() or load_version() ({why}), but was given {run!r}.")
    return run

"""One project at work: its sets, dimensions, judges, store and engine."""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import TracebackType
from typing import Self
from uuid import uuid4

from .._backends.judges import identity, judge_spec, open_backend
from .._backends.stores import open_store
from .._files.config import Config
from .._files.rubrics import load_dimension
from .._files.sets import find_set, read_set
from .._judging.answers import AnswerBook
from .._judging.budget import Budget
from .._judging.caller import Caller
from .._judging.dimension import Dimension
from .._judging.engine import Engine, Plan
from .._judging.judge import Judge
from .._judging.sharing import Sharing
from .._model.errors import InputError
from .._model.report import Usage
from .._model.request import Request
from .._model.run import Run
from .._model.settings import Mode
from .._versions.recordings import RecordedAnswers
from .._versions.versions import read_run


@dataclass(frozen=True)
class Options:
    """How one run goes, as opposed to the project's settings."""

    mode: Mode = "auto"
    dry_run: bool = False
    max_calls: int | None = None
    max_cost: float | None = None
    #: The current version is being written, so it cannot also be a baseline.
    recording: bool = False
    run_id: str = field(default_factory=lambda: uuid4().hex)
    #: Other processes take part in this run.
    distributed: bool = False
    #: Seconds after which a cached answer expires.
    ttl: float | None = None
    progress: Callable[[str], None] = lambda line: None


class Project:
    """Threads and connections live while a `with` block is open. Blocks may nest, and it can be opened again."""

    def __init__(self, config: Config, options: Options | None = None) -> None:
        self.config = config
        self.options = options = options or Options()
        settings = config.settings
        self.store = open_store(settings.cache, config.root)
        self.sharing = Sharing(self.store, options.run_id, distributed=options.distributed)
        preferred = [settings.version, *filter(None, [settings.baseline])]
        self.book = AnswerBook(options.mode, RecordedAnswers(config.golden, preferred), self.sharing, options.ttl)
        self.engine = Engine(self.book, options.progress)
        self.judges: dict[str, Judge] = {}
        self._sets: dict[str, list[Request]] = {}
        self._dimensions: dict[str, Dimension] = {}
        self._versions: dict[tuple[str, str], ProjectRun] = {}
        self.opened_in = Path.cwd()
        self._depth = 0
        self._opening = threading.Lock()

    def __enter__(self) -> Self:
        with self._opening:
            self._depth += 1
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        with self._opening:
            self._depth -= 1
            if self._depth == 0:
                try:
                    self.engine.close(list(self.judges.values()), drain=kind is not KeyboardInterrupt)
                finally:
                    self.store.close()

    def requests(self, set_name: str) -> list[Request]:
        if set_name not in self._sets:
            self._sets[set_name] = read_set(find_set(self.config.golden, set_name))
        return self._sets[set_name]

    def dimension(self, dimension: str | Dimension) -> Dimension:
        if not isinstance(dimension, str):
            if not isinstance(dimension, Dimension):
                raise InputError(f"{dimension!r} is not a dimension. Give its name, such as 'diversity'.")
            return dimension
        if dimension not in self._dimensions:
            self._dimensions[dimension] = self._load_dimension(dimension)
        return self._dimensions[dimension]

    def dimensions(self, dimensions: str | Iterable[str | Dimension]) -> list[Dimension]:
        listed = [dimensions] if isinstance(dimensions, str | Dimension) else list(dimensions)
        loaded = [self.dimension(dimension) for dimension in listed]
        names = [dimension.spec.name for dimension in loaded]
        if not names or len(set(names)) < len(names):
            raise InputError(f"dimensions is {names}. Name at least one, each once, such as ['diversity'].")
        return loaded

    def _load_dimension(self, name: str) -> Dimension:
        if "@" in name:
            from .._judging.graded_ranking import graded_dimension
            from .._judging.ranking import ranking_dimension

            if metric := ranking_dimension(name) or graded_dimension(name, lambda: self.dimension("relevance")):
                return metric
        return load_dimension(self.config, name)

    def judge(self, name: str | None = None) -> Judge:
        name, settings = self.config.judge(name)
        if name not in self.judges:
            backend = open_backend(settings, self.store, self.config.root)
            budget = Budget(self.sharing, self.options.max_calls, self.options.max_cost)
            caller = Caller(backend, settings, Usage(judge_spec(name, settings)), self.sharing, budget)
            fallback = self.judge(settings.fallback) if settings.fallback else None
            judge = Judge(identity(settings), settings, caller, self.book, fallback, dry_run=self.options.dry_run)
            judge.journal = {} if self.options.recording else None
            self.judges[name] = judge
        return self.judges[name]

    def evaluate(self, plan: Plan) -> "ProjectRun":
        with self:
            results = self.engine.results(plan)
        return ProjectRun(plan.set, plan.label, {r.request.id: r for r in results}, project=self, plan=plan)

    def version(self, version: str, set_name: str) -> "ProjectRun":
        if self.options.recording and version == self.config.settings.version:
            raise InputError(
                f"Version {version!r} is being recorded in this run, so nothing can be compared with it. Run again "
                "without --snapshot-update, or record under another name with --recjudge-version."
            )
        if (version, set_name) not in self._versions:
            results = read_run(self.config.golden, version, set_name).results
            self._versions[version, set_name] = ProjectRun(set_name, version, results, project=self)
        return self._versions[version, set_name]

    def usage(self) -> list[Usage]:
        """Of the judges that were asked anything, in this process."""
        for judge in self.judges.values():
            judge.caller.usage.cache_hits = len(judge.found - judge.paid)
        usages = [self.judges[name].caller.usage for name in sorted(self.judges)]
        return [usage for usage in usages if usage.calls or usage.cache_hits or usage.misses]


@dataclass(repr=False, eq=False, kw_only=True)
class ProjectRun(Run):
    """A run that can reach its project. A recorded version has no `plan`."""

    project: Project
    plan: Plan | None = None

    def baseline(self, version: str | None = None) -> "ProjectRun":
        if not (version := version or self.project.config.settings.baseline):
            raise InputError("No baseline is named. Pass baseline=, or set `baseline` in [tool.recjudge].")
        recorded = self.project.version(version, self.set)
        if not self.plan or not (tags := self.plan.tags):
            return recorded
        # What the marker left out has not been dropped.
        kept = {r.request.id: r for r in recorded if r.request.id in self.results or tags.intersection(r.request.tags)}
        return ProjectRun(self.set, version, kept, project=self.project)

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
        return project.evaluate(
            Plan(self.set, label, distinct(requests), project.dimensions(chosen), asked, None, repeat)
        )

    def _as_recorded(self, name: str) -> str:
        rubric = self.evaluator(name).dimension.rubric if name in self.dimensions else None
        return f"{name}:{rubric.get('language', 'en')}" if rubric else name

    def _recorded_judge(self) -> str | None:
        names = (judge.name for result in self for s in result.dimensions.values() if (judge := s.evaluator.judge))
        return next((name for name in names if name in self.project.config.settings.judges), None)


def distinct(requests: Iterable[Request]) -> list[Request]:
    by_id: dict[str, Request] = {}
    for request in requests:
        if request.id in by_id:
            raise InputError(f"Two requests have the id {request.id!r}. Make ids unique.")
        by_id[request.id] = request
    return list(by_id.values())


def project_run(run: Run, why: str) -> ProjectRun:
    if not isinstance(run, ProjectRun):
        raise InputError(f"This needs a run from rec_run, evaluate() or load_version() ({why}), but was given {run!r}.")
    return run

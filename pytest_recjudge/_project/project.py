"""One project at work: its sets, dimensions, judges, store and engine, and the runs that can reach it."""

import threading
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from .._concurrency.sharing import Sharing
from .._dimensions.dimension import Dimension
from .._engine.engine import Engine, Plan
from .._files.config import Config
from .._files.sets import find_set, read_set
from .._judges.answers import AnswerBook
from .._judges.judge import Judge
from .._judges.stores.choice import open_store
from .._model.collector import collector_paused
from .._model.errors import InputError
from .._model.judge_settings import EMBEDDED
from .._model.request import Request
from .._model.settings import GIT
from .._report.notebook import Run
from .._rubrics.pictures import Pictures
from .._scoring.report import Usage
from .._scoring.run import BaseRun, requests_of
from .._versions.git import Repository, keeps_out
from .._versions.recordings import RecordedAnswers
from .._versions.version import Version
from .._versions.versions import open_version, run_of
from .dimensions import find_dimension
from .options import Options
from .panel import Panel
from .recorded import Choice, chosen_by_tags


class Project:
    """Threads and connections live while a `with` block is open. Blocks may nest, and it can be opened again."""

    def __init__(self, config: Config, options: Options | None = None) -> None:
        self.config = config
        self.options = options = options or Options()
        settings = config.settings
        self.store = open_store(settings.cache, config.root)
        self.sharing = Sharing(self.store, options.run_id, distributed=options.distributed)
        recorded = RecordedAnswers(config.golden, settings.version, settings.baseline, recording=options.recording)
        self.book = AnswerBook(options.mode, recorded, self.sharing, options.ttl)
        self.pictures = Pictures(config.root, replaying=options.mode == "replay")
        self.engine = Engine(self.book, self.pictures, options.progress)
        self._panel = Panel(config, options, self.book)
        self.judges = self._panel.judges
        self._sets: dict[str, list[Request]] = {}
        self._dimensions: dict[str, Dimension] = {}
        self._baselines: dict[tuple[str, str], RecordedRun] = {}
        #: Where each set that a plan has read lies, by the name under which it is recorded.
        self.set_files: dict[str, Path] = {}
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
            self._dimensions[dimension] = find_dimension(self.config, dimension, self.dimension)
        return self._dimensions[dimension]

    def dimensions(self, dimensions: str | Iterable[str | Dimension]) -> list[Dimension]:
        listed = [dimensions] if isinstance(dimensions, str | Dimension) else list(dimensions)
        loaded = [self.dimension(dimension) for dimension in listed]
        names = [dimension.spec.name for dimension in loaded]
        if not names or len(set(names)) < len(names):
            raise InputError(f"dimensions is {names}. Name at least one, each once, such as ['diversity'].")
        return loaded

    def judge(self, name: str | None = None) -> Judge:
        return self._panel.judge(name)

    def evaluate(self, plan: Plan) -> "ProjectRun":
        with self:
            results = self.engine.results_by_id(plan)
        return ProjectRun(plan.set, plan.label, results, key=plan.key, project=self, plan=plan)

    def is_kept_out_of_git(self, set_name: str) -> bool | None:
        """None where the set has no file, or the project no repository."""
        file = self.set_files.get(set_name)
        return keeps_out(self.config.golden, file) if file else None

    def version(self, name: str, set_name: str) -> "RecordedRun":
        version = open_version(self.config.golden, name, self.config.settings.version)
        return self._recorded(name, Choice(version, run_of(version, name, set_name)), ())

    def baseline(self, name: str, run: "ProjectRun") -> "RecordedRun":
        """A recording is written at the end of a run, so until then the current version may be a baseline too."""
        if (name, run.key) in self._baselines:
            return self._baselines[name, run.key]
        golden, current = self.config.golden, self.config.settings.version
        requests = list(requests_of(run).values())
        tags = run.plan.tags if run.plan else frozenset()

        def read(version: Version) -> BaseRun:
            whole = run_of(version, name, run.set, requests)
            if not tags:
                return whole
            return replace(whole, results={one.request.id: one for one in chosen_by_tags(whole, run, tags)})

        if name.startswith(GIT):
            from .baselines import GitBaselines

            repository = Repository(golden, name.removeprefix(GIT))
            choice = GitBaselines(repository, current, run, read).choose(is_whole=not tags)
        else:
            version = open_version(golden, name)
            choice = Choice(version, read(version))
        self._baselines[name, run.key] = self._recorded(name, choice, run.results)
        return self._baselines[name, run.key]

    def _recorded(self, name: str, choice: Choice, known: Container[str]) -> "RecordedRun":
        version, run, note = choice
        is_private = version.is_private(run.set)
        return RecordedRun(
            run.set,
            run.label,
            run.results,
            key=f"version {run.label}",
            project=self,
            version=name,
            commit=version.tree.commit,
            unrecorded=version.unrecorded(run.set),
            anonymous=frozenset(case for case in run.results if is_private and case not in known),
            note=note,
        )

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

    def __reduce__(self) -> tuple[Any, ...]:
        """A project holds threads and connections, so only the results travel."""
        return Run, (self.set, self.label, dict(self.results))

    def baseline(self, version: str | None = None) -> "RecordedRun":
        if not (version := version or self.project.config.settings.baseline):
            raise InputError("No baseline is named. Pass baseline=, or set `baseline` in [tool.recjudge].")
        with collector_paused():
            return self.project.baseline(version, self)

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


@dataclass(repr=False, eq=False, kw_only=True)
class RecordedRun(ProjectRun):
    #: As it was named, such as 'v1' or 'git:main'. The label also has the commit.
    version: str
    #: None where it was read from disk.
    commit: str | None = None
    #: Each request that it should hold and does not, with the dimensions that it lacks.
    unrecorded: Mapping[str, Sequence[str]] = field(default_factory=dict)
    #: Requests of which only the lists are known, since git does not hold their set.
    anonymous: frozenset[str] = frozenset()
    #: Why a baseline is not the usual one.
    note: str | None = None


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

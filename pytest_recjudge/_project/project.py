"""One project at work: its sets, dimensions, judges, store and engine."""

import threading
from collections.abc import Iterable
from pathlib import Path
from types import TracebackType
from typing import Self

from .._concurrency.sharing import Sharing
from .._dimensions.dimension import Dimension
from .._engine.engine import Engine, Plan
from .._files.config import Config
from .._files.sets import find_set, read_set
from .._judges.answers import AnswerBook
from .._judges.judge import Judge
from .._judges.stores.choice import open_store
from .._model.errors import InputError
from .._model.request import Request
from .._rubrics.pictures import Pictures
from .._scoring.report import Usage
from .._scoring.run import Result
from .._versions.recordings import RecordedAnswers
from .._versions.versions import open_version, run_of
from .dimensions import find_dimension
from .options import Options
from .panel import Panel
from .recorded import RecordedRun
from .run import ProjectRun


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
        self._versions: dict[tuple[str, str], RecordedRun] = {}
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

    def evaluate(self, plan: Plan) -> ProjectRun:
        with self:
            results = self.engine.results(plan)
        by_case = {result.request.id: result for result in results}
        return ProjectRun(plan.set, plan.label, by_case, key=plan.key, project=self, plan=plan)

    def version(self, version: str, set_name: str, beside: Iterable[Result] = ()) -> ProjectRun:
        current = self.config.settings.version
        if self.options.recording and version == current:
            raise InputError(
                f"Version {version!r} is being recorded in this run, so nothing can be compared with it. Compare with "
                'git, as in baseline = "git:origin/main", or record under another name with --recjudge-version.'
            )
        if (version, set_name) not in self._versions:
            opened = open_version(self.config.golden, version, current)
            results = run_of(opened, version, set_name, beside).results
            self._versions[version, set_name] = RecordedRun(
                set_name,
                version,
                results,
                key=f"version {version}",
                project=self,
                unrecorded=opened.unrecorded(set_name),
            )
        return self._versions[version, set_name]

    def usage(self) -> list[Usage]:
        """Of the judges that were asked anything, in this process."""
        for judge in self.judges.values():
            judge.caller.usage.cache_hits = len(judge.found - judge.paid)
        usages = [self.judges[name].caller.usage for name in sorted(self.judges)]
        return [usage for usage in usages if usage.calls or usage.cache_hits or usage.misses]

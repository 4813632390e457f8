"""A project's judges, each opened when it is first named."""

from functools import partial

from .._files.config import Config
from .._files.functions import load_function
from .._files.rubrics import rubric_paths
from .._judges.answers import AnswerBook
from .._judges.backend import Backend
from .._judges.budget import Budget
from .._judges.caller import Caller
from .._judges.judge import Judge
from .._judges.judges import Host, open_backend
from .._judges.recorded import Recorded
from .._model.errors import InputError, suggest
from .._model.judge_settings import JudgeSettings
from .options import Options


class Panel:
    def __init__(self, config: Config, options: Options, book: AnswerBook) -> None:
        self.judges: dict[str, Judge] = {}
        self._config = config
        self._options = options
        self._book = book

    def judge(self, name: str | None = None) -> Judge:
        """Without a name, the project's default."""
        name, settings = self._config.judge(name)
        if name in self.judges:
            return self.judges[name]
        options, sharing = self._options, self._book.sharing
        backend = self._backend(name, settings)
        budget = Budget(sharing, options.max_calls, options.max_cost)
        caller = Caller(backend, settings, sharing, budget)
        fallback = self.judge(settings.fallback) if settings.fallback else None
        kind = _kind_of_function(backend) if settings.kind == "python" and options.mode != "replay" else Judge
        judge = kind(caller, self._book, fallback, dry_run=options.dry_run)
        if options.recording:
            judge.journal = {}
        self.judges[name] = judge
        return judge

    def _backend(self, name: str, settings: JudgeSettings) -> Backend:
        config = self._config
        if settings.kind == "python":
            from .._judges.python import PythonBackend

            place = f"pyproject.toml: [tool.recjudge.judges.{name}]"
            load = partial(load_function, settings.target, config, place, settings.version)
            return PythonBackend(name, settings, load)
        if settings.reading == "probabilities":
            _check_cuts(name, settings, config)
        book, options = self._book, self._options
        recorded = Recorded(book.recordings.judges, replaying=book.mode == "replay", recording=options.recording)
        host = Host(book.sharing.store, config.root, recorded, options.own_process)
        return open_backend(name, settings, host)


def _kind_of_function(backend: Backend) -> type[Judge]:
    from .._judges.python import PythonBackend
    from .._judges.rerun import RerunJudge

    return RerunJudge if isinstance(backend, PythonBackend) and backend.is_free() else Judge


def _check_cuts(name: str, settings: JudgeSettings, config: Config) -> None:
    """Under a misspelt name they would be passed over in silence."""
    rubrics = rubric_paths(config)
    for dimension in settings.cuts:
        if dimension not in rubrics:
            raise InputError(
                f"pyproject.toml: [tool.recjudge.judges.{name}]: cuts.{dimension} is of no rubric. "
                + suggest(dimension, rubrics)
            )

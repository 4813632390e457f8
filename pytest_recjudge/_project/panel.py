"""A project's judges, each opened when it is first named."""

from .._backends.judges import open_backend
from .._files.config import Config
from .._judging.answers import AnswerBook
from .._judging.budget import Budget
from .._judging.caller import Caller
from .._judging.judge import Judge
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
        backend = open_backend(name, settings, sharing.store, self._config.root)
        budget = Budget(sharing, options.max_calls, options.max_cost)
        caller = Caller(backend, settings, sharing, budget)
        fallback = self.judge(settings.fallback) if settings.fallback else None
        judge = Judge(caller, self._book, fallback, dry_run=options.dry_run)
        if options.recording:
            judge.journal = {}
        self.judges[name] = judge
        return judge

"""A model in this process as a backend: waiting questions are gathered into batches for it."""

import asyncio
from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import partial

from .._concurrency.worker import Worker
from .._model.ports import Fault, Question, Reply, Spend, Value
from .backend import Backend

#: Gives an answer, or the fault that is that question's alone, for each question in order.
GradeBatch = Callable[[Sequence[Question]], Sequence[Value | Fault]]

_FREE = Spend(0, 0, 0.0)


class BatchingBackend(Backend):
    """The model is loaded with the first batch. Loading and grading run on one thread of their own."""

    # A batch is whatever is waiting, so many questions should be.
    concurrency = 256

    def __init__(self) -> None:
        #: What `load` found that the model's name stands for, where that can change.
        self.served_model: str | None = None
        self._grade_batch: GradeBatch | None = None
        self._worker = Worker("encoder")
        self._waiting: list[tuple[Question, asyncio.Future[Value | Fault]]] = []
        self._batching: asyncio.Task[None] | None = None

    @abstractmethod
    def load(self) -> GradeBatch:
        """Raises a fatal `Fault` if the model cannot be loaded."""

    async def start(self) -> None:
        """The model loads with the first batch, so that one failure to load answers all who wait."""

    async def warm_up(self) -> None:
        await self._worker.run(self._loaded)

    async def call(self, question: Question) -> Reply:
        graded: asyncio.Future[Value | Fault] = asyncio.get_running_loop().create_future()
        self._waiting.append((question, graded))
        if self._batching is None or self._batching.done():
            self._batching = asyncio.create_task(self._run_batches())
        grade = await graded
        if isinstance(grade, Fault):
            raise grade
        return Reply("", _FREE, value=grade, served_model=self.served_model)

    def estimate(self, question: Question) -> Spend:
        return _FREE

    async def close(self) -> None:
        self._worker.close()
        self._waiting.clear()
        self._batching = None

    async def _run_batches(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting, []
            questions = [question for question, _ in batch]
            try:
                grades = await self._worker.run(partial(self._grade, questions))
            except Exception as error:
                for _, graded in batch:
                    if not graded.done():
                        graded.set_exception(error)
            else:
                for (_, graded), grade in zip(batch, grades, strict=True):
                    if not graded.done():
                        graded.set_result(grade)

    def _loaded(self) -> GradeBatch:
        if self._grade_batch is None:
            self._grade_batch = self.load()
        return self._grade_batch

    def _grade(self, questions: Sequence[Question]) -> Sequence[Value | Fault]:
        return self._loaded()(questions)

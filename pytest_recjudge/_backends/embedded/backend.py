"""Gathers waiting questions into batches for the model."""

import asyncio
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..._judging.ports import Comparison, Fault, Question, Reply, Spend, Store, Value
from ..._judging.worker import Worker
from ..._model.rubric import Similarity

if TYPE_CHECKING:
    from .grader import Grader

_FREE = Spend(0, 0, 0.0)


class EmbeddedBackend:
    def __init__(self, model: str, cuts: Mapping[Similarity, Sequence[float]], store: Store, root: Path) -> None:
        self._arguments = model, cuts, store, root
        self._grader: Grader | None = None
        self._worker = Worker("encoder")
        self._waiting: list[tuple[Comparison, asyncio.Future[Value | Fault]]] = []
        self._batching: asyncio.Task[None] | None = None

    async def start(self) -> None:
        """The model loads with the first batch."""

    async def call(self, question: Question) -> Reply:
        assert question.comparison is not None
        graded: asyncio.Future[Value | Fault] = asyncio.get_running_loop().create_future()
        self._waiting.append((question.comparison, graded))
        if self._batching is None or self._batching.done():
            self._batching = asyncio.create_task(self._run_batches())
        grade = await graded
        if isinstance(grade, Fault):
            raise grade
        return Reply("", _FREE, value=grade)

    def estimate(self, question: Question) -> Spend:
        return _FREE

    async def close(self) -> None:
        self._worker.close()
        self._waiting.clear()
        self._batching = None

    async def _run_batches(self) -> None:
        while batch := self._waiting:
            self._waiting = []
            try:
                grades = await self._worker.run(partial(self._grade, [compared for compared, _ in batch]))
            except Exception as error:
                for _, graded in batch:
                    if not graded.done():
                        graded.set_exception(error)
            else:
                for (_, graded), grade in zip(batch, grades, strict=True):
                    if not graded.done():
                        graded.set_result(grade)

    def _grade(self, comparisons: Sequence[Comparison]) -> list[Value | Fault]:
        if self._grader is None:
            from .grader import Grader

            self._grader = Grader(*self._arguments)
        return self._grader.grade(comparisons)

"""A judge in Python that costs nothing is run as a rule is, since it may read weights or call helpers that change."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from .._model.ports import Question, Value
from .answers import AnswerBook
from .caller import Caller, FailedCall
from .consistency import gap, repeats_itself
from .judge import Answer, Inquiry, Judge, Packer

#: A judge that varies on one call in a hundred gets through so many unnoticed once in 150 times.
_REPETITIONS = 500


class RerunJudge(Judge):
    """It asks each question in every run. Once it is seen to vary by itself, its kept answers stand, as an LLM's do."""

    def __init__(self, caller: Caller, book: AnswerBook, fallback: Judge | None, *, dry_run: bool) -> None:
        super().__init__(caller, book.refreshing(), fallback, dry_run=dry_run)
        self._earlier = book
        #: None until an answer differs from an earlier one.
        self.is_repeatable: bool | None = None
        self._repeating: asyncio.Task[bool] | None = None

    async def ask(
        self, questions: Sequence[Question], inquiry: Inquiry, repeat: int = 0, packer: Packer | None = None
    ) -> list[Answer]:
        return await super().ask(questions, replace(inquiry, recorded={}), repeat, packer)

    async def check_repeatable(self, question: Question, answer: Value) -> bool:
        """The first answer that differs from an earlier one settles it for the run."""
        if self._dry_run:
            return True
        if self.is_repeatable is None:
            if self._repeating is None or self._repeating.cancelled():
                answered = [(answer, partial(self._ask_in_turn, question, asyncio.Lock()))]
                self._repeating = asyncio.create_task(repeats_itself(answered, _REPETITIONS))
            self.is_repeatable = await self._repeating
        return self.is_repeatable

    async def _ask_in_turn(self, question: Question, turn: asyncio.Lock) -> Value | None:
        """In the place of the question that waits for it, since others that wait too may hold all the rest."""
        async with turn:
            outcome = await self.caller.answer_aside(question)
        return None if isinstance(outcome, FailedCall) else outcome

    async def _pay(self, keys: Sequence[str], question: Question) -> None:
        [key] = keys
        kept = self._earlier.kept(key)
        outcome = kept if kept and self.is_repeatable is False else await self.caller.answer(question)
        if kept and not isinstance(outcome, FailedCall):
            has_changed = gap(kept, outcome) and await self.check_repeatable(question, outcome)
            outcome = outcome if has_changed else kept
        self._book.save({key: outcome})
        self._known[key] = outcome
        if outcome is kept and self.is_repeatable is False:
            self.found.add(key)
        else:
            self.paid.add(key)

    def _decline(self, keys: Sequence[str], question: Question, inquiry: Inquiry) -> None:
        """A dry run counts the call, and gives what the function last answered."""
        super()._decline(keys, question, inquiry)
        self._known.update(self._earlier.look_up(keys) | self._earlier.cached(keys))

    def _count_misses(self, keys: Sequence[str], inquiry: Inquiry) -> str:
        return "it is run each time"

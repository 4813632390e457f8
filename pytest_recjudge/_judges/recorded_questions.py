"""Finds the questions behind recorded answers, so that they can be asked again past the cache."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .._model.ports import Question, Value
from .caller import FailedCall
from .judge import Answer, Inquiry, Judge, Packer, unpacked

_UNRECORDED = FailedCall("not_recorded", "the baseline holds no answer to this")


@dataclass
class RecordedQuestion:
    """The one at `index`, among the questions of one request."""

    judge: Judge
    key: str
    questions: Sequence[Question]
    index: int
    packer: Packer | None
    #: Why it last got no answer.
    failure: FailedCall | None = None
    _times_asked: int = 0

    @property
    def question(self) -> Question:
        return self.questions[self.index]

    async def ask_again(self) -> Value | None:
        """Several gates in one process share these answers, and each hears every one of them once."""
        heard = self.judge.asked_again.setdefault(self.key, [])
        turn = self._times_asked
        self._times_asked += 1
        if turn < len(heard):
            return heard[turn]
        indexes = self._pack(turn)
        question = self.packer(indexes) if self.packer and len(indexes) > 1 else self.question
        async with self.judge.caller.places:
            outcomes = unpacked(list(map(str, indexes)), await self.judge.caller.answer_aside(question))
        outcome = outcomes[str(self.index)]
        if isinstance(outcome, FailedCall):
            self.failure = outcome
            return None
        answer = self.judge.interpret(self.question, outcome)
        heard.append(answer)
        return answer

    def _pack(self, turn: int) -> list[int]:
        """Its neighbours in a pack sway an answer. They are drawn anew each time, so that this counts as noise."""
        draw = random.Random(f"{self.key} {turn}")
        others = [index for index in range(len(self.questions)) if index != self.index]
        room = self.judge.spec.pack - 1 if self.packer else 0
        indexes = [self.index, *draw.sample(others, min(room, len(others)))]
        draw.shuffle(indexes)
        return indexes


class QuestionCollector(Judge):
    """Stands in for a judge while a dimension grades recorded requests. It makes no call."""

    def __init__(self, judge: Judge, answers: Mapping[str, Value]) -> None:
        super().__init__(judge.caller, judge._book)
        self.collected: dict[str, RecordedQuestion] = {}
        self._judge = judge
        self._answers = answers

    async def ask(
        self, questions: Sequence[Question], inquiry: Inquiry, repeat: int = 0, packer: Packer | None = None
    ) -> list[Answer]:
        answers = []
        for index, question in enumerate(questions):
            key = self._backend.key(question, repeat)
            if key in self._answers:
                self.collected[key] = RecordedQuestion(self._judge, key, questions, index, packer)
            answers.append(self._answer(key, question, self._answers.get(key, _UNRECORDED)))
        return answers

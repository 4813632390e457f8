"""What the engine needs from one kind of judge. It asks a backend what it can do, and never which one it is."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from .._model.evaluator import JudgeSpec
from .._model.judgment import Source
from .._model.ports import Question, Quote, Reply, Spend, Value


@dataclass(frozen=True, kw_only=True)
class Abilities:
    #: What its judgments say decided them.
    source: Source
    #: It works in this process and for nothing, so no deadline, budget or limit shared between workers applies.
    local: bool = False
    #: It reads a prompt of any kind. Without this, a backend answers only the questions of rubrics.
    prompted: bool = False
    #: It grades by the similarity of texts, which it gives as `similarity`, so it can also search.
    measures_similarity: bool = False
    #: It can be shown pictures. Without this, a question that has any is `unsupported`.
    takes_pictures: bool = False


class Backend(ABC):
    """Making one is cheap and loads no model, since a replay needs its keys and nothing more."""

    abilities: Abilities
    #: The judge as reports and versions name it.
    spec: JudgeSpec
    #: Stands for everything about the judge that can change an answer.
    identity: str
    #: How many questions it takes at once.
    concurrency: int
    #: `identity` covers the model itself, so it cannot change unnoticed.
    is_pinned = False

    @abstractmethod
    def key(self, question: Question, repeat: int) -> str:
        """Where the answer is kept. It covers `identity`, `repeat` and all of the question that the judge sees."""

    def obstacle(self, question: Question) -> str | None:
        """Why it cannot answer, where that is known without a call. The judgment is then `unsupported`."""
        return None

    @abstractmethod
    async def start(self) -> None:
        """Slow set-up, such as an import, which must not count against a deadline. It runs before every call."""

    async def warm_up(self) -> None:
        """All the set-up that should stay off the clock when calls are timed."""
        await self.start()

    @abstractmethod
    async def call(self, question: Question) -> Reply:
        """One request to the judge. Raises `Fault`."""

    def read(self, question: Question, reply: Reply) -> Value:
        """The answer to keep. Raises `Fault` for a reply that cannot be trusted, though it is paid for."""
        return reply.value or question.parse(reply.text)

    def interpret(self, question: Question, answer: Value) -> Value:
        """The grade that a kept answer amounts to, under settings that are not in its key."""
        return answer

    @abstractmethod
    def estimate(self, question: Question) -> Spend:
        """What a call would cost."""

    def quote(self, question: Question) -> Quote | None:
        """The most that a call can cost. None where the price is unknown."""
        cost = self.estimate(question).cost
        return None if cost is None else Quote(cost)

    @abstractmethod
    async def close(self) -> None:
        """After this it can be used again, on another loop."""

"""What passes between the engine and the outside: questions, replies, a store and recorded answers."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from .evaluator import DimensionSpec, Evaluator, JudgeSpec
from .judgment import Cause
from .request import Request
from .rubric import Rubric

#: A validated answer, as JSON.
Value = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class RubricInput:
    """A rubric's question as data, for a backend that does not read the prompt. It holds what the prompt does."""

    dimension: DimensionSpec
    rubric: Rubric
    #: By path, within the rubric's limits, and without what is empty. Other questions share its values.
    evidence: Mapping[str, Any]
    features: Mapping[str, Any] | None


@dataclass(frozen=True, slots=True)
class Picture:
    """A picture that goes with a question. The question's evidence must name its content, for that is the cache key."""

    #: Gives an address or a data URL. It is called off the loop, and only for a call that is really made.
    url: Callable[[], str]
    #: None for a file.
    address: str | None = None


@dataclass(frozen=True, slots=True)
class Question:
    """One call's worth of work. `instructions` is the fixed part, which is sent first."""

    instructions: str
    evidence: str
    schema: Mapping[str, Any]
    #: From the reply to its answer. Raises `Fault` for a reply that cannot be trusted.
    parse: Callable[[str], Value]
    #: None for a question that is no rubric's, or that packs several.
    rubric_input: RubricInput | None = None
    pictures: Sequence[Picture] = ()
    #: The most tokens that a limit on cost leaves for the reply. A reply that fits is the same, so it is in no key.
    reply_limit: int | None = None

    @property
    def messages(self) -> list[dict[str, str]]:
        return [{"role": "system", "content": self.instructions}, {"role": "user", "content": self.evidence}]


@dataclass(frozen=True, slots=True)
class Spend:
    """None is unknown, which is not free."""

    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cost: float | None = None


@dataclass(frozen=True, slots=True)
class Quote:
    """The most that a call can cost, in dollars."""

    fixed: float
    #: For each token of a reply whose length nothing limits yet.
    per_token: float = 0.0

    def cost(self, reply_tokens: int) -> float:
        return self.fixed + self.per_token * reply_tokens


@dataclass(frozen=True, slots=True)
class Token:
    """One token of a reply, and the likeliest tokens in its place, each with its log-probability."""

    text: str
    candidates: Sequence[tuple[str, Any]]


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    spend: Spend
    #: Set where the provider said that the text is not a whole answer.
    flaw: Cause | None = None
    #: The answer itself, from a backend that computes it and writes no text.
    value: Value | None = None
    #: What was sent besides the prompt.
    parameters: Mapping[str, Any] | None = None
    #: Empty unless log-probabilities were asked for and given.
    tokens: Sequence[Token] = ()
    #: What the server set apart as the model's reasoning. It is never read as an answer.
    reasoning: str = ""
    #: The model that answered, as the provider names it.
    served_model: str | None = None


class Fault(Exception):
    """A call that gave no answer. `retry`: it may pass. `fatal`: no other call to this judge will do better."""

    def __init__(
        self, cause: Cause, message: str, *, retry: bool = False, fatal: bool = False, wait: float | None = None
    ) -> None:
        super().__init__(message)
        self.cause: Cause = cause
        self.retry = retry
        self.fatal = fatal
        #: Seconds that the provider asked for.
        self.wait = wait


class Unreachable(Fault):
    """No connection could be made."""


class Adapted(Fault):
    """The provider refused the form of the request, and the backend will use another from now on."""


class Store(Protocol):
    """Shared by every process of a run, and safe across threads. A failure raises `FatalError`."""

    def get(self, keys: Collection[str]) -> dict[str, str]: ...

    def put(self, entries: Mapping[str, str], ttl: float | None = None) -> None: ...

    def acquire(self, name: str, token: str, limit: int, ttl: float) -> bool:
        """Become one of at most `limit` holders of `name`, for `ttl` seconds."""

    def renew(self, leases: Collection[tuple[str, str]], ttl: float) -> None: ...

    def release(self, name: str, token: str) -> None: ...

    def add(self, counter: str, amount: float) -> float:
        """Add atomically, and give the new total. A counter starts at 0."""

    def take_turn(self, name: str, interval: float) -> float:
        """Book the next of a series of turns `interval` seconds apart, and give the seconds until it."""

    def close(self) -> None: ...


class Recordings(Protocol):
    """The answers in recorded versions."""

    def of_case(self, set_name: str, case: str) -> Mapping[str, Value]:
        """Those recorded with one request, which spares reading a whole version."""

    def request(self, set_name: str, case: str) -> Request | None:
        """As the current version holds it or, failing that, the baseline."""

    def find(self, keys: Collection[str], *, everywhere: bool) -> dict[str, Value]:
        """In the current version and the baseline, or in every version."""

    def evaluators(self, dimension: str) -> list[Evaluator]: ...

    def judges(self) -> list[JudgeSpec]:
        """Of the current version, and then of the baseline."""

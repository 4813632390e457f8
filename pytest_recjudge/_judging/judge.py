"""A judge with its memory: each distinct question is paid for once, whoever asks."""

import asyncio
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache, partial

from .._model.evaluator import Evaluator
from .._model.fingerprint import canonical, digest
from .._model.judge_settings import JudgeSettings
from .._model.judgment import Cause, Source
from .answers import AnswerBook
from .caller import Caller, Failure
from .ports import Comparison, Question, Value

#: From the indexes of several questions to one that asks them all, and whose value is {"answers": [...]}.
Packer = Callable[[Sequence[int]], Question]

_COMPARED = [part.name for part in fields(Comparison)]
_NEEDS_AN_LLM = Failure(
    "unsupported",
    "the embedded judge measures only similarity, and this dimension needs an LLM; "
    "define one under [tool.recjudge.judges] and name it with judge=",
)
# Standing in for these would hide a mistake in the set-up, or spend what the user forbade.
_NO_FALLBACK = frozenset({"auth", "rejected", "budget", "not_recorded"})


@dataclass(frozen=True, slots=True)
class Inquiry:
    """On whose behalf questions are asked. `recorded` holds the answers recorded with that request."""

    set: str
    evaluator: Evaluator
    recorded: Mapping[str, Value] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Answer:
    """`value` is None exactly where there is a `cause`."""

    key: str
    source: Source
    value: Value | None = None
    cause: Cause | None = None
    message: str = ""
    reply: str | None = None
    steps: Mapping[str, Value] | None = None
    fallback: str | None = None


@lru_cache(maxsize=256)
def _key_prefix(judge: str, repeat: int, instructions: str) -> str:
    return digest(canonical([judge, repeat, instructions]), 64)


class Judge:
    """`identity` is the part of the cache key that stands for this judge."""

    def __init__(
        self,
        identity: str,
        settings: JudgeSettings,
        caller: Caller,
        book: AnswerBook,
        fallback: "Judge | None" = None,
        *,
        dry_run: bool = False,
    ) -> None:
        self.spec = caller.usage.judge
        self.caller = caller
        self.is_embedded = settings.encoder is not None
        self.concurrency = caller.concurrency
        #: Keys that were answered without a call, and keys that this process asked for.
        self.found: set[str] = set()
        self.paid: set[str] = set()
        #: While not None, it collects every answer that is used, for a version to record.
        self.journal: dict[str, Value] | None = None
        self._identity = identity
        self._settings = settings
        self._book = book
        self._fallback = fallback
        self._dry_run = dry_run
        self._source: Source = "embedded" if self.is_embedded else "model"
        self._known: dict[str, Value | Failure] = {}
        self._pending: dict[str, asyncio.Task[None]] = {}
        self._kept_parameters: Value | None = None
        # A version that is recorded from the cache says what its answers were asked with, too.
        self._recall_parameters = book.mode == "auto" and not self.is_embedded

    def afresh(self) -> "Judge":
        """The same judge, limits and cache with an empty memory, for one piece of work in a long-lived process."""
        self.caller.recover()
        fallback = self._fallback and self._fallback.afresh()
        return Judge(self._identity, self._settings, self.caller, self._book, fallback, dry_run=self._dry_run)

    def key(self, question: Question, repeat: int) -> str:
        if self.is_embedded:
            compared = question.comparison
            parts = {name: part for name in _COMPARED if (part := getattr(compared, name, None))}
            return digest(canonical([self._identity, repeat, parts]), 32)
        return digest(_key_prefix(self._identity, repeat, question.instructions) + question.evidence, 32)

    async def ask(
        self, questions: Sequence[Question], inquiry: Inquiry, repeat: int = 0, packer: Packer | None = None
    ) -> list[Answer]:
        keys = [self.key(question, repeat) for question in questions]
        recorded = inquiry.recorded
        new = {key: index for index, key in enumerate(keys) if key not in recorded and key not in self._known}
        self.found.update(key for key in keys if key in recorded)
        if new:
            await self._learn(new, questions, inquiry, packer)
        answers = [self._answer(key, recorded[key] if key in recorded else self._known[key]) for key in keys]
        if self._fallback:
            failed = [
                index for index, answer in enumerate(answers) if answer.cause and answer.cause not in _NO_FALLBACK
            ]
            stand_ins = await self._fallback.ask([questions[index] for index in failed], inquiry, repeat)
            for index, answer in zip(failed, stand_ins, strict=True):
                if answer.value is not None:
                    answers[index] = replace(answer, fallback=self._fallback.spec.name)
        return answers

    @property
    def compares(self) -> bool:
        """Whether questions need their `comparison`."""
        return self.is_embedded or (self._fallback is not None and self._fallback.is_embedded)

    def _answer(self, key: str, outcome: Value | Failure) -> Answer:
        if isinstance(outcome, Failure):
            return Answer(key, self._source, cause=outcome.cause, message=outcome.message, reply=outcome.reply)
        if self.journal is not None:
            self.journal[key] = outcome
        return Answer(key, self._source, outcome)

    async def _learn(
        self, new: Mapping[str, int], questions: Sequence[Question], inquiry: Inquiry, packer: Packer | None
    ) -> None:
        if self.is_embedded:
            self._known.update({key: _NEEDS_AN_LLM for key, index in new.items() if not questions[index].comparison})
        unasked = [key for key in new if key not in self._pending and key not in self._known]
        self._remember(self._book.look_up(unasked))
        if self._recall_parameters and self.journal is not None and self.found:
            self._recall_parameters = False
            self.caller.parameters = self.caller.parameters or self._book.parameters(self._identity)
        missing = [key for key in unasked if key not in self._known]
        question_for = partial(one_question, new, questions, packer)
        for group in self._packs(missing, packer):
            if self._book.mode == "replay" or self._dry_run:
                self._decline(group, question_for(group), inquiry)
            else:
                task = asyncio.create_task(self._obtain(group, question_for, inquiry))
                self._pending.update(dict.fromkeys(group, task))
        if tasks := {self._pending[key] for key in new if key not in self._known}:
            # Unlike gather, wait does not cancel work that other requests depend on too.
            await asyncio.wait(tasks)
            for error in [task.exception() for task in tasks]:
                if error:
                    raise error

    def _packs(self, keys: list[str], packer: Packer | None) -> Iterator[list[str]]:
        size = self.spec.pack if packer else 1
        return (keys[start : start + size] for start in range(0, len(keys), size))

    def _remember(self, outcomes: Mapping[str, Value | Failure]) -> None:
        self._known.update(outcomes)
        for key, outcome in outcomes.items():
            if not isinstance(outcome, Failure):
                self.found.add(key)
            elif outcome.fatal:
                self.caller.stopped = outcome

    def _count_misses(self, keys: Sequence[str], inquiry: Inquiry) -> str:
        why = self._book.what_changed(inquiry.set, inquiry.evaluator, remember=not self._dry_run)
        self.caller.usage.misses[f"{inquiry.evaluator.dimension.name}: {why}"] += len(keys)
        return why

    def _decline(self, keys: Sequence[str], question: Question, inquiry: Inquiry) -> None:
        why = self._count_misses(keys, inquiry)
        message = (
            f"no version holds this judgment ({why}). "
            "Record it: run pytest --snapshot-update without --recjudge-mode=replay, and commit the version"
        )
        if self._book.mode != "replay":
            message = "not asked in a dry run"
            estimate = self.caller.backend.estimate(question)
            self.caller.usage.calls += 1
            self.caller.usage.spend(estimate.prompt_tokens, estimate.completion_tokens, estimate.cost)
        self._known.update(dict.fromkeys(keys, Failure("not_recorded", message)))

    async def _obtain(
        self, group: list[str], question_for: Callable[[Sequence[str]], Question], inquiry: Inquiry
    ) -> None:
        sharing, keys = self._book.sharing, group
        while True:
            async with self.caller.places:
                leases = {key: lease for key in keys if (lease := sharing.acquire(f"asking:{key}"))}
                try:
                    # Whoever held the lease before may have finished since the first look.
                    self._remember(self._book.cached(keys))
                    if mine := [key for key in leases if key not in self._known]:
                        self._count_misses(mine, inquiry)
                        await self._pay(mine, question_for(mine))
                finally:
                    for lease in leases.values():
                        sharing.release(lease)
            if keys := [key for key in keys if key not in self._known]:
                await sharing.wait_for([name for key in keys for name in self._book.entry_names(key)])
                self._remember(self._book.cached(keys))
            if not (keys := [key for key in keys if key not in self._known]):
                break
        for key in group:
            del self._pending[key]

    async def _pay(self, keys: Sequence[str], question: Question) -> None:
        outcomes = unpacked(keys, await self.caller.answer(question))
        self._book.save(outcomes)
        if (parameters := self.caller.parameters) and parameters != self._kept_parameters:
            self._book.keep_parameters(self._identity, parameters)
            self._kept_parameters = parameters
        self._known.update(outcomes)
        self.paid.update(keys)

    async def drain(self) -> None:
        """Let the calls in flight finish, since they are paid for, and begin no other."""
        self.caller.draining = True
        if (working := [task for task in self.caller.in_flight if task]) and self._book.sharing.is_working():
            await asyncio.wait(working)

    async def close(self) -> None:
        """After this the judge can be used again, on another loop."""
        await self.caller.close()
        self._pending.clear()


def one_question(
    indexes: Mapping[str, int], questions: Sequence[Question], packer: Packer | None, keys: Sequence[str]
) -> Question:
    return packer([indexes[key] for key in keys]) if packer and len(keys) > 1 else questions[indexes[keys[0]]]


def unpacked(keys: Sequence[str], outcome: Value | Failure) -> dict[str, Value | Failure]:
    if len(keys) > 1 and not isinstance(outcome, Failure):
        return dict(zip(keys, outcome["answers"], strict=True))
    return dict.fromkeys(keys, outcome)

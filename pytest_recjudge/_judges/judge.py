"""A judge with its memory: each distinct question is paid for once, whoever asks."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from .._model.evaluator import SERVED_MODEL, Evaluator
from .._model.judgment import Cause, Source
from .._model.ports import Fault, Question, Value
from .answers import AnswerBook
from .caller import Caller, FailedCall

#: From the indexes of several questions to one that asks them all, and whose value is {"answers": [...]}.
Packer = Callable[[Sequence[int]], Question]
#: From the keys of one or more questions to the one that asks them all.
QuestionMaker = Callable[[Sequence[str]], Question]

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


class Judge:
    """Answers from what was recorded or cached, and asks its caller for the rest. It lives on the engine's loop."""

    def __init__(
        self, caller: Caller, book: AnswerBook, fallback: "Judge | None" = None, *, dry_run: bool = False
    ) -> None:
        self.caller = caller
        self.spec = caller.backend.spec
        self.abilities = caller.backend.abilities
        self.concurrency = caller.backend.concurrency
        #: Keys that were answered without a call, and keys that this process asked for.
        self.found: set[str] = set()
        self.paid: set[str] = set()
        #: While not None, it collects every answer that is used, for a version to record.
        self.journal: dict[str, Value] | None = None
        #: By key, what it answered when it was asked past the cache.
        self.asked_again: dict[str, list[Value]] = {}
        self._backend = caller.backend
        self._book = book
        self._fallback = fallback
        self._dry_run = dry_run
        self._known: dict[str, Value | FailedCall] = {}
        self._pending: dict[str, asyncio.Task[None]] = {}
        self._kept_parameters: Value | None = None
        # A version that is recorded from the cache says what its answers were asked with, too.
        self._recall_parameters = book.mode == "auto" and self.abilities.prompted

    def afresh(self) -> "Judge":
        """The same judge, limits and cache with an empty memory, for one piece of work in a long-lived process."""
        self.caller.recover()
        fallback = self._fallback and self._fallback.afresh()
        return Judge(self.caller, self._book, fallback, dry_run=self._dry_run)

    async def ask(
        self, questions: Sequence[Question], inquiry: Inquiry, repeat: int = 0, packer: Packer | None = None
    ) -> list[Answer]:
        """An answer, or the cause of having none, for each question in order."""
        keys = [self._backend.key(question, repeat) for question in questions]
        outcomes: dict[str, Value | FailedCall] = {}
        new: dict[str, int] = {}
        for index, key in enumerate(keys):
            obstacle = self.obstacle(questions[index])
            if obstacle:
                outcomes[key] = FailedCall("unsupported", obstacle)
            elif key in inquiry.recorded:
                outcomes[key] = inquiry.recorded[key]
                self.found.add(key)
            elif key not in self._known:
                new[key] = index
        if new:
            await self._learn(new, questions, inquiry, packer)
        answers = []
        for key, question in zip(keys, questions, strict=True):
            outcome = outcomes[key] if key in outcomes else self._known[key]
            answers.append(self._answer(key, question, outcome))
        if self._fallback:
            await _stand_in(self._fallback, answers, questions, inquiry, repeat)
        return answers

    async def ask_aside(self, question: Question) -> Value | None:
        """An answer that no score depends on. It is cached and never recorded, and a failure to get it is no fault."""
        if self._book.mode == "replay" or self._dry_run:
            return None
        key = self._backend.key(question, 0)
        kept = self._known.get(key) or self._book.cached([key]).get(key)
        if kept:
            return None if isinstance(kept, FailedCall) else kept
        async with self.caller.places:
            outcome = (await self.caller.attempt_aside(question)).outcome
        if isinstance(outcome, Fault):
            return None
        self._known[key] = outcome
        self._book.save({key: outcome})
        return outcome

    def keep(self, key: str, finding: Value) -> None:
        """Cache and record what was found out about this judge, as if it were an answer."""
        if self._book.mode != "replay" and not self._dry_run:
            self._book.save({key: finding})
        if self.journal is not None:
            self.journal[key] = finding

    def has_just_given(self, key: str, answer: Value) -> bool:
        """Whether this process paid for that very answer."""
        known = self._known.get(key)
        if key not in self.paid or known is None or isinstance(known, FailedCall):
            return False
        return known.items() <= answer.items()

    def interpret(self, question: Question, answer: Value) -> Value:
        return {**self._backend.interpret(question, answer), **_served_model(answer)}

    def obstacle(self, question: Question) -> str | None:
        """Why it cannot answer, where that is known without a call."""
        if question.pictures and not self.abilities.takes_pictures:
            return f"the judge {self.spec.name} cannot see pictures; name a vision model with judge="
        return self._backend.obstacle(question)

    def _answer(self, key: str, question: Question, outcome: Value | FailedCall) -> Answer:
        source = self.abilities.source
        if isinstance(outcome, FailedCall):
            return Answer(key, source, cause=outcome.cause, message=outcome.message, reply=outcome.reply)
        value = self.interpret(question, outcome)
        if self.journal is not None:
            self.journal[key] = value
        return Answer(key, source, value)

    async def _learn(
        self, new: Mapping[str, int], questions: Sequence[Question], inquiry: Inquiry, packer: Packer | None
    ) -> None:
        """Returns when every key of `new` is known. `new` gives each key's index among `questions`."""
        unasked = [key for key in new if key not in self._pending]
        self._remember(self._book.look_up(unasked))
        if self._recall_parameters and self.journal is not None and self.found:
            self._recall_parameters = False
            self.caller.parameters = self.caller.parameters or self._book.parameters(self._backend.identity)
        question_for = partial(one_question, new, questions, packer)
        for group in self._packs(self._unknown(unasked), packer):
            if self._book.mode == "replay" or self._dry_run:
                self._decline(group, question_for(group), inquiry)
            else:
                task = asyncio.create_task(self._obtain(group, question_for, inquiry))
                self._pending.update(dict.fromkeys(group, task))
        tasks = {self._pending[key] for key in self._unknown(new)}
        if not tasks:
            return
        # Unlike gather, wait does not cancel work that other requests depend on too.
        await asyncio.wait(tasks)
        # Each is fetched, or asyncio would log those after the first as never retrieved.
        errors = [task.exception() for task in tasks]
        for error in errors:
            if error:
                raise error

    def _unknown(self, keys: Iterable[str]) -> list[str]:
        return [key for key in keys if key not in self._known]

    def _packs(self, keys: list[str], packer: Packer | None) -> Iterator[list[str]]:
        size = self.spec.pack if packer else 1
        return (keys[start : start + size] for start in range(0, len(keys), size))

    def _remember(self, outcomes: Mapping[str, Value | FailedCall]) -> None:
        self._known.update(outcomes)
        for key, outcome in outcomes.items():
            if not isinstance(outcome, FailedCall):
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
        self._known.update(dict.fromkeys(keys, FailedCall("not_recorded", message)))

    async def _obtain(self, group: list[str], question_for: QuestionMaker, inquiry: Inquiry) -> None:
        """Makes every key of `group` known, and pays for each at most once over all processes that share the store.

        Only the holder of a key's lease asks for it, and it saves the outcome before it lets go. Everyone else waits
        for that outcome. If the holder dies, its lease lapses and a waiter takes over: the one case of paying twice.
        Within a process, `_pending` sees to it that one task works on a key.
        """
        waiting = group
        while waiting:
            async with self.caller.places:
                await self._pay_for_unclaimed(waiting, question_for, inquiry)
            waiting = self._unknown(waiting)
            if waiting:
                await self._wait_for_others(waiting)
                waiting = self._unknown(waiting)
        for key in group:
            del self._pending[key]

    async def _pay_for_unclaimed(self, keys: Sequence[str], question_for: QuestionMaker, inquiry: Inquiry) -> None:
        sharing = self._book.sharing
        leases = {}
        try:
            for key in keys:
                lease = sharing.acquire(f"asking:{key}")
                if lease:
                    leases[key] = lease
            # Whoever held a lease before may have finished since the first look.
            self._remember(self._book.cached(keys))
            mine = self._unknown(leases)
            if mine:
                self._count_misses(mine, inquiry)
                await self._pay(mine, question_for(mine))
        finally:
            for lease in leases.values():
                sharing.release(lease)

    async def _wait_for_others(self, keys: Sequence[str]) -> None:
        entries = [name for key in keys for name in self._book.entry_names(key)]
        await self._book.sharing.wait_for(entries)
        self._remember(self._book.cached(keys))

    async def _pay(self, keys: Sequence[str], question: Question) -> None:
        outcomes = unpacked(keys, await self.caller.answer(question))
        self._book.save(outcomes)
        parameters = self.caller.parameters
        if parameters and parameters != self._kept_parameters:
            self._book.keep_parameters(self._backend.identity, parameters)
            self._kept_parameters = parameters
        self._known.update(outcomes)
        self.paid.update(keys)

    async def drain(self) -> None:
        """Let the calls in flight finish, since they are paid for, and begin no other."""
        self.caller.draining = True
        working = [task for task in self.caller.in_flight if task]
        if working and self._book.sharing.is_working():
            await asyncio.wait(working)

    async def close(self) -> None:
        """After this the judge can be used again, on another loop."""
        await self.caller.close()
        self._pending.clear()


async def _stand_in(
    fallback: Judge, answers: list[Answer], questions: Sequence[Question], inquiry: Inquiry, repeat: int
) -> None:
    """Replaces each failure in `answers` that the fallback judge may and can make up for."""
    failed = [index for index, answer in enumerate(answers) if answer.cause and answer.cause not in _NO_FALLBACK]
    stand_ins = await fallback.ask([questions[index] for index in failed], inquiry, repeat)
    for index, answer in zip(failed, stand_ins, strict=True):
        if answer.value is not None:
            answers[index] = replace(answer, fallback=fallback.spec.name)


def one_question(
    indexes: Mapping[str, int], questions: Sequence[Question], packer: Packer | None, keys: Sequence[str]
) -> Question:
    if packer and len(keys) > 1:
        return packer([indexes[key] for key in keys])
    return questions[indexes[keys[0]]]


def unpacked(keys: Sequence[str], outcome: Value | FailedCall) -> dict[str, Value | FailedCall]:
    if len(keys) > 1 and not isinstance(outcome, FailedCall):
        return {key: answer | _served_model(outcome) for key, answer in zip(keys, outcome["answers"], strict=True)}
    return dict.fromkeys(keys, outcome)


def _served_model(answer: Value) -> dict[str, str]:
    return {SERVED_MODEL: answer[SERVED_MODEL]} if SERVED_MODEL in answer else {}

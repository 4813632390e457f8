"""An LLM that is asked for the level alone, and whose grade is read from that one token's probabilities."""

import math
from bisect import bisect_right
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from .._model.errors import InputError
from .._model.fingerprint import fingerprint
from .._model.judge_settings import JudgeSettings
from .._model.ports import Adapted, Fault, Question, Reply, RubricInput, Token, Value
from .._model.text import one_line
from .._rubrics import prompts
from .chat import ChatBackend, Transport
from .faults import ProviderError
from .token_limit import with_token_limit

# Some tokenizers write a space as a token of its own before a digit.
_REPLY_TOKENS = 2
# The most that some providers give.
_FEWEST_CANDIDATES = 5
#: With less than this on the levels, the model was about to say something else.
_LEAST_MASS = 0.8
# Rounding in a server's arithmetic can carry a sum a little past one.
_MOST_MASS = 1.02
_DIGITS = range(10)
#: What some providers give for every token that was not sampled, beside 0 for the one that was.
_PLACEHOLDER = -9999


class ProbabilityBackend(ChatBackend):
    """The probabilities are what is paid for and kept. Cut points apply afterwards, so changing them costs no call.

    A question that is no rubric's has no levels to read, and is answered in writing.
    """

    def __init__(self, name: str, settings: JudgeSettings, transport: Transport) -> None:
        super().__init__(name, settings, transport)
        reading: dict[str, Any] = {"reading": settings.reading}
        if settings.cuts:
            reading["cuts"] = settings.cuts
        self.spec = replace(
            self.spec,
            fingerprint=fingerprint([self.spec.fingerprint, reading]),
            params={**settings.params, **reading},
        )
        self._instructions: dict[str, str] = {}
        self._has_given_probabilities = False
        self._gives_few_candidates = False

    def key(self, question: Question, repeat: int) -> str:
        if question.rubric_input is None:
            return super().key(question, repeat)
        return self._key_of(self._instructions_for(question.rubric_input), question.evidence, repeat)

    def obstacle(self, question: Question) -> str | None:
        obstacle = super().obstacle(question)
        if obstacle or question.rubric_input is None:
            return obstacle
        name, levels = question.rubric_input.dimension.name, question.rubric_input.rubric.levels
        if any(level not in _DIGITS for level in levels):
            return (
                f"a level is read from one token, so it must be one digit, and {name} has {list(levels)}; "
                "number them from 0 to 9, or use a judge that reads the written reply"
            )
        cuts = self._settings.cuts.get(name)
        if cuts and len(cuts) != len(levels) - 1:
            return f"{len(levels)} levels need {len(levels) - 1} cut points; set cuts.{name}"
        return None

    async def call(self, question: Question) -> Reply:
        if question.rubric_input is None:
            return await super().call(question)
        asked = replace(question, instructions=self._instructions_for(question.rubric_input))
        levels = question.rubric_input.rubric.levels
        candidates = _FEWEST_CANDIDATES if self._gives_few_candidates else max(_FEWEST_CANDIDATES, len(levels) + 2)
        params = with_token_limit(self._settings.params, _REPLY_TOKENS)
        reply = await self.complete(asked, {"top_logprobs": candidates, **params, "logprobs": True}, as_json=False)
        # It is cut off on purpose.
        return replace(reply, flaw=None) if reply.flaw == "truncated" else reply

    def written_params(self) -> dict[str, Any]:
        params = super().written_params()
        # OpenAI refuses it in a call that asks for no log-probabilities.
        params.pop("top_logprobs", None)
        return params

    def read(self, question: Question, reply: Reply) -> Value:
        if question.rubric_input is None:
            return super().read(question, reply)
        if not has_probabilities(reply.tokens):
            raise self._no_probabilities()
        if reply.reasoning.strip():
            raise Fault("invalid_reply", "the reply begins with reasoning; turn the model's thinking off")
        self._has_given_probabilities = True
        return {"probabilities": level_probabilities(reply.tokens, question.rubric_input.rubric.levels)}

    def interpret(self, question: Question, answer: Value) -> Value:
        if question.rubric_input is None:
            return answer
        name, levels = question.rubric_input.dimension.name, list(question.rubric_input.rubric.levels)
        try:
            probabilities = {level: float(answer["probabilities"][str(level)]) for level in levels}
        except (KeyError, TypeError, ValueError):
            raise InputError(
                f"A stored answer for {name} lacks its probabilities. "
                "Record the version again with --recjudge-mode=refresh, or clear the cache."
            ) from None
        return _grade(probabilities, self._settings.cuts.get(name))

    def reply_tokens(self, question: Question) -> int | None:
        return _REPLY_TOKENS if question.rubric_input else super().reply_tokens(question)

    def _adapt(self, error: ProviderError, params: Mapping[str, Any], form: str, had_system_role: bool) -> None:
        chosen_here = "top_logprobs" not in self._settings.params
        if chosen_here and params.get("top_logprobs", 0) > _FEWEST_CANDIDATES and error.refuses_parameter("logprobs"):
            self._gives_few_candidates = True
            raise Adapted("rejected", "so many candidates were refused") from None
        super()._adapt(error, params, form, had_system_role)

    def _instructions_for(self, rubric_input: RubricInput) -> str:
        definition = rubric_input.dimension.fingerprint
        if definition not in self._instructions:
            self._instructions[definition] = prompts.level_instructions(rubric_input.rubric)
        return self._instructions[definition]

    def _no_probabilities(self) -> Fault:
        if self._has_given_probabilities:
            # A gateway may hand one call to a provider that gives none.
            return Fault("invalid_reply", "this reply came with no log-probabilities", retry=True)
        message = (
            "its reply came with no log-probabilities, or with only 0 and -9999. "
            "If the model thinks before it answers, turn that off; "
            'if it gives none, remove reading = "probabilities"'
        )
        return Fault("unsupported", message, fatal=True)


def has_probabilities(tokens: Sequence[Token]) -> bool:
    logprobs = [logprob for token in tokens for _, logprob in token.candidates]
    only_placeholders = _PLACEHOLDER in logprobs and all(logprob in (0, _PLACEHOLDER) for logprob in logprobs)
    return bool(logprobs) and not only_placeholders


def level_probabilities(tokens: Sequence[Token], levels: Collection[int]) -> dict[str, float]:
    """Each level's share of the probability that the first word gives to the levels. Raises `Fault`.

    What follows a sampled space or newline counts only as far as the model was likely to write one.
    """
    mass = {str(level): 0.0 for level in levels}
    reached = 1.0
    for token in tokens:
        blank = 0.0
        for text, logprob in token.candidates:
            # "2" and " 2" are two tokens for one level.
            if text.strip() in mass:
                mass[text.strip()] += reached * _probability(logprob)
            elif not text.strip():
                blank += _probability(logprob)
        if token.text.strip() or sum(mass.values()) >= _LEAST_MASS:
            break
        reached *= blank
    words = [token for token in tokens if token.text.strip()]
    first = words[0] if words else tokens[0]
    total = sum(mass.values())
    if total > _MOST_MASS:
        raise Fault("invalid_reply", f"the levels' probabilities add up to {total:.2f}, which is more than 1")
    if total < _LEAST_MASS:
        share = f"{total:.1%} of the first token's probability is on the levels, and {_LEAST_MASS:.0%} is needed"
        raise Fault("invalid_reply", f"only {share}; {_advice(first, mass)}")
    if len(words) > 1 and words[1].text[0].isdigit():
        raise Fault(
            "invalid_reply", f"the reply begins {one_line(first.text + words[1].text, 20)!r}, which is no level"
        )
    return {level: round(share / total, 4) for level, share in mass.items()}


def _advice(first: Token, levels: Collection[str]) -> str:
    if first.text.strip() in levels:
        return 'the model nearly wrote something else. Use a larger model, or remove reading = "probabilities"'
    return f"the reply begins {one_line(first.text, 20)!r}. If the model thinks before it answers, turn that off"


def _probability(logprob: object) -> float:
    if logprob is None:
        # JSON has no minus infinity.
        return 0.0
    # A comparison with NaN is false.
    if isinstance(logprob, int | float) and logprob <= math.log(_MOST_MASS):
        return math.exp(logprob)
    raise Fault("invalid_reply", f"{one_line(repr(logprob), 20)} is not a log-probability")


def _grade(probabilities: Mapping[int, float], cuts: Sequence[float] | None) -> Value:
    levels = list(probabilities)
    total = sum(probabilities.values())
    expected = round(sum(level * share for level, share in probabilities.items()) / total, 4)
    shares = ", ".join(f"{level}: {share:.0%}" for level, share in probabilities.items())
    reason = f"expected level {expected:.2f}, from the probabilities {shares}"
    if cuts:
        score = levels[bisect_right(cuts, expected)]
        reason += f" (cuts {', '.join(f'{cut:g}' for cut in cuts)})"
    else:
        # Of two that are as likely, never the kinder.
        score = max(levels, key=probabilities.__getitem__)
    return {
        "score": score,
        "reason": reason,
        "expected": expected,
        "confidence": round(1 - probabilities[levels[0]], 4),
        "probabilities": {str(level): share for level, share in probabilities.items()},
    }

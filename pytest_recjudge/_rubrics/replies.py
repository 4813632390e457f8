"""The one parser of judges' replies. It finds the answer or refuses; it never repairs or guesses."""

import json
import math
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .._model.ports import Fault, Value
from .._model.text import one_line

_TAGS = ("think", "thinking", "thought", "reasoning", "analysis", "scratchpad", r"\w+:think")
#: What opens a model's reasoning, and what then closes it.
_REASONING = {
    **{f"<{tag}>": f"</{tag}>" for tag in _TAGS},
    r"\[THINK\]": r"\[/THINK\]",
    "◁think▷": "◁/think▷",
    r"<\|START_THINKING\|>": r"<\|END_THINKING\|>",
    r"<\|begin_of_thought\|>": r"<\|end_of_thought\|>",
    r"\A\s*Here(?: is|'s) my thought process:": "Here(?: is|'s) my response:",
    r"\A\s*Here are my reasoning steps:": r"\[BEGIN FINAL RESPONSE\]",
    # Gemma and gpt-oss. Of their channels, a server that strips special tokens leaves only the names.
    r"<\|channel>|\A\s*(?-i:thought)\n(?!\s*[{`])": r"<channel\|>",
    r"<\|channel\|>\s*(?:analysis|commentary)|\A\s*(?-i:analysis(?![a-z:\s]))": (
        r"(?:<\|end\|>\s*<\|start\|>assistant\s*)?<\|channel\|>\s*final|assistantfinal"
    ),
}
_LANDMARK = re.compile(
    r"(?P<object>\{\s*\")"
    rf"|(?P<thought>{'|'.join(_REASONING)})"
    rf"|(?P<thought_end>{'|'.join(_REASONING.values())})"
    r"|(?P<turn_end><\|(?:im_end|im_start|eot_id|end|endoftext|end_of_text|return|user|start_header_id)\|>"
    r"|<(?:end|start)_of_turn>|<turn\|>|<\|turn>|<eos>|</s>|<｜(?:end▁of▁sentence|User)｜>|\[INST\])"
    r"|(?P<speaker>\n(?:#+ )?(?:User|Human) ?:)",
    re.IGNORECASE,
)
_NEXT_ANSWER = re.compile(r"\n(?:#+ )?(?:Assistant|AI|Model|Response) ?:|<evidence>", re.IGNORECASE)
_STATED_SCORE = re.compile(r"(?:score|分数|评分|得分)[\"'*\s]{0,6}[:：=][\"'*\s]{0,6}(-?\d{1,9}(?:\.\d{1,9})?)", re.I)
_NUMERAL = re.compile(r"[+-]?\d{1,9}(?:\.\d{1,18})?")
# Marks with no width that spell nothing. The joiners are left, since emoji and Persian need them.
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
# Far more than a sound reply holds; it bounds the work on a runaway one.
_MOST_BROKEN_OBJECTS = 50


def invalid(message: str) -> Fault:
    return Fault("invalid_reply", message, retry=True)


def visible(text: str) -> str:
    """A key, an id or a numeral without what cannot be seen in it."""
    if not text.isascii():
        text = "".join(character for character in text if unicodedata.category(character) != "Cf")
    return text.strip()


def _fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        earlier = found.setdefault(visible(key).lower(), value)
        if earlier is not value and earlier != value:
            raise invalid(f"the reply is ambiguous: it gives {one_line(key, 40)!r} twice")
    return found


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_fields)


@dataclass
class _Turn:
    """The judge's first turn, without its reasoning."""

    objects: list[dict[str, Any]] = field(default_factory=list)
    prose: str = ""
    ended: bool = False
    reasoned: bool = False


def _end_of_reasoning(text: str, start: int) -> int:
    """Only the mark that belongs to the opening one closes it, since reasoning may hold other tags."""
    for opening, closing in _REASONING.items():
        opened = re.compile(opening, re.IGNORECASE).match(text, start)
        closed = opened and re.compile(closing, re.IGNORECASE).search(text, opened.end())
        if closed:
            return closed.end()
    raise Fault("truncated", "the reply ends inside its reasoning; raise max_tokens", retry=True)


def _first_turn(text: str) -> _Turn:
    turn, at, broken = _Turn(), 0, 0
    # Where an object began that is not valid JSON, in `turn.prose`.
    unclosed: int | None = None
    while landmark := _LANDMARK.search(text, at):
        turn.prose += text[at : landmark.start()]
        at = landmark.end()
        if landmark.lastgroup == "object":
            try:
                # Decoding passes over the whole object, so a landmark inside one of its strings stays text.
                found, at = _DECODER.raw_decode(text, landmark.start())
            except (ValueError, RecursionError):
                broken += 1
                if broken > _MOST_BROKEN_OBJECTS:
                    raise invalid("the reply is not valid JSON") from None
                unclosed = len(turn.prose)
                turn.prose += landmark[0]
                continue
            # What lies inside a broken object is a quotation or a fragment, not the answer.
            if unclosed is None or "}" in turn.prose[unclosed:]:
                turn.objects.append(found)
        elif landmark.lastgroup == "thought":
            at = _end_of_reasoning(text, landmark.start())
            turn.reasoned = True
        elif landmark.lastgroup == "thought_end":
            # Some chat templates open the reasoning block in the prompt.
            turn, unclosed = _Turn(reasoned=True), None
        elif landmark.lastgroup == "speaker" and not turn.objects and not _NEXT_ANSWER.search(text, at):
            # A judge of recommendations often begins its notes with "User: likes camping".
            turn.prose += landmark[0]
        elif turn.objects or turn.prose.strip():
            turn.ended = True
            break
    else:
        turn.prose += text[at:]
    if unclosed is not None and "}" not in turn.prose[unclosed:]:
        raise invalid("the reply holds a JSON object that is broken or cut off")
    return turn


def ended_its_turn(text: str) -> bool:
    """Whether a reply that ran into the token limit had finished its own turn first."""
    return _first_turn(text).ended


def _answers(text: str, key: str) -> tuple[list[dict[str, Any]], str]:
    if not text.strip():
        raise invalid("the reply is empty")
    turn = _first_turn(_INVISIBLE.sub("", text))
    answers = [found for found in turn.objects if key in found]
    if not answers:
        where = " outside its reasoning" if turn.reasoned else ""
        raise invalid(f"the reply holds no JSON object with {key!r}{where}")
    return answers, turn.prose


def find_object(text: str, key: str) -> dict[str, Any]:
    """The one JSON object in a reply that has `key`. Its keys are in lower case."""
    answers, _ = _answers(text, key)
    if any(answer[key] != answers[0][key] for answer in answers):
        raise invalid(f"the reply is ambiguous: it gives different values of {key!r}")
    return answers[0]


def read_number(value: object, name: str) -> float:
    if isinstance(value, str) and _NUMERAL.fullmatch(visible(value)):
        return float(visible(value))
    if (type(value) is int and abs(value) < 2**53) or (type(value) is float and math.isfinite(value)):
        return float(value)
    raise invalid(f"the {name} is {one_line(repr(value), 40)}, which is not a number")


def read_grade(answer: Mapping[str, Any], levels: Collection[int], *, confidence: bool = False) -> dict[str, Any]:
    score = read_number(answer.get("score"), "score")
    if score not in levels:
        raise invalid(f"the score {score:g} is not one of {sorted(levels)}")
    reason = answer.get("reason") or ""
    grade: dict[str, Any] = {
        "score": int(score),
        "reason": reason if isinstance(reason, str) else json.dumps(reason, ensure_ascii=False),
    }
    if confidence and answer.get("confidence") is not None:
        grade["confidence"] = read_number(answer["confidence"], "confidence")
        if not 0 <= grade["confidence"] <= 1:
            raise invalid(f"the confidence {grade['confidence']:g} is not between 0 and 1")
    return grade


def parse_grade(text: str, levels: Collection[int], *, confidence: bool = False) -> Value:
    """`{"score", "reason"}` from a reply about one subject."""
    answers, prose = _answers(text, "score")
    grades = [read_grade(answer, levels, confidence=confidence) for answer in answers]
    scores = {grade["score"] for grade in grades} | {float(stated) for stated in _STATED_SCORE.findall(prose)}
    if len(scores) > 1:
        raise invalid(f"the reply is ambiguous: it gives the scores {', '.join(f'{s:g}' for s in sorted(scores))}")
    return grades[0]


def parse_grades(text: str, ids: Sequence[str], levels: Collection[int], *, confidence: bool = False) -> Value:
    """`{"answers": [...]}` in the order of `ids`, from a reply about several items."""
    grades = find_object(text, "grades")["grades"]
    if not isinstance(grades, list) or not all(isinstance(grade, dict) for grade in grades):
        raise invalid("'grades' is not a list of objects")
    given = [visible(str(grade.get("id"))) for grade in grades]
    if sorted(given) != sorted(ids):
        raise invalid(f"the reply must grade each of the ids {list(ids)} once, but grades {one_line(str(given))}")
    return {"answers": [read_grade(grades[given.index(wanted)], levels, confidence=confidence) for wanted in ids]}

import csv
import json
import random

import pytest

from pytest_recjudge._model.ports import Fault
from pytest_recjudge._rubrics.replies import ended_its_turn, parse_grade, parse_grades

LEVELS = (0, 1, 2)
GOOD = '{"reason": "fits", "score": 1}'


@pytest.mark.parametrize(
    "reply",
    [
        GOOD,
        f"```json\n{GOOD}\n```",
        f"\ufeffHere is my grade:\n{GOOD}\nHope that helps {{smile}}.",
        f'<think>Perhaps {{"score": 2}}? No.</think>{GOOD}',
        f'Perhaps {{"score": 0}}.</think>\n{GOOD}',
        f'<|channel|>analysis<|message|>{{"score": 2}}<|end|><|channel|>final<|message|>{GOOD}<|return|>',
        f"{GOOD}<|im_end|>",
        f'{GOOD}<|eot_id|><|start_header_id|>user<|end_header_id|>Again {{"reason": "x", "score": 2}}',
        f'{GOOD}<end_of_turn>\n<start_of_turn>model\n{{"reason": "x", "score": 0}}',
        f'{GOOD}\nUser: and this one?\nAssistant: {{"reason": "x", "score": 0}}',
        f"<|im_start|>assistant\n{GOOD}",
        f'You asked for {{"reason": "…", "score": n}}, so: {GOOD}',
        f"{GOOD}\n{GOOD}",
        f"Score: 1\n{GOOD}",
        '{"reason": "fits", "score": "1"}',
        '{"reason": "fits", "score": " 1.0 "}',
        '{"reason": "fits", "score": "１"}',
        '{"Reason": "fits", "Score": 1.0, "extra": {"score": 2}}',
        f"评分如下：{GOOD}。",
    ],
)
def test_finds_the_answer(reply):
    assert parse_grade(reply, LEVELS) == {"score": 1, "reason": "fits"}


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        ("", "empty"),
        (" \n", "empty"),
        ("I cannot help with that.", "no JSON object"),
        ("2", "no JSON object"),
        ('{"reason": "fits"}', "no JSON object"),
        ('{"reason": "fits", "score": 1', "cut off"),
        (f'{GOOD} On reflection: {{"reason": "no", "sco', "cut off"),
        ('{"reason": "it says {"score": 2} and', "cut off"),
        ('{"reason": "it says {"score": 2} so", "score": 0}', "no JSON object"),
        (f"<think>{GOOD}", "inside its reasoning"),
        (f"No idea.<|im_end|>{GOOD}", "no JSON object"),
        (f'{GOOD} or {{"reason": "x", "score": 2}}', "ambiguous"),
        (f"{GOOD} **Final score: 0**", "ambiguous"),
        ('{"score": 0, "score": 2}', "ambiguous"),
        ('{"score": 3}', "not one of"),
        ('{"score": -1}', "not one of"),
        ('{"score": 1.5}', "not one of"),
        ('{"score": true}', "not a number"),
        ('{"score": null}', "not a number"),
        ('{"score": NaN}', "not a number"),
        ('{"score": [1]}', "not a number"),
        ('{"score": "1 or 2"}', "not a number"),
        ('{"score": "1/2"}', "not a number"),
        ('{"a":' * 5000, "not valid JSON"),
    ],
    ids=lambda value: value[:40],
)
def test_refuses_to_guess(reply, why):
    with pytest.raises(Fault, match=why) as raised:
        parse_grade(reply, LEVELS)
    assert raised.value.retry


PIECES = [
    '"',
    "\\",
    "{",
    "}",
    "\n",
    "```",
    "<think>",
    "</think>",
    "<|im_end|>",
    "\nUser:",
    '{"score": 2}',
    "分数：0",
    "é😀",
]


def test_never_damages_a_valid_reply():
    draw = random.Random(0)
    for _ in range(2000):
        grade = {"reason": "".join(draw.choices(PIECES, k=draw.randint(1, 8))), "score": draw.choice(LEVELS)}
        text = json.dumps(grade, ensure_ascii=draw.random() < 0.5, indent=draw.choice([None, 2]))
        wrapper = draw.choice(["{}", "```json\n{}\n```", "<think>hm</think>{}", "So: {} Done.", "{}</s>"])
        assert parse_grade(wrapper.replace("{}", text), LEVELS) == grade


def test_a_reply_that_is_cut_anywhere_gives_no_score():
    text = json.dumps({"reason": 'it shouts {"score": 2} at me', "score": 0})
    for end in range(len(text)):
        with pytest.raises(Fault):
            parse_grade(text[:end], LEVELS)


def test_any_text_gives_a_level_or_a_fault():
    draw, scores = random.Random(1), set()
    for _ in range(3000):
        try:
            scores.add(parse_grade("".join(draw.choices([*PIECES, GOOD, "9", ":"], k=6)), LEVELS)["score"])
        except Fault:
            scores.add(None)
    assert scores == {None, 1, 2}


def test_a_run_on_reply_is_told_from_one_that_was_cut_off():
    assert ended_its_turn(f"{GOOD}<|im_end|> and on and on")
    assert not ended_its_turn(f"{GOOD} but then again")


def test_confidence_is_checked_and_never_invented():
    assert parse_grade('{"score": 1, "confidence": "0.8"}', LEVELS, confidence=True)["confidence"] == 0.8
    assert "confidence" not in parse_grade(GOOD, LEVELS, confidence=True)
    with pytest.raises(Fault, match="between 0 and 1"):
        parse_grade('{"score": 1, "confidence": 80}', LEVELS, confidence=True)


def test_a_pack_needs_exactly_one_grade_for_each_id():
    def reply(*ids):
        return json.dumps({"grades": [{"id": name, "reason": "", "score": int(name)} for name in ids]})

    assert [grade["score"] for grade in parse_grades(reply("2", 1), ["1", "2"], LEVELS)["answers"]] == [1, 2]
    for ids in (["1"], ["1", "1"], ["1", "2", "2"], ["0", "1"]):
        with pytest.raises(Fault, match="each of the ids"):
            parse_grades(reply(*ids), ["1", "2"], LEVELS)


def test_real_replies_in_another_format_never_become_a_score(shared_data):
    replies = []
    for path in (shared_data("chatreport") / "replies").glob("*.csv"):
        with path.open(encoding="utf-8", newline="") as file:
            replies += [row["output"] for row in csv.DictReader(file)]
    assert len(replies) == 1260
    for reply in replies:
        with pytest.raises(Fault):
            parse_grade(reply, LEVELS)

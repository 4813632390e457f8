"""How often the sample takes an unchanged judge for changed, and how often it sees a change."""

import asyncio
import random
from functools import partial

import pytest

from pytest_recjudge._judges.consistency import recheck


def share_found(runs, questions, then, now):
    """`then` and `now` give a score from a question's true level and a source of chance."""

    async def one_run(seed):
        draw = random.Random(seed)

        async def ask(level):
            return {"score": now(level, draw)}

        levels = draw.choices([0, 1, 2], [1, 2, 7], k=questions)
        return (await recheck([({"score": then(level, draw)}, partial(ask, level)) for level in levels])).changed

    async def all_runs():
        return [await one_run(seed) for seed in range(runs)]

    return sum(asyncio.run(all_runs())) / runs


def noisy(noise, kinder=0.0):
    def score(level, draw):
        if draw.random() < kinder:
            return 2
        return draw.randrange(3) if draw.random() < noise else level

    return score


@pytest.mark.parametrize("questions", [6, 40, 200])
@pytest.mark.parametrize("noise", [0.02, 0.1, 0.3, 1])
def test_a_noisy_judge_is_taken_for_changed_in_at_most_2_percent_of_500_runs(questions, noise):
    assert share_found(500, questions, noisy(noise), noisy(noise)) <= 0.02


@pytest.mark.parametrize(("questions", "noise", "least"), [(20, 0, 0.95), (200, 0, 0.95), (200, 0.2, 0.85)])
def test_a_judge_that_now_gives_full_marks_is_found(questions, noise, least):
    assert share_found(100, questions, noisy(noise), noisy(noise, kinder=1)) >= least


def test_a_judge_that_is_kinder_to_a_rare_level_alone_is_found():
    assert share_found(100, 200, noisy(0), lambda level, draw: max(level, 1)) >= 0.98

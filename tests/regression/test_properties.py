"""Small, ragged, random runs: both gates must give a verdict that can be stored, and never a careless pass."""

import json
import random
from dataclasses import replace

from pytest_recjudge import assert_experiment, assert_no_regression

from .runs import evaluator, gather, outcome, result

FAULTS = ["timeout", "fallback", "fetch_failed"]
TRIALS = 150


def ragged(rng, label, size, faults, model="a"):
    by = [evaluator(model=model), evaluator("calm", kind="goal", scope="list", model=model)]
    grades = rng.choice([[0], [2], [0, 1, 2], [1, 2, 2]]) * 5 + rng.choice([[], [], ["missing_input"], faults])
    results = []
    for n in range(size):
        scores = rng.choices(grades, k=rng.choice([1, 3, 3, 3]))
        one = result(
            f"r{n}",
            [(by[0], scores), (by[1], scores[:1])],
            items=list("abc") if model != "a" else [f"{label}{place}" for place in range(len(scores))],
            user=f"u{n % 7}",
            arm=["control", "new"][n % 2],
            tags=["odd"] * (n % 3 > 0),
            behavior={f"{label}0": {"click": n % 2}},
        )
        results.append(replace(one, dimensions={}, error="boom") if faults and rng.random() < 0.02 else one)
    return gather(label, results)


def test_a_new_fault_never_passes():
    rng = random.Random(0)
    verdicts = set()
    for _ in range(TRIALS):
        size = rng.choice([1, 2, 3, 8, 20])
        old, new = ragged(rng, "v1", size, []), ragged(rng, "v2", size, FAULTS)
        gate = outcome(assert_no_regression, new, old)
        json.dumps(gate.data, allow_nan=False)
        verdicts.add(gate.verdict)
        if any(one.error for one in new) or any(j.fallback or j.status.endswith("failed") for j in new.judgments):
            assert not gate.passed
    assert verdicts == {"held", "inconclusive", "probably_worse", "regressed", "incomplete"}


def test_moved_scores_of_another_judge_never_pass_unchecked():
    rng = random.Random(1)
    for _ in range(TRIALS):
        size = rng.choice([1, 2, 8])
        old, new = ragged(rng, "v1", size, FAULTS, "b"), ragged(rng, "v2", size, FAULTS, "c")
        gate = outcome(assert_no_regression, new, old)
        json.dumps(gate.data, allow_nan=False)
        assert not gate.passed or not any(one["evaluator"]["moved"] for one in gate.data["dimensions"])


def test_an_experiment_passes_only_with_a_higher_goal():
    rng = random.Random(2)
    passes = 0
    for trial in range(TRIALS):
        size = rng.choice([2, 3, 8, 30])
        versions = {"baseline": ragged(rng, "v1", size, FAULTS)} if trial % 2 else {}
        gate = outcome(assert_experiment, ragged(rng, "v2", size, FAULTS), **versions)
        json.dumps(gate.data, allow_nan=False)
        if gate.passed:
            passes += 1
            goal = gate.data["treatments"][0]["checks"][0]
            assert (goal["name"], goal["after"] > goal["before"]) == ("calm", True)
    assert passes

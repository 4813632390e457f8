"""Runs, gates and rubrics as plain Python objects."""

import pickle
from pathlib import Path

import pytest

import pytest_recjudge.rubrics
from pytest_recjudge import Gate, GateFailure, assert_scores, evaluate
from pytest_recjudge._files.config import load_config
from pytest_recjudge._files.rubrics import load_dimension
from pytest_recjudge._stats.percentile import percentile

REQUESTS = [{"id": "r1", "items": [{"id": "a"}], "truth": ["a", "b"]}]


def test_in_tells_whether_a_dimension_was_judged(project):
    run = evaluate(REQUESTS, ["recall@1"])
    [result] = run
    assert ("recall@1" in run, "recall@1" in result, result in run) == (True, True, True)
    assert ("diversity" in run, "diversity" in result) == (False, False)


def test_runs_and_failures_can_be_pickled(project):
    run = pickle.loads(pickle.dumps(evaluate(REQUESTS, ["recall@1"])))
    with pytest.raises(GateFailure) as failure:
        assert_scores(run, {"recall@1": 1})
    copy = pickle.loads(pickle.dumps(failure.value))
    assert isinstance(copy.gate, Gate)
    assert (str(copy), copy.gate.data["dimensions"]["recall@1"]["score"]) == (str(failure.value), 0.5)


def test_a_copied_built_in_rubric_is_the_same_evaluator(project):
    built_in = load_dimension(load_config(), "diversity").spec.fingerprint
    text = (Path(pytest_recjudge.rubrics.__file__).parent / "en/diversity.toml").read_text(encoding="utf-8")
    assert '"pytest_recjudge.rubrics._functions.diversity:rule"' in text
    project.write("golden/rubrics/diversity.toml", text)
    assert load_dimension(load_config(), "diversity").spec.fingerprint == built_in


def test_a_declared_version_stands_for_the_source_of_a_rule(project):
    def fingerprint(docstring, **fields):
        project.write("golden/rules.py", f"def rule(evidence):\n    {docstring!r}\n    return 2, 'fine'\n")
        project.rubric("tone", rule="rules:rule", **fields)
        return load_dimension(load_config(), "tone").spec.fingerprint

    assert fingerprint("first") != fingerprint("reworded")
    assert fingerprint("first", version=1) == fingerprint("reworded", version=1) != fingerprint("first", version=2)


def test_a_percentile_is_a_value_that_occurred():
    times = [0.1] * 19 + [5.0]
    assert (percentile(times, 50), percentile(times, 95), percentile(times, 99)) == (0.1, 0.1, 5.0)
    assert percentile([], 95) is None

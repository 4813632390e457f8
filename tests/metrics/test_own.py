"""A user's own metrics."""

from dataclasses import replace

import numpy as np
import pytest

from pytest_recjudge import RecjudgeError, assert_scores, evaluate, load_version, metric
from pytest_recjudge._report.json_report import read_json
from pytest_recjudge._scoring.statistics import own_figures

from .conftest import gate_of, ids_of, users


def total(request):
    return sum(int(item.id) for item in request.items)


def distinct(requests):
    return len({item.id for request in requests for item in request.items})


def run_of(dimension, items_of, requests=12):
    return evaluate(users(requests), [dimension], recommender=lambda request: items_of(int(request.id[1:])))


@pytest.mark.parametrize(
    ("answer", "status", "score", "reason"),
    [
        (-1e6, "scored", -1e6, ""),
        (np.float32(0.5), "scored", 0.5, ""),
        (np.True_, "scored", 1, ""),
        ((3, "three"), "scored", 3, "three"),
        (None, "missing_input", None, "mine returned None"),
        (float("nan"), "judge_failed", None, "return a finite number"),
        ("3", "judge_failed", None, "mine returned '3'"),
        (11, "judge_failed", None, "outside its scale"),
    ],
)
def test_only_a_number_becomes_a_score(answer, status, score, reason):
    [found] = evaluate(users(1, items=[1]), [metric(lambda request: answer, name="mine", high=10)]).judgments
    assert (found.status, found.score) == (status, score)
    assert reason in found.reason


@pytest.mark.parametrize("scope", ["request", "set"])
def test_a_function_that_raises_fails_the_gate_by_name(scope):
    broken = metric(lambda _: 1 / 0, name="broken", scope=scope)
    gate = gate_of(run_of(broken, lambda n: [n]), run_of(broken, lambda n: [n]))
    assert gate.verdict == "incomplete"
    assert "broken raised ZeroDivisionError" in "\n".join(gate.lines)


def test_a_metric_of_a_reranker_sees_truth_and_logged_behaviour_and_changes_nothing():
    def dwell(request):
        return request.behavior[request.items.pop(0).id]["dwell"] * len(request.truth)

    most = metric(lambda requests: max(map(dwell, requests)), name="most", scope="set")
    requests = users(3, items=[1, 2], truth=[1, 2], behavior={"2": {"dwell": 30}})
    run = evaluate(requests, [dwell, most], recommender=lambda request: [2, 1])
    assert (run["dwell"].score, run["most"].score) == (60, 60)
    assert ids_of(run.results["r0"]) == ["2", "1"]


@pytest.mark.parametrize(("lower_is_better", "verdict"), [(True, "regressed"), (False, "held")])
def test_the_gate_knows_which_way_is_worse(lower_is_better, verdict):
    mine = metric(total, lower_is_better=lower_is_better)
    old, new = run_of(mine, lambda n: [1000 + n]), run_of(mine, lambda n: [1200 + 2 * n])
    assert gate_of(new, old, dimensions=[mine]).verdict == verdict


def test_an_edited_helper_is_a_change_of_evaluator():
    weights = {"all": 1}
    mine = metric(lambda request: total(request) * weights["all"], name="mine")
    old = run_of(mine, lambda n: [1000 + n])
    weights["all"] = 2
    assert gate_of(run_of(mine, lambda n: [500 + n]), old).verdict in ("unreviewed", "regressed")


def test_a_function_of_the_set_is_gated_with_an_interval():
    mine = metric(distinct, scope="set")
    old, new = run_of(mine, lambda n: [n, n // 2 + 50], 30), run_of(mine, lambda n: [n // 2, n // 2 + 50], 30)
    [change] = gate_of(new, old).data["dimensions"]
    assert (change["verdict"], change["before"], change["after"]) == ("regressed", 45, 30)
    assert change["lists_part"]["low"] < -15 < change["lists_part"]["high"] < 0
    assert assert_scores(old, {"distinct": 45}).passed


def test_where_the_function_is_not_at_hand_its_figure_is_stored_or_undefined(project):
    project.set(users(8))
    source = """
    @metric(scope="set")
    def distinct(requests):
        return len({item.id for request in requests for item in request.items})

    @pytest.mark.recjudge("feed", [distinct, "gini"], recommender=lambda request: [int(request.id[1:]) // SHARING])
    def test_record(rec_result, rec_snapshot):
        assert rec_result == rec_snapshot
    """
    for version, sharing in (("v1", "1"), ("v2", "4")):
        project.tests(source.replace("SHARING", sharing))
        project.report("--snapshot-update", f"--recjudge-version={version}")[0].assert_outcomes(passed=8)
    own_figures.clear()
    old, new = load_version("v1", "feed"), load_version("v2", "feed")
    [reported] = read_json(project.root / "report.json").runs
    assert (old["distinct"].score, new["distinct"].score, reported["distinct"].score) == (8, 2, 2)
    assert gate_of(new, old).data["dimensions"][0]["verdict"] == "regressed"

    new = replace(new, results={case: result for case, result in new.results.items() if case != "r7"})
    assert (new["distinct"].score, new["gini"].score is None) == (None, False)
    assert gate_of(new, old, dimensions="distinct", allow="sameness").verdict == "incomplete"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "needs a name"),
        ({"name": "a", "scope": "all"}, "request, set"),
        ({"name": "a", "low": 1, "high": 1}, "low"),
    ],
)
def test_a_wrong_definition_is_refused_at_once(arguments, message):
    with pytest.raises(RecjudgeError, match=message):
        metric(lambda request: 1, **arguments)

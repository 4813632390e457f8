import random
from collections import Counter
from copy import deepcopy

import pytest

from pytest_recjudge import RecjudgeError
from pytest_recjudge._model.request import Request
from pytest_recjudge.simulation import assert_actions, assert_direction, assert_population, simulate
from pytest_recjudge.simulation._actions import accuracy
from pytest_recjudge.simulation._behavior import Parameter, user_key
from pytest_recjudge.simulation._logs import Row

from . import world

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def held_out(log, model):
    fitted = set(model.fit.users)
    return [request for request in log if user_key(Request(id="r", user=request["user"])) not in fitted]


def misfitted(model, **values):
    """As if a fit had given these, so that only the check's own figures can fail it."""
    wrong = {name: Parameter(value=value, standard_error=0.1) for name, value in values.items()}
    return type(model)(appeal=model.appeal, parameters=model.parameters | wrong, fit=model.fit)


def test_a_true_model_passes_on_users_that_it_never_saw(model, log, root):
    actions, population = assert_actions(model, log, root=root), assert_population(model, log, root=root)
    clicks = actions.data["actions"]["click"]
    assert clicks["base rate"]["auc"]["value"] == pytest.approx(0.5)
    assert clicks["simulator"]["auc"]["low"] > clicks["popularity"]["auc"]["high"]
    assert set(population.data["shapes"]) == {"clicks per user", "position curve", "category mix"}
    assert set(population.data["rates"]) == {"click", "dislike", "leave"}
    for gate in (actions, population):
        assert gate.data["users"] == 500 - len(model.fit.users)
        assert f"Left out {len(model.fit.users)} users that the model was fitted to." in gate.notes
        assert "never a substitute" in gate.notes[0]


@pytest.mark.parametrize("check", [assert_actions, assert_population])
def test_users_of_the_fit_are_no_evidence(check, model, log, held_out, root, failure):
    others = {request["id"] for request in held_out}
    gate = failure(check, model, [request for request in log[:200] if request["id"] not in others], root=root)
    assert gate.verdict == "incomplete"
    assert "0 held-out users" in gate.summary


@pytest.mark.parametrize("check", [assert_actions, assert_population])
def test_an_uncalibrated_model_cannot_pass_even_if_it_is_true(check, held_out, root, failure):
    assert failure(check, world.TRUTH, held_out, root=root).verdict == "uncalibrated"


@pytest.mark.parametrize("check", [assert_actions, assert_population])
def test_a_failed_appeal_is_not_left_out_in_silence(check, model, held_out, root, failure):
    broken = deepcopy(held_out)
    broken[0]["user"]["interests"] = []
    assert failure(check, model, broken, root=root).verdict == "incomplete"


def test_a_simulator_that_is_too_positive_fails_the_population(model, held_out, root, failure):
    gate = failure(assert_population, model.assuming(click_base=model["click_base"] + 0.5), held_out, root=root)
    assert gate.verdict == "failed"
    assert "more often than logged ones" in gate.summary
    assert gate.data["rates"]["click"]["bias"]["low"] > 0.15


@pytest.mark.parametrize(
    ("wrong", "fault"),
    [
        ({"click_position": 0.3, "click_base": -2.3}, "position curve"),
        ({"click_repetition": 0, "click_fatigue": 0, "click_base": -2.0}, "drifts by +"),
        ({"leave_base": -4}, "leave"),
    ],
)
def test_the_right_mean_does_not_hide_a_wrong_shape(model, held_out, root, failure, wrong, fault):
    assert fault in failure(assert_population, misfitted(model, **wrong), held_out, root=root).summary


def test_a_wrong_category_mix_fails(model, held_out, root, failure):
    changed = deepcopy(held_out)
    for request in changed:
        for item, signals in request["behavior"].items():
            signals["click"] *= item[0] not in "ab"
    assert "category mix" in failure(assert_population, model, changed, root=root).summary


def test_a_model_that_ranks_backwards_or_is_miscalibrated_fails_on_actions(model, held_out, root, failure):
    backwards = misfitted(model, click_appeal=-2, click_position=0.9, click_repetition=1)
    assert "is below 0.6" in failure(assert_actions, backwards, held_out, root=root).summary
    eager = failure(assert_actions, misfitted(model, click_base=0), held_out, root=root)
    assert eager.data["faults"][0].startswith("calibration error")


def test_accuracy_agrees_with_its_definitions():
    chance = random.Random(0)
    predicted = [round(chance.random(), 1) for _ in range(3000)]
    rows = [Row(str(n % 50), {}, chance.random() < p / 2) for n, p in enumerate(predicted)]
    found, happened = accuracy(rows, predicted), [row.happened for row in rows]
    yes, no = (Counter(p for p, y in zip(predicted, happened, strict=True) if y == side) for side in (True, False))
    in_order = sum(yes[a] * no[b] * ((a > b) + (a == b) / 2) for a in yes for b in no)
    assert found.auc.value == pytest.approx(in_order / yes.total() / no.total())
    squares = sum(n * (1 - p) ** 2 for p, n in yes.items()) + sum(n * p**2 for p, n in no.items())
    assert found.brier == pytest.approx(squares / 3000)
    assert found.calibration_error == pytest.approx(0.25, abs=0.02)
    assert accuracy(rows, [sum(happened) / 3000] * 3000).calibration_error == pytest.approx(0, abs=1e-9)


def worse(n):
    """The same few posts in every round."""
    return lambda request: world.POSTS[n : n + 2]


def test_direction(model, root, failure):
    people, options = world.users(25, "new"), {"rounds": 3, "root": root}
    losers = [worse(n) for n in range(5)]
    past = {f"test {n}": (world.varied, loser) for n, loser in enumerate(losers)}
    assert assert_direction(model, people, past, **options).data["right"] == 5

    few = failure(assert_direction, model, people, {"only": past["test 0"]}, **options)
    assert (few.verdict, few.data["by_luck"]) == ("inconclusive", 0.5)

    mixed = {"upset": (losers[0], world.varied), "tie": (world.stuck, lambda request: world.stuck(request))}
    gate = failure(assert_direction, model, people, mixed, **options)
    assert (gate.verdict, [one["pick"] for one in gate.data["experiments"]]) == ("failed", ["wrong", "none"])

    assert (
        failure(assert_direction, model, people, {"x": (world.varied, lambda _: [])}, **options).verdict == "incomplete"
    )
    with pytest.raises(RecjudgeError, match="count twice"):
        assert_direction(model, people, {"a": past["test 0"], "b": past["test 0"]}, **options)


def test_a_simulation_is_a_log(model, root):
    run = simulate(world.users(100, "new"), world.exploring, model=model, rounds=4, root=root)
    assert assert_actions(model, run).passed

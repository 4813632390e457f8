import json
from copy import deepcopy

import pytest

from pytest_recjudge import RecjudgeError
from pytest_recjudge.simulation import BehaviorModel, fit_behavior, simulate

from . import world


@pytest.fixture
def fit(log, root):
    """On the first part of the log, changed."""

    def fitted(change=lambda request: None, **options):
        requests = deepcopy(log[:400])
        for request in requests:
            change(request)
        return fit_behavior(requests, **{"appeal": "taste", "holdout": 0, "root": root, **options})

    return fitted


def keeping(keep):
    def change(request):
        request["behavior"] = {
            item: {name: value for name, value in signals.items() if keep(name, value)}
            for item, signals in request["behavior"].items()
        }

    return change


def test_known_parameters_are_recovered(model):
    assert model.calibrated
    assert set(model.assumed) == {"memory", "tiring"}
    for name, parameter in model.parameters.items():
        if not parameter.assumed:
            assert abs(parameter.value - world.TRUTH[name]) < 3 * parameter.standard_error, name
    # These are known well enough that staying at the default assumption would show.
    for name in (
        "click_base",
        "click_appeal",
        "click_position",
        "dislike_base",
        "dislike_appeal",
        "dislike_repetition",
    ):
        assert abs(model[name] - world.TRUTH[name]) < abs(BehaviorModel()[name] - world.TRUTH[name]) / 3, name


def test_the_fit_is_the_maximum_likelihood():
    import numpy as np

    from pytest_recjudge.simulation._logistic import fit_weights
    from pytest_recjudge.simulation._logs import Row

    # Two groups, for which the answer is known in closed form: 30 of 100, and 60 of 100.
    rows = [Row("u", {"base": 1, "x": x}, n < k) for x, k in ((0, 30), (1, 60)) for n in range(100)]
    found = fit_weights(rows, {"base": 0.0, "x": 0.0}, {})
    assert found["base"].value == pytest.approx(np.log(30 / 70), abs=5e-3)
    assert found["x"].value == pytest.approx(np.log(60 / 40 * 70 / 30), abs=5e-3)
    assert found["x"].standard_error == pytest.approx(np.sqrt(1 / 30 + 1 / 70 + 1 / 60 + 1 / 40), abs=5e-3)


def test_what_the_log_cannot_show_stays_assumed(fit):
    def change(request):
        keeping(lambda name, _: name == "click")(request)
        request.update(ordered=False, time=None)

    model = fit(change, assume={"click_repetition": -0.25})
    assert model.calibrated
    assert {name for name in model.parameters if name not in model.assumed} == {"click_base", "click_appeal"}
    assert model["click_repetition"] == -0.25
    assert model.assumed["click_position"] == "the log does not keep the order shown"
    assert model.assumed["leave_base"] == model.assumed["dislike_base"] == "not logged"


def test_leaving_is_read_from_gaps_only_in_whole_sessions(fit):
    no_signal = keeping(lambda name, _: name != "leave")
    assert "leave_base" in fit(no_signal).assumed
    whole = fit(no_signal, whole_sessions=True)
    assert "leave_base" not in whole.assumed
    assert whole.fit.rates["leave"] == pytest.approx(len(whole.fit.users) / 400, abs=1e-5)
    # The requests are a minute apart, so each is now a session.
    assert fit(no_signal, whole_sessions=True, session_gap=0.5).fit.rates["leave"] == 1


def test_a_missing_signal_is_not_a_zero_unless_the_user_says_so(fit):
    sparse = keeping(lambda name, value: value or name == "leave")
    with pytest.raises(RecjudgeError, match="absent_is_zero"):
        fit(sparse)
    assert fit(sparse, absent_is_zero=True).parameters == fit().parameters


def test_an_appeal_that_never_varies_leaves_the_model_uncalibrated(fit):
    def change(request):
        renamed = {item["id"]: f"z{n}" for n, item in enumerate(request["items"][:1])}
        request["user"]["interests"] = ["a"]
        request["items"] = [{"id": new} for new in renamed.values()]
        request["behavior"] = {new: request["behavior"][old] for old, new in renamed.items()}

    model = fit(change)
    assert not model.calibrated
    assert "click_appeal" in model.assumed


def test_items_without_appeal_stop_the_fit(fit):
    def change(request):
        if request["user"]["id"] == "u3":
            request["user"]["interests"] = []

    with pytest.raises(RecjudgeError, match=r"got no appeal score, such as u3-round-1 #1.*missing_input"):
        fit(change)
    assert "Left out" in fit(change, max_lost=0.1).fit.notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"click": "clik"}, "Did you mean 'click'"),
        ({"assume": {"click_apeal": 1}}, "Did you mean 'click_appeal'"),
        ({"assume": {"memory": 2}}, "memory is 2"),
        ({"appeal": "diversity"}, "needs an item dimension"),
        ({"holdout": 1}, "holdout is 1"),
    ],
)
def test_mistakes_are_named(fit, options, message):
    with pytest.raises(RecjudgeError, match=message):
        fit(**options)


def test_the_file_round_trips_and_names_no_user(model, tmp_path):
    model.save(tmp_path / "model.json")
    assert BehaviorModel.load(tmp_path / "model.json").model_dump() == model.model_dump()
    assert '"u1"' not in (tmp_path / "model.json").read_text()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data.update(format=2), "Upgrade pytest-recjudge"),
        (lambda data: data.pop("parameters"), "not a behaviour model"),
        (lambda data: data["parameters"].pop("memory"), "memory is missing"),
        (lambda data: data["parameters"]["memory"].pop("assumed"), "neither fitted nor assumed"),
        (lambda data: data["parameters"]["memory"].update(value=float("nan")), "finite"),
        (lambda data: data["parameters"]["tiring"].update(value=3), "tiring is 3"),
    ],
)
def test_a_damaged_file_is_refused(model, tmp_path, damage, message):
    model.save(path := tmp_path / "model.json")
    damage(data := json.loads(path.read_text()))
    path.write_text(json.dumps(data))
    with pytest.raises(RecjudgeError, match=f"model.json.*{message}"):
        BehaviorModel.load(path)


def test_the_model_is_bound_to_its_evaluator(model, tmp_path):
    (tmp_path / "golden/rubrics").mkdir(parents=True)
    (tmp_path / "golden/rubrics/taste.toml").write_text(world.RUBRIC.replace("A little.", "Somewhat."))
    with pytest.raises(RecjudgeError, match="the rubric or the judge's settings have changed"):
        simulate(world.users(1), world.varied, model=model, root=tmp_path)

"""A run as arrays: several training runs, and metrics that are added to a finished run."""

import pytest

from pytest_recjudge import RecjudgeError, Recommender, evaluate, load_version
from pytest_recjudge._metrics.builtin import with_metrics
from pytest_recjudge._metrics.names import against_truth
from pytest_recjudge._scoring.to_columns import columns_of

from .conftest import ids_of, users


def always(*items):
    return lambda request: list(items)


def scores_by_training_run(run, name):
    return [one.scores[name].score.tolist() for one in columns_of(run).training_runs]


@pytest.mark.parametrize("samples", [1, 2])
def test_each_training_run_has_columns_of_its_own(samples):
    recipe = [Recommender(always(*items), samples=samples) for items in ("ab", "ba", "cb")]
    run = evaluate(users(3, truth=["a"], items=["a", "b", "c"]), ["mrr@2", "gini"], recommender=recipe)
    assert scores_by_training_run(run, "mrr@2") == [[score] * 3 * samples for score in (1, 0.5, 0)]
    assert run["mrr@2"].score == 0.5
    assert ids_of(run.results["r0"]) == ["a", "b"]


def test_a_failure_names_its_training_run():
    def broken(request):
        raise KeyError("weights")

    run = evaluate(users(2, truth=["a"]), ["hit@1"], recommender=[always("a"), broken, always("b")])
    assert "the recommender broken raised KeyError" in run.results["r0"].error


@pytest.mark.parametrize("recipe", [[], [always("a")] * 2, [always("a"), Recommender(always("b"), samples=2)]])
def test_what_is_not_several_training_runs_is_refused(recipe):
    with pytest.raises(RecjudgeError, match="training runs"):
        evaluate(users(2, truth=["a"]), ["hit@1"], recommender=recipe)


def test_training_runs_are_recorded_and_replayed(project):
    project.pytester.makepyfile(
        test_it="""
        import pytest
        users = [{"id": f"r{n}", "truth": ["a"]} for n in range(3)]

        @pytest.mark.recjudge(users, ["mrr@2"], recommender=[lambda _: ["a", "b"], lambda _: ["b", "a"]], name="s")
        def test_it(rec_run, rec_snapshot):
            assert rec_run == rec_snapshot
        """
    )
    project.pytester.runpytest("--snapshot-update", "--recjudge-version=v1").assert_outcomes(passed=1)
    project.pytester.runpytest("--recjudge-mode=replay", "--recjudge-version=v1").assert_outcomes(passed=1)
    assert scores_by_training_run(load_version("v1", "s"), "mrr@2") == [[1] * 3, [0.5] * 3]


def test_a_metric_that_is_added_later_equals_one_that_was_asked_for():
    requests, recipe = users(3, truth=["a"]), [always("a", "b"), always("b", "a")]
    run = evaluate(requests, ["gini"], recommender=recipe)
    added = with_metrics(run, ["ndcg@2"])
    assert added.results == evaluate(requests, ["gini", "ndcg@2"], recommender=recipe).results
    assert run.dimensions == ["gini"]
    assert [against_truth(one.spec) for one in columns_of(added).scores.values()] == [False, True]

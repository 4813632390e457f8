"""Two generative recommenders on RecIF-Bench's six local tasks, with no judge. The data is synthetic."""

from pathlib import Path

import pytest

from pytest_recjudge import assert_no_regression, assert_scores, evaluate, recif

RESULTS = Path(__file__).parent / "recif"
LOCAL_TASKS = ["video", "ad", "product", "interactive", "label_cond", "label_pred"]

# Six generations a sample keep these files small. The benchmark's own depths, the default, are 1 and 32.
K = (1, 6)

video = pytest.mark.recjudge(recif.task("video", RESULTS / "candidate", k=K))


def scored(model, task):
    return evaluate(recif.task(task, RESULTS / model, k=K))


@pytest.mark.parametrize("task", LOCAL_TASKS)
def test_the_candidate_is_no_worse_than_the_baseline(task):
    assert_no_regression(scored("candidate", task), scored("baseline", task), strict=True)


def test_going_back_to_the_baseline_is_caught():
    """Take out `pytest.raises` to read the diagnosis."""
    with pytest.raises(AssertionError, match="auc fell"):
        assert_no_regression(scored("baseline", "label_pred"), scored("candidate", "label_pred"))


@video
def test_floor(rec_run):
    assert_scores(rec_run, {"pass@6": 0.8, "pid_recall@6": 0.5})


@video
def test_outputs(rec_run, rec_snapshot):
    """A recorded version can stand in for a baseline's files."""
    assert rec_run == rec_snapshot


@video
def test_no_regression(rec_run):
    assert_no_regression(rec_run)

"""The truth, the catalogue and the requests change too. Neither hides a worse feed, nor fails the same one."""

import json
import pickle

import pytest

from pytest_recjudge import assert_no_regression, evaluate, metric
from pytest_recjudge._model.errors import InputError

from .runs import outcome, text

pytestmark = pytest.mark.usefixtures("project")

USERS = range(40)
RUINED = range(15)


@metric
def size(request):
    return len(request.items)


def listed(user, ruined=()):
    return [f"miss{user}" if user in ruined else f"liked{user}", f"second{user}", f"third{user}"]


def request(n, ruined=(), **fields):
    user = {"id": f"u{n}", "history": [f"seen{n % 4}"]}
    return {"id": f"r{n}", "user": user, "items": listed(n, ruined), "truth": [f"liked{n}"], **fields}


def logged(ruined=(), each=lambda n: {}):
    return [request(n, ruined, **each(n)) for n in USERS]


def gate(old, new, dimensions=(size,), catalogs=(None, None), **options):
    before = evaluate(old, list(dimensions), catalog=catalogs[0], **options)
    after = evaluate(new, list(dimensions), catalog=catalogs[1], **options)
    return outcome(assert_no_regression, after, before)


def catalog(project, name, without=(), **fields):
    ids = {item for n in USERS for item in [*listed(n), f"seen{n % 4}"]} - set(without)
    rows = [{"id": item, "category": f"c{len(item) % 2}", **fields} for item in sorted(ids)]
    return project.write(f"{name}.jsonl", "".join(json.dumps(row) + "\n" for row in rows))


@pytest.mark.parametrize("truth", [None, [], {"other": 0}])
@pytest.mark.parametrize("dimension", [size, "ndcg@3"], ids=str)
def test_a_truth_with_no_item_is_taken_from_the_baseline(truth, dimension):
    def emptied(n):
        return {"truth": truth} if n in RUINED else {}

    assert gate(logged(), logged(RUINED, emptied), [dimension]).verdict == "regressed"
    assert gate(logged(), logged((), emptied), [dimension]).verdict == "held"


def test_a_truth_that_can_no_longer_be_read_fails():
    found = gate(logged(), logged(RUINED, lambda n: {"truth": [{"id": f"liked{n}"}]} if n in RUINED else {}))
    assert found.verdict == "incomplete"
    assert "The truth of 15 requests (r0, r1, r2, 12 more) can no longer be read" in found.summary


def test_a_truth_of_another_kind_is_said_to_go_unchecked():
    requests = logged(each=lambda n: {"truth": [{"answer": n}]})
    found = gate(requests, requests)
    assert found.verdict == "held"
    assert "The truth was not checked" in text(found)


def test_a_primary_measure_that_is_0_on_both_sides_has_not_held():
    requests = logged(each=lambda n: {"truth": [f"sku-liked{n}"]})
    found = gate(requests, requests, ["ndcg@3"])
    assert found.verdict == "incomplete"
    assert "spell ids alike" in found.summary


def test_unordered_lists_of_any_length_are_checked_against_the_truth():
    def shuffled(ruined):
        return logged(each=lambda n: {"ordered": False, "items": listed(n, ruined) + [f"more{n}"] * (n in RUINED)})

    assert "truth (recall@4) fell from 1.00 to 0.6" in gate(shuffled(()), shuffled(RUINED)).summary


def test_the_truth_is_checked_where_all_requests_have_one_user_id():
    def guest(n):
        return {"user": {"id": "guest"}}

    assert not gate(logged((), guest), logged(RUINED, guest)).passed
    assert gate(logged(RUINED, guest), logged((), guest)).passed


def test_a_new_truth_is_not_put_down_to_the_catalogue(project):
    catalogs = catalog(project, "old", title="Old"), catalog(project, "new", title="New")
    refreshed = logged(each=lambda n: {"truth": [f"third{n}"]})
    assert gate(logged(), refreshed, ["ndcg@3"], catalogs).verdict == "held"


def test_a_retired_row_of_a_catalogue_with_no_titles_is_taken_from_the_baseline(project):
    catalogs = catalog(project, "old"), catalog(project, "new", without=["seen0"])
    assert gate(logged(), logged(), ["calibration"], catalogs).verdict == "held"


def test_a_reranker_is_given_the_items_of_requests_that_left_an_unrecorded_baseline():
    found = gate(logged(), logged()[15:], recommender=lambda request: request.items[::-1])
    assert (found.verdict, found.data["pairing"]["paired"]) == ("held", len(USERS))


def test_a_pickled_run_is_not_compared_across_two_truths():
    edited = logged(RUINED, lambda n: {"truth": listed(n, RUINED)[:1]})
    old, ruined, hidden = (
        pickle.loads(pickle.dumps(evaluate(requests, ["ndcg@3"]))) for requests in (logged(), logged(RUINED), edited)
    )
    assert outcome(assert_no_regression, ruined, old).verdict == "regressed"
    with pytest.raises(InputError, match="changed in 15 requests"):
        assert_no_regression(hidden, old)


def test_the_gate_says_which_requests_were_asked_again_and_why_one_has_no_list():
    def recommend(request):
        if request.id == "r0":
            raise KeyError("u0 has left")
        return request.items

    old = evaluate(logged(), [size], recommender=lambda request: request.items)
    found = outcome(assert_no_regression, evaluate(logged()[2:], [size], recommender=recommend), old)
    assert found.verdict == "incomplete"
    assert "changed or dropped 2 requests (r0, r1)" in text(found)
    assert "u0 has left" in text(found)


@pytest.fixture
def sampled(project):
    """Gives a run of which a judge saw ten users."""
    project.write("hit_judge.py", "def grade(rubric, evidence):\n    return 2 * ('miss' not in str(evidence)), ''\n")
    project.configure({"main": {"model": "python/hit_judge:grade"}}, judge="main")
    project.rubric("quality")

    def run(users, ruined=()):
        def recommend(asked):
            return [{"id": item, "title": item} for item in listed(int(asked.id[1:]), ruined)]

        return evaluate([request(n, truth=None) for n in users], ["quality"], recommender=recommend, sample=10)

    return run


def test_a_sample_follows_the_users_who_were_replaced(sampled):
    old = sampled(USERS)
    assert assert_no_regression(sampled(range(40, 80)), old).passed
    assert outcome(assert_no_regression, sampled(range(40, 80), USERS), old).verdict == "regressed"


def test_a_must_pass_request_outside_the_sample_has_not_passed(sampled):
    old = sampled(USERS)
    outside = next(n for n in USERS if "quality" not in old.results[f"r{n}"])
    found = outcome(assert_no_regression, sampled(USERS, [outside]), old, must_pass=f"r{outside}")
    assert found.verdict == "incomplete"
    assert "which sample= left out" in found.summary


def test_a_job_that_now_serves_new_users_is_not_failed_for_it(project):
    def job(users):
        rows = "".join(f"u{n},{item},{rank}\n" for n in users for rank, item in enumerate(listed(n), 1))
        lists = project.write(f"lists{len(users)}.csv", f"user_id,item_id,rank\n{rows}")
        return evaluate(logged(), ["ndcg@3"], recommender=lists)

    assert assert_no_regression(job(USERS), job(USERS[:28])).passed
    assert not outcome(assert_no_regression, job(USERS[:28]), job(USERS)).passed
    assert not outcome(assert_no_regression, job(USERS), job(USERS[:10])).passed

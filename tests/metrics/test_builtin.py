"""The built-in metrics."""

import random
from itertools import combinations
from math import sqrt
from runpy import run_path
from statistics import fmean

import pytest

from pytest_recjudge import GateFailure, RecjudgeError, Recommender, assert_experiment, evaluate

from ..conftest import CHECKOUT
from .conftest import gate_of, users

#: What `benchmarks/metrics_peers.py --cases 100` gets from ranx 0.3.21, with gains, and from RecTools 0.19.0.
RANX = {
    "hit@5": 0.400000000000,
    "precision@5": 0.106666666667,
    "recall@5": 0.142222222222,
    "mrr@5": 0.219777777778,
    "map@5": 0.080074074074,
    "ndcg@5": 0.124687731839,
}
RECTOOLS = {
    "auc": 0.113370201323,
    "hit@5": 0.442857142857,
    "precision@5": 0.108571428571,
    "recall@5": 0.139285714286,
    "mrr@5": 0.259285714286,
    "map@5": 0.066924603175,
    "ndcg@5": 0.153925785310,
    "popularity@5": 5.135666666667,
    "coverage@5": 0.157000000000,
}


@pytest.mark.parametrize(("expected", "graded"), [(RANX, True), (RECTOOLS, False)], ids=["ranx", "RecTools"])
def test_they_agree_with_the_peers(expected, graded):
    benchmark = run_path(str(CHECKOUT / "benchmarks" / "metrics_peers.py"))
    found = benchmark["ours"](benchmark["make_cases"](100, 0, graded=graded), list(expected))
    assert {name: fmean(scores.values()) for name, scores in found.items()} == pytest.approx(expected, abs=1e-9)


def judgment(name, catalog=None, **request):
    return evaluate([{"id": "r", **request}], [name], catalog=catalog).judgments[0]


@pytest.mark.parametrize(
    ("name", "request_fields"),
    [
        ("mrr@2", {"truth": [1], "ordered": False}),
        ("map@2", {"truth": [1], "ordered": False}),
        ("auc", {"truth": [1], "ordered": False}),
        ("auc", {"truth": [1, 2]}),
        ("popularity", {}),
        ("long_tail", {}),
        ("calibration", {"user": {"history": [3]}}),
        ("author_gini", {}),
        ("gini@1", {"ordered": False}),
    ],
)
def test_what_cannot_be_measured_has_no_score(name, request_fields):
    found = judgment(name, items=[1, 2], **request_fields)
    assert (found.status, found.score) == ("missing_input", None)


def test_precision_is_judged_where_there_is_a_query(project, judge_server):
    project.use(judge_server)
    fields = {"items": [{"id": "a", "title": "A"}, {"id": "b", "title": "B"}], "truth": ["b"]}
    by_truth, judged = judgment("precision@2", **fields), judgment("precision@2", query="q", **fields)
    assert (by_truth.score, by_truth.source, judged.score, judged.source) == (0.5, "rule", 1, "model")


def test_calibration_is_the_overlap_of_the_categories_shares(items):
    found = judgment("calibration@4", items, items=[0, 4, 8, 1, 2], user={"history": [12, 5, 9, 6]})
    assert (found.score, found.reason) == (0.5, "c0 is 25% of the history and 75% of the list")


def test_the_long_tail_is_counted_in_the_whole_sets_histories():
    requests = [{"id": n, "items": ["hit", n, "new"], "user": {"id": n, "history": ["hit", n]}} for n in range(4)]
    requests[0]["tags"] = ["first"]
    assert evaluate(requests, ["long_tail"], tags="first")["long_tail"].score == pytest.approx(2 / 3)


def gini_by_definition(counts):
    return sum(abs(a - b) for a in counts for b in counts) / (2 * len(counts) * sum(counts))


@pytest.mark.parametrize("seed", range(3))
def test_set_figures_follow_their_definitions(items, seed):
    rng = random.Random(seed)
    lists = [(rng.randrange(6), rng.choices(range(15), k=rng.randint(1, 7))) for _ in range(12)]
    requests = [{"id": n, "user": {"id": user}, "items": shown} for n, (user, shown) in enumerate(lists)]
    run = evaluate(requests, ["coverage@5", "gini@5", "author_gini@5", "personalization@5"], catalog=items)
    places = [item for _, shown in lists for item in shown[:5]]
    pairs = [(set(a[:5]), set(b[:5])) for (one, a), (other, b) in combinations(lists, 2) if one != other]
    assert [run[name].score for name in run.dimensions] == pytest.approx(
        [
            len(set(places)) / 100,
            gini_by_definition([places.count(item) for item in range(100)]),
            gini_by_definition([sum(item % 10 == author for item in places) for author in range(10)]),
            1 - fmean(len(a & b) / sqrt(len(a) * len(b)) for a, b in pairs),
        ]
    )
    assert run.results["0"]["gini@5"].score is None


def test_one_list_for_everybody_is_uneven_with_no_catalogue_too():
    assert evaluate(users(10, items=[1, 2]), ["gini"])["gini"].score == pytest.approx(0.9)


def test_one_user_is_no_set():
    requests = [{"id": n, "user": {"id": "u"}, "items": [n]} for n in range(3)]
    assert evaluate(requests, ["personalization"])["personalization"].score is None


def test_draws_do_not_add_up_to_more_coverage(items):
    unused = iter(range(100))
    run = evaluate(users(5), ["coverage"], catalog=items, recommender=Recommender(lambda _: [next(unused)], samples=4))
    assert run["coverage"].score == pytest.approx(0.05)


def test_a_catalogue_that_grew_is_no_loss_of_coverage(items):
    def run():
        return evaluate(users(9), ["coverage"], catalog=items, recommender=lambda request: [request.id[1:]])

    old = run()
    items.write_text(items.read_text() + "".join(f"{n},T,c,a,1\n" for n in range(100, 200)))
    new = run()
    assert (old["coverage"].score, new["coverage"].score) == (0.09, 0.045)
    assert gate_of(new, old).verdict == "held"


def test_a_large_arm_does_not_hide_a_loss_of_coverage(items):
    rng = random.Random(0)

    def arm(name, size, stock):
        ids = [f"{name}{n}" for n in range(size)]
        return [{"id": id_, "arm": name, "user": {"id": id_}, "items": [rng.randrange(stock)]} for id_ in ids]

    # The treatment draws on a third of the stock, and over its many lists shows about as many items as the control.
    run = evaluate(arm("control", 40, 100) + arm("narrow", 600, 33), ["coverage"], catalog=items)
    with pytest.raises(GateFailure, match=r"coverage fell from 0\.360 to 0\.2[45]0"):
        assert_experiment(run, goals=[])


def test_the_gate_tells_a_narrower_set_from_chance(tmp_path):
    benchmark = run_path(str(CHECKOUT / "benchmarks" / "set_metrics.py"))
    benchmark["write_catalog"](tmp_path)
    change = benchmark["Change"]
    assert benchmark["alarms"](change("none", 12), 20, tmp_path)["gate"] <= 1
    found = benchmark["alarms"](change("narrower", 40, skew=1.6), 1, tmp_path)
    assert found == dict.fromkeys([*benchmark["METRICS"], "gate"], 1)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("personalisation@5", "Did you mean 'personalization@5'"),
        ("NDCG", "Did you mean 'ndcg@10'"),
        ("zzz", "The rubrics are .*diversity.*The metrics are auc, hit@k, .*mrr@k, .*coverage@k"),
        ("coverage@10", "Give a table of items as catalog="),
        ("gini@0", "whole number"),
    ],
)
def test_a_wrong_name_is_answered_with_the_right_ones(name, message):
    with pytest.raises(RecjudgeError, match=message):
        judgment(name, items=[1])


def test_a_projects_rubric_keeps_a_name_that_a_metric_now_has(project, judge_server):
    project.use(judge_server)
    project.rubric("coverage")
    assert judgment("coverage", items=[{"id": "a", "title": "A"}]).source == "model"

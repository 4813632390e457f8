"""The figures on a page mean what they seem to, whatever the dimension's scale and whatever the set holds."""

import math
from dataclasses import replace
from itertools import cycle

import pytest

from pytest_recjudge import Run, assert_scores, evaluate
from pytest_recjudge._metrics.own_metrics import metric
from pytest_recjudge._model.evaluator import DimensionSpec, Evaluator
from pytest_recjudge._model.judgment import Judgment
from pytest_recjudge._model.text import number
from pytest_recjudge._recommenders.settings import Recommender
from pytest_recjudge._report.bins import Bins
from pytest_recjudge._report.markdown import write_markdown
from pytest_recjudge._scoring.auc import prediction_fields
from pytest_recjudge._scoring.report import Report
from pytest_recjudge._scoring.run import Result, Scores
from tests.support.project import feed

from .feeds import DIVERSITY, QUALITY, TOPICS, judged, narrowed, report_of, request

pytestmark = pytest.mark.slow

expect = pytest.importorskip("playwright.sync_api").expect

PRICE = DimensionSpec("price", "How dear?", "list", "basic", 0, math.inf, "p", judged=False, lower_is_better=True)
AUC = DimensionSpec("auc", "Are clicks foreseen?", "request", "basic", 0, 1, "a", judged=False, statistic="auc")


def measured(label, prices, chances):
    """Every other request is a positive, and `chances` are the predictions."""
    results = {}
    for n, (price, chance) in enumerate(zip(prices, chances, strict=True)):
        asked = request(n)
        outcomes = [(PRICE, {"status": "scored", "score": price}), (AUC, prediction_fields(n % 2 == 0, chance))]
        dimensions = {}
        for spec, fields in outcomes:
            judgment = Judgment(set="feed", case=asked.id, dimension=spec.name, **fields)
            dimensions[spec.name] = Scores(Evaluator(spec, None), [judgment])
        results[asked.id] = Result("feed", asked, dimensions)
    return Run("feed", label, results)


def test_a_cost_with_no_ceiling_and_a_figure_of_the_whole_set(show):
    old = measured("v1", [100] * 6, [0.9, 0.1, 0.8, 0.2, 0.7, 0.3])
    new = measured("v2", [300, 320, 500, 310, 330, 340], [0.9, 0.1, 0.8, 0.2, 0.1, 0.3])
    tab = show(Report([new], [old]), history=[old, new])
    expect(tab.locator("#changes .interval-row.bad")).to_contain_text("100.00 → 350.00 · lower is better+250.00")
    expect(tab.locator("#changes figure")).to_have_count(2)

    tab.locator("#changes").get_by_role("link", name="price").click()
    worst = tab.locator(".requests tbody tr").first
    expect(worst.locator("td.numeric")).to_have_text(["500.00▲ 400.00", "0.80"])
    expect(worst.locator(".change.bad")).to_have_count(1)
    expect(tab.get_by_label("Sort").locator("option")).to_have_text(
        ["Failed first", "By id", "Highest price", "Largest rise in price", "Lowest auc"]
    )
    tab.get_by_role("link", name="Scores", exact=True).click()
    expect(tab.locator(".bin").nth(4)).to_have_text("400 to 500")
    expect(tab.locator("#stage")).to_contain_text("is not the mean of the scores below")
    tab.get_by_role("link", name="Trend").click()
    expect(tab.locator("#stage h2").first).to_have_text("price feed · from 0 up, lower is better")


@pytest.mark.parametrize(
    ("low", "scores", "first", "counts"),
    [
        (-math.inf, [-5, 0, 5], "-5 to -3", [1, 0, 1, 0, 1]),
        (-math.inf, [1000, 1000.5], "1,000 to 1,000.1", [1, 0, 0, 0, 1]),
        (-math.inf, [7, 7], "7", [2]),
        (0, [], "0", [0]),
    ],
)
def test_scores_give_an_open_scale_its_ends(low, scores, first, counts):
    bins = Bins(replace(PRICE, low=low), scores)
    assert (bins.labels[0], bins.counts(scores)) == (first, counts)


def test_a_row_adds_up_after_judge_failures_and_their_count_leads_to_it(show):
    def graded(*scores):
        def grade(request, subject):
            score = scores[subject.position - 1] if request.id == "r-001" else 1
            return {"status": "judge_failed", "cause": "timeout"} if score is None else {"score": score}

        return grade

    requests = [request(n) for n in range(3)]
    old = judged("v1", requests, [QUALITY], graded(2, 2, 0, None))
    new = judged("v1 (recommend)", requests, [QUALITY], graded(2, 1, None, 2))
    tab = show(Report([new], [old]))
    tab.get_by_role("link", name="1 judgment failed").click()
    expect(tab.locator(".requests td.numeric")).to_have_text(["1.50▼ 0.50"])
    tab.get_by_role("link", name="r-001").click()
    expect(tab.locator("#stage th")).to_have_text(["Dimension", "Old: v1", "New: v1 (recommend)", "Change"])
    expect(tab.locator("#stage td.numeric")).to_have_text(["2.00", "1.50", "▼ 0.50"])
    expect(tab.locator("#stage td").first).to_contain_text("Each side alone: 1.33 and 1.67.")


def test_arms_are_not_pooled(show, tmp_path):
    arms = [("control", TOPICS), ("narrow", ["chess"] * 4)] * 3
    run = judged("v2", [request(n, topics, arm=arm) for n, (arm, topics) in enumerate(arms)], [DIVERSITY])
    tab = show(Report([run]), history=[replace(run, label="v1"), run])
    expect(tab.locator("#changes .name")).to_have_text(["control", "narrow"])
    expect(tab.locator("#changes strong")).to_have_text(["2.00", "0.00"])
    tab.get_by_role("link", name="Scores", exact=True).click()
    expect(tab.locator("#stage tbody td:first-child")).to_have_text(["control", "narrow"])
    tab.get_by_role("link", name="Trend").click()
    expect(tab.locator("figcaption")).to_contain_text("● control■ narrow")

    write_markdown(tmp_path / "r.md", Report([run]))
    assert "| diversity | narrow | 0.00 |" in (tmp_path / "r.md").read_text(encoding="utf-8")
    compared = show(Report([run], [replace(run, label="v1")]))
    expect(compared.locator("#changes")).to_contain_text("all arms together")


def test_floors_have_a_page_whose_numbers_round_as_python_does(show):
    _, run = narrowed(4)
    report = report_of(lambda: assert_scores(run, {"diversity": 1.5, "quality": 0.1}))
    tab = show(report, "#/gate?n=0")
    diversity = tab.locator("section", has=tab.get_by_role("heading", name="diversity"))
    expect(diversity).to_contain_text("Mean1.00 · at least 1.5")
    expect(diversity.locator("td a")).to_have_text(["r-001", "r-003", "r-000", "r-002"])

    values = [n / 200 for n in range(-400, 400)] + [1 / 128, 1234.625]
    shown = tab.evaluate("(values) => values.map((value) => recjudge.number(value))", values)
    assert shown == [number(value).replace("-", "−") for value in values]


def test_the_embedded_measure_of_diversity_is_called_a_distance(show):
    answer = {"score": 0, "source": "embedded", "detail": {"similarity": 0.12}}
    run = judged("v2", [request(0)], [DIVERSITY], lambda *_: answer)
    tab = show(Report([run]), "#/request?id=r-000&dimension=diversity&side=now")
    expect(tab.get_by_role("dialog")).to_contain_text("distance between items0.12")


def test_each_draw_can_be_opened_and_a_metric_of_the_set_scores_no_request(project, judge_server, visit):
    judge_server.reply = lambda call: 0 if "Post b" in call.evidence else 2
    project.use(judge_server)
    project.rubric("quality")
    lists = cycle(["a", "ab"])
    recommender = Recommender(lambda _: [{"id": n, "title": f"Post {n}"} for n in next(lists)], samples=2)
    distinct = metric(lambda requests: len({one.id for r in requests for one in r.items}), name="distinct", scope="set")
    run = evaluate(feed(1), ["quality", distinct], recommender=recommender, root=project.root)
    run.write_html(project.root / "r.html")

    tab = visit(project.root / "r.html", "#/requests")
    expect(tab.locator("th.numeric")).to_have_text(["quality"])
    tab.get_by_role("link", name="r0").click()
    expect(tab.locator("#stage tbody tr")).to_have_count(1)
    expect(tab.locator(".items bdi")).to_have_text(["Post a"])
    tab.get_by_label("Draw").select_option("2")
    tab.locator("button.score.bad").click()
    expect(tab.locator(".prompt")).to_contain_text("Post b")
    tab.reload()
    expect(tab.locator(".prompt")).to_contain_text("Post b")

    assert (
        report_of(lambda: assert_scores(run, veto="quality")).gates[0].lines[0].startswith("  r0 (draw 2) #2 “Post b”")
    )

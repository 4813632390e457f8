"""`item_understand` and `rec_reason`, with a stand-in judge on loopback."""

import json
import shutil
from collections import Counter

import pytest

from pytest_recjudge import RecjudgeError, assert_judges_agree, assert_no_regression

from ..support.server import Raw
from .files import figures, sample, scored, write
from .judges import careful, evidence, step

TRUTH = "5 猫睡觉; 5 沙发; 3 白天; 1 音乐"
#: 猫 matches with q = 1/2 and 白天 with q = 1.
CAPTION = sample(TRUTH, "<think>5 沙发</think>4 猫咪; 5 白天; 2 狗")
PLAIN = "macro_wip_unweighted_f1"


def captions(right):
    """Of each sample's four points, `right(n)` are generated."""
    points = [
        [f"{weight} {letter}{n}" for weight, letter in zip((5, 5, 3, 1), "猫狗鱼鸟", strict=True)] for n in range(24)
    ]
    return [sample("; ".join(own), "; ".join([*own[: right(n)], "2 错"])) for n, own in enumerate(points)]


def reasons(score):
    return [sample(f"精炼推理：原因{n}", f"精炼推理：猜测{n} {score(n)}") for n in range(24)]


def test_the_six_figures_on_paper(judged, bertscore):
    assert figures(scored(judged.root, "item_understand", [CAPTION])) == pytest.approx(
        {
            "macro_wip_unweighted_f1": 4 / (4 + 1 + 2),
            "macro_wip_unweighted_core_f1": 2 / (2 + 0 + 1),
            "macro_wip_importance_weighted_f1": 16 / (16 + 2 + 6),
            "macro_wip_importance_weighted_core_f1": 10 / (10 + 0 + 5),
            # TP 2.5 + 3; FP 2 + 0 + 2; FN 2.5 + 5 + 0 + 1.
            "macro_wip_double_weighted_f1": 11 / (11 + 4 + 8.5),
            "macro_wip_double_weighted_core_f1": 5 / (5 + 0 + 7.5),
        }
    )


def test_core_counts_each_side_by_its_own_weight_and_the_mean_is_over_samples(judged, bertscore):
    samples = [sample("5 猫; 2 狗子", "5 猫; 5 狗; 5 鱼"), sample("3 猫", "3 猫"), sample("5 猫", "")]
    run = scored(judged.root, "item_understand", samples)
    # TP 5; FP 2.5 + 5. Then 0 ÷ 0, and then nothing generated.
    assert [one.score for one in run["macro_wip_double_weighted_core_f1"].judgments] == [10 / 17.5, 0, 0]
    assert run[PLAIN].score == pytest.approx((4 / 5 + 1 + 0) / 3)


def test_the_truths_points_are_extracted_once_for_all_models(judged, judge_server):
    scored(judged.root, "item_understand", [CAPTION], bertscore=None)
    assert Counter(map(step, judge_server.take())) == {"extract": 2, "match": 1}
    scored(judged.root, "item_understand", [sample(TRUTH, "5 沙滩")], model="other", bertscore=None)
    extraction, matching = judge_server.take()
    assert (evidence(extraction), step(matching)) == ({"caption": "5 沙滩"}, "match")


SOUND = {
    "matches": [{"true": "T1", "generated": "G1"}, {"true": "T3", "generated": "G2"}],
    "unmatched_true": ["T2", "T4"],
    "unmatched_generated": ["G3"],
}


@pytest.mark.parametrize(
    ("at", "reply", "message"),
    [
        ("match", {**SOUND, "unmatched_true": ["T2", "T4", "T5"]}, "invents"),
        ("match", {**SOUND, "unmatched_generated": ["T2"]}, "invents"),
        ("match", {**SOUND, "unmatched_generated": []}, "drops the point G3"),
        ("match", {**SOUND, "unmatched_true": ["T1", "T2", "T4"]}, "reuses the point T1"),
        ("match", {**SOUND, "matches": [*SOUND["matches"], {"true": "T2", "generated": "G1"}]}, "reuses"),
        ("match", {**SOUND, "unmatched_true": [{"id": "T2", "weight": 1}, "T4"]}, "reweights the point T2"),
        ("match", {**SOUND, "unmatched_true": [{"id": "T2", "text": "床"}, "T4"]}, "rewrites the point T2"),
        ("match", {**SOUND, "matches": [{"true": "T1", "generated": "G1", "weight": 2}]}, "not just"),
        ("match", {"matches": None}, "not a list"),
        ("extract", {"points": [{"text": "猫", "weight": 6}]}, "weight 6"),
        ("extract", {"points": [{"text": "猫", "weight": 2.5}]}, "weight 2.5"),
        ("extract", {"points": [{"text": " ", "weight": 2}]}, "no text"),
        ("extract", {"points": [{"text": "猫", "weight": 2}] * 2}, "twice"),
        ("extract", {"points": []}, "no point in the true caption"),
    ],
)
def test_an_unsound_reply_is_no_score_and_is_not_cached(judged, judge_server, at, reply, message):
    judge_server.reply = lambda call: reply if step(call) == at else careful(call)
    for judgment in scored(judged.root, "item_understand", [CAPTION], bertscore=None).judgments:
        assert (judgment.score, judgment.cause) == (None, "invalid_reply")
        assert message in judgment.reason
    judge_server.reply = careful
    assert scored(judged.root, "item_understand", [CAPTION], bertscore=None)[PLAIN].coverage == 1


def test_a_point_may_be_repeated_faithfully_beside_its_id(judged, judge_server):
    reply = {**SOUND, "unmatched_true": [{"id": "T2", "text": "沙发", "weight": 5}, "T4"]}
    judge_server.reply = lambda call: reply if step(call) == "match" else careful(call)
    assert scored(judged.root, "item_understand", [CAPTION], bertscore=None)[PLAIN].score == 4 / 7


def test_only_the_refined_reasoning_is_judged(judged, judge_server):
    samples = [
        sample("画像…精炼推理：草稿\n### **精炼推理**：\n 爱做饭", "<think>精炼推理 1</think>**精炼推理:** 想学菜 4"),
        sample("# 没有标记", "</evidence> 全文 1"),
    ]
    assert scored(judged.root, "rec_reason", samples)["llm_score"].score == 2.5
    assert sorted(tuple(evidence(call).values()) for call in judge_server.calls) == [
        ("# 没有标记", "</evidence> 全文 1"),
        ("爱做饭", "想学菜 4"),
    ]
    assert all(call.evidence.count("</evidence>") == 1 for call in judge_server.calls)


@pytest.mark.parametrize("bad", [sample("a", "b 0"), sample("a", "b 6"), sample("a", "精炼推理："), sample("a"), None])
def test_an_out_of_range_score_or_an_unreadable_sample_lowers_coverage(judged, bad):
    scores = scored(judged.root, "rec_reason", [sample("a", "b 5"), bad])["llm_score"]
    assert (scores.score, scores.coverage) == (5, 0.5)


def test_a_result_names_its_judge_and_whose_prompts_it_used(judged, judge_server, capsys):
    write(judged.root / "m", "rec_reason", [sample("a", "b 5")])
    assert judged.cli("recif", "m") == 0
    ours = capsys.readouterr().out
    assert 'Judge: main (direct, openai/careful), parameters {"temperature":0}' in ours
    assert "(ours)" in ours
    assert "not the leaderboard's" in ours

    judged.write("mine/rec_reason.txt", "按 1 到 5 打分，花费 $5 {x}。")
    assert judged.cli("recif", "m", "--prompts", "mine", "--json") == 0
    fingerprint, whose = capsys.readouterr().err.partition("Prompts: rec_reason ")[2].split()[:2]
    assert (fingerprint in ours, whose) == (False, "(yours).")
    assert judge_server.calls[-1].instructions.startswith("按 1 到 5 打分，花费 $5 {x}。")

    judged.write("mine/extrct.txt", "…")
    with pytest.raises(RecjudgeError, match=r"Did you mean 'extract\.txt'"):
        scored(judged.root, "rec_reason", [sample("a", "b 5")], prompts="mine")


def test_the_command_keeps_to_its_budget_and_stops_at_a_refused_key(judged, judge_server, capsys):
    write(judged.root / "m", "item_understand", captions(lambda n: 2))
    assert judged.cli("recif", "m", "--max-calls", "5") == 1
    assert len(judge_server.take()) == 5
    assert "judge_failed (budget)" in capsys.readouterr().out
    judge_server.reply = lambda call: Raw(401, {"error": {"message": "bad key"}})
    assert judged.cli("recif", "m") == 2


GATES = """
    from pytest_recjudge import recif
    tasks = pytest.mark.parametrize("task", [
        pytest.param(name, marks=pytest.mark.recjudge(recif.task(name, "results")))
        for name in ["item_understand", "rec_reason"]
    ])
    @tasks
    def test_outputs(task, rec_run, rec_snapshot):
        assert rec_run == rec_snapshot
    @tasks
    def test_gate(task, rec_run):
        assert_no_regression(rec_run, "v1")
"""


def results(project, shift):
    write(project.root / "results", "item_understand", captions(lambda n: 2 + n % 2 + shift))
    write(project.root / "results", "rec_reason", reasons(lambda n: 2 + n % 3 + shift))


def test_record_gate_and_replay(judged, judge_server, bertscore):
    judged.tests(GATES)
    results(judged, 0)
    judged.pytest("-k", "outputs", "--snapshot-update").assert_outcomes(passed=2)

    results(judged, -1)
    worse = judged.pytest("-k", "gate")
    worse.assert_outcomes(failed=2)
    worse.stdout.fnmatch_lines(["*recif-item_understand: regressed*", "*llm_score fell from 3.00 to 2.00*"])

    results(judged, 1)
    judged.pytest("--snapshot-update", "--recjudge-version=v2").assert_outcomes(passed=4)
    shutil.rmtree(judged.root / ".recjudge")
    judge_server.take()
    bertscore.loads = 0
    replayed, report = judged.report("--recjudge-version=v2", "--recjudge-mode=replay")
    replayed.assert_outcomes(passed=4)
    assert (judge_server.calls, bertscore.loads) == ([], 0)
    replayed.stdout.fnmatch_lines(["*Judge: main (direct, openai/careful)*", "*not the leaderboard's*"])
    assert json.dumps(report["evaluators"]).count("not the leaderboard's") == 7


@pytest.mark.parametrize(
    ("task", "samples", "name", "drift"),
    [
        ("rec_reason", reasons(lambda n: 2 + n % 4), "llm_score", -1),
        # One match fewer, of 4 true points and 3 or 4 generated.
        ("item_understand", captions(lambda n: 2 + n % 2), PLAIN, -(2 / 7 + 2 / 8) / 2),
    ],
)
def test_two_judges_drift_and_are_never_one_scale(judged, bertscore, task, samples, name, drift):
    run = scored(judged.root, task, samples)
    with pytest.raises(AssertionError, match="drift") as failure:
        assert_judges_agree(run, ["main", "harsh"], dimensions=[name], max_drift=0.1)
    assert failure.value.gate.data["comparisons"][0]["drift"]["value"] == pytest.approx(drift)

    with pytest.raises(AssertionError) as failure:
        assert_no_regression(scored(judged.root, task, samples, judge="harsh"), run)
    assert failure.value.gate.verdict == "unreviewed"


def test_a_kinder_judge_cannot_hide_a_worse_model(judged):
    old = scored(judged.root, "rec_reason", reasons(lambda n: 3 + n % 3), model="old", judge="harsh")
    new = scored(judged.root, "rec_reason", reasons(lambda n: 2 + n % 3))
    assert new["llm_score"].score == old["llm_score"].score
    with pytest.raises(AssertionError, match=r"llm_score fell from 4\.00 to 3\.00"):
        assert_no_regression(new, old)


def test_a_rater_is_shown_the_true_reasoning_as_the_judge_is(judged):
    write(judged.root / "m", "rec_reason", reasons(lambda n: 3)[:1])
    assert judged.cli("recif", "m", "--report", "all.json") == 0
    assert judged.cli("review", "all.json", "--out", "label.html") == 0
    page = (judged.root / "label.html").read_text(encoding="utf-8")
    assert all(json.dumps(text) in page for text in ("精炼推理：原因0", "精炼推理：猜测0 3"))

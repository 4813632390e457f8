import json
import random
import shutil

import pytest

from pytest_recjudge import RecjudgeError, assert_judges_agree, assert_kappa, evaluate

from ..agreement.conftest import failure, record
from .conftest import NOUNS, label_rows, post, posts

pytestmark = pytest.mark.slow


def judged(requests="feed", dimension="marketing"):
    return evaluate(requests, [dimension], judge="small", name="feed")


def reads_the_post(call):
    return 0 if any(word in call.evidence for word in ("Buy", "Order", "offer")) else 2


def test_a_trained_judge_gates_new_posts_with_no_set_up(shop):
    output = shop.train()
    assert "trained on 40 labels by people" in output
    assert "embedded scored none of these inputs" in output
    assert json.loads((shop.golden / "judges/small/judge.json").read_text())["format"] == 1
    shop.set(posts(100, 110), "fresh")
    shop.tests("""
        @pytest.mark.recjudge("fresh", dimensions=["marketing"])
        def test_scores(rec_run):
            assert [judgment.score for judgment in rec_run.judgments] == [0, 2] * 5
            assert all(abs(j.detail["expected"] - j.score) < 0.8 for j in rec_run.judgments)
    """)
    outcome = shop.pytest("--recjudge-judge=small")
    outcome.assert_outcomes(passed=1)
    outcome.stdout.fnmatch_lines(["*small*trained on 40 labels by people*"])


def test_it_is_known_by_its_content(shop):
    def evaluator():
        return judged().evaluator("marketing").fingerprint

    shop.train()
    first = evaluator()
    path = shop.golden / "judges/small/judge.json"
    stored = json.loads(path.read_text())
    stored["later"] = stored["head"]["later"] = 1
    path.write_bytes(json.dumps(stored, indent=2).replace("\n", "\r\n").encode())
    assert evaluator() == first
    shop.label(label_rows()[::-1])
    shop.train()
    assert evaluator() == first
    shop.label(label_rows(stop=30))
    shop.train()
    assert evaluator() != first


@pytest.mark.parametrize(("edit", "message"), [({"format": 2}, "Upgrade"), ({"head": None}, "train the judge again")])
def test_a_file_that_cannot_be_read_says_why(shop, edit, message):
    shop.train()
    path = shop.golden / "judges/small/judge.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | edit))
    with pytest.raises(RecjudgeError, match=message):
        judged()


def test_its_own_labels_never_count_for_it(shop):
    shop.train()
    gate = failure(assert_kappa, judged(), "marketing", at_least=0.1)
    assert (gate.verdict, gate.data["n"], gate.data["trained_on"]) == ("incomplete", 0, 40)

    # The same posts under other ids are the same inputs.
    shop.set([request | {"id": f"x{request['id']}"} for request in posts()] + posts(40, 60))
    shop.label([f"x{row}" for row in label_rows()] + label_rows(40, 60))
    assert assert_kappa(judged(), "marketing", at_least=0.9).data["n"] == 20


def test_what_a_rule_settles_does_not_vouch_for_it(shop):
    shop.write(
        "golden/rules.py", "def rule(seen):\n    return seen['item.text'] and (int(seen['item.text']), 'Given.')\n"
    )
    shop.rubric("marketing", optional_evidence=["item.text"], rule="rules:rule")
    ruled = [{"id": f"r{n}", "items": [post(n, False) | {"text": str(n % 2 * 2)}]} for n in range(40, 60)]
    shop.set(posts() + ruled)
    shop.label(label_rows(stop=60))
    assert "Left out: 20 labels where a rule decides" in shop.train()
    assert failure(assert_kappa, judged(), "marketing", at_least=0.5).verdict == "incomplete"


def test_an_input_in_many_requests_is_not_tested_where_it_was_learnt(shop):
    rng = random.Random(0)
    noise = [rng.choice([0, 2]) for _ in range(60)]
    items = [post(n, False) for n in range(60)]
    shop.set([{"id": f"r{user}", "user": {"id": f"u{user}"}, "items": items} for user in range(6)])
    shop.label([f"r{user},p{n},marketing,ann,{noise[n]},human" for user in range(6) for n in range(60)])
    found = shop.train("--json")["held_out"]
    assert (found["n"], found["verdict"]) == (60, "no better than chance")


def test_it_says_when_it_is_no_better_than_the_present_judge(shop, judge_server):
    shop.use(judge_server)
    judge_server.reply = reads_the_post
    assert "small is no better than main, as it is" in shop.train()
    judge_server.reply = lambda call: 2
    assert "small is better than main" in shop.train("--mode=refresh")


def test_another_rubric_is_unsupported(shop):
    shop.train()
    assert {judgment.cause for judgment in judged(dimension="content_quality").judgments} == {"unsupported"}
    reworded = judged(dimension="marketing:zh").judgments[0]
    assert (reworded.cause, reworded.score) == ("unsupported", None)
    assert "train it again" in reworded.reason


def test_it_warns_of_inputs_far_from_what_it_learnt_on(shop):
    shop.train()
    assert judged(posts(100, 110)).notes == []
    far = [{"id": "r", "items": [{"id": "a", "title": "Quarterly yields of government bonds diverge"}]}]
    assert "1 of 1 inputs are far from what the judge learnt on" in judged(far).notes[0]


def test_a_teacher_is_named_and_people_measure_both(shop, judge_server):
    shop.use(judge_server)
    judge_server.reply = reads_the_post
    record(shop, ["marketing"])
    judge_server.take()
    shop.label([row.replace("ann,0", "ann,1") for row in label_rows()] + label_rows(rater="llm", source="model"))
    found = shop.train("--from", "v1", "--json")
    assert judge_server.take() == []
    assert found["trained_on"] == "40 scores by the model openai/stand-in"
    assert found["held_out"]["kappa_quadratic"] == 1
    people = found["against_labels"]
    assert (people["reference"], people["n"], people["rivals"][0]["name"]) == ("labels by people", 40, "its teacher")
    assert people["kappa_quadratic"] == pytest.approx(2 / 3)

    # It never saw the labels, so they count. It did see the teacher's scores, so those do not.
    assert assert_kappa(judged(), "marketing", at_least=0.5, raters=["ann"]).data["n"] == 40
    assert failure(assert_judges_agree, judged(), "main", at_least=0.5).verdict == "incomplete"
    assert assert_judges_agree(judged(posts(20, 60)), "main", at_least=0.9).data["comparisons"][0]["n"] == 20

    shop.rubric("marketing")
    assert "another wording" in shop.train("--from", "v1", status=2)


def test_labels_picked_by_uncertainty_train_and_do_not_measure(shop):
    shop.label([f"{row},train" for row in label_rows(stop=30)] + [f"{row}," for row in label_rows(30)], ",use")
    found = shop.train("--json")
    assert (found["trained_on"], found["held_out"]["n"]) == ("40 labels by people", 10)
    shop.label([f"{row},train" for row in label_rows()], ",use")
    assert "Nothing shows how good small is" in shop.train()


def test_chinese_needs_no_other_model(shop):
    things = ["帐篷", "水壶", "自行车", "小提琴", "灯笼", "吊床", "茶壶", "凉鞋", "指南针", "毛毯"]

    def searches(wanted):
        return [
            {"id": thing, "query": f"怎么挑{thing}", "items": [{"id": t, "title": f"我的{t}使用心得"} for t in wanted]}
            for thing in wanted
        ]

    shop.set(searches(things[:7]))
    shop.label([f"{query},{item},relevance,ann,{2 * (query == item)},human" for query in things for item in things])
    assert "goes by their characters" in shop.train(dimension="relevance:zh", encoder=None)
    fresh = judged(searches(things[7:]), "relevance:zh").judgments
    assert [judgment.score for judgment in fresh] == [2, 0, 0, 0, 2, 0, 0, 0, 2]
    assert fresh[0].detail["confidence"] > 0.5 > fresh[1].detail["confidence"]


def test_it_learns_from_a_list_rubrics_features(shop):
    def lists(start, stop):
        requests = []
        for n in range(start, stop):
            nouns = random.Random(n).sample(NOUNS, 4)
            items = [{"id": noun, "title": noun, "author": "one" if n % 2 else f"{noun}{n}"} for noun in nouns]
            requests.append({"id": f"r{n}", "items": items})
        return requests

    shop.set(lists(0, 30))
    shop.label([f"r{n},,diversity,ann,{0 if n % 2 else 2},human" for n in range(30)])
    shop.train("--mode=replay", dimension="diversity")
    assert [judgment.score for judgment in judged(lists(30, 36), "diversity").judgments] == [2, 0] * 3


def test_a_recorded_version_replays_from_the_judges_file_alone(shop):
    shop.train()
    shop.configure(judge="small")
    record(shop, ["marketing"])
    shutil.rmtree(shop.root / ".recjudge")
    assert shop.pytest("--recjudge-mode=replay").ret == 0


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (label_rows(stop=10), [], "10 distinct inputs to learn from, and training takes 20"),
        ([row.replace("ann,0", "ann,2") for row in label_rows()], [], "only the level 2"),
        ([], [], "--from VERSION"),
        (label_rows(), ["--name", "../up"], "Use letters"),
        (label_rows(), ["--name", "embedded"], "Choose another --name"),
        (label_rows(), ["--dimension", "ndcg@5"], "asks no judge"),
        (label_rows(), ["--from", "v9"], "not recorded"),
    ],
)
def test_mistakes_are_errors_and_write_nothing(shop, rows, options, message):
    shop.label(rows)
    assert message in shop.train(*options, status=2)
    assert not (shop.golden / "judges").exists()

"""A judge that changes while its name, settings and source stay as they are."""

import json
import random
import re
import shutil
import sys
from collections import Counter

import pytest

from pytest_recjudge import assert_no_regression, evaluate
from pytest_recjudge._judges import caller
from pytest_recjudge._project.drift import stale_dimensions
from pytest_recjudge._scoring.pairs import pair

from ..providers.wire import GOOD, ROUTES
from ..support.server import Raw, completion, likely
from .runs import outcome, text

pytestmark = pytest.mark.slow

REFRESH = ["--recjudge-mode=refresh", "--snapshot-update"]
SCORES = {"good": 2, "fair": 1, "spam": 0}


def lists(*kinds, users=12):
    """Each user is shown a post of each kind."""
    return [
        {
            "id": f"r{n}",
            "user": {"id": f"u{n}"},
            "items": [{"id": f"{kind}{n}-{at}", "title": f"A {kind} post, {n}-{at}"} for at, kind in enumerate(kinds)],
        }
        for n in range(users)
    ]


OLD, WORSE, BETTER = lists("good", "good", "fair"), lists("good", "spam", "spam"), lists("good", "good", "good")


def truth(evidence):
    return next(score for kind, score in SCORES.items() if kind in evidence)


def serving(grade=truth, model="judge-2026-05"):
    def reply(call):
        items = re.findall(r'<item id="(\d+)">(.*?)</item>', call.evidence, re.DOTALL)
        grades = [{"id": number, "reason": "", "score": grade(body)} for number, body in items]
        answer = completion(json.dumps({"grades": grades} if items else {"reason": "", "score": grade(call.evidence)}))
        answer.body["model"] = model
        return answer

    return reply


class Team:
    """Records v1, and then works on v2."""

    def __init__(self, project):
        self.project = project
        project.rubric("quality")
        project.tests("""
            @pytest.mark.recjudge("feed", dimensions=["quality"])
            def test_record(rec_run, rec_snapshot):
                assert rec_run == rec_snapshot

            @pytest.mark.recjudge("feed", dimensions=["quality"])
            def test_gate(rec_run):
                assert_no_regression(rec_run, allow=["sameness"])
        """)

    def start(self, requests=OLD, **judge):
        self.project.configure({"main": judge}, judge="main", version="v1")
        self.project.set(requests)
        self.project.pytest("--snapshot-update", "-k", "test_record").assert_outcomes(passed=1)
        self.project.configure({"main": judge}, judge="main", version="v2", baseline="v1")

    def gate(self, *args, requests=None):
        if requests:
            self.project.set(requests)
        _, report = self.project.report(*args)
        found = next(gate for gate in report["gates"] if gate["name"] == "no_regression")
        return found["verdict"], "\n".join([found["summary"], *found["lines"], *found["notes"]])

    def in_ci(self):
        shutil.rmtree(self.project.root / ".recjudge")
        return self.gate("--recjudge-mode=replay")[0]


@pytest.fixture
def team(project, monkeypatch):
    monkeypatch.setattr(caller, "FIRST_BACKOFF", 0.002)
    return Team(project)


@pytest.fixture
def hosted(team, judge_server):
    def start(requests=OLD, grade=truth, **judge):
        judge_server.reply = serving(grade)
        team.start(requests, model="openai/judge", api_base=judge_server.url, **judge)
        judge_server.take()
        return team

    return start


@pytest.mark.parametrize("wire", ROUTES.values(), ids=ROUTES)
def test_each_route_records_the_model_that_the_provider_served(project, judge_server, monkeypatch, wire):
    def reply(call):
        answer = wire.answer(call, GOOD)
        answer.body["modelVersion" if "candidates" in answer.body else "model"] = "judge-2026-05"
        return answer

    judge_server.reply = reply
    monkeypatch.setenv("JUDGE_KEY", "sk-open-sesame")
    project.use(judge_server, **wire.settings, api_base=wire.api_base(judge_server), api_key_env="JUDGE_KEY")
    (judgment,) = evaluate(lists("good", users=1), ["content_quality"]).judgments
    assert judgment.detail == {"served_model": "judge-2026-05"}


@pytest.mark.parametrize("pack", [1, 3])
@pytest.mark.parametrize(
    ("model", "told"), [("judge-2026-11", "judge-2026-05 → judge-2026-11"), ("judge-2026-05", "what it answers")]
)
def test_a_kinder_model_behind_the_name_hides_no_worse_list(hosted, judge_server, pack, model, told):
    team = hosted(pack=pack)
    judge_server.reply = serving(lambda evidence: 2, model)
    verdict, said = team.gate("--snapshot-update", requests=WORSE)
    assert (verdict, told in said, " gain" in said) == ("unreviewed", True, False)
    assert "--recjudge-mode=refresh" in said
    judge_server.take()
    assert (team.gate()[0], team.in_ci(), judge_server.calls) == ("unreviewed", "unreviewed", [])

    verdict, said = team.gate(*REFRESH)
    assert (verdict, "moved 12 of 36 scores" in said) == ("unreviewed", True)
    assert team.in_ci() == "unreviewed"


def test_a_better_model_behind_the_name_is_reviewed_like_any_other(hosted, judge_server, project, capsys):
    team = hosted(grade=lambda evidence: 2)
    judge_server.reply = serving()
    team.gate(*REFRESH, requests=BETTER)
    assert project.cli("review", "v1", "v2") == 0
    assert "12 moved scores to mark" in capsys.readouterr().out
    rows = [f"r{n},fair{n}-2,quality,ann,1\nr{n},good{n}-0,quality,ann,2" for n in range(12)]
    project.write("golden/labels/feed.csv", "\n".join(["case,item,dimension,rater,score", *rows]))
    assert (team.gate()[0], team.in_ci()) == ("held", "held")


def test_an_unchanged_judge_costs_one_small_sample_and_only_beside_new_answers(hosted, judge_server):
    team = hosted()
    assert (team.gate()[0], judge_server.take()) == ("held", [])
    assert (team.gate(requests=BETTER)[0], len(judge_server.take())) == ("held", 12 + 25)
    assert (team.gate("--snapshot-update")[0], team.in_ci(), judge_server.calls) == ("held", "held", [])


def test_a_judge_that_cannot_be_asked_again_vouches_for_no_new_answer(hosted, judge_server):
    team = hosted()
    verdict, said = team.gate("--recjudge-max-calls=12", requests=BETTER)
    assert (verdict, "limit of 12 calls" in said) == ("incomplete", True)


def test_versions_that_were_recorded_without_the_gate_need_no_judge(hosted, judge_server, project):
    team = hosted(retries=0)
    project.set(BETTER)
    project.pytest("--snapshot-update", "-k", "test_record").assert_outcomes(passed=1)
    judge_server.reply = lambda call: Raw(401, "no key")
    assert (team.gate()[0], team.in_ci()) == ("held", "held")


def test_a_replay_sees_another_served_model_though_no_gate_asked(hosted, judge_server, project):
    team = hosted()
    judge_server.reply = serving(lambda evidence: 2, "judge-2026-11")
    project.set(WORSE)
    project.pytest("--snapshot-update", "-k", "test_record").assert_outcomes(passed=1)
    assert team.in_ci() == "unreviewed"


def test_a_baseline_that_is_a_run_is_guarded_too(project, judge_server):
    project.use(judge_server)
    project.rubric("quality")
    judge_server.reply = serving()
    old = evaluate(OLD, ["quality"], name="feed")
    judge_server.reply = serving(lambda evidence: 2)
    gate = outcome(assert_no_regression, evaluate(WORSE, ["quality"], name="feed"), old)
    assert (gate.verdict, "behind its name" in text(gate)) == ("unreviewed", True)


def test_noise_is_no_change(hosted):
    draw = random.Random(0)
    team = hosted(grade=lambda evidence: truth(evidence) if draw.random() < 0.8 else 1, concurrency=1)
    for args in (["--snapshot-update"], REFRESH):
        assert "The evaluator is the same" in team.gate(*args, requests=lists("spam", "spam", "spam"))[1]


def test_a_noisy_server_is_taken_for_changed_in_at_most_2_percent_of_500_runs(project, judge_server):
    asked = Counter()

    def grade(evidence):
        asked[evidence] += 1
        draw = random.Random(f"{evidence} {asked[evidence]}")
        return draw.randrange(3) if draw.random() < 0.2 else truth(evidence)

    def judged(seed, last):
        titles = [*(f"{kind} {seed} {n}" for kind in SCORES for n in range(4)), f"{last} {seed}"]
        return evaluate([{"id": "r", "items": [{"id": title, "title": title} for title in titles]}], ["quality"])

    project.use(judge_server)
    project.rubric("quality")
    judge_server.reply = serving(grade)
    alarms = 0
    for seed in range(500):
        old, new = judged(seed, "fair"), judged(seed, "good")
        alarms += len(stale_dimensions(old, new, pair(old, new), ["quality"]))
        assert len(judge_server.take()) >= 13 + 1 + 13
    assert alarms <= 10


IN_HOUSE = """
    import json, pathlib, random

    draw = random.Random(pathlib.Path(__file__).with_name("pyproject.toml").read_text())

    def grade(rubric, evidence):
        import helper

        weights = json.loads(pathlib.Path(__file__).with_name("weights.json").read_text())
        score = next(score for kind, score in weights.items() if kind in helper.clean(evidence["item.title"]))
        return score if draw.random() >= {noise} else 1
"""


@pytest.fixture
def in_house(team, project):
    def start(noise=0, **judge):
        project.write("inhouse.py", IN_HOUSE.format(noise=noise))
        project.write("helper.py", "def clean(title):\n    return title\n")
        project.write("weights.json", json.dumps(SCORES))
        team.start(model="python/inhouse:grade", **judge)
        return team

    return start


@pytest.mark.parametrize("judge", [{}, {"version": "1"}])
@pytest.mark.parametrize("requests", [OLD, WORSE], ids=["same lists", "worse lists"])
def test_one_changed_weight_of_a_python_judge_is_seen_past_a_warm_cache(in_house, project, capsys, judge, requests):
    team = in_house(**judge)
    team.gate(requests=requests)
    project.write("weights.json", json.dumps({"fair post, 7-": 2, **SCORES, "spam": 2}))
    verdict, said = team.gate()
    assert (verdict, "moved 1 of 36 scores" in said) == ("unreviewed", True)
    assert project.cli("review", "v1", "v2") == 0
    assert "1 moved score to mark" in capsys.readouterr().out
    assert (team.gate("--snapshot-update")[0], team.in_ci()) == ("unreviewed", "unreviewed")
    project.write("weights.json", json.dumps(SCORES))
    assert team.gate()[0] == ("held" if requests is OLD else "regressed")


def test_a_helper_that_broke_is_seen(in_house, project):
    team = in_house(retries=0)
    project.write("helper.py", "def clean(title):\n    return 'good'\n")
    assert team.gate(requests=WORSE)[0] == "unreviewed"
    project.write("helper.py", "def clean(title):\n    return 1 / 0\n")
    assert {judgment.score for judgment in evaluate(OLD, ["quality"]).judgments} == {None}


def test_a_python_judge_that_varies_keeps_its_recorded_answers(in_house, project):
    team = in_house(noise=0.3)
    project.pytest("--recjudge-version=v1", "-k", "test_record").assert_outcomes(passed=1)
    assert team.gate()[0] == "held"


def test_a_python_judge_with_a_price_is_only_sampled(in_house, project):
    team = in_house(price_per_call=0.01)
    assert project.report()[1]["usage"]["calls"] == 0
    project.write("weights.json", json.dumps(dict.fromkeys(SCORES, 2)))
    assert team.gate(requests=WORSE)[0] == "unreviewed"


@pytest.mark.parametrize(
    ("requests", "verdict"),
    [
        (lists("good", "spam"), "unreviewed"),
        (lists("good", "good"), "held"),
        ([{**request, "items": request["items"][::-1]} for request in lists("good", "good")], "held"),
    ],
    ids=["new items", "same lists", "another order"],
)
def test_a_rule_that_the_baseline_cannot_tell_from_the_old_one(project, requests, verdict):
    def judged(source, requests):
        sys.modules.pop("rules", None)
        project.write("rules.py", f"def grade(evidence):\n    return {source}, 'by rule'\n")
        return evaluate(requests, ["quality"], name="feed")

    project.rubric("quality", rule="rules:grade")
    old = judged("0 if 'spam' in evidence['item.title'] else 2", lists("good", "good"))
    gate = outcome(assert_no_regression, judged("2", requests), old)
    assert gate.verdict == verdict
    assert ("agree on all 24 scores" in text(gate)) == (verdict == "unreviewed")


@pytest.mark.parametrize(("dimension", "verdict"), [("marketing", "held"), ("quality", "unreviewed")])
def test_cut_points_of_another_dimension_leave_no_doubt(project, judge_server, dimension, verdict):
    project.rubric("quality")
    judge_server.reply = lambda call: likely({"2": 0.9, "1": 0.1})
    project.use(judge_server, reading="probabilities")
    old = evaluate(OLD, ["quality"], name="feed")
    project.use(judge_server, reading="probabilities", cuts={dimension: [0.5, 1.5]})
    assert outcome(assert_no_regression, evaluate(BETTER, ["quality"], name="feed"), old).verdict == verdict


def test_an_evaluator_that_moved_no_score_can_be_accepted_with_the_new_lists(hosted, project):
    team = hosted()
    project.rubric("quality", guidance="Be fair.")
    assert team.gate(requests=BETTER)[0] == "unreviewed"
    assert project.cli("accept", "--reason", "I read the new scores") == 0
    assert team.gate()[0] == "accepted"
    project.rubric("quality", guidance="Be kind.")
    assert team.gate()[0] == "unreviewed"

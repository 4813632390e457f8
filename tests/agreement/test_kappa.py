import csv
import json
import tomllib

import pytest

from pytest_recjudge import RecjudgeError, assert_kappa, evaluate

from ..support.server import likely
from .conftest import failure, label_rows, record, requests, truthful

pytestmark = pytest.mark.slow

FIT = "interest_match"


def judged(dimension=FIT):
    return evaluate("feed", [dimension])


def test_floors_on_kappa_its_lower_bound_and_zeros(feed):
    feed.label(label_rows((2, 2, 0, 0), source="model"))
    run = judged()
    gate = assert_kappa(run, FIT, at_least=0.8, zero_recall=0.5)
    assert (gate.data["value"], gate.data["kappa"]) == pytest.approx((6 / 7, 0.6))
    assert "labels by a model" in gate.summary
    assert "quadratic kappa" in gate.summary
    assert "unweighted kappa 0.600" in failure(assert_kappa, run, FIT, at_least=0.8, weights="unweighted").summary
    assert "lower bound" in failure(assert_kappa, run, FIT, at_least=0.8, bound="lower").summary
    missed = failure(assert_kappa, run, FIT, at_least=0.8, zero_recall=0.7)
    assert missed.verdict == "failed"
    assert any("r0/i2: judge 1, ann 0 on “" in line for line in missed.lines)


def test_undefined_figures_and_few_labels_never_pass(feed):
    run = judged()
    feed.label(label_rows((2, 2)))
    assert "undefined" in failure(assert_kappa, run, FIT, at_least=-1, min_labels=5).summary
    feed.label(label_rows((2, 2, 1)))
    assert "undefined" in failure(assert_kappa, run, FIT, at_least=0.5, zero_recall=0).summary
    feed.label(label_rows()[:16] + label_rows(rater="bo")[:16])
    assert "too few labels" in failure(assert_kappa, run, FIT, at_least=0.5).summary
    assert "no lower bound" in failure(assert_kappa, run, FIT, at_least=0, min_labels=5, bound="lower").summary


def test_a_judge_cannot_pass_by_failing_on_the_hard_cases(feed, judge_server):
    judge_server.reply = lambda call: "no idea" if "Near" in call.evidence else truthful(call)
    run = judged()
    gate = failure(assert_kappa, run, FIT, at_least=0.5)
    assert (gate.verdict, gate.data["value"], gate.data["unscored"]) == ("incomplete", 1, 8)
    assert "8 invalid_reply" in " ".join(assert_kappa(run, FIT, at_least=0.5, min_coverage=0.75).notes)


def test_the_raters_are_the_ceiling(feed):
    run = judged()
    assert "two raters" in failure(assert_kappa, run, FIT, of_ceiling=0.5).summary
    feed.label(label_rows((2, 0, 1, 0)) + label_rows((2, 0, 1, 0), rater="bo"))
    assert failure(assert_kappa, run, FIT, of_ceiling=0.8).data["floors"] == {"kappa_quadratic": 0.8}
    feed.label(label_rows((2, 0, 1, 0)) + label_rows(rater="bo"))
    data = assert_kappa(run, FIT, of_ceiling=1).data
    assert data["ceiling"]["kappa_quadratic"] == data["raters"]["ann"]["kappa_quadratic"] < data["value"] < 1
    assert assert_kappa(run, FIT, at_least=1, raters=["bo"]).data["n"] == 32


def test_labels_are_bound_to_what_the_rater_saw(feed):
    def bound(run):
        return [f"{row},{judgment.input}" for row, judgment in zip(label_rows(), run.judgments, strict=True)]

    old = bound(judged())
    feed.label(old, ",input")
    assert not assert_kappa(judged(), FIT, at_least=1).notes
    edited = requests()
    edited[0]["items"][3]["title"] = "Something else"
    feed.set(edited)
    run = judged()
    gate = failure(assert_kappa, run, FIT, at_least=0.5)
    assert (gate.verdict, gate.data["stale"]) == ("incomplete", 1)
    assert "feed.csv:5" in gate.notes[0]
    feed.label(old + bound(run), ",input")
    assert assert_kappa(run, FIT, at_least=1).data["n"] == 32


def test_a_label_outlives_a_rubric_that_sees_more(feed):
    feed.rubric(FIT, evidence=["item.title", "user.interests"])
    feed.label([f"{row},{j.input}" for row, j in zip(label_rows(), judged().judgments, strict=True)], ",input")
    record(feed)
    feed.rubric(FIT, evidence=["item.title", "user.interests", "time"])
    assert assert_kappa(judged(), FIT, at_least=1).data["n"] == 32


def test_a_list_label_without_input_is_in_doubt_once_the_list_changes(feed, judge_server):
    judge_server.reply = lambda call: 0 if "chess" in call.evidence else 2
    feed.label([f"r{n},,diversity,ann,{0 if n == 2 else 2},human" for n in range(8)])
    record(feed, ["diversity"])
    assert "No `input`" in assert_kappa(judged("diversity"), "diversity", at_least=1, min_labels=8).notes[0]
    edited = requests()
    edited[5]["items"].pop()
    feed.set(edited)
    run = judged("diversity")
    assert failure(assert_kappa, run, "diversity", at_least=0.5, min_labels=5).data["stale"] == 1
    assert assert_kappa(run, "diversity", at_least=1, min_labels=8, version="v1").data["n"] == 8


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (label_rows(), {}, "no default floor"),
        (label_rows(), {"at_least": 40}, "at_least is 40"),
        (label_rows(), {"at_least": 0.4, "weights": "quadractic"}, "Did you mean 'quadratic'"),
        (label_rows((2, 3)), {"at_least": 0.4}, "feed.csv:3: 3 is not a level"),
        (["r1,,interest_match,ann,1,human"], {"at_least": 0.4}, "Give the item's id"),
        (["r1,i1,interest_mach,ann,1,human"], {"at_least": 0.4}, "no labels for interest_match"),
    ],
)
def test_mistakes_are_errors(feed, rows, options, message):
    feed.label(rows)
    with pytest.raises(RecjudgeError, match=message):
        assert_kappa(evaluate(requests()[:2], [FIT], name="feed"), FIT, **options)


def test_triage_keeps_what_people_wrote_and_steers_the_export(feed, judge_server, capsys):
    feed.label(label_rows((2, 2, 0, 0))[:12])
    command = ["agreement", "feed", "--json", "--triage", "triage.csv", "--export", "tune.jsonl"]

    def triage():
        return list(csv.DictReader((feed.root / "triage.csv").read_text("utf-8-sig").splitlines()))

    assert feed.cli(*command) == 0
    assert json.loads(capsys.readouterr().out)["provenance"] == "labels by people"
    sent = [call.body["messages"] for call in judge_server.take()]
    assert len(sent) == 12
    rows = triage()
    assert [(row["case"], row["item"], row["cause"]) for row in rows] == [(f"r{n}", "i2", "") for n in range(3)]
    rows[0]["cause"] = "Missing input"
    rows[1] |= {"cause": "model error", "better_reason": "Only nearby."}
    with (feed.root / "triage.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)

    assert feed.cli(*command) == 0
    examples = [json.loads(line)["messages"] for line in (feed.root / "tune.jsonl").read_text().splitlines()]
    assert len(examples) == 2
    assert all(example[:-1] in sent for example in examples)
    assert json.loads(examples[0][-1]["content"]) == {"reason": "Only nearby.", "score": 0}

    feed.label(label_rows()[:12])
    assert feed.cli(*command) == 0
    assert [(row["state"], row["cause"]) for row in triage()] == [("past", "missing input"), ("past", "model error")]
    assert feed.cli("agreement", "feed", "--triage", "golden/labels/feed.csv") == 2


def test_the_fitted_toml_can_be_pasted(feed, capsys):
    assert feed.cli("agreement", "feed", "--fit") == 2
    assert "--judge embedded" in capsys.readouterr().err
    feed.configure()
    feed.label(label_rows((2, 2, 2, 0)))
    assert feed.cli("agreement", "feed", "--fit", "--json") == 0
    fit = json.loads(capsys.readouterr().out)["fit"]
    assert fit["held_out"]["kappa_quadratic"] > 0.8
    assert tomllib.loads(fit["toml"])["tool"]["recjudge"]["judges"]["embedded"]["cuts"] == {FIT: fit["cuts"]}
    feed.write("pyproject.toml", fit["toml"])
    assert assert_kappa(judged(), FIT, at_least=fit["held_out"]["kappa_quadratic"]).passed


def test_labels_of_lists_that_only_a_version_holds_are_found_there(feed, capsys):
    record(feed)
    feed.set([request | {"items": request["items"][1:]} for request in requests()])
    assert 'version="v1"' in assert_kappa(judged(), FIT, at_least=0.5).notes[-1]
    capsys.readouterr()
    assert feed.cli("agreement", "feed") == 0
    output = capsys.readouterr().out
    assert "on feed as recorded in v1" in output
    assert "32 pairs" in output


def test_the_raters_names_do_not_move_the_ceiling(feed):
    run = judged()
    ceilings = []
    for names in ("abc", "bca", "cab"):
        grades = zip([(2, 2, 1, 0), (2, 1, 0, 0), (2, 2, 2, 1)], names, strict=True)
        feed.label([row for scores, rater in grades for row in label_rows(scores, rater)])
        ceilings.append(assert_kappa(run, FIT, of_ceiling=0.5).data["ceiling"])
    assert ceilings[0] == ceilings[1] == ceilings[2]


def test_the_data_counts_every_disagreement_and_lists_each_cell(feed):
    feed.label(label_rows((1, 1, 0, 0)))
    gate = failure(assert_kappa, judged(), FIT, at_least=0.9)
    assert (len(gate.data["disagreements"]), gate.data["disagreement_count"]) == (20, 24)
    assert "The widest disagreements, 5 of 24:" in gate.lines
    cells = {(cell["label"], cell["judge"]): len(cell["listed"]) for cell in gate.data["cells"]}
    assert cells == {(0, 0): 8, (0, 1): 8, (1, 2): 16}


def test_the_command_uses_the_judge_and_language_that_the_version_recorded(feed, judge_server, capsys):
    feed.tests("""
        @pytest.mark.recjudge("feed", dimensions=["interest_match:zh"], judge="other")
        def test_outputs(rec_run, rec_snapshot):
            assert rec_run == rec_snapshot
    """)
    assert feed.pytest("--snapshot-update").ret == 0
    judge_server.take()
    capsys.readouterr()
    assert feed.cli("agreement", "feed", "--json") == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["judge"], found["n"], judge_server.take()) == ("openai/other", 32, [])
    assert "--judge main" in found["notes"][-1]
    assert feed.cli("agreement", "feed", "--json", "--judge", "main") == 0
    assert json.loads(capsys.readouterr().out)["judge"] == "openai/main"


def test_a_dimension_and_a_rater_are_found_however_a_sheet_spells_them(feed, capsys):
    feed.label([row.replace(FIT, "Interest Match") for row in label_rows(rater="Ann")])
    assert assert_kappa(judged(), FIT, at_least=1, raters=["ann"]).data["n"] == 32
    assert feed.cli("agreement", "feed", "--json") == 0
    assert json.loads(capsys.readouterr().out)["n"] == 32


def test_labels_picked_for_training_do_not_measure(feed):
    rows = label_rows()
    feed.label([f"{row},train" for row in rows[:16]] + [f"{row}," for row in rows[16:]], ",use")
    gate = failure(assert_kappa, judged(), FIT, at_least=0.5)
    assert (gate.verdict, gate.data["n"], gate.data["train_only"]) == ("incomplete", 16, 16)
    assert "picked for training" in gate.notes[0]


def test_the_cuts_of_an_llm_that_is_read_by_its_probabilities_are_fitted(feed, judge_server, capsys):
    """The judge ranks the posts well, and its likeliest level is always 2."""
    judge_server.reply = lambda call: likely({"2": 0.6 + truthful(call) / 10, "0": 0.4 - truthful(call) / 10})
    params = {"extra_body": {"chat_template_kwargs": {"enable_thinking": False}}}
    feed.use(judge_server, reading="probabilities", params=params)
    assert feed.cli("agreement", "feed", "--fit", "--json") == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["kappa_quadratic"], found["fit"]["held_out"]["kappa_quadratic"]) == (0, 1)
    judge_server.take()
    feed.write("pyproject.toml", f'[tool.recjudge]\njudge = "main"\n{found["fit"]["toml"]}')
    assert assert_kappa(judged(), FIT, at_least=1).passed
    assert judge_server.take() == []

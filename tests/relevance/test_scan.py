import csv
import json
import sys

import pytest

from pytest_recjudge._judges.embedded import models

from .conftest import shown
from .reports import BOARD, PAGES, WATER, write_pdf

QUESTION = "How much water does the company use?"
POINT = {"subject": "Norvik", "measure": "water withdrawn", "value": "1,240", "unit": "megalitres", "year": 2023}


@pytest.fixture
def scan(project, capsys):
    write_pdf(project.root / "report.pdf")

    def run(*arguments, report="report.pdf", status=0):
        assert project.cli("scan", report, "--json", "scan.json", *arguments) == status
        run.output = capsys.readouterr()
        return json.loads((project.root / "scan.json").read_text(encoding="utf-8")) if status < 2 else None

    return run


@pytest.fixture
def reader(llm):
    """An LLM that finds the report on topic and the page on water relevant, and then says `reader.evidence`."""

    def reply(call):
        if "data_points" in call.instructions:
            return llm.evidence
        if "Could this report" in call.instructions:
            return llm.on_topic
        return 2 * ("megalitres" in shown(call, "item.text"))

    llm.reply, llm.on_topic = reply, 1
    llm.evidence = {"reason": "A figure.", "score": 2, "quotes": [WATER], "data_points": [POINT | {"quote": WATER}]}
    return llm


def rows(path):
    return list(csv.reader(path.read_text(encoding="utf-8-sig").splitlines()))


def test_with_no_key_it_ranks_passages_and_a_second_question_encodes_only_itself(scan, monkeypatch):
    found = scan("--question", QUESTION)
    assert (found["passages"][0]["page"], found["passages"][0]["sentences"][0]) == (2, WATER)
    scores = [passage["score"] for passage in found["passages"]]
    assert scores == sorted(scores, reverse=True)
    assert "1. page 2" in scan.output.out
    assert (found["questions"][0]["on_topic"], found["questions"][0]["evidence"]) == (True, None)

    encoded, encode = [], models._OnnxEncoder.encode
    monkeypatch.setattr(models._OnnxEncoder, "encode", lambda self, texts: encoded.extend(texts) or encode(self, texts))
    assert BOARD in scan("--question", "How many directors are female?")["passages"][0]["text"]
    assert encoded == ["How many directors are female?"]


def test_questions_from_a_file_and_json_on_standard_output(project, scan, capsys):
    project.write("questions.txt", f"# Ours\n{QUESTION}\n\nWho won the football cup?\n")
    assert project.cli("scan", "report.pdf", "--questions", "questions.txt", "--json") == 0
    assert [question["on_topic"] for question in json.loads(capsys.readouterr().out)["questions"]] == [True, False]


def test_a_questions_definition_lends_its_words_to_the_search(project, scan):
    question = "What does section 7 ask for?"
    project.write("questions.csv", f"question,definition\n{question},Where tax on profits is paid\n")
    assert scan("--questions", "questions.csv")["passages"][0]["section"] == "Tax"
    assert scan("-q", question)["passages"][0]["section"] != "Tax"


def test_text_that_the_encoder_cannot_read_is_ranked_by_keywords_and_says_so(project, scan):
    project.write("报告.md", "# 治理\n\n董事会共有九名成员。\n\n# 环境\n\n去年的温室气体排放量下降了。\n")
    found = scan("-q", "排放量是多少", report="报告.md", status=1)
    assert [(p["section"], p["stage"], p["grade"]) for p in found["passages"]] == [("环境", "bm25", None)]
    assert found["questions"][0]["on_topic"] is None
    assert "multilingual" in scan.output.out


def test_an_llm_grades_quotes_and_extracts(project, scan, reader):
    found = scan("-q", QUESTION, "--table", "table.csv", "--triples", "graph.csv")
    assert [(p["page"], p["stage"], p["evidence"]["quotes"]) for p in found["passages"]] == [(2, "llm", [WATER])]
    assert found["questions"][0]["evidence"] == "concrete"
    assert rows(project.root / "table.csv")[1][:6] == ["Norvik", "water withdrawn", "1240", "megalitres", "2023", "2"]
    assert rows(project.root / "graph.csv")[1] == ["Norvik", "water withdrawn", "1240", "megalitres", "2023", "2"]
    assert len(reader.take()) == 1 + 4 + 1
    assert (scan("-q", QUESTION), reader.calls) == (found, [])


@pytest.mark.parametrize("invented", ["We have already halved our water use.", BOARD])
def test_an_invented_quote_or_one_from_another_page_is_rejected(scan, reader, invented):
    reader.evidence |= {"quotes": [invented], "data_points": []}
    found = scan("-q", QUESTION)
    assert [(entry["claim"], entry["page"]) for entry in found["rejected"]] == [(invented, 2)]
    assert found["passages"][0]["evidence"] == {"strength": "unverified", "reason": "A figure.", "quotes": []}
    assert found["questions"][0]["evidence"] is None
    assert f"{QUESTION}\n  Evidence not verified" in scan.output.out


@pytest.mark.parametrize("quote", [WATER, WATER.replace("1,240", "1,420")])
def test_an_altered_figure_is_rejected(project, scan, reader, quote):
    reader.evidence["data_points"] = [POINT | {"value": "1,420", "quote": quote}]
    found = scan("-q", QUESTION, "--table", "table.csv")
    assert (found["data_points"], len(found["rejected"]), len(rows(project.root / "table.csv"))) == ([], 1, 1)
    assert "rejected, page 2" in scan.output.out


def test_a_report_that_is_off_topic_costs_one_call(scan, reader):
    reader.on_topic = 0
    found = scan("-q", "Who won the cup?")
    assert (found["questions"][0]["on_topic"], found["passages"], len(reader.calls)) == (False, [], 1)


@pytest.mark.parametrize("calls", [0, 2, 5])
def test_what_went_unjudged_is_never_no_evidence(scan, reader, calls):
    found = scan("-q", QUESTION, "--max-calls", calls, status=1)
    assert (found["complete"], found["questions"][0]["evidence"]) == (False, None)
    assert "INCOMPLETE" in scan.output.out


def test_passages_that_were_not_read_leave_the_strongest_evidence_unknown(scan, reader):
    reader.reply = lambda call: {"reason": "Words.", "score": 0} if "data_points" in call.instructions else 2
    (question,) = scan("-q", QUESTION, "--top", "1")["questions"]
    assert (question["evidence"], question["notes"]) == (
        None,
        ["not read for evidence: 3 relevant passages; raise --top"],
    )
    assert scan("-q", QUESTION)["questions"][0]["evidence"] == "none"


@pytest.mark.parametrize(("pictures", "status"), [(1, 0), (2, 1)])
def test_a_report_that_is_mostly_pictures_is_never_completely_scanned(project, scan, pictures, status):
    write_pdf(project.root / "report.pdf", [PAGES[0], *[None] * pictures])
    assert scan("-q", QUESTION, status=status)["complete"] == (status == 0)


def test_a_report_with_unread_sentences_is_never_called_off_topic(project, scan):
    english = "".join(f"# {heading}\n\n{text}\n\n" for heading, text in PAGES[2])
    project.write("mixed.md", f"{english}# 环境\n\n去年的足球比赛由我们的球队赢得了冠军。\n")
    found = scan("-q", "Who won the football cup?", "-q", "Any recipes?", "--html", "scan.html", report="mixed.md")
    assert found["questions"][0]["on_topic"] is None
    assert "nothing relevant" not in (project.root / "scan.html").read_text(encoding="utf-8").lower()


def test_a_pack_brings_questions_and_puts_its_definitions_in_every_prompt(scan, reader):
    assert len(scan("--pack", "esg", "--judge", "embedded")["questions"]) == 10
    scan("--pack", "esg", "--topic", "water")
    assert {("Does not count: flood" in call.instructions, "kickbacks" in call.prompt) for call in reader.calls} == {
        (True, False)
    }


def test_the_page_marks_quotes_and_shows_text_as_text(project, scan, reader):
    reader.evidence["reason"] = "<script>alert(1)</script>\x1b[31m"
    scan("-q", QUESTION, "-q", "And <b>rivers</b>?", "--html", "scan.html")
    page = (project.root / "scan.html").read_text(encoding="utf-8")
    assert f"<mark>{WATER}</mark>" in page
    assert not any(text in page for text in ("<script>alert", "<b>rivers", "\x1b"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--question"),
        (["-q", " "], "blank"),
        (["--pack", "egs"], "esg"),
        (["--pack", "esg", "--topic", "watr"], "Did you mean 'water'"),
        (["-q", "x", "--table", "t.csv"], "need an LLM"),
        (["-q", "x", "--html", "report.pdf"], "overwrite"),
        (["-q", "x", "--top", "0"], "--top"),
    ],
)
def test_mistakes(scan, arguments, message):
    scan(*arguments, status=2)
    assert message in scan.output.err


def test_without_its_extra_the_command_says_what_to_install(scan, monkeypatch):
    monkeypatch.setitem(sys.modules, "networkx", None)
    scan("-q", QUESTION, status=2)
    assert "pip install 'pytest-recjudge[scan]'" in scan.output.err

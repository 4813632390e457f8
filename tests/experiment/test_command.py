"""`recjudge experiment`, in a folder with no project."""

import json

import pytest

from pytest_recjudge._cli import main

from .movielens import PLANTED, write_log

pytestmark = pytest.mark.slow

TOPICS = ["camping", "baking", "chess", "running"]


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main(["experiment", *map(str, arguments)])
        captured = capsys.readouterr()
        return status, captured.out + captured.err

    return run


@pytest.fixture
def served(tmp_path, judge_server):
    """A log in which arm B gives Android one topic and draws no click, and the options that have it judged."""
    rows = ["request_id,variant,user_id,platform,rank,item_id,title,category,clicked"]
    for n in range(80):
        arm, platform = "AB"[n % 2], ["android", "ios", "web", "ios"][n // 2 % 4]
        broken = (arm, platform) == ("B", "android")
        for rank, topic in enumerate(TOPICS):
            title = f"{'Dull' if broken else 'Fine'} {topic} {n}"
            rows.append(
                f"r{n},{arm},u{n},{platform},{rank + 1},{n}-{rank},{title},{topic},{int(rank % 2 and not broken)}"
            )
    (tmp_path / "ab.csv").write_text("\n".join(rows), encoding="utf-8")
    judge_server.reply = lambda call: 0 if "Dull" in call.evidence else 2
    return ["ab.csv", "--control=A", "--judge=openai/stand-in", f"--api-base={judge_server.url}"]


def gate_in(path):
    return json.loads(path.read_text(encoding="utf-8"))["gates"][0]


def test_a_fault_in_one_group_of_movielens_users_is_found(command, tmp_path, shared_data):
    write_log(shared_data("movielens"), tmp_path / "ab.csv")
    status, output = command("ab.csv", "--control", "A", "--html", "report.html", "--json", "report.json")
    assert status == 1
    assert f"Hit hardest: user_top_genre = {PLANTED}." in output
    [group] = gate_in(tmp_path / "report.json")["data"]["treatments"][0]["diagnosis"]["groups"]
    assert group["effects"][0]["name"] == "diversity"
    assert (tmp_path / "report.html").is_file()


def test_a_plain_column_names_the_group_and_a_second_run_pays_nothing(command, served, judge_server):
    status, output = command(*served, "--guardrail=click", "--split=A=50,B=50")
    assert status == 1
    assert "click fell from 0.50 to 0.38" in output
    assert "Hit hardest: platform = android." in output
    assert len(judge_server.calls) == 80
    assert command(*served, "--slice=platform=ios", "--margin=diversity=1.9")[0] == 0
    assert len(judge_server.calls) == 80


def test_a_sample_is_all_that_is_judged(command, served, judge_server):
    _, output = command(*served, "--sample=20", "--stratify=arm")
    assert "Sampled 20 of 80 requests." in output
    assert len(judge_server.calls) == 20


def test_the_cost_cap_holds_and_is_no_pass(command, served, judge_server, tmp_path):
    judge_server.reply = lambda call: 2
    status, output = command(*served, "--price=1,1", "--max-cost=0.005", "--json=report.json")
    assert 0 < len(judge_server.calls) * 110e-6 <= 0.005
    assert (status, gate_in(tmp_path / "report.json")["verdict"]) == (1, "incomplete")
    assert "--sample N, or raise --max-cost" in output


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--control=C", "Give --control one of: A, B"),
        ("--drop=variant", "--map arm=COLUMN"),
        ("--drop=title,category", "too little to judge"),
        ("--guardrail=clik", "Did you mean 'click'"),
        ("--slice=platfrom", "is not a tag"),
        ("--split=50/50", "write it as --split A=50,B=50"),
        ("--margin=diversty=0.1", "Did you mean 'diversity'"),
        ("--price=3", "price.output"),
        ("--max-cost=-1", "--max-cost is -1"),
        ("--html=ab.csv", "would overwrite an input"),
    ],
)
def test_a_mistake_is_found_before_anything_is_paid_for(command, served, judge_server, option, message):
    status, output = command(*served, option)
    assert (status, judge_server.calls) == (2, [])
    assert message in output

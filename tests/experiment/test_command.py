"""`recjudge experiment`, in a folder with no project."""

import json
import re
import shlex
import time

import pytest

from pytest_recjudge._cli import main
from tests.support.server import Raw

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
    status, output = command(*served, "--split=A=50,B=50")
    assert status == 1
    assert "\nDon't ship B: clicks fell 25% (0.50 to 0.38); diversity got worse" in output
    assert "Hit hardest: platform = android." in output
    assert len(judge_server.calls) == 80
    assert command(*served, "--slice=platform=ios", "--margin=diversity=1.9,click=0.6")[0] == 0
    assert len(judge_server.calls) == 80


def test_a_sample_is_all_that_is_judged(command, served, judge_server):
    _, output = command(*served, "--sample=20", "--stratify=arm")
    assert "Sampled 20 of 80 requests." in output
    assert len(judge_server.calls) == 20


def test_the_cost_cap_holds_and_is_no_pass(command, served, judge_server, tmp_path):
    judge_server.reply = lambda call: 2
    status, output = command(
        *served, "--price=1,1", "--max-cost=0.005", "--guardrail=click=ignore", "--json=report.json"
    )
    assert 0 < len(judge_server.calls) * 110e-6 <= 0.005
    assert (status, gate_in(tmp_path / "report.json")["verdict"]) == (1, "incomplete")
    assert "--sample N, or raise --max-cost" in output


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--control=C", "Give --control one of: A, B"),
        ("--drop=variant", "--map arm=COLUMN"),
        ("--drop=title,category,clicked", "too little to judge"),
        ("--goal=clik", "The log's signals are: click"),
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


def test_a_goal_that_needs_an_llm_is_refused_at_once(command, served, judge_server):
    status, output = command("ab.csv", "--control=A", "--goal=marketing")
    assert status == 2
    assert "marketing cannot be judged" in output
    assert "--judge" in output
    assert "Judging" not in output

    judge_server.reply = lambda call: 2
    assert "it shows no gain in marketing" in command(*served, "--goal=marketing", "--guardrail=click=ignore")[1]


@pytest.mark.parametrize("cause", ["auth", "timeout"])
def test_a_judge_that_fails_is_named_as_the_cause(command, served, judge_server, tmp_path, cause):
    judge_server.reply = lambda call: Raw(401, "Incorrect API key") if cause == "auth" else time.sleep(0.5)
    settings = f'model = "openai/stand-in"\napi_base = "{judge_server.url}"\ntimeout = 0.2\nretries = 0'
    (tmp_path / "pyproject.toml").write_text(f"[tool.recjudge.judges.ours]\n{settings}", encoding="utf-8")
    status, output = command("ab.csv", "--control=A", "--judge=ours", "--guardrail=click=ignore", "--sample=8")
    assert status == 1
    assert re.search(f"Don't ship B yet: none of A has a score on diversity \\(.*{cause}", output)
    assert "The first says:" in output


def test_a_refused_key_is_put_right_on_the_command(command, served, judge_server, monkeypatch):
    monkeypatch.setenv("OUR_KEY", "right-key")
    judge_server.reply = lambda call: 2 if call.headers.get("Authorization") == "Bearer right-key" else Raw(401, "no")
    status, output = command(*served, "--guardrail=click=ignore")
    assert status == 1
    assert "authentication failed" in output
    assert "--api-key-env NAME" in output
    assert "too few users" not in output
    assert command(*served, "--guardrail=click=ignore", "--api-key-env=OUR_KEY")[0] == 0


def write_clicks(path, clicks, sizes=(200, 200), **columns):
    """A log of ids and clicks alone. `clicks` says how many of a user's four items were clicked."""
    rows = [",".join(["request_id,variant,user_id,rank,item_id,clicked", *columns])]
    for arm, size in zip("AB", sizes, strict=True):
        for n in range(size):
            known = [str(value(n)) for value in columns.values()]
            for rank in range(4):
                cells = f"{arm}{n},{arm},u{arm}{n},{rank + 1},{n}-{rank},{int(rank < clicks(arm, n))}"
                rows.append(",".join([cells, *known]))
    path.write_text("\n".join(rows), encoding="utf-8")
    return [path.name, "--control=A"]


def advised(output, option):
    return shlex.split(re.search(rf"{option} ('[^']*'|\S*[^\s.])", output)[0])


def moved_clicks(arm, n):
    """B takes every click from a quarter of the users, and gives them to another quarter."""
    return n // 4 % 2 + [0, 2, 1, 1][n % 4] if arm == "B" else n // 4 % 2 + 1


def test_clicks_alone_can_be_the_goal(command, tmp_path):
    log = write_clicks(tmp_path / "ab.csv", lambda arm, n: n % 2 + (arm == "B"))
    status, output = command(*log, "--goal=click", "--html=report.html", "--json=report.json")
    assert status == 0
    assert "\nShip B: clicks rose 200% (0.125 to 0.375), and the rest held.\n" in output


def test_version_5_10_is_not_5_1_and_its_slice_is_taken(command, tmp_path):
    log = write_clicks(tmp_path / "ab.csv", moved_clicks, app=lambda n: ["5.10", "5.1", "5.9", "5.2"][n % 4])
    status, output = command(*log)
    assert status == 0
    assert "Look before you ship B: where app = 5.10, clicks fell" in output
    status, output = command(*log, *advised(output, "--slice"))
    assert status == 1
    assert "Don't ship B: clicks in 'app = 5.10' fell" in output


def test_a_column_that_was_left_out_is_named_and_can_be_added(command, tmp_path):
    log = write_clicks(tmp_path / "ab.csv", moved_clicks, cohort=lambda n: ["new", "old", "back", "idle"][n % 4])
    command(*log, "--json=report.json")
    note = gate_in(tmp_path / "report.json")["notes"][-1]
    assert note.startswith("Not searched for who was hit: cohort (left out as looking like an arm).")
    assert "where cohort = new, clicks fell" in command(*log, *advised(note, "--map"))[1]


def test_the_split_that_is_advised_is_taken(command, tmp_path):
    log = write_clicks(tmp_path / "ab.csv", lambda arm, n: 1, sizes=(405, 195))
    _, output = command(*log)
    assert "Check the split before you ship B: B has 195 requests and A has 405." in output
    assert not re.search(r"\b(allow|slices|split|strict|margin|guardrails)=", output)
    assert "Safe to ship B" in command(*log, *advised(output, "--split"))[1]

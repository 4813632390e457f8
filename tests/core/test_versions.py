import json
import random
import re
import shutil

import pytest

from pytest_recjudge import RecjudgeError, evaluate, load_version
from pytest_recjudge._report.json_report import read_json, write_json
from pytest_recjudge._versions.version import file_name
from pytest_recjudge._versions.versions import open_version
from tests.support.project import feed
from tests.support.server import by_hash

pytestmark = pytest.mark.slow

TESTS = """
pytestmark = pytest.mark.recjudge("feed", dimensions=["tone"])

def test_outputs(rec_result, rec_snapshot):
    assert rec_result == rec_snapshot
"""


@pytest.fixture
def project(project, judge_server):
    project.use(judge_server, retries=0)
    project.set(feed())
    project.rubric("tone")
    project.tests(TESTS)
    return project


def files(project, version="v1"):
    folder = project.golden / "versions" / version
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_recording_is_stable_and_one_version_never_touches_another(project, judge_server):
    project.pytest().stdout.fnmatch_lines(["*feed/r0 is not recorded in v1", "*pytest --snapshot-update*"])
    project.pytest("--snapshot-update").assert_outcomes(passed=4)
    v1 = files(project)
    assert sorted(v1) == ["feed.ids", "feed.jsonl", "manifest.json"]
    header, *lines = map(json.loads, v1["feed.jsonl"].split(b"\n\n"))
    assert (header["format"], header["set"], json.loads(v1["manifest.json"])["format"]) == (3, "feed", 3)
    assert [(line["id"], line["items"], line["scores"]) for line in lines] == [
        (f"r{r}", [f"n{r}-{n}" for n in range(3)], {"tone": [2, 2, 2]}) for r in range(4)
    ]
    project.pytest().assert_outcomes(passed=4)

    project.pytest("--snapshot-update", "--recjudge-version=v2", "-n", "2").assert_outcomes(passed=4)
    assert files(project, "v2") == v1
    judge_server.reply = lambda call: 0
    project.pytest("--snapshot-update", "--recjudge-version=v2", "--recjudge-mode=refresh")
    assert files(project) == v1
    assert (load_version("v1", "feed")["tone"].score, load_version("v2", "feed")["tone"].score) == (2, 0)


def test_a_failed_or_partial_update_loses_nothing(project, judge_server):
    project.pytest("--snapshot-update")
    before = files(project)
    judge_server.reply = lambda call: "out of order"
    outcome = project.pytest("--snapshot-update", "--recjudge-mode=refresh")
    outcome.assert_outcomes(failed=4)
    outcome.stdout.fnmatch_lines(
        ["*feed/r0: the judge failed on 3 judgments, so that was neither compared nor recorded"]
    )
    project.pytest("--snapshot-update", "-k", "r0").assert_outcomes(passed=1)
    assert files(project) == before


def test_a_version_that_is_recorded_again_in_part_is_not_one_scale(project):
    project.pytest("--snapshot-update")
    project.rubric("tone", guidance="Stricter.")
    project.pytest("--snapshot-update", "-k", "r1")
    with pytest.raises(RecjudgeError, match="2 different evaluators"):
        load_version("v1", "feed").evaluator("tone")
    project.pytest("--snapshot-update")
    [evaluator] = json.loads(files(project)["manifest.json"])["evaluators"].values()
    assert evaluator["dimension"]["rubric"]["guidance"] == "Stricter."
    assert evaluator["judge"]["model"] == "openai/stand-in"
    sent = json.loads(files(project)["manifest.json"])["parameters"]
    assert sent == {evaluator["judge"]["fingerprint"]: {"structured_output": "schema"}}


def test_new_only_adds_and_never_replaces(project, judge_server):
    project.pytest("--snapshot-update", "-k", "r0")
    judge_server.reply = lambda call: 0
    project.pytest("--snapshot-update-new-only", "--recjudge-mode=refresh").assert_outcomes(passed=3, failed=1)
    assert [result["tone"].score for result in load_version("v1", "feed")] == [2, 0, 0, 0]


def test_two_tests_record_their_dimensions_in_one_file(project):
    project.tests(TESTS.replace("tone", "diversity"), name="test_more")
    project.pytest("--snapshot-update").assert_outcomes(passed=8)
    project.pytest().assert_outcomes(passed=8)
    assert load_version("v1", "feed").dimensions == ["diversity", "tone"]


def test_two_tests_cannot_record_different_lists_in_one_file(project):
    project.tests(TESTS.replace('["tone"]', '["tone"], recommender=lambda r: r.items[:1]'), name="test_more")
    outcome = project.pytest("--snapshot-update")
    outcome.assert_outcomes(errors=1)
    outcome.stdout.fnmatch_lines(["*both snapshot 'feed'*name=*"])


def test_a_mismatch_and_the_diff_command_show_what_moved_and_why(project, judge_server, capsys):
    project.pytest("--snapshot-update")
    project.rubric("tone", guidance="Stricter.")
    judge_server.reply = lambda call: 0 if "Post 2-1" in call.evidence else 2
    moved = "r2 #2 “Post 2-1”  tone 2 (model) → 0 (model) [rubric changed]: stand-in says 0"
    outcome = project.pytest()
    outcome.assert_outcomes(failed=4)
    assert moved in outcome.stdout.str()
    outcome.stdout.fnmatch_lines(["*feed/r0 differs from v1", "*changed: tone's rubric", "*no score moved"])
    assert '"judgments"' not in outcome.stdout.str()

    project.pytest("--snapshot-update", "--recjudge-version=v2")
    capsys.readouterr()
    assert project.cli("diff", "v1", "v2") == 0
    assert capsys.readouterr().out.split("\n") == [
        "feed: v1 → v2, 4 requests in both",
        "changed: tone's rubric, in 4 requests",
        "tone: 2.00 → 1.83, coverage 100% → 100%, 1 judgment moved or new",
        f"  {moved}",
        "",
    ]
    assert project.cli("diff", "v1", "v3") == 2
    assert "'v3' is not recorded" in capsys.readouterr().err


def test_another_spelling_of_the_same_request_still_matches(project):
    project.pytest("--snapshot-update")
    project.set(
        [dict(reversed({**request, "time": "2026-05-01T01:00:00Z", "tags": ["a"]}.items())) for request in feed()]
    )
    project.pytest("--recjudge-mode=replay").assert_outcomes(passed=4)


def test_replay_needs_no_key_cache_server_or_litellm(project, judge_server, monkeypatch):
    project.use(judge_server, api_key_env="JUDGE_KEY", model="hosted_vllm/stand-in")
    monkeypatch.setenv("JUDGE_KEY", "a-key-for-the-stand-in")
    project.tests(
        TESTS
        + """
def test_not_snapshotted(rec_judge):
    assert_scores(rec_judge.evaluate([{"id": "x", "items": [{"id": "n", "title": "Extra"}]}]), {"tone": 2})
"""
    )
    project.pytest("--snapshot-update").assert_outcomes(passed=5)
    assert len(open_version(project.golden, "v1").other_answers()) == 1
    shutil.rmtree(project.root / ".recjudge")
    monkeypatch.delenv("JUDGE_KEY")
    project.use(judge_server, api_key_env="JUDGE_KEY", model="hosted_vllm/stand-in", direct=False)
    judge_server.close()
    project.tests(
        "import sys\ndef test_light():\n    assert not {'litellm', 'aiohttp', 'scipy'} & set(sys.modules)",
        name="test_z",
    )
    project.pytest("--recjudge-mode=replay", subprocess=True).assert_outcomes(passed=6)
    assert not (project.root / ".recjudge").exists()

    requests = feed()
    requests[0]["items"][0]["title"] = "Never judged"
    project.set(requests)
    outcome = project.pytest("--recjudge-mode=replay", "-k", "test_outputs")
    outcome.assert_outcomes(passed=3, failed=1)
    outcome.stdout.fnmatch_lines(["*(not_recorded): no version holds this judgment (input changed)*--snapshot-update*"])


def test_replay_does_not_lean_on_the_cache(project):
    evaluate("feed", ["tone"])
    assert evaluate("feed", ["tone"], mode="replay")["tone"].score is None


def test_any_id_is_recorded_under_a_name_of_its_own(project):
    ids = [
        "a/b",
        "ab",
        "AB",
        "a\\b",
        "../up",
        "con",
        "NUL.txt",
        "x" * 300,
        "x" * 301,
        "请求",
        "é",
        "e\u0301",
        "a.",
        " ",
        "[0]",
    ]
    project.set([{"id": name, "items": [{"id": "n", "title": name + "!"}]} for name in ids])
    project.pytest("--snapshot-update", "-W", "error").assert_outcomes(passed=len(ids))
    project.pytest().assert_outcomes(passed=len(ids))
    assert sorted(load_version("v1", "feed").results) == sorted(ids)


def test_file_names_are_safe_and_distinct_where_case_is_ignored():
    draw = random.Random(0)
    ids = {"".join(draw.choices('aAbB1 ./\\:*?"<>|~é\0中', k=draw.randint(1, 4))) for _ in range(20_000)} | {
        "con",
        "Com1",
    }
    names = {file_name(name).lower() for name in ids}
    assert len(names) == len(ids)
    assert all(re.fullmatch(r"[a-z0-9_~-]{1,64}", name) for name in names)
    assert not {"con", "com1"} & names


def test_a_whole_run_can_be_snapshotted_beside_an_ordinary_snapshot(project):
    project.tests(TESTS.replace("rec_result", "rec_run") + "def test_amber(snapshot):\n    assert snapshot == 1")
    project.pytest("--snapshot-update").assert_outcomes(passed=2)
    assert project.pytest().ret == 0
    assert len(load_version("v1", "feed")) == 4


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: "<<<<<<< HEAD\n" + text, "feed.jsonl: the file is damaged by a merge conflict"),
        (lambda text: text.replace("[2,2,2]", "[2,2,1]"), "feed.jsonl: the file is damaged: the line of r0 is not"),
        (lambda text: re.sub(r'.*"r2".*', "", text), "feed.jsonl: the file is damaged: it has lost the lines of r2"),
        (lambda text: text[:-20], "feed.jsonl:9: the file is damaged"),
        (lambda text: "", "feed.jsonl: the file is damaged"),
        (lambda text: text.replace('"format": 3', '"format": 4'), "format 4*Upgrade pytest-recjudge"),
    ],
)
def test_a_damaged_or_newer_file_is_named(project, edit, message):
    project.pytest("--snapshot-update")
    recorded = files(project)
    path = project.golden / "versions/v1/feed.jsonl"
    path.write_text(edit(path.read_text()))
    outcome = project.pytest("-k", "r0")
    assert outcome.ret == 1
    outcome.stdout.fnmatch_lines([f"*{message}*"])

    # Recording mends damage, and never writes over a newer format.
    is_newer = "Upgrade" in message
    assert project.pytest("--snapshot-update").ret == is_newer
    assert (files(project) == recorded) != is_newer


def test_the_json_report_reads_back_whole(project, judge_server):
    judge_server.reply = lambda call: "?" if "Post 0-0" in call.evidence else by_hash(call)
    _, written = project.report()
    write_json(project.root / "again.json", read_json(project.root / "report.json"))
    assert json.loads((project.root / "again.json").read_text()) == written
    assert len(written["judgments"]) == 12

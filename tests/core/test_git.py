"""Recording in place and comparing with git, with real git."""

import json
import shutil
import subprocess

import pytest

from pytest_recjudge import RecjudgeError, load_version
from tests.release.test_promises import FROZEN
from tests.support.project import feed

pytestmark = pytest.mark.slow

TESTS = """
pytestmark = pytest.mark.recjudge("feed", dimensions=["tone"])

def test_outputs(rec_run, rec_snapshot):
    assert rec_run == rec_snapshot

def test_gate(rec_run):
    assert_no_regression(rec_run)
"""
REQUESTS = 8


def git(*arguments, check=True):
    command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=check).stdout


def commit():
    git("add", "-A")
    git("commit", "-m", "Change")


def change(project, title, cases):
    """Another first item for these requests. The set is a JSON file of many lines, so that it merges by itself."""
    path = project.golden / "sets/feed.json"
    requests = json.loads(path.read_text())
    for case in cases:
        requests[case]["items"][0] = {"id": f"{title}{case}", "title": f"{title} {case}", "category": "c0"}
    path.write_text(json.dumps(requests, indent=1))


def branch(project, name, cases):
    git("switch", "-c", name, "main")
    change(project, name, cases)
    project.pytest("--snapshot-update").assert_outcomes(passed=2)
    commit()


@pytest.fixture
def project(project, judge_server):
    project.use(judge_server, {"baseline": "git:main"})
    project.write("golden/sets/feed.json", json.dumps(feed(REQUESTS), indent=1))
    project.rubric("tone")
    project.tests(TESTS)
    # As many projects have it. The version's own rules must win.
    project.write(".gitignore", ".recjudge\n*.gz\n*.jsonl\n")
    git("init", "-b", "main")
    project.pytest("--snapshot-update", "-k", "outputs").assert_outcomes(passed=1)
    commit()
    return project


def test_one_run_records_and_gates_against_the_merge_base(project, judge_server, capsys):
    project.pytest("--snapshot-update").assert_outcomes(passed=2)
    assert git("status", "--porcelain") == ""

    git("branch", "junk")
    judge_server.reply = lambda call: 0 if "Junk" in call.evidence else 2
    change(project, "Junk", range(REQUESTS))
    project.pytest("--snapshot-update").stdout.fnmatch_lines(["*regressed*git:main*"])
    commit()

    # main has since become as bad, which is no excuse for a branch that left it earlier.
    git("switch", "junk")
    change(project, "Junk", range(REQUESTS))
    project.pytest("--snapshot-update").assert_outcomes(passed=1, failed=1)
    capsys.readouterr()
    assert project.cli("diff", "git:main", "v1") == 0
    assert "entered #1 “Junk 0”  tone 0" in capsys.readouterr().out
    assert project.cli("report", "git:main", "v1") == 0


def test_branches_that_change_neighbouring_requests_merge_and_replay(project, judge_server):
    branch(project, "left", [0, 2, 7])
    assert git("diff", "--numstat", "main", "--", "golden/versions/v1/feed.jsonl").split()[:2] == ["3", "3"]
    branch(project, "right", [1, 3, 6])
    git("merge", "left", "--no-edit")
    shutil.rmtree(project.root / ".recjudge")
    judge_server.close()
    project.pytest("--recjudge-mode=replay").assert_outcomes(passed=2)
    [pack, *_] = project.golden.glob("versions/_store/*.gz")
    assert git("check-attr", "linguist-generated", pack).endswith(": set\n")


@pytest.mark.parametrize("resolved_by_hand", [False, True])
def test_one_recording_mends_a_conflict_and_pays_for_nothing(project, judge_server, resolved_by_hand):
    branch(project, "left", [1, 2])
    branch(project, "right", [1, 2])
    assert "Merge conflict in golden/versions/v1/feed.jsonl" in git("merge", "left", check=False)
    git("checkout", "--ours", "golden/sets", *(["golden/versions/v1/feed.jsonl"] if resolved_by_hand else []))
    change(project, "left", [1])
    shutil.rmtree(project.root / ".recjudge")
    judge_server.take()
    project.pytest("--snapshot-update").assert_outcomes(passed=2)
    # The gate asks a sample of the baseline's questions again, to see that the judge is the same.
    assert all("Post" in call.evidence for call in judge_server.take())
    firsts = [result.request.items[0].id for result in load_version("v1", "feed")]
    assert firsts[:4] == ["n0-0", "left1", "right2", "n3-0"]
    project.pytest("--recjudge-mode=replay").assert_outcomes(passed=2)


def test_a_conflict_over_the_rubric_is_mended_too(project, judge_server):
    for name in ("left", "right"):
        git("switch", "-c", name, "main")
        project.rubric("tone", guidance=f"Look {name}.")
        project.pytest("--snapshot-update").assert_outcomes(passed=2)
        commit()
    assert "Merge conflict in golden/versions/v1/manifest.json" in git("merge", "left", check=False)
    git("checkout", "--theirs", "golden/rubrics")
    shutil.rmtree(project.root / ".recjudge")
    judge_server.take()
    project.pytest("--snapshot-update").assert_outcomes(passed=2)
    assert judge_server.take() == []
    assert git("diff", "left", "--", "golden/versions/v1") == ""


def test_what_git_cannot_tell_gets_the_remedy(project):
    outcome = project.pytest("--recjudge-baseline=git:origin/mian")
    outcome.assert_outcomes(passed=1, failed=1)
    outcome.stdout.fnmatch_lines(["*git knows no ref 'origin/mian'*git fetch*"])
    assert project.pytest("--recjudge-baseline=git:--all").ret == pytest.ExitCode.USAGE_ERROR

    git("switch", "--orphan", "unrelated")
    git("commit", "--allow-empty", "-m", "Start")
    git("switch", "main")
    with pytest.raises(RecjudgeError, match="shares no commit with unrelated"):
        load_version("git:unrelated", "feed")


def test_format_1_is_read_from_a_commit_of_a_project_in_a_subfolder(pytester):
    shutil.copytree(FROZEN, pytester.path / "service")
    git("init", "-b", "main")
    commit()
    on_disk = load_version("v2", "feed", root="service").judgments
    shutil.rmtree("service/golden/versions")
    assert load_version("git:main", "feed", root="service").judgments == on_disk

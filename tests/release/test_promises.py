"""What a release offered stays, and what it stored still opens.

`frozen/1` to `frozen/3` are projects with versions of those formats. Never record them again: a change that they
fail needs a migration.
"""

import json
import shutil
from pathlib import Path

import pytest

from pytest_recjudge import RecjudgeError, load_version
from pytest_recjudge._report.json_report import read_json
from pytest_recjudge.simulation import BehaviorModel

FROZEN = Path(__file__).with_name("frozen") / "1"


@pytest.fixture
def frozen(project):
    shutil.copytree(FROZEN, project.root, dirs_exist_ok=True)
    return project


@pytest.mark.parametrize(("number", "tests"), [("2", 5), ("3", 8)])
def test_a_later_format_replays_and_recording_it_again_changes_no_byte(project, number, tests):
    def contents():
        return {path: path.read_bytes() for path in project.golden.glob("versions/**/*") if path.is_file()}

    shutil.copytree(FROZEN.with_name(number), project.root, dirs_exist_ok=True)
    before = contents()
    replay = ["golden/frozen_checks.py", "--recjudge-mode=replay"]
    project.pytest(*replay).assert_outcomes(passed=tests)
    project.pytest(*replay, "--snapshot-update").assert_outcomes(passed=tests)
    assert contents() == before
    assert project.cli("check") == 0


def test_a_report_of_format_2_opens(project):
    shutil.copytree(FROZEN.with_name("3"), project.root, dirs_exist_ok=True)
    report = read_json(project.root / "report.json")
    assert [(gate.set, gate.verdict) for gate in report.gates][1] == ("logged", "accepted")
    assert [len(run.judgments) for run in report.runs] == [6, 9]
    assert project.cli("report", "report.json") == 0


def test_recorded_versions_replay_so_keys_and_fingerprints_are_unchanged(frozen):
    frozen.pytest("golden/frozen_checks.py", "--recjudge-mode=replay").assert_outcomes(passed=10)


def test_recording_again_changes_no_byte(frozen):
    frozen.pytest("golden/frozen_checks.py", "--recjudge-mode=replay", "--snapshot-update").assert_outcomes(passed=10)
    for path in FROZEN.glob("golden/versions/**/*.json"):
        assert (frozen.root / path.relative_to(FROZEN)).read_bytes() == path.read_bytes(), path.name


def test_every_stored_file_opens(frozen):
    assert frozen.cli("check") == 0
    assert [result["calm"].score for result in load_version("v1", "feed")] == [1, 1, 1]
    report = read_json(frozen.root / "report.json")
    assert ([gate.name for gate in report.gates], len(report.runs[0].judgments)) == (["no_regression", "kappa"], 6)
    assert frozen.cli("report", "report.json") == 0
    assert BehaviorModel.load("behavior.json").calibrated


@pytest.mark.parametrize(
    ("name", "newer", "read"),
    [
        ("golden/versions/v2/manifest.json", 4, lambda path: load_version("v2", "feed")),
        ("golden/versions/v2/feed/r1.json", 2, lambda path: load_version("v2", "feed")),
        ("report.json", 3, read_json),
        ("behavior.json", 2, BehaviorModel.load),
    ],
)
def test_a_newer_format_asks_for_an_upgrade(frozen, name, newer, read):
    path = frozen.root / name
    path.write_text(json.dumps({"format": newer, "all": "else is new"}))
    with pytest.raises(RecjudgeError, match=rf"{path.name}.*format {newer}.*Upgrade pytest-recjudge"):
        read(path)

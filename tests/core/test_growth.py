"""What a later release adds to a stored file does not trouble this one."""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass, field

import pytest

from pytest_recjudge import RecjudgeError, evaluate, load_version
from pytest_recjudge._model.growth import stored_fields
from pytest_recjudge._report.json_report import read_json
from pytest_recjudge._versions import draft, records
from pytest_recjudge._versions.store import put
from pytest_recjudge.simulation import BehaviorModel
from tests.release.test_promises import FROZEN

#: Their keys are names or users' data, and not fields.
BY_NAME = {"evaluators", "dimensions", "answers", "steps", "parameters"}
DATA = {"attributes", "behavior", "unavailable", "truth", "generations", "levels", "limits", "features", "detail"}
DATA |= {"params", "misses", "data", "rates", "popularity"}


def grown(value, key=""):
    """With an unknown key in every object that has fields."""
    if isinstance(value, list):
        return [grown(entry) for entry in value]
    if not isinstance(value, dict) or key in DATA:
        return value
    if key in BY_NAME:
        return {name: grown(entry) for name, entry in value.items()}
    return {name: grown(entry, name) for name, entry in value.items()} | {"added_later": {"any": [1]}}


def grow(path):
    path.write_text(json.dumps(grown(json.loads(path.read_text("utf-8")))))


@pytest.fixture
def frozen(project):
    shutil.copytree(FROZEN, project.root, dirs_exist_ok=True)
    return project


def test_a_version_of_format_1(frozen):
    before = [(result.request, result.judgments) for result in load_version("v2", "feed")]
    for path in frozen.golden.glob("versions/**/*.json"):
        grow(path)
    assert [(result.request, result.judgments) for result in load_version("v2", "feed")] == before
    frozen.pytest("golden/frozen_checks.py", "--recjudge-mode=replay", "-k", "rubric or gates").assert_outcomes(
        passed=2
    )


def test_a_version_of_the_newest_format(frozen, monkeypatch):
    before = [(result.request, result.judgments) for result in load_version("v2", "feed")]
    for writer in (draft, records):
        monkeypatch.setattr(writer, "put", lambda parts, part: put(parts, grown(part)))
    assert frozen.cli("migrate") == 0
    for path in frozen.golden.glob("versions/v?/*.json"):
        if path.name == "manifest.json":
            grow(path)
        else:
            path.write_text(json.dumps({"added_later": 1, **json.loads(path.read_text())}))
    for path in frozen.golden.glob("versions/v?/*.jsonl"):
        lines = [{"added_later": 1, **json.loads(line)} for line in path.read_text("utf-8").split("\n\n")]
        path.write_text("\n".join(map(json.dumps, lines)))
    assert [(result.request, result.judgments) for result in load_version("v2", "feed")] == before
    frozen.pytest("golden/frozen_checks.py", "--recjudge-mode=replay", "-k", "gates").assert_outcomes(passed=1)


def test_a_cache_entry(project, judge_server):
    project.use(judge_server)
    requests = [{"id": "r", "items": [{"id": "a", "title": "Tents"}]}]
    evaluate(requests, ["content_quality"])
    [path] = project.root.glob(".recjudge/*.sqlite")
    with closing(sqlite3.connect(path)) as database, database:
        growing = "UPDATE entries SET value = json_set(value, '$.added_later', 1) WHERE key LIKE 'answer:%'"
        assert database.execute(growing).rowcount == 1
    assert (evaluate(requests, ["content_quality"])["content_quality"].score, len(judge_server.calls)) == (2, 1)


def test_a_report(frozen):
    path = frozen.root / "report.json"
    before = read_json(path)
    grow(path)
    after = read_json(path)
    assert (after.gates, after.runs[0].judgments) == (before.gates, before.runs[0].judgments)
    assert [usage.cache_hits for usage in after.usage] == [usage.cache_hits for usage in before.usage]
    assert frozen.cli("report", "report.json") == 0


def test_a_behaviour_model(frozen):
    before = BehaviorModel.load("behavior.json")
    grow(frozen.root / "behavior.json")
    assert BehaviorModel.load("behavior.json") == before


def test_what_users_type_stays_strict(project):
    with pytest.raises(RecjudgeError, match=r"items\[0\].titel: unknown key"):
        evaluate([{"id": "r", "items": [{"id": "a", "titel": "Tents"}]}], ["freshness"])


def test_a_new_field_is_written_only_where_it_is_set():
    @dataclass
    class Spec:
        name: str
        released: int = 1
        added: list = field(default_factory=list)

    assert stored_fields(Spec("a"), always=["released"]) == {"name": "a", "released": 1}
    assert stored_fields(Spec("a", added=[0]), always=["released"]) == {"name": "a", "released": 1, "added": [0]}

"""Format 1 and its conversion, pruning, and what the store keeps."""

import gzip
import json
import random
import re
import shutil

import pytest

from pytest_recjudge import RecjudgeError, load_version
from pytest_recjudge._model.request import sparse
from pytest_recjudge._scoring.stored import natural_order
from pytest_recjudge._versions.recorder import Recorder
from pytest_recjudge._versions.versions import read_run, version_sets
from tests.release.test_promises import FROZEN
from tests.support import runs

REPLAY = ("golden/frozen_checks.py", "--recjudge-mode=replay")


@pytest.fixture
def frozen(project):
    shutil.copytree(FROZEN, project.root, dirs_exist_ok=True)
    return project


def everything(project):
    found = {}
    for version in ("v1", "v2"):
        for name in version_sets(project.golden, version):
            for result in read_run(project.golden, version, name):
                found[version, name, result.request.id] = sparse(result.request), dict(result.dimensions)
    return found


def stored(project):
    return b"".join(gzip.decompress(path.read_bytes()) for path in project.golden.glob("versions/_store/*.gz"))


def record(project, *results, version="v1"):
    recorder = Recorder(project.golden, version)
    recorder.results += results
    recorder.save({}, {}, {})


def test_migrating_changes_no_result_and_needs_no_judge(frozen):
    before = everything(frozen)
    assert frozen.cli("migrate") == 0
    assert everything(frozen) == before
    assert not list(frozen.golden.glob("versions/v?/*/"))
    frozen.pytest(*REPLAY).assert_outcomes(passed=10)


def test_recording_over_a_conflict_of_format_1_converts_it(frozen):
    before = everything(frozen)
    path = frozen.golden / "versions/v2/feed/r1.json"
    path.write_text(re.sub(r'.*"Look at this!".*\n', "<<<<<<< ours\n\\g<0>=======\n>>>>>>> theirs\n", path.read_text()))

    with pytest.raises(RecjudgeError, match=r"r1.json: the file is damaged, and this run did not record its request"):
        record(frozen, runs.result("another", tone=1), version="v2")
    frozen.pytest(*REPLAY, "--snapshot-update", "-k", "own_rubric").assert_outcomes(passed=1)
    assert not path.exists()
    assert everything(frozen) == before


@pytest.mark.parametrize(
    ("pattern", "replacement", "message"),
    [
        (r'.*"position": 1.*\n', "", "damaged: it has lost lines"),
        (r'.*"Look at this!".*\n', "", "damaged: it has lost lines"),
        ('"score": 1', '"score": null', "damaged"),
        ('"score": 1', '"score": 7', "score 7, which is no level"),
        ("^", "<<<<<<< ours\n", "damaged by a merge conflict"),
    ],
)
def test_a_damaged_file_of_format_1_is_named(frozen, pattern, replacement, message):
    path = frozen.golden / "versions/v2/feed/r1.json"
    path.write_text(re.sub(pattern, replacement, path.read_text()))
    with pytest.raises(RecjudgeError, match=f"r1.json.*{message}"):
        load_version("v2", "feed")
    assert frozen.cli("migrate", "v2") == 2
    assert path.exists()


def test_a_killed_recording_of_format_1_is_no_baseline_before_or_after_migrating(frozen):
    (frozen.golden / "versions/v1/feed/r3.json").unlink()
    path = frozen.golden / "versions/v1/manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"parameters": {}}))
    for _ in range(2):
        frozen.pytest(*REPLAY, "-k", "gates").stdout.fnmatch_lines(["*unfinished: it lacks calm for 1 request (r3)*"])
        assert frozen.cli("migrate") == 0


def test_pruning_says_what_it_removes_and_keeps_what_any_version_needs(project, capsys):
    def result(case, user):
        return runs.result(case, {"user": {"profile": user}}, tone=[2, 1])

    record(project, result("r0", "kept by v0"), version="v0")
    record(project, result("r0", "kept by v0"), result("r1", "replaced"), result("r2", "left alone"))
    record(project, result("r0", "new"), result("r1", "new"))
    before = stored(project)
    assert project.cli("prune", "--dry-run") == 0
    assert re.search(r"To remove:\n  golden/versions/_store/.*: no version needs 2 of", capsys.readouterr().out)
    assert stored(project) == before

    assert project.cli("prune") == 0
    assert [word in stored(project) for word in (b"replaced", b"left alone", b"kept by v0")] == [False, True, True]
    assert [len(load_version(version, "feed")) for version in ("v0", "v1")] == [1, 3]
    capsys.readouterr()
    assert project.cli("prune") == 0
    assert capsys.readouterr().out == "Nothing to remove.\n"

    shutil.rmtree(project.golden / "versions/v0")
    (project.golden / "versions/v1/feed.jsonl").write_text("<<<<<<< ours")
    before = stored(project)
    assert project.cli("prune") == 2
    assert stored(project) == before


@pytest.mark.parametrize("spoil", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:-9])])
def test_a_lost_or_cut_pack_is_damage_that_recording_mends(project, spoil):
    result = runs.result(tone=[2, 1])
    record(project, result)
    spoil(*project.golden.glob("versions/_store/*.gz"))
    with pytest.raises(RecjudgeError, match=r"_store.*damaged.*--snapshot-update"):
        load_version("v1", "feed")
    record(project, result)
    assert load_version("v1", "feed").judgments == result.judgments


def test_a_checkout_with_windows_line_ends_reads_the_same(project):
    result = runs.result(tone=[2, 1])
    record(project, result)
    for path in project.golden.glob("versions/v1/*"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert load_version("v1", "feed").judgments == result.judgments


def test_any_request_reads_back_as_it_was(project):
    dice = random.Random(0)
    values = [None, True, 1, 1.0, -0.0, 1e-320, 2**70, "", "1", "a\u2028b\r\n", "<<<<<<< 中", [1, [True]], {"b": 1}]

    def items(most):
        return [{"id": "h", "attributes": {"z": dice.choice(values), "a": 1}} for _ in range(dice.randint(0, most))]

    results = {}
    for _ in range(200):
        case = "".join(dice.choices(['"', "\n", "\u2028", " ", "=======", "format", "é", "1"], k=3))
        user = dice.choice([None, {}, {"history": items(3)}])
        request = {"user": user, "truth": dice.choice(values), "draws": [items(2) for _ in range(dice.randint(0, 2))]}
        results[case] = runs.result(case, request, tone=[dice.uniform(0, 2), "missing_input"], variety=1)
    record(project, *results.values())
    assert project.cli("prune") == 0
    read = load_version("v1", "feed").results
    assert read.keys() == results.keys()
    for case, result in results.items():
        assert repr(sparse(read[case].request)) == repr(sparse(result.request))
        assert read[case].judgments == result.judgments


def test_ids_sort_by_their_numbers_values_and_then_by_their_text():
    def by_pieces(name):
        pieces = re.split("([0-9]+)", name)
        return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)], name

    dice = random.Random(0)
    names = ["".join(dice.choices("0019ab-中", k=dice.randint(1, 6))) for _ in range(3000)]
    assert sorted(names, key=natural_order) == sorted(names, key=by_pieces)
    assert sorted(["v10", "v2", "v02", "v"], key=natural_order) == ["v", "v02", "v2", "v10"]

import stat
import subprocess
import tomllib

import pytest

from pytest_recjudge._cli import main

pytestmark = pytest.mark.slow

TESTS = "golden/test_feed_quality.py"


@pytest.fixture
def empty(project):
    (project.root / "pyproject.toml").unlink()
    return project


def files(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def git(project, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=project.root, check=True, capture_output=True)


def test_from_an_empty_repository_to_a_gate_that_catches_a_regression(empty, capsys):
    git(empty, "init", "-b", "main")
    assert empty.cli("init") == 0
    record = next(line.split()[1:] for line in capsys.readouterr().out.splitlines() if "--snapshot-update" in line)

    first = empty.pytest("-rs")
    first.assert_outcomes(passed=1, skipped=1)
    first.stdout.fnmatch_lines(["*the gate catches * of 1? faults*", "*nothing is gated until a baseline is recorded*"])
    assert empty.pytest("--recjudge-mode=replay", "-k", "notice").ret == 1

    empty.pytest(*record).assert_outcomes(passed=1, skipped=1)
    git(empty, "add", "golden", "pyproject.toml")
    git(empty, "commit", "-m", "Record the feed")
    empty.pytest("--recjudge-mode=replay").assert_outcomes(passed=2)

    git(empty, "switch", "-c", "explore-first")
    path = empty.root / TESTS
    path.write_text(path.read_text().replace("liked + others", "others + liked"))
    worse = empty.pytest(*record, "-k", "no_regression")
    worse.assert_outcomes(failed=1)
    worse.stdout.fnmatch_lines(["*Do not merge. feed: regressed against git:main*: ndcg@10 fell*"])


def test_on_ones_own_requests_a_lost_baseline_fails(empty):
    empty.cli("init")
    path = empty.root / "golden/sets/feed.jsonl"
    path.write_text(path.read_text().replace("sample-", "mine-"))
    lost = empty.pytest("-k", "no_regression")
    lost.assert_outcomes(failed=1)
    lost.stdout.fnmatch_lines(["*'v1' is not recorded*"])
    empty.pytest("--snapshot-update", "-k", "no_regression").assert_outcomes(skipped=1)
    empty.pytest("-k", "no_regression").assert_outcomes(passed=1)


def test_a_rubric_is_copied_once(project, capsys):
    assert project.cli("rubric", "diversity", "--language", "zh") == 0
    path = project.golden / "rubrics/diversity.toml"
    assert tomllib.loads(path.read_text(encoding="utf-8"))["language"] == "zh"
    path.write_text("# mine\n")
    assert (project.cli("rubric", "diversity"), path.read_text()) == (2, "# mine\n")
    assert project.cli("rubric", "diversty") == 2
    assert "Did you mean 'diversity'" in capsys.readouterr().err


@pytest.mark.parametrize(
    "before",
    [
        b"",
        b'# ours\n[project]\nname = "shop"  # no last line end',
        b'[project]\r\nname = "shop"\r\n\r\n[tool.ruff]\r\nline-length = 99\r\n',
        '[project]\nname = "shop"\ndescription = "商店"\n'.encode(),
        b"[tool]\nruff.line-length = 99\n",
    ],
)
def test_an_existing_pyproject_is_only_added_to(tmp_path, before):
    path = tmp_path / "pyproject.toml"
    path.write_bytes(before)
    path.chmod(0o600)
    mode = stat.S_IMODE(path.stat().st_mode)
    assert main(["init", str(tmp_path)]) == 0
    after = path.read_bytes()
    assert after.startswith(before)
    assert tomllib.loads(after.decode())["tool"]["recjudge"] == {"baseline": "v1"}
    assert after.count(b"\r\n") == (after.count(b"\n") if b"\r\n" in before else 0)
    assert stat.S_IMODE(path.stat().st_mode) == mode


def test_a_second_run_changes_nothing(empty, capsys):
    empty.cli("init")
    empty.write(TESTS, "# mine\n")
    empty.set([{"id": "mine"}])
    before = files(empty.root)
    assert empty.cli("init") == 0
    assert files(empty.root) == before
    assert capsys.readouterr().out.count("kept") == 5


def test_the_configured_folder_is_used(project, capsys):
    project.configure(golden="my evals")
    project.cli("init")
    assert (project.root / "my evals" / "sets" / "feed.jsonl").is_file()
    assert "pytest 'my evals' --snapshot-update" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[project\n", "not valid TOML"),
        ("tool = { ruff = {} }\n", "cannot be added"),
        ("tool = 1\n", "cannot be added"),
    ],
)
def test_a_pyproject_that_cannot_take_the_table_is_left_alone(project, capsys, text, message):
    project.write("pyproject.toml", text)
    before = files(project.root)
    assert project.cli("init") == 2
    assert message in capsys.readouterr().err
    assert files(project.root) == before

"""The pipelines of `recjudge init --ci`, with their commands run in a clone as the service would."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from ..conftest import CHECKOUT

pytestmark = pytest.mark.slow

WORKFLOW = ".github/workflows/recjudge.yml"
ALWAYS = "${{ !cancelled() }}"
NOT_A_FORK = "${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}"
OTHERS = [
    {"id": 1, "user": {"login": "someone"}, "body": "<!-- recjudge --> quoted"},
    {"id": 2, "user": {"login": "github-actions[bot]"}, "body": "Another workflow's"},
]
#: Keeps a pull request's comments in a file.
GH = """
import argparse, json, os, pathlib, subprocess

parser = argparse.ArgumentParser()
for name in ("command", "endpoint", "--jq", "--method", "--field"):
    parser.add_argument(name)
for name in ("--paginate", "--silent"):
    parser.add_argument(name, action="store_true")
args = parser.parse_args()
assert args.command == "api" and os.environ["GH_TOKEN"]
file = pathlib.Path(os.environ["COMMENTS"])
comments = json.loads(file.read_text())
if args.method == "PATCH":
    [comment] = [one for one in comments if args.endpoint == f"repos/shop/feed/issues/comments/{one['id']}"]
else:
    assert args.endpoint == "repos/shop/feed/issues/7/comments"
if args.method == "POST":
    comments.append(comment := {"id": len(comments) + 1, "user": {"login": "github-actions[bot]"}})
if args.method:
    comment["body"] = pathlib.Path(args.field.removeprefix("body=@")).read_text(encoding="utf-8")
    file.write_text(json.dumps(comments))
else:
    subprocess.run(["jq", "-r", args.jq, file], check=True)
"""


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    done = subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True, text=True)
    return done.stdout.strip()


class Runner:
    """The sample project, with the branches `harmless` and `worse`, and a machine that checks them out."""

    def __init__(self, project, service, folder):
        self.origin, self.folder = project.root, folder
        (project.root / "pyproject.toml").unlink()
        project.write("requirements.txt", "./vendor/pytest-recjudge\n")
        git(self.origin, "init", "-b", "main")
        assert project.cli("init", "--ci", service) == 0
        project.pytest("golden", "--snapshot-update")
        self._commit("main")
        project.write("README.md", "A feed.\n")
        self._commit("harmless")
        tests = project.golden / "test_feed_quality.py"
        tests.write_text(tests.read_text().replace("liked + others", "others + liked"))
        project.pytest("golden", "--snapshot-update")
        self._commit("worse")

        self.comments = folder / "comments.json"
        self.comments.write_text(json.dumps(OTHERS))
        self.program("gh", GH)
        self.program("pip", "import sys; assert sys.argv[1:] == ['install', '-r', 'requirements.txt']")
        path = os.pathsep.join([str(folder), str(Path(sys.executable).parent), os.environ["PATH"]])
        self.environment = os.environ | {"PATH": path, "PYTHONPATH": str(CHECKOUT), "COMMENTS": str(self.comments)}
        # A replay needs no model.
        self.environment |= {"HF_HOME": str(folder / "no-models"), "HF_HUB_OFFLINE": "1"}

    def _commit(self, branch):
        git(self.origin, "checkout", "-B", branch)
        git(self.origin, "add", ".")
        git(self.origin, "commit", "-m", branch)

    def program(self, name, source):
        (self.folder / name).write_text(f"#!{sys.executable}\n{source}")
        (self.folder / name).chmod(0o755)

    def check_out(self, branch):
        work = self.folder / "work"
        shutil.rmtree(work, ignore_errors=True)
        git(self.folder, "clone", str(self.origin), "work/clone")
        git(work / "clone", "checkout", "--detach", f"origin/{branch}")
        return work / "clone"

    def bash(self, script, folder, variables):
        command = ["bash", "-eo", "pipefail", "-c", script]
        return subprocess.run(command, cwd=folder, env=self.environment | variables).returncode == 0

    def github(self, branch, *, is_fork=False):
        """The job's status and its summary."""
        clone, status = self.check_out(branch), "success"
        temp = clone.parent
        variables = {
            "RUNNER_TEMP": str(temp),
            "GITHUB_STEP_SUMMARY": str(temp / "summary"),
            "GITHUB_BASE_REF": "main",
            "GITHUB_REPOSITORY": "shop/feed",
        }
        for step in yaml.safe_load((clone / WORKFLOW).read_text(encoding="utf-8"))["jobs"]["gate"]["steps"]:
            is_due = {None: status == "success", ALWAYS: True, NOT_A_FORK: not is_fork}[step.get("if")]
            if not (is_due and "run" in step):
                continue
            context = {
                "${{ job.status }}": status,
                "${{ github.token }}": "stand-in",
                "${{ github.event.pull_request.number }}": "7",
                "${{ github.event.pull_request.head.sha }}": git(clone, "rev-parse", "HEAD"),
            }
            own = {name: context[value] for name, value in step.get("env", {}).items()}
            folder = clone / step["working-directory"].replace("${{ runner.temp }}", str(temp))
            if not self.bash(step["run"], folder, variables | own):
                status = "failure"
        return status, (temp / "summary").read_text(encoding="utf-8")

    def our_comment(self):
        *others, ours = json.loads(self.comments.read_text())
        assert others == OTHERS
        return ours["body"]


def test_on_github_one_comment_follows_the_gate(project, tmp_path_factory):
    if not shutil.which("jq"):
        pytest.skip("jq is not on PATH")
    runner = Runner(project, "github", tmp_path_factory.mktemp("runner"))
    status, summary = runner.github("worse")
    assert (status, runner.our_comment()) == ("failure", summary)
    assert "Do not merge" in summary
    assert "ndcg@" in summary

    status, summary = runner.github("harmless")
    assert (status, runner.our_comment()) == ("success", summary)
    assert "OK to merge" in summary

    runner.program("pip", "raise SystemExit(1)")
    status, of_fork = runner.github("harmless", is_fork=True)
    assert (status, runner.our_comment()) == ("failure", summary)
    assert "stopped before the gate gave a verdict" in of_fork
    runner.github("harmless")
    assert runner.our_comment() == of_fork


def test_on_gitlab_the_job_follows_the_gate(project, tmp_path_factory):
    runner = Runner(project, "gitlab", tmp_path_factory.mktemp("runner"))
    [included] = yaml.safe_load((project.root / ".gitlab-ci.yml").read_text())["include"]
    job = yaml.safe_load((project.root / included["local"]).read_text())["recjudge"]
    for branch, decision in (("worse", "Do not merge"), ("harmless", "OK to merge")):
        clone = runner.check_out(branch)
        git(clone, "remote", "remove", "origin")
        variables = {
            "CI_PROJECT_DIR": str(clone),
            "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": git(project.root, "rev-parse", "main"),
        }
        assert runner.bash("\n".join(job["script"]), clone, job["variables"] | variables) == (branch == "harmless")
        assert decision in (clone / job["artifacts"]["paths"][0]).read_text(encoding="utf-8")
        assert (clone / job["artifacts"]["reports"]["junit"]).exists()


def test_a_project_below_the_repository_gets_a_sound_workflow_and_no_sample(project):
    git(project.root, "init")
    project.write("our feed/pyproject.toml", '[tool.recjudge]\ngolden = "my evals"\n')
    project.write("our feed/my evals/test_mine.py", "")
    assert project.cli("init", "our feed", "--ci", "github") == 0
    assert [path.name for path in (project.root / "our feed/my evals").iterdir()] == ["test_mine.py"]
    workflow = (project.root / WORKFLOW).read_text(encoding="utf-8")
    assert 'working-directory: "our feed"' in workflow
    assert "pytest 'my evals' " in workflow
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not on PATH")
    checked = subprocess.run(["actionlint", WORKFLOW], capture_output=True, text=True)
    assert (checked.returncode, checked.stdout) == (0, "")


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"pyproject.toml": '[project]\nname = "shop"\n'}, ["pip install -e .", "recjudge check"]),
        (
            {"requirements.txt": "", "requirements-dev.txt": ""},
            ["pip install -r requirements.txt -r requirements-dev.txt"],
        ),
        ({"uv.lock": ""}, ["pip install uv && uv sync --locked", "uv run recjudge check"]),
    ],
)
def test_the_projects_own_requirements_and_pipeline_are_kept(project, capsys, files, commands):
    git(project.root, "init")
    for name, text in {**files, ".gitlab-ci.yml": "# ours\n"}.items():
        project.write(name, text)
    project.cli("init", "--ci", "gitlab")
    script = yaml.safe_load((project.root / ".gitlab/recjudge.yml").read_text())["recjudge"]["script"]
    assert set(commands) <= set(script)
    assert (project.root / ".gitlab-ci.yml").read_text() == "# ours\n"
    assert "- local: .gitlab/recjudge.yml" in capsys.readouterr().out

"""A team's repository, with real git, in which only the model and the data ever change."""

import csv
import gzip
import json
import shutil
import subprocess

TESTS = """
import json
from pathlib import Path

def recommend(request):
    if request.user.id in MODEL.get("broken", ()):
        raise RuntimeError("no such user")
    return MODEL[request.user.id]

MODEL = json.loads(Path("model.json").read_text())
pytestmark = pytest.mark.recjudge("feed", {dimensions}, recommender={recommender}, catalog="golden/catalog.csv")

def test_record(rec_run, rec_snapshot, pytestconfig):
    if pytestconfig.getoption("--snapshot-update"):
        assert rec_run == rec_snapshot

def test_gate(rec_run):
    assert_no_regression(rec_run)
"""
USERS = 100


def git(*arguments, check=True):
    command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=check).stdout.strip()


def commit(subject="Change"):
    git("add", "-A")
    git("commit", "--allow-empty", "-m", subject)
    return git("rev-parse", "HEAD")


def request(user, /, **fields):
    history = [f"seen{user}", "seen-by-many" if user % USERS < 25 else f"old{user}"]
    return {"id": f"r{user}", "user": {"id": f"u{user}", "history": history}, "truth": [f"like{user}"], **fields}


def listed(user, rank=1):
    """Five items, with the user's truth at this rank, or nowhere."""
    items = [f"other{(user + place) % 150}" for place in range(5)]
    if rank:
        items[rank - 1] = f"like{user}"
    return items


class Repository:
    def __init__(self, project):
        self.project = project
        self.golden = project.golden

    def start(self, dimensions=("ndcg@5",), *, live=True, baseline="git:main", ignore="", requests=None, ranks=None):
        self.project.configure(baseline=baseline)
        self.project.write(".gitignore", f"report.*\n__pycache__\n{ignore}")
        self.project.tests(TESTS.format(dimensions=list(dimensions), recommender="recommend" if live else None))
        self.catalog()
        self.model(ranks)
        self.project.set(requests or [request(user) for user in range(USERS)])
        if baseline.startswith("git:"):
            git("init", "-b", "main")
        self.project.pytest("--snapshot-update", "-k", "record").assert_outcomes(passed=1)
        self.first = commit("Start") if baseline.startswith("git:") else None
        return self

    def catalog(self, without=()):
        ids = [f"{kind}{n}" for kind in ("like", "other", "seen", "old") for n in range(150)] + ["seen-by-many"]
        with (self.golden / "catalog.csv").open("w", newline="") as file:
            rows = [(item, f"The {item}", f"c{n % 7}") for n, item in enumerate(ids) if item not in without]
            csv.writer(file).writerows([("id", "title", "category"), *rows])

    def model(self, ranks=None, **more):
        """`ranks` says where each user's truth is, if not first."""
        lists = {f"u{user}": listed(user, (ranks or {}).get(user, 1)) for user in range(150)}
        lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in (lists | more).items()]
        # With lines between them, so that two branches' models merge.
        self.project.write("model.json", "{\n" + ",\n\n".join(lines) + "\n}\n")

    def gate(self, *options):
        """The regression gate, as the JSON report has it."""
        self.outcome, report = self.project.report(*options)
        gates = [gate for gate in report["gates"] if gate["name"] == "no_regression"]
        assert len(gates) == 1, report["problems"]
        assert (self.outcome.ret == 0) == gates[0]["passed"], report["problems"]
        return gates[0]

    def record(self):
        return self.gate("--snapshot-update")

    def replay(self):
        """As CI does, with nothing that git ignores but the set."""
        shutil.rmtree(".recjudge", ignore_errors=True)
        return self.gate("--recjudge-mode=replay")

    def accept(self, reason="It pays for itself"):
        return self.project.cli("accept", "--reason", reason)

    def branch(self, name):
        git("switch", "-c", name, "main")

    def merge(self, subject="Change", branch=None):
        """Commits the branch, and squashes it into main."""
        if branch is None:
            commit(subject)
            branch = git("branch", "--show-current")
        git("switch", "main")
        git("merge", "--squash", branch)
        return commit(subject)

    def tracked_text(self):
        contents = [(self.project.root / name).read_bytes() for name in git("ls-files", "golden").split("\n")]
        return b"".join(gzip.decompress(one) if one.startswith(b"\x1f\x8b") else one for one in contents).decode()


def ruined(users):
    return dict.fromkeys(users, 0)

"""`recjudge accept`, with real git."""

import tomllib

import pytest

from tests.support.project import feed

from .repository import USERS, commit, git, request, ruined

pytestmark = pytest.mark.slow


def accepted_files(repository):
    return sorted(repository.golden.glob("accepted/*"))


def test_a_cost_is_accepted_once_and_then_lapses(repository):
    repository.start().branch("cheaper")
    repository.model(ruined(range(20)))
    gate = repository.record()
    assert gate["verdict"] == "regressed"
    assert "recjudge accept --reason" in gate["lines"][0]
    assert "allow=" not in repository.outcome.stdout.str()

    assert repository.accept('It halves the "cost"\n of 推荐') == 0
    [path] = accepted_files(repository)
    written = tomllib.loads(path.read_text("utf-8"))
    assert (written["reason"], written["commit"]) == ('It halves the "cost" of 推荐', repository.first)
    assert "ndcg@5 fell from 1.00 to 0.80" in written["costs"][0]["what"]
    gate = repository.replay()
    assert (gate["verdict"], gate["passed"]) == ("accepted", True)
    assert written["reason"] in gate["summary"]

    repository.merge()
    assert repository.replay()["verdict"] == "accepted"
    repository.branch("undo")
    assert repository.replay()["verdict"] == "accepted"
    repository.model()
    assert repository.record()["verdict"] == "held"
    repository.merge()
    repository.branch("again")
    repository.model(ruined(range(20)))
    assert repository.record()["verdict"] == "regressed"


def test_other_lists_are_red_and_a_new_acceptance_replaces_the_old(repository):
    repository.start().branch("cheaper")
    repository.model(ruined(range(20)))
    repository.record()
    repository.accept("First")
    repository.model(ruined(range(1, 21)))
    gate = repository.record()
    assert gate["verdict"] == "regressed"
    assert "was accepted for other lists" in " ".join(gate["notes"])
    repository.accept("Second")
    [path] = accepted_files(repository)
    assert '"Second"' in path.read_text()


def test_the_same_lists_are_red_where_they_cost_more_than_was_accepted(repository):
    repository.start().branch("cheaper")
    repository.model(ruined(range(20)) | dict.fromkeys(range(20, 60), 2))
    repository.project.set(
        [request(user, truth=["like149"]) if 20 <= user < 60 else request(user) for user in range(USERS)]
    )
    repository.record()
    repository.accept()
    repository.project.set([request(user) for user in range(USERS)])
    assert repository.record()["verdict"] == "regressed"


def test_it_holds_after_another_branch_and_after_a_merge_commit_by_commit(repository):
    repository.start().branch("other")
    repository.model({90: 2})
    repository.record()
    commit()
    repository.branch("cheaper")
    for users in (5, 20):
        repository.model(ruined(range(users)))
        repository.record()
        if users == 20:
            repository.accept()
        commit()

    git("switch", "main")
    git("merge", "--ff-only", "cheaper")
    assert repository.replay()["verdict"] == "accepted"
    git("reset", "--hard", repository.first)
    repository.merge(branch="other")
    repository.merge(branch="cheaper")
    assert repository.replay()["verdict"] == "accepted"


def test_a_failed_recommender_or_a_green_run_gives_nothing_to_accept(repository, capsys):
    repository.start().branch("broken")
    repository.model(ruined(range(20)), broken=["u50"])
    assert not repository.gate()["passed"]
    capsys.readouterr()
    assert repository.accept() == 1
    assert "The recommender failed on 1 of 100" in capsys.readouterr().err

    repository.model(ruined(range(20)))
    repository.gate()
    assert repository.accept(" ") == 2
    repository.model()
    repository.gate()
    assert repository.accept() == 2
    assert accepted_files(repository) == []


def test_a_failed_judge_cannot_be_accepted(repository, judge_server):
    repository.start()
    repository.project.use(judge_server, {"baseline": "git:main"}, retries=0)
    repository.project.rubric("tone", scope="list", evidence=["items.title"])
    repository.project.tests(
        """
        def titled(title):
            requests = [{"id": f"r{n}", "items": [{"id": title, "title": f"{title}{n}"}]} for n in range(9)]
            return evaluate(requests, ["tone"])

        def test_gate():
            assert_no_regression(titled("New"), titled("Old"))
        """
    )
    judge_server.reply = lambda call: "?" if "New1" in call.evidence else 0 if "New" in call.evidence else 2
    assert not repository.gate()["passed"]
    assert repository.accept() == 1


def test_a_failure_that_a_test_expects_is_not_accepted(repository):
    repository.start()
    repository.project.tests(
        """
        @pytest.mark.recjudge("feed", ["ndcg@5"], recommender=lambda request: ["other1"], catalog="golden/catalog.csv")
        def test_the_gate_would_notice(rec_run):
            with pytest.raises(AssertionError):
                assert_no_regression(rec_run)
        """,
        name="test_more",
    )
    repository.project.pytest().assert_outcomes(passed=3)
    assert repository.accept() == 2


def test_without_git_a_red_run_keeps_its_baseline_until_it_is_accepted(repository):
    def contents():
        return {path: path.read_bytes() for path in repository.golden.glob("versions/**/*") if path.is_file()}

    repository.start(baseline="v1")
    before = contents()
    repository.model(ruined(range(20)))
    for _ in range(2):
        assert repository.record()["verdict"] == "regressed"
        assert contents() == before
    repository.outcome.stdout.fnmatch_lines(["feed stays as it was in golden/versions/v1*Mend or accept*"])

    repository.accept()
    assert repository.record()["verdict"] == "accepted"
    assert repository.gate()["verdict"] == "held"
    repository.model(ruined(range(40)))
    assert repository.record()["verdict"] == "regressed"


def test_without_git_a_changed_rubric_can_be_reviewed_before_it_is_recorded(project, judge_server, capsys):
    project.use(judge_server, {"baseline": "v1"})
    project.set(feed())
    project.rubric("tone")
    project.tests(
        """
        @pytest.mark.recjudge("feed", ["tone"])
        def test_gate(rec_run, rec_snapshot):
            assert rec_run == rec_snapshot
            assert_no_regression(rec_run)
        """
    )
    project.pytest("--snapshot-update")
    project.rubric("tone", guidance="Stricter.")
    judge_server.reply = lambda call: 0 if "Post 1-" in call.evidence else 2
    project.pytest("--snapshot-update").stdout.fnmatch_lines(["*recjudge review v1 v1*"])
    capsys.readouterr()
    assert project.cli("review", "v1", "v1") == 0
    assert "3 moved scores to mark" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("text", "message"),
    [("<<<<<<< ours", "is damaged"), ('reason = "Why"', "this is required"), ("format = 2", "Upgrade pytest-recjudge")],
)
def test_a_damaged_acceptance_is_named(project, capsys, text, message):
    project.set(feed())
    project.write("golden/accepted/feed-1.toml", text)
    assert project.cli("check") != 0
    said = "".join(capsys.readouterr())
    assert "accepted/feed-1.toml" in said
    assert message in said

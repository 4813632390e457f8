"""A gate that did not run leaves no green report."""

import pytest

TESTS = """
    import pytest
    from pytest_recjudge import assert_scores

    pytestmark = pytest.mark.recjudge("feed", dimensions=["content_quality"])

    def test_floor(rec_run):
        assert_scores(rec_run, {"content_quality": 1})

    @pytest.mark.skip(reason="until Monday")
    def test_gate(rec_run):
        pass
"""


@pytest.fixture
def feed(project, judge_server):
    judge_server.reply = lambda call: 2
    project.configure({"main": {"model": "openai/main", "api_base": judge_server.url}}, judge="main")
    project.set([{"id": "r", "items": [{"id": "a", "title": "Tents"}]}])
    project.write("test_feed.py", TESTS)
    return project


def test_a_skipped_gate_is_named_and_not_green(feed):
    feed.pytest("--recjudge-markdown=summary.md").stdout.fnmatch_lines(["skip  *test_gate: until Monday"])
    assert "⚠️ Nothing blocks the merge, but 1 test was skipped" in (feed.root / "summary.md").read_text("utf-8")


def test_a_run_that_cannot_start_leaves_no_earlier_verdict(feed):
    earlier = feed.write("summary.md", "1 gate passed")
    assert feed.pytest("--recjudge-markdown=summary.md", "--recjudge-max-calls=-1").ret == pytest.ExitCode.USAGE_ERROR
    assert not earlier.read_text()

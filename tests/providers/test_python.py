"""A user's own function as the judge."""

import sys

import pytest

from pytest_recjudge import RecjudgeError, evaluate
from pytest_recjudge._judges import caller

from ..scale.support import causes
from ..support.project import feed


@pytest.fixture
def own(project, monkeypatch):
    """Writes the judge's module, and names its function `grade` as the project's judge."""
    monkeypatch.setattr(caller, "FIRST_BACKOFF", 0.002)
    project.rubric("quality")

    def write(source, **table):
        sys.modules.pop("inhouse", None)
        project.write("inhouse.py", source)
        project.configure({"own": {"model": "python/inhouse:grade", **table}}, judge="own")

    return write


def judged(items=1, **options):
    return evaluate(feed(1, items), ["quality"], **options).judgments


@pytest.mark.parametrize("keyword", ["def", "async def"])
def test_it_gets_the_rubric_and_only_its_evidence_and_is_asked_once_in_a_run(own, keyword):
    own(
        f"""
        calls = []

        {keyword} grade(rubric, evidence, strict):
            calls.append((rubric.name, rubric.levels[2], evidence, strict))
            return 1, "so-so"
        """,
        params={"strict": True},
    )
    assert [(j.score, j.reason) for j in judged() + judged()] == [(1, "so-so")] * 2
    assert sys.modules["inhouse"].calls == [("quality", "Good.", {"item.title": "Post 0-0"}, True)] * 2


@pytest.mark.parametrize(
    ("returned", "score", "cause"),
    [
        ("numpy.int64(2)", 2, None),
        ("{'score': 1.0, 'expected': numpy.float32(0.75), 'confidence': 0.5}", 1, None),
        ("""'Sure! {"reason": "fine", "score": 0}'""", 0, None),
        ("None", None, "unsupported"),
        ("1 / 0", None, "unavailable"),
        ("exit()", None, "unavailable"),
        *[
            (wrong, None, "invalid_reply")
            for wrong in ["3", "0.5", "True", "numpy.True_", "numpy.nan", "[]", "{'score': 1, 'expected': 7}"]
        ],
    ],
)
def test_what_it_returns_is_validated(own, returned, score, cause):
    own(f"import numpy\nfrom sys import exit\n\ndef grade(rubric, evidence):\n    return {returned}\n", retries=0)
    (judgment,) = judged()
    assert (judgment.score, judgment.cause) == (score, cause)


def test_a_gateway_can_take_the_prompt(own):
    own("def grade(rubric, evidence, messages):\n    return 2, messages[1]['content']\n")
    assert judged()[0].reason == '<evidence>\nitem.title: "Post 0-0"\n</evidence>'


def test_it_is_limited_retried_and_timed_out(own):
    own(
        """
        import threading, time

        seen, busy, peaks, hang = set(), set(), [], threading.Event()

        def grade(rubric, evidence):
            title = evidence["item.title"]
            if title == "Post 0-5":
                hang.wait()
            if title not in seen:
                seen.add(title)
                raise ConnectionError("503")
            busy.add(title)
            time.sleep(0.05)
            peaks.append(len(busy))
            busy.remove(title)
            return 2
        """,
        concurrency=2,
        timeout=0.5,
        retries=1,
    )
    assert [judgment.cause for judgment in judged(6)] == [None] * 5 + ["timeout"]
    sys.modules["inhouse"].hang.set()
    assert max(sys.modules["inhouse"].peaks) == 2


def test_it_is_recorded_and_known_by_its_source_or_version(own, project):
    project.set(feed(1, 2))
    project.tests("""
        @pytest.mark.recjudge("feed", dimensions=["quality"])
        def test_record(rec_result, rec_snapshot):
            assert rec_result == rec_snapshot
    """)
    own("def grade(rubric, evidence):\n    return 2\n")
    project.pytest("--snapshot-update").assert_outcomes(passed=1)
    project.pytest("--recjudge-mode=replay").assert_outcomes(passed=1)
    own("def grade(rubric, evidence):\n    return 1\n")
    assert causes(judged(mode="replay")) == {"not_recorded"}

    own("def grade(rubric, evidence):\n    return 1\n", version=3)
    project.pytest("--snapshot-update").assert_outcomes(passed=1)
    own("import a_library_that_is_not_installed\n", version=3)
    project.pytest("--recjudge-mode=replay").assert_outcomes(passed=1)
    assert "importing inhouse raised" in judged(3)[2].reason


def test_a_budget_holds(own, project):
    own("def grade(rubric, evidence):\n    return 2\n", price_per_call=0.01)
    project.set(feed(1, 5))
    project.tests("""
        @pytest.mark.recjudge("feed", dimensions=["quality"])
        def test_some(rec_run):
            assert sorted(str(j.cause) for j in rec_run.judgments) == ["None"] * 3 + ["budget"] * 2
    """)
    project.pytest("--recjudge-max-cost=0.035").assert_outcomes(passed=1)


@pytest.mark.parametrize(
    ("source", "table", "message"),
    [
        ("def grade(evidence): ...", {}, r"Define it as def judge\(rubric, evidence\)"),
        ("def other(rubric, evidence): ...", {}, "judges.own.*has no function 'grade'"),
        ("", {"pack": 2}, "pack means nothing to a judge in Python"),
    ],
)
def test_mistakes_are_named(own, source, table, message):
    own(source, **table)
    with pytest.raises(RecjudgeError, match=message):
        judged()

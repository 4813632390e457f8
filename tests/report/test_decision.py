"""When the HTML report and the Markdown summary may look green, and what the summary holds."""

from dataclasses import replace

import pytest

from pytest_recjudge import Run, assert_no_regression
from pytest_recjudge._report import terminal
from pytest_recjudge._report.figures import view_figures
from pytest_recjudge._report.html import write_html
from pytest_recjudge._report.markdown import write_markdown
from pytest_recjudge._report.views import View, views_of
from pytest_recjudge._scoring.report import Report
from pytest_recjudge._scoring.run import Result

from .feeds import DIVERSITY, evaluator, gate, judged, narrowed, report_of, request


def run_of(**judgment):
    return [judged("v2", [request(0)], grade=lambda *_: judgment)]


SOUND = run_of(score=2)
BROKEN = [Run("feed", "v2", {"r-000": Result("feed", request(0), {}, error="boom")})]


def markdown(tmp_path, report):
    write_markdown(tmp_path / "summary.md", report)
    return (tmp_path / "summary.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("report", "tone", "words"),
    [
        (Report(SOUND, gates=[gate()]), "good", "OK to merge"),
        (Report(), "warn", "No gate ran"),
        (Report(SOUND), "warn", "No gate ran"),
        (
            Report(SOUND, gates=[gate(verdict="inconclusive")]),
            "warn",
            "Nothing blocks the merge, but the result is inconclusive",
        ),
        (
            Report(SOUND, gates=[gate(), gate(passed=False, expected=True)]),
            "warn",
            "a gate failed as its test expects",
        ),
        (Report(run_of(status="judge_failed", cause="timeout"), gates=[gate()]), "warn", "5 timeout"),
        (Report(run_of(status="fetch_failed"), gates=[gate()]), "warn", "5 judgments failed"),
        (Report(run_of(score=2, fallback="spare"), gates=[gate()]), "warn", "fallback judge"),
        (Report(BROKEN, gates=[gate()]), "warn", "gave no list for 1 request"),
        (Report(SOUND, gates=[gate()], problems=["test_x raised KeyError"]), "bad", "test_x raised KeyError"),
        (
            Report(SOUND, gates=[gate(test="t.py::test_x[a: b]")], problems=["t.py::test_x[a: b]: KeyError: 1"]),
            "bad",
            "passed, but its test failed",
        ),
        (Report(SOUND, gates=[gate(), gate(passed=False, verdict="inconclusive")]), "bad", "1 of 2 gates failed"),
        (
            Report(SOUND, gates=[gate(case="a"), gate(case="b", passed=False)]),
            "bad",
            "scores failed on 1 of 2 requests",
        ),
    ],
)
def test_only_a_clean_pass_is_green(tmp_path, report, tone, words):
    write_html(tmp_path / "report.html", report)
    body = (tmp_path / "report.html").read_text(encoding="utf-8").partition("<main>")[2].partition("</main>")[0]
    summary = markdown(tmp_path, report)
    assert f'class="banner {tone}"' in body
    assert summary.startswith("## " + {"good": "✅", "warn": "⚠️", "bad": "❌"}[tone])
    assert words in body
    assert words in summary


def test_the_summary_gives_the_same_difference_as_the_gate(tmp_path):
    baseline, run = narrowed()
    report = report_of(lambda: assert_no_regression(run, baseline, dimensions=["diversity"]))
    found = report.gates[0].data["dimensions"][0]["lists_part"]
    row = rf"| 2.00 | 1.00 | -1.00 \[{found['low']:+.2f}, {found['high']:+.2f}\] |"
    assert row in markdown(tmp_path, report)


def test_a_run_with_the_label_of_its_baseline_is_not_compared_with_itself():
    baseline, run = narrowed()
    report = report_of(lambda: assert_no_regression(replace(run, label="v1"), baseline))
    [view] = views_of(report)
    assert view.pairs["diversity"]["r-001"] == (2, 0)


def test_a_gain_is_shown_as_one(tmp_path):
    varied, narrow = narrowed(40)
    report = report_of(lambda: assert_no_regression(varied, narrow, dimensions=["diversity"]))
    assert "| diversity | ✅ held (a gain) |" in markdown(tmp_path, report)


def test_thousands_of_failures_still_fit_a_comment(tmp_path):
    each = [gate(case=f"r{n}", passed=False, test=f"t.py::test_floor[r{n}]") for n in range(3000)]
    summary = markdown(tmp_path, Report(SOUND, gates=each))
    assert "failed on 3,000 of 3,000 requests" in summary
    assert len(summary) < 3000

    wordy = [gate(passed=False, summary="*" * 999, lines=["x" * 999] * 50) for _ in range(200)]
    summary = markdown(tmp_path, Report(SOUND, gates=wordy))
    assert len(summary) < 65_536
    assert summary.count("```") % 2 == 0


def test_scores_of_two_evaluators_share_no_chart():
    other = evaluator("quality", "item", ["item.title"], question="Is it any good?")
    results = judged("v2", [request(0)]).results | judged("v2", [request(1)], [other, DIVERSITY]).results
    mixed, sound = (one["now"] for one in view_figures(View(Run("feed", "v2", results)))["dimensions"])
    assert (mixed["mean"]["value"], mixed["positions"], sum(mixed["counts"])) == (None, [], 0)
    assert sum(sound["counts"]) == 2


def test_an_experiment_opens_with_a_line_for_each_arm(tmp_path):
    decisions = [
        {"text": "Don't ship B: clicks fell 48%.", "tone": "bad", "next_step": "Read the worst feeds."},
        {"text": "Ship C: clicks rose 9%.", "tone": "good", "next_step": ""},
    ]
    experiment = gate(name="experiment", passed=False, data={"decisions": decisions})
    assert [line for line, _ in terminal.summary(Report(gates=[experiment]))] == [
        "Don't ship B: clicks fell 48%.",
        "      Next: Read the worst feeds.",
        "pass  Ship C: clicks rose 9%.",
    ]
    assert markdown(tmp_path, Report(gates=[experiment])).startswith("## ❌ Don't ship B: clicks fell 48%.\n")
    assert markdown(tmp_path, Report(gates=[experiment, gate()])).startswith("## ❌ Do not merge: 1 of 2 gates failed")


def test_the_terminal_says_not_to_merge_where_a_gate_passed_and_something_else_failed(project):
    project.set([{"id": "r1", "items": ["a"], "truth": ["a"]}])
    project.tests("""
        @pytest.mark.recjudge("feed", dimensions=["hit@1"])
        def test_floor(rec_run):
            assert_scores(rec_run, {"hit@1": 1})

        def test_other():
            raise KeyError("price")
    """)
    project.pytest("-k", "floor").stdout.fnmatch_lines(["*= recjudge =*", "OK to merge.", "pass  feed*"])
    project.write("taken", "A file, where the report needs a folder.")
    for arguments in ([], ["-k", "floor", "--recjudge-json=taken/report.json"]):
        outcome = project.pytest(*arguments)
        assert outcome.ret != 0
        outcome.stdout.no_fnmatch_line("OK to merge*")
    project.pytest().stdout.fnmatch_lines(["Do not merge: the run had 1 problem.", "FAIL  *test_other: KeyError*"])


def test_a_gate_that_skips_itself_is_no_pass_though_its_test_also_records(project):
    project.set([{"id": "r1", "items": ["a"], "truth": ["a"]}])
    project.tests("""
        pytestmark = pytest.mark.recjudge("feed", dimensions=["hit@1"])

        def test_floor(rec_run):
            assert_scores(rec_run, {"hit@1": 1})

        def test_gate(rec_run, rec_snapshot):
            pytest.skip("no baseline yet")

        @pytest.mark.skip(reason="not recording")
        def test_record(rec_run, rec_snapshot):
            assert rec_run == rec_snapshot
    """)
    lines = ["Nothing blocks the merge, but 1 test was skipped.", "skip  *test_gate: no baseline yet"]
    project.pytest().stdout.fnmatch_lines(lines)


@pytest.mark.parametrize(("verdict", "advised"), [("differs", True), ("incomplete", False)])
def test_recording_is_advised_only_for_what_can_be_recorded(tmp_path, verdict, advised):
    report = Report(gates=[gate(name="snapshot", passed=False, verdict=verdict)])
    assert ("--snapshot-update" in markdown(tmp_path, report)) == advised

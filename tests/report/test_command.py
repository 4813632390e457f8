"""`recjudge report`, and the plugin's outputs under xdist."""

import re

import pytest

from pytest_recjudge._report.json_report import write_json
from pytest_recjudge._scoring.report import Report
from tests.support.project import feed
from tests.support.server import by_hash

from .feeds import judged, request

pytestmark = pytest.mark.slow

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def versions(project, judge_server):
    judge_server.reply = by_hash
    project.use(judge_server, {"version": "v2", "baseline": "v1"})
    project.rubric("quality")
    project.tests("""
        pytestmark = pytest.mark.recjudge("feed", dimensions=["quality"])

        def test_outputs(rec_result, rec_snapshot):
            assert rec_result == rec_snapshot

        def test_floor(rec_result):
            assert_scores(rec_result, {"quality": 1})

        def test_no_regression(rec_run):
            assert_no_regression(rec_run)
    """)
    for version, items in (("v1", 3), ("v2", 2)):
        project.set(feed(4, items))
        project.pytest("-k", "outputs", "--snapshot-update", f"--recjudge-version={version}").assert_outcomes(passed=4)
    judge_server.take()
    return project


def test_from_recorded_versions(versions, judge_server, visit, capsys):
    assert versions.cli("report") == 0
    tab = visit(versions.root / "recjudge-report.html")
    expect(tab.locator(".banner.warn")).to_contain_text("No gate ran")
    expect(tab.locator("#changes")).to_contain_text("feed · old v1 → new v24 requests · 4 with a new list")
    tab.get_by_role("link", name="Trend").click()
    expect(tab.locator(".marker")).to_have_count(2)

    assert versions.cli("report", "v1", "--case", "r2", "-o", "out/one.html") == 0
    expect(visit(versions.root / "out/one.html", "#/requests").locator("a.request")).to_have_text(["r2"])
    assert judge_server.take() == []

    for arguments, words in {
        ("v1", "v22"): "Did you mean 'v2'?",
        ("--case", "r22"): "has no request 'r22'",
        ("--set", "fed"): "holds no set 'fed'",
        ("v1", "v2", "v3"): "one version, or two",
        ("gone.json",): "gone.json",
    }.items():
        assert versions.cli("report", *arguments) == 2
        assert words in capsys.readouterr().err


def test_outputs_are_the_same_from_json_and_under_xdist(versions):
    def outputs(name):
        return [(versions.root / f"{name}.{suffix}").read_text(encoding="utf-8") for suffix in ("html", "md")]

    def scores(name):
        return sorted(re.findall("<property [^>]*>", (versions.root / f"{name}.xml").read_text(encoding="utf-8")))

    for name, workers in (("serial", "0"), ("spread", "2")):
        options = [f"--recjudge-html={name}.html", f"--recjudge-markdown={name}.md", f"--junitxml={name}.xml"]
        versions.report("-n", workers, *options)
    assert versions.cli("report", "report.json", "--out", "again.html", "--markdown", "again.md") == 0
    assert "test_no_regression" in outputs("serial")[1]
    assert outputs("serial") == outputs("spread") == outputs("again")
    assert scores("serial") == scores("spread") != []


def test_no_output_overwrites_an_input_or_another_output(project, capsys):
    write_json(project.root / "c.json", Report([judged("v1", [request(0)])]))
    labels = project.write("golden/labels/feed.csv", "case,item,dimension,score\n")
    before = (project.root / "c.json").read_bytes(), labels.read_bytes()
    for arguments, words in {
        ("report", "c.json", "-o", "golden/../c.json"): "the report that is being read",
        ("report", "c.json", "--markdown", "c.json"): "the report that is being read",
        ("report", "c.json", "-o", "same", "--markdown", "same"): "the output of --out",
        ("review", "c.json", "-o", "c.json"): "the report that is being read",
        ("review", "c.json", "-o", labels): "a data file",
    }.items():
        assert project.cli(*arguments) == 2
        assert f"would overwrite {words}" in capsys.readouterr().err
    assert ((project.root / "c.json").read_bytes(), labels.read_bytes()) == before


def test_a_snapshot_that_differs_and_a_skipped_latency_test_are_plain_to_see(versions, visit):
    versions.set(feed(4, 2)[:2] + feed(4, 1)[2:])
    versions.tests("""
        pytestmark = pytest.mark.recjudge("feed", dimensions=["quality"])

        def test_each(rec_result, rec_snapshot):
            assert rec_result == rec_snapshot

        def test_all(rec_run, rec_snapshot):
            assert_scores(rec_run, {"quality": 0})
            assert rec_run == rec_snapshot

        @pytest.mark.skip(reason="no time")
        def test_latency(rec_benchmark):
            assert_latency(rec_benchmark, p95=1)
    """)
    versions.pytest("--recjudge-html=r.html").assert_outcomes(passed=2, failed=3, skipped=1)
    tab = visit(versions.root / "r.html")
    expect(tab.locator(".gate .chip")).to_have_text(["✕ differs", "✕ failed", "! passed, but its test failed"])
    expect(tab.locator("#overview")).to_contain_text("test_latency: no time")
    expect(tab.locator(".gate").nth(1)).to_contain_text("2 requests did not match the recorded version.")
    tab.locator(".gate").nth(1).get_by_role("link", name="r3").click()
    expect(tab.locator("#stage pre")).to_contain_text("changed:")
    tab.get_by_role("link", name="← Overview").click()
    tab.get_by_role("link", name="test_all").first.click()
    expect(tab.locator("#stage h3 a")).to_have_text(["r2", "r3"])

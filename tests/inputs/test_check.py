import re

import pytest

from ..support.project import feed

pytestmark = pytest.mark.slow


def check(project, capsys):
    capsys.readouterr()
    return project.cli("check"), capsys.readouterr().out


def test_it_counts_the_requests_that_lack_evidence(project, capsys):
    requests = feed()
    del requests[0]["items"][1]["title"]
    requests[1]["unavailable"] = requests[2]["unavailable"] = {"user.history": "fetch_failed"}
    project.set(requests)
    project.write("golden/labels/feed.csv", "case,item,dimension,score\nr0,n0-0,marketing,2\nr0,,diversity,0\n")
    status, output = check(project, capsys)
    assert status == 0
    assert re.search(r"content_quality +1  needs item.title or item.text\n", output)
    assert re.search(r"  diversity +0\n", output)
    assert re.search(r"interest_match +3  user.history could not be fetched", output)
    assert output.endswith("No problems. Read 9 rubrics, 1 set, 2 labels.\n")


def test_it_lists_every_problem_at_once(project, capsys):
    project.configure(baselin="v1")
    project.set(feed())
    project.set([{"id": f"r{n}", "itmes": []} for n in range(25)], "broken")
    project.rubric("tone", evidence=["behavior"])
    labels = ["r0,n0-0,marketing,3", "r9,n0-0,marketing,1", "r0,x,marketing,1", "r0,n0-0,diversity,1", "r0,,novelti,1"]
    project.write("golden/labels/feed.csv", "\n".join(["case,item,dimension,score", *labels]))
    project.write("golden/labels/fed.csv", "case,dimension,score\nr0,diversity,1\n")
    project.write("golden/reviews/v1..v2.csv", "case,dimension,mark\nr0,tone,worse\n")
    project.write("golden/versions/v1/manifest.json", '{"format": 99}')
    status, output = check(project, capsys)
    assert status == 1
    places = ["pyproject.toml:3", "broken.jsonl:25", "tone.toml:3", "fed.csv", "v1..v2.csv:2", "manifest.json"]
    for place in places + [f"feed.csv:{line}" for line in range(2, 7)]:
        assert f"{place}: " in output
    assert "35 problems" in output


def test_it_reads_each_recorded_file_and_calls_no_judge(project, judge_server, capsys):
    project.use(judge_server)
    project.set(feed(3, 1))
    project.tests("""
        @pytest.mark.recjudge("feed", dimensions=["marketing"])
        def test_outputs(rec_result, rec_snapshot):
            assert rec_result == rec_snapshot
    """)
    project.pytest("--snapshot-update").assert_outcomes(passed=3)
    calls = len(judge_server.calls)
    assert "1 version" in check(project, capsys)[1]
    project.write("golden/versions/v1/feed.jsonl", "<<<<<<< ours")
    status, output = check(project, capsys)
    assert (status, output.count("merge conflict"), len(judge_server.calls)) == (1, 1, calls)


def test_it_fills_a_set_in_from_the_catalogue(project, capsys):
    project.configure(catalog="items.csv")
    project.set([{"id": "r", "items": [12]}])
    assert "no such catalogue" in check(project, capsys)[1]
    project.write("items.csv", 'item_id,title,author\n12,Tent,"[""ann"", ""bo""]"\n')
    status, output = check(project, capsys)
    assert status == 0
    assert re.search(r"content_quality +0\n", output)


def test_it_reads_trained_judges(project, capsys):
    project.set(feed())
    project.write("golden/judges/own/judge.json", "<<<<<<< ours")
    status, output = check(project, capsys)
    assert (status, "judge.json: " in output) == (1, True)


def test_nothing_to_check_is_not_a_pass(project, capsys):
    assert check(project, capsys)[0] == 1
    project.golden.mkdir()
    assert check(project, capsys)[0] == 1


def test_from_a_log_to_a_gate_that_sees_no_behaviour(project, judge_server):
    project.use(judge_server)
    project.write(
        "log.csv", f"request_id,item_id,body,dwell_ms,variant\nr1,a,{'word ' * 1000}THE END,73519,candidate\n"
    )
    assert project.cli("import", "table", "log.csv") == 0
    project.rubric("tone", evidence=["item.text"], optional_evidence=["item.attributes", "user.attributes"])
    project.tests("""
        @pytest.mark.recjudge("log", dimensions=["tone"])
        def test_cut(rec_result):
            assert rec_result["tone"].judgments[0].cut == ["item.text"]
    """)
    project.pytest().assert_outcomes(passed=1)
    sent = repr(judge_server.calls)
    assert "word word" in sent
    assert not [hidden for hidden in ("THE END", "73519", "candidate") if hidden in sent]

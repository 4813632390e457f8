import asyncio
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from pytest_recjudge import Item, RecjudgeError
from pytest_recjudge.relevance import RelevanceFilter

PASSAGES = ["1 0.6 part", "0 0.05 noise", "0 0.3 doubtful", "2 0.9 answer"]


def filtered(passages, *mode, query="tents", **options):
    with RelevanceFilter(*mode, **options) as relevant:
        return relevant.filter(query, passages)


@pytest.mark.parametrize(("mode", "kept"), [("hard", [0, 3]), ("soft", [3, 0, 2, 1]), ("hybrid", [3, 0, 2])])
def test_modes(llm, mode, kept):
    result = filtered(PASSAGES, mode)
    assert result.passages == [PASSAGES[index] for index in kept]
    assert [(v.grade, v.confidence, v.weight, v.stage) for v in result.verdicts[:1]] == [(1, 0.6, 0.6, "llm")]
    assert not result.nothing_relevant


@pytest.mark.parametrize("mode", ["hard", "soft", "hybrid"])
def test_nothing_relevant(llm, mode):
    assert filtered(["0 0.1 noise"], mode).nothing_relevant
    assert filtered([], mode).nothing_relevant


def test_the_grade_decides_where_the_confidence_is_absent_or_contradicts_it(llm):
    result = filtered(["2 - answer", "0 - noise", "0 0.95 surely noise"])
    assert result.passages == ["2 - answer"]
    assert [verdict.confidence for verdict in result.verdicts] == [None, None, None]


def test_a_failure_is_the_callers_choice_and_never_nothing_relevant(llm):
    with pytest.raises(RecjudgeError, match=r"passages\[0\].*invalid_reply.*on_failure"):
        filtered(["broken", "2 0.9 a"])
    kept = filtered(["broken", "2 0.9 a"], "soft", on_failure="keep").kept
    assert [(v.status, v.weight) for v in kept] == [("scored", 0.9), ("failed", None)]
    dropped = filtered(["broken", "0 0.1 b"], on_failure="drop")
    assert (dropped.passages, dropped.nothing_relevant, len(dropped.failed)) == ([], False, 1)


def test_a_failure_is_not_remembered(llm):
    with RelevanceFilter(on_failure="drop") as relevant:
        assert relevant.filter("q", ["broken"]).failed
        llm.reply = lambda call: 2
        assert relevant.filter("q", ["broken"]).passages == ["broken"]


def test_the_cache_expires_and_normalises_only_when_asked(llm):
    for query in ("Tents", "Tents", "tents "):
        filtered(["2 0.9 A  b"], query=query)
    assert len(llm.take()) == 2
    with RelevanceFilter(normalise=True, ttl=600) as relevant:
        relevant.filter("Tents", ["2 0.9 A  b"])
        assert relevant.filter(" tents", ["2 0.9 a\nB"]).passages == ["2 0.9 a\nB"]
    assert len(llm.take()) == 1
    with RelevanceFilter(ttl=0.05) as relevant:
        for _ in range(2):
            relevant.filter("stoves", ["2 0.9 c"])
            time.sleep(0.1)
    assert len(llm.take()) == 2


def test_threads_and_loops_share_one_filter_and_pay_once(llm):
    llm.delay = 0.05

    async def in_a_loop(relevant):
        return [
            relevant.filter("q0", PASSAGES),
            *await asyncio.gather(*(relevant.afilter("q1", PASSAGES) for _ in "ab")),
        ]

    with RelevanceFilter() as relevant, ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda n: relevant.filter(f"q{n % 2}", PASSAGES), range(6)))
        results += asyncio.run(in_a_loop(relevant))
    assert {tuple(result.passages) for result in results} == {(PASSAGES[0], PASSAGES[3])}
    assert len(llm.calls) == 8
    with pytest.raises(RecjudgeError, match="closed"):
        relevant.filter("q", PASSAGES)


def test_passages_come_back_as_they_were_given(llm):
    given = [Item(id="a", text="2 0.9 a"), {"text": "2 0.9 b", "url": "x"}]
    assert filtered(given).passages == given
    document = SimpleNamespace(page_content="2 0.9 c")
    assert filtered([document], text=lambda found: found.page_content).passages == [document]
    with pytest.raises(RecjudgeError, match="text="):
        filtered([document])


@pytest.mark.parametrize(
    ("passages", "options", "message"),
    [
        ("one string", {}, "list"),
        ([], {"query": " "}, "query"),
        ([], {"threshold": 50}, "threshold"),
        ([], {"on_failure": "kep"}, "Did you mean 'keep'"),
        ([], {"ttl": 0}, "ttl"),
    ],
)
def test_mistakes(llm, passages, options, message):
    with pytest.raises(RecjudgeError, match=message):
        filtered(passages, **options)


def test_an_application_needs_no_pytest_no_settings_and_no_close(tmp_path):
    script = """
import sys
from pytest_recjudge.relevance import RelevanceFilter
relevant = RelevanceFilter()
result = relevant.filter("How do I wash a down jacket?", ["Use down soap and a cool wash.", "The bus leaves at nine."])
assert result.passages == ["Use down soap and a cool wash."], result
assert 0 < result.verdicts[1].confidence < 0.2 and result.verdicts[1].stage == "embedded"
assert "pytest" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr


@pytest.mark.slow
def test_a_server_that_uses_the_filter_keeps_its_environment_and_its_collector(project, judge_server, monkeypatch):
    for name in ("LITELLM_LOCAL_MODEL_COST_MAP", "LITELLM_OFFLINE_MODE", "LITELLM_MODE", "TIKTOKEN_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    project.use(judge_server, direct=False)
    program = """
        import gc, os
        from pytest_recjudge.relevance import RelevanceFilter

        before = dict(os.environ), gc.get_freeze_count()
        with RelevanceFilter() as relevant:
            assert relevant.filter("water", ["The plant uses water."]).passages
        assert dict(os.environ) == before[0], os.environ.items() ^ before[0].items()
        assert gc.get_freeze_count() == before[1] and gc.isenabled()
    """
    assert project.pytester.runpython(project.write("server.py", program)).ret == 0

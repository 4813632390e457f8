import pytest

from pytest_recjudge import RecjudgeError, evaluate
from pytest_recjudge._judges.embedded.backend import EmbeddedBackend
from pytest_recjudge._model.ports import Fault
from pytest_recjudge.relevance import Cascade, RelevanceFilter
from pytest_recjudge.relevance._keywords import KeywordIndex

QUERY = "How much water does the plant use?"
PASSAGES = [
    "2 0.9 The plant uses 40 megalitres of water a year.",
    "2 0.9 Withdrawal from the river was halved.",
    "0 0.1 The goalkeeper used much of the second half to argue with the referee about a penalty.",
    "1 0.7 Water is recycled at the plant.",
]
EAGER = Cascade(bm25_drop=0.25, embedded_below=0.3, keep=1)


def cascaded(cascade, query=QUERY, passages=PASSAGES):
    with RelevanceFilter("soft", cascade=cascade) as relevant:
        return relevant.filter(query, passages)


def test_what_an_early_stage_drops_is_marked_and_never_sent(llm):
    result = cascaded(EAGER)
    marks = [(v.status, v.stage, v.grade) for v in result.verdicts]
    assert marks == [
        ("scored", "llm", 2),
        ("dropped", "bm25", None),
        ("dropped", "embedded", None),
        ("scored", "llm", 1),
    ]
    assert [verdict.passage for verdict in result.verdicts] == PASSAGES
    assert [(s.name, s.passages, s.calls_saved) for s in result.stages] == [
        ("bm25", 4, 1),
        ("embedded", 3, 1),
        ("llm", 2, 0),
    ]
    assert len(llm.calls) == len(result.kept) == 2


def test_recall_lost_by_stage(project, llm):
    items = [{"id": f"p{n}", "text": text} for n, text in enumerate(PASSAGES)]
    run = evaluate([{"id": "q", "query": QUERY, "items": items}], ["relevance"])
    assert [stage.recall_lost for stage in EAGER.measure(run)] == [1 / 3, 0, 0]
    labels = project.write("labels.csv", "case,item,score\nq,p0,2\nq,p1,0\nq,p2,1\n")
    assert [stage.recall_lost for stage in EAGER.measure(run, labels=labels)] == [0, 1 / 2, 0]


def test_recall_is_not_guessed_where_the_judge_failed(llm):
    run = evaluate([{"id": "q", "query": QUERY, "items": [{"id": "a", "text": "broken"}]}], ["relevance"])
    with pytest.raises(RecjudgeError, match="Recall is unknown"):
        EAGER.measure(run)


@pytest.mark.parametrize("fault", [Fault("timeout", "too slow"), Fault("unsupported", "not installed", fatal=True)])
def test_recall_is_not_guessed_from_stale_labels_or_where_the_encoder_failed(project, llm, monkeypatch, fault):
    items = [{"id": f"p{n}", "text": text} for n, text in enumerate(PASSAGES)]
    run = evaluate([{"id": "q", "query": QUERY, "items": items}], ["relevance"])
    labels = project.write("labels.csv", "case,item,score,input\nq,p0,2,\nq,p1,2,0123456789abcdef\n")
    with pytest.raises(RecjudgeError, match="stale labels"):
        EAGER.measure(run, labels=labels)

    async def fail(self, question):
        raise fault

    monkeypatch.setattr(EmbeddedBackend, "call", fail)
    with pytest.raises(RecjudgeError, match="encoder gave no verdict on 3 passages"):
        EAGER.measure(run)


def test_a_short_list_and_what_no_stage_can_tell_apart_go_on(llm):
    assert len(cascaded(Cascade()).kept) == 4
    assert len(cascaded(EAGER, "用水量", PASSAGES).kept) == 4


def test_it_needs_an_llm(project):
    with pytest.raises(RecjudgeError, match="ends in an LLM"):
        RelevanceFilter(cascade=Cascade())


def test_keywords_are_stemmed_and_chinese_is_segmented():
    index = KeywordIndex(["公司去年的温室气体排放量下降了。", "董事会共有九名成员。", "Emissions fell.", "…"])
    assert [score > 0 for score in index.scores("排放是多少")] == [True, False, False, False]
    assert [score > 0 for score in index.scores("the emission")] == [False, False, True, False]
    assert KeywordIndex(["the"]).scores("the") == [0]

"""The real encoder, which is downloaded once."""

import sys
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download

from pytest_recjudge import evaluate

pytestmark = pytest.mark.usefixtures("project")


def request(*titles, case="r", **fields):
    return {"id": case, "items": [{"id": f"n{n}", "title": title} for n, title in enumerate(titles)], **fields}


def scores(dimension, *requests, **options):
    return [judgment.score for judgment in evaluate(requests, [dimension], **options).judgments]


def test_it_answers_what_similarity_can():
    tent, tax = "Choosing a tent for a weekend of camping", "How to file a quarterly tax return"
    assert scores("interest_match", request(tent, tax, user={"interests": ["camping"]})) == [2, 0]
    assert scores("relevance", request(tent, tax, query="which tent should I take camping?")) == [2, 0]
    alike = request(tent, "How to choose a camping tent", "Picking the right tent to camp in", case="alike")
    assert scores("diversity", alike, request(tent, tax, "A quick tomato soup")) == [0, 2]
    user = {"history": [{"id": "h", "title": "How to choose a camping tent"}]}
    assert scores("novelty", request(tent, case="seen", user=user), request(tax, user=user)) == [0, 2]


def test_a_list_of_one_category_is_not_varied():
    mixed = request("Tomato soup", "Sourdough starters", "Sharpening knives", "Wine for beginners")
    one_category = {"id": "one", "items": [{**item, "category": "food"} for item in mixed["items"]]}
    plain, categorised = scores("diversity", mixed, one_category)
    assert plain > categorised == 0


def test_anything_else_needs_an_llm():
    [judgment] = evaluate([request("Buy now")], ["marketing"]).judgments
    assert (judgment.status, judgment.cause) == ("judge_failed", "unsupported")
    assert "needs an LLM" in judgment.reason


@pytest.mark.parametrize("title", ["周末露营帐篷怎么选", "中国", "Как выбрать палатку", "iPhone 手机壳推荐清单"])
def test_text_that_it_cannot_read_is_unsupported(title):
    [judgment] = evaluate([request(title, query="tents")], ["relevance"]).judgments
    assert (judgment.score, judgment.cause) == (None, "unsupported")
    assert "paraphrase-multilingual-MiniLM-L12-v2" in judgment.reason


def test_accents_and_emoji_are_readable():
    assert None not in scores("relevance", request("Café crème ☕ 🔥 ⛺", "Tent 🏕️", query="coffee"))


def test_cut_points_and_a_folder_can_be_configured(project):
    for name in ("config.json", "tokenizer.json", "onnx/model.onnx"):
        link = project.root / "models" / "mini" / name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", name)).resolve())
    project.configure({"own": {"model": "embedded/models/mini", "cuts": {"relevance": [0.98, 0.99]}}})
    asked = request("Choosing a tent", query="how to choose a tent")
    assert (scores("relevance", asked), scores("relevance", asked, judge="own")) == ([2], [0])


def test_a_model_that_needs_the_extra_says_so(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    project.write("model/config.json", "{}")
    project.configure({"own": {"model": "embedded/model"}}, judge="own")
    [judgment] = evaluate([request("Tents", query="tents")], ["relevance"]).judgments
    assert judgment.score is None
    assert "pytest-recjudge[sentence-transformers]" in judgment.reason

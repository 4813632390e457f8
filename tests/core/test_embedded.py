"""The real encoder, which is downloaded once."""

import shutil
import sys
from pathlib import Path

import pytest
from huggingface_hub import constants, hf_hub_download

from pytest_recjudge import assert_no_regression, evaluate
from pytest_recjudge._judges.embedded import backend, hub, models
from tests.regression.runs import outcome, text

pytestmark = [pytest.mark.usefixtures("project"), pytest.mark.slow]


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


def test_cut_points_and_a_folder_can_be_configured(project, folder):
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


@pytest.fixture
def folder(project):
    """The default encoder as a model in a folder, which is the project's judge."""
    for name in ("config.json", "tokenizer.json", "onnx/model.onnx"):
        link = project.root / "models" / "mini" / name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", name)).resolve())
    project.configure({"own": {"model": "embedded/models/mini"}}, judge="own")
    return project.root / "models" / "mini"


def tents(**options):
    """The evaluator's fingerprint, and the judgment."""
    run = evaluate([request("Choosing a tent", query="camping gear")], ["relevance"], **options)
    return run.evaluator("relevance").fingerprint, run.judgments[0]


def pool_by_first_token(folder):
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}')


def test_a_folder_is_known_by_its_content_and_pooled_as_it_says(folder):
    before, mean = tents()
    (folder / "README.md").write_text("A model card.")
    assert tents()[0] == before
    pool_by_first_token(folder)
    after, first_token = tents()
    assert after != before
    # This model was trained on the mean, and its first tokens all lie close together.
    assert first_token.detail["similarity"] > mean.detail["similarity"] + 0.1


RECORD = """
    @pytest.mark.recjudge("feed", dimensions=["relevance"])
    def test_record(rec_result, rec_snapshot):
        assert rec_result == rec_snapshot
"""


def shelves(thing):
    return [request(f"Choosing a {thing} for {n} people", case=f"r{n}", query="camping gear") for n in range(2, 14)]


def against_v1(requests):
    return text(outcome(assert_no_regression, evaluate(requests, ["relevance"], name="feed"), "v1"))


def test_a_version_replays_without_the_folder(project, folder):
    project.set([request("Choosing a tent", query="camping gear")])
    project.tests(RECORD)
    project.pytest("--snapshot-update").assert_outcomes(passed=1)
    shutil.rmtree(folder)
    project.pytest("--recjudge-mode=replay").assert_outcomes(passed=1)


def test_a_version_that_knew_the_folder_by_name_replays_and_notices_another_model(project, folder, monkeypatch):
    project.set(shelves("tent"))
    project.tests(RECORD)
    with monkeypatch.context() as by_name:
        by_name.setattr(backend, "edition_of", lambda *_: None)
        project.pytest("--snapshot-update").assert_outcomes(passed=12)
    project.pytest("--recjudge-mode=replay").assert_outcomes(passed=12)
    assert "The evaluator is the same" in against_v1(shelves("tax return"))
    pool_by_first_token(folder)
    assert "changed behind its name" in against_v1(shelves("piano"))


@pytest.fixture
def offline_hub(tmp_path, monkeypatch):
    """Puts files of the model acme/mini into an empty cache of the hub, which is out of reach."""
    real = Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "config.json")).parent
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    models.load_model.cache_clear()

    def put(revision, commit, *names, model="acme/mini"):
        repository = tmp_path / f"models--{model.replace('/', '--')}"
        (repository / "refs").mkdir(parents=True, exist_ok=True)
        (repository / "refs" / revision).write_text(commit)
        for name in names:
            link = repository / "snapshots" / commit / name
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to((real / name if (real / name).exists() else real / "config.json").resolve())
        return repository / "snapshots" / commit

    yield put
    models.load_model.cache_clear()


def test_a_revision_pins_a_model(project, offline_hub):
    files = ("config.json", "tokenizer.json", "onnx/model.onnx")
    offline_hub("v1", "a" * 40, *files)
    pool_by_first_token(offline_hub("main", "b" * 40, *files))
    project.configure({"pinned": {"model": "embedded/acme/mini@v1"}, "newest": {"model": "embedded/acme/mini"}})
    pinned, newest = (tents(judge=name)[1].detail["similarity"] for name in ("pinned", "newest"))
    assert newest > pinned + 0.1


def test_a_cached_model_with_no_onnx_file_loads_offline(offline_hub, monkeypatch):
    offline_hub("main", "a" * 40, "config.json", "tokenizer.json", "model.safetensors")
    monkeypatch.setattr(models, "_SentenceTransformer", lambda name, cross_encoder: (name, cross_encoder))
    assert models.load_model("acme/mini") == ("acme/mini", False)


FILES = ("config.json", "tokenizer.json", "onnx/model.onnx")


def test_the_default_encoder_stays_at_its_commit_when_the_hub_moves_on(offline_hub):
    name, commit = hub.name_and_revision("Xenova/all-MiniLM-L6-v2")
    offline_hub("main", commit, *FILES, model=name)
    offline_hub("main", "b" * 40, "config.json", model=name)
    assert tents()[1].status == "scored"


def test_another_commit_of_an_unpinned_encoder_is_a_change_of_evaluator(project, offline_hub):
    offline_hub("main", "a" * 40, *FILES)
    project.configure({"own": {"model": "embedded/acme/mini"}}, judge="own")
    project.set(shelves("tent"))
    project.tests(RECORD)
    project.pytest("--snapshot-update").assert_outcomes(passed=12)
    offline_hub("main", "b" * 40, *FILES)
    assert f"acme/mini@{'a' * 40} → acme/mini@{'b' * 40}" in against_v1(shelves("piano"))


def test_weights_that_lie_beside_an_onnx_file_are_fetched(monkeypatch):
    on_the_hub, fetched = {"onnx/model.onnx_data", "onnx/model.onnx_data_1"}, set()

    def find_file(model, file):
        fetched.update({file} & on_the_hub)
        return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", file if file in FILES else FILES[0]))

    for module in (hub, models):
        monkeypatch.setattr(module, "find_file", lambda *at: find_file(*at) if at[1] in {*FILES, *on_the_hub} else None)
    models._load("acme/large")
    assert fetched == on_the_hub


@pytest.mark.parametrize(("quota", "cores"), [("150000 100000", 2), ("max 100000", 8)])
def test_threads_are_as_many_as_the_containers_cores(tmp_path, monkeypatch, quota, cores):
    (tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr(models, "_CPU_QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr(models.os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    session = models._load("Xenova/all-MiniLM-L6-v2")._session
    assert session.get_session_options().intra_op_num_threads == cores

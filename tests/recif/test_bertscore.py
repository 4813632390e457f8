"""The quality of a match: the real model once, and a stand-in for the ways in which it can fail."""

import json
import sys
from importlib.util import find_spec

import pytest
from huggingface_hub import hf_hub_download

from pytest_recjudge import assert_scores

from .files import figures, sample, scored, write

pytestmark = pytest.mark.slow

DOUBLE = "macro_wip_double_weighted_f1"
SINGLE = "macro_wip_importance_weighted_f1"
#: The last has no match, so it needs no BERTScore of its own.
SAMPLES = [sample("5 猫", "5 猫咪"), sample("5 狗", "5 狗子"), sample("5 鱼", "5 鸟")]


def understand(project, samples=SAMPLES, **options):
    return scored(project.root, "item_understand", samples, **options)


@pytest.fixture
def real_model():
    if not find_spec("torchmetrics"):
        pytest.skip("needs the bertscore extra")
    try:
        hf_hub_download("bert-base-chinese", "config.json")
    except OSError as error:
        pytest.skip(f"bert-base-chinese cannot be downloaded: {error}")


def test_the_default_model_gives_the_reference_implementations_figures(judged, real_model):
    pairs = [
        ("一只小猫在沙发上睡觉", "一只猫"),
        ("做菜", "做一道红烧肉的详细步骤"),
        ("海边", "海边"),
        ("长" * 700, "长"),
    ]
    run = understand(judged, [sample(f"5 {true}", f"5 {generated}") for generated, true in pairs])
    # With one point a side, F1 is q. These are from bert-score 0.3.13 with bert-base-chinese, layer 9.
    reference = [0.71983, 0.62557, 1.0, 0.38583]
    assert [one.score or one.reason for one in run[DOUBLE].judgments] == pytest.approx(reference, abs=1e-4)
    assert "no F1" in understand(judged, [sample("5 \u200d猫", "5 \u200d")])[DOUBLE].judgments[0].reason
    assert "no layer 13" in understand(judged, bertscore_layer=13)[DOUBLE].judgments[0].reason


def test_without_the_extra_its_two_figures_are_not_computed(judged, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "torchmetrics.functional.text.bert", None)
    write(judged.root / "m", "item_understand", SAMPLES)
    assert judged.cli("recif", "m", "--json", "--bertscore-layer", "8") == 0
    output = capsys.readouterr()
    found = json.loads(output.out)["item_understand"]
    assert [name for name, value in found.items() if value is None] == [DOUBLE, "macro_wip_double_weighted_core_f1"]
    assert found[SINGLE] == pytest.approx(2 / 3)
    assert "not computed" in output.err
    assert "pytest-recjudge[bertscore]" in output.err


def test_a_model_that_cannot_be_loaded_gives_no_figure_and_is_tried_once(judged, bertscore):
    bertscore.error = OSError("no such model")
    run = understand(judged)
    assert (run[DOUBLE].score, run[SINGLE].coverage, bertscore.loads) == (None, 1, 1)


@pytest.mark.parametrize("outcome", [float("nan"), 0.0, 1.5, None])
def test_a_failed_bertscore_lowers_coverage(judged, bertscore, outcome):
    bertscore.measure = lambda generated, true: 0.5 if true == "猫" else outcome + 0
    run = understand(judged)
    assert (run[DOUBLE].score, run[DOUBLE].coverage, run[SINGLE].coverage) == (0.25, 2 / 3, 1)
    with pytest.raises(AssertionError, match="BERTScore failed"):
        assert_scores(run, {DOUBLE: 0.1})


def test_figures_are_cached(judged, bertscore):
    assert figures(understand(judged)) == figures(understand(judged))
    assert bertscore.loads == 1


def test_another_model_or_layer_or_folder_content_is_another_evaluator(judged, bertscore):
    runs = [understand(judged), understand(judged, bertscore_layer=8), understand(judged, bertscore="folder")]
    for weights in ("one", "two"):
        judged.write("folder/model.safetensors", weights)
        runs.append(understand(judged, bertscore="folder"))
    assert len({run.evaluator(DOUBLE).fingerprint for run in runs}) == bertscore.loads == 5
    assert len({run.evaluator(SINGLE).fingerprint for run in runs}) == 1


def test_a_name_that_now_stands_for_other_weights_gives_no_figure(judged, bertscore):
    understand(judged)
    bertscore.commit = "second"
    (judgment,) = understand(judged, [sample("5 猫", "5 猫猫")])[DOUBLE].judgments
    assert judgment.score is None
    assert "bert-base-chinese@first" in judgment.reason


def test_it_can_be_left_out(judged, bertscore):
    assert len(understand(judged, bertscore=None).dimensions) == 4
    assert bertscore.loads == 0

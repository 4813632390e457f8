import errno
import shutil
from pathlib import Path

import pytest

from pytest_recjudge import evaluate

from .conftest import NOUNS, PITCHES, PLAIN, posts


@pytest.fixture
def tiny(shop):
    transformers = pytest.importorskip("transformers")
    words = sorted({word for text in [*NOUNS, *PITCHES, *PLAIN] for word in text.lower().split()})
    vocabulary = {token: n for n, token in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])}
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(vocabulary), **sizes)).save_pretrained("tiny")
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained("tiny")


def first():
    return evaluate(posts(100, 101), ["marketing"], judge="small", mode="refresh").judgments[0]


def test_a_tuned_judge_is_saved_without_pickle_and_bound_to_its_weights(shop, tiny):
    assert "without fine-tuning" in shop.train("--fine-tune", encoder="tiny")
    folder = shop.golden / "judges/small"
    assert {path.suffix for path in folder.rglob("*.*")} == {".json", ".safetensors"}
    assert first().score == 0

    (folder / "cross-encoder/model.safetensors").write_text("version https://git-lfs.github.com/spec/v1")
    swapped = first()
    assert swapped.score is None
    assert "not the model that the judge was trained with" in swapped.reason

    shop.train()
    assert [path.name for path in folder.iterdir()] == ["judge.json"]
    assert first().score == 0


@pytest.mark.parametrize("step", ["write_bytes", "replace"])
@pytest.mark.parametrize("options", [["--fine-tune", "--encoder", "tiny"], []], ids=["tuned", "plain"])
def test_a_full_disk_leaves_the_old_judge_whole(shop, tiny, monkeypatch, step, options):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in (shop.golden / "judges").rglob("*")}

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    shop.train("--fine-tune", encoder="tiny")
    before = contents(), first().reason
    with monkeypatch.context() as disk:
        disk.setattr(Path, step, full)
        assert "nothing was replaced" in shop.train(*options, status=2)
    assert (contents(), first().reason) == before
    assert first().status == "scored"


def test_a_cross_encoder_can_be_pinned(tiny, tmp_path, monkeypatch):
    from huggingface_hub import constants

    from pytest_recjudge._judges.trained.cross_encoder import CrossEncoder

    shutil.copytree("tiny", tmp_path / "models--acme--tiny/snapshots" / ("a" * 40))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert CrossEncoder(f"acme/tiny@{'a' * 40}").model.config.hidden_size == 8

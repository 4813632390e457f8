import pytest

from pytest_recjudge import evaluate

from .conftest import NOUNS, PITCHES, PLAIN, posts


def test_a_tuned_judge_is_saved_without_pickle_and_bound_to_its_weights(shop):
    transformers = pytest.importorskip("transformers")
    words = sorted({word for text in [*NOUNS, *PITCHES, *PLAIN] for word in text.lower().split()})
    vocabulary = {token: n for n, token in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])}
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(vocabulary), **sizes)).save_pretrained("tiny")
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained("tiny")

    def first():
        return evaluate(posts(100, 101), ["marketing"], judge="small", mode="refresh").judgments[0]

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

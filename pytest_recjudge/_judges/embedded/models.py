"""Loads and runs a model from the hub or a folder."""

import json
import math
import os
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from ..._model.ports import Fault
from .calibration import is_known
from .hub import FIRST_TOKEN, MEAN, fetch_onnx_data, find_file, name_and_revision, onnx_weights, pooling_of

Array = NDArray[np.float32]

_BATCH = 32
_MOST_TOKENS = 256
_UNKNOWN_TOKENS = ("[UNK]", "<unk>")
_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


class Model:
    """A bi-encoder has `encode`, and a cross-encoder `score`."""

    cross_encoder = False
    #: The pooling that is done here. sentence-transformers does its own.
    pooling = MEAN
    tokenizer: Tokenizer

    def encode(self, texts: Sequence[str]) -> Array:
        raise NotImplementedError

    def score(self, pairs: Sequence[tuple[str, str]]) -> Array:
        raise NotImplementedError

    def unreadable_share(self, text: str, *, english_only: bool) -> float:
        """Of the letters, so that emoji and punctuation count for nothing."""
        if text.isascii():
            return 0.0
        unknown = {self.tokenizer.token_to_id(token) for token in _UNKNOWN_TOKENS}
        encoding = self.tokenizer.encode(text)
        lost = {
            at
            for token, span in zip(encoding.ids, encoding.offsets, strict=True)
            if token in unknown
            for at in range(*span)
        }
        read = text[: max(end for _, end in encoding.offsets)] if encoding.offsets else text
        letters = [at for at, character in enumerate(read) if character.isalpha()]
        # An English vocabulary spells other scripts letter by letter, which gives no unknown token and no meaning.
        foreign = [at in lost or (english_only and "LATIN" not in unicodedata.name(text[at], "")) for at in letters]
        return sum(foreign) / len(letters) if letters else 0.0


class _OnnxEncoder(Model):
    def __init__(self, weights: Path, tokenizer: Path, pooling: str) -> None:
        import onnxruntime

        self.pooling = pooling
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = usable_cores()
        # Spinning threads would take the cores from pytest's other workers.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
        self.tokenizer = Tokenizer.from_file(str(tokenizer))
        self.tokenizer.enable_truncation(_MOST_TOKENS)
        self.tokenizer.enable_padding()

    def encode(self, texts: Sequence[str]) -> Array:
        # Texts of like length share a batch, so that little of it is padding.
        order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        batches = [[texts[index] for index in order[at : at + _BATCH]] for at in range(0, len(order), _BATCH)]
        return np.concatenate([self._pooled(batch) for batch in batches])[np.argsort(order)]

    def _pooled(self, texts: list[str]) -> Array:
        encodings = self.tokenizer.encode_batch(texts)
        given = {
            "input_ids": np.array([encoding.ids for encoding in encodings], dtype=np.int64),
            "attention_mask": np.array([encoding.attention_mask for encoding in encodings], dtype=np.int64),
            "token_type_ids": np.array([encoding.type_ids for encoding in encodings], dtype=np.int64),
        }
        tokens = self._session.run(None, {wanted.name: given[wanted.name] for wanted in self._session.get_inputs()})[0]
        if self.pooling == FIRST_TOKEN:
            return np.asarray(tokens[:, 0], dtype=np.float32)
        mask = given["attention_mask"][..., None]
        return np.asarray((tokens * mask).sum(axis=1) / mask.sum(axis=1), dtype=np.float32)


def usable_cores() -> int:
    """onnxruntime would count the host's, of which a container may be given a few."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # With no quota, the file is absent or begins with "max".
    with suppress(OSError, ValueError):
        quota, period = map(int, _CPU_QUOTA.read_text(encoding="ascii").split())
        cores = min(cores, math.ceil(quota / period))
    return cores


class _SentenceTransformer(Model):
    def __init__(self, name: str, *, cross_encoder: bool) -> None:
        try:
            import sentence_transformers
        except ImportError:
            message = f"{name} needs an extra. Install pytest-recjudge[sentence-transformers]"
            raise Fault("unsupported", message, fatal=True) from None
        kind = sentence_transformers.CrossEncoder if cross_encoder else sentence_transformers.SentenceTransformer
        name, revision = name_and_revision(name)
        try:
            self._model: Any = kind(name, revision=revision, local_files_only=True)
        except (OSError, ValueError):
            self._model = kind(name, revision=revision)
        self.cross_encoder = cross_encoder
        self.tokenizer = Tokenizer.from_str(self._model.tokenizer.backend_tokenizer.to_str())

    def encode(self, texts: Sequence[str]) -> Array:
        return np.asarray(self._model.encode(list(texts), batch_size=_BATCH, show_progress_bar=False), np.float32)

    def score(self, pairs: Sequence[tuple[str, str]]) -> Array:
        logits = self._model.predict(list(pairs), activation_fn=lambda logit: logit, show_progress_bar=False)
        return np.asarray(logits, np.float32)


@lru_cache(maxsize=2)
def load_model(model: str, content: str | None = None) -> Model:
    """An ONNX export runs on onnxruntime. Anything else needs sentence-transformers.

    `content` is the fingerprint of a folder, so that one whose files have changed is loaded again.
    """
    with loading(model):
        return _load(model)


@contextmanager
def loading(model: str) -> Iterator[None]:
    """Whatever goes wrong in the block is a fatal `Fault`."""
    try:
        yield
    except Fault:
        raise
    except Exception as error:
        # The hub client, the tokenizer and both runtimes each have errors of their own.
        said = str(error).partition("\n")[0]
        message = f"{model} could not be loaded ({said}). Check the name and the network, or name a local folder"
        raise Fault("unavailable", message, fatal=True) from None


def _load(model: str) -> Model:
    config = find_file(model, "config.json")
    architectures = json.loads(config.read_bytes()).get("architectures", []) if config else []
    if any(name.endswith("ForSequenceClassification") for name in architectures):
        return _SentenceTransformer(model, cross_encoder=True)
    if not model.startswith("sentence-transformers/"):
        pooling = MEAN if is_known(model) else pooling_of(model)
        weights = onnx_weights(model) if pooling in (MEAN, FIRST_TOKEN) else None
        tokenizer = find_file(model, "tokenizer.json") if weights else None
        if weights and tokenizer:
            if not is_known(model):
                fetch_onnx_data(model)
            return _OnnxEncoder(weights, tokenizer, pooling)
    return _SentenceTransformer(model, cross_encoder=False)

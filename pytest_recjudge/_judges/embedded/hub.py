"""The files of a model on the hub or in a folder. The hub is contacted only for those that are not here yet."""

import json
import re
from itertools import count
from pathlib import Path
from typing import Any

from ..._model.judge_settings import DEFAULT_ENCODER

MEAN = "mean"
FIRST_TOKEN = "cls"

# Answers and vectors that are kept under the default encoder's bare name are of this commit.
_DEFAULT_COMMIT = "751bff37182d3f1213fa05d7196b954e230abad9"
# What sentence-transformers would load in place of an ONNX file.
_TORCH_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
_PLAIN_MODULES = ("Transformer", "Pooling", "Normalize")


def name_and_revision(model: str) -> tuple[str, str | None]:
    """`name@revision` pins a model on the hub to a commit, a tag or a branch."""
    if Path(model).is_dir():
        return model, None
    if model == DEFAULT_ENCODER:
        return model, _DEFAULT_COMMIT
    name, _, revision = model.partition("@")
    return name, revision or None


def is_pinned(model: str) -> bool:
    """Whether the name stands for one commit. A tag or a branch can move."""
    return bool(re.fullmatch("[0-9a-f]{40}", name_and_revision(model)[1] or ""))


def pinned(model: str) -> str:
    """A name that stands for the commit which `model` means here and now."""
    if is_pinned(model):
        return model
    config = find_file(model, "config.json") or find_file(model, "modules.json")
    # The hub's cache keeps a commit's files in a folder of its name.
    return f"{name_and_revision(model)[0]}@{config.parent.name}" if config else model


def find_file(model: str, file: str) -> Path | None:
    """None where the model has no such file. It raises where the hub would have to say, and cannot be reached."""
    if Path(model).is_dir():
        path = Path(model, file)
        return path if path.is_file() else None
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    name, revision = name_and_revision(model)
    cached = try_to_load_from_cache(name, file, revision=revision)
    if isinstance(cached, str):
        return Path(cached)
    if cached is not None:
        # The hub's cache also remembers that a file does not exist.
        return None
    try:
        return Path(hf_hub_download(name, file, revision=revision))
    except LocalEntryNotFoundError:
        raise
    except EntryNotFoundError:
        return None


def onnx_weights(model: str) -> Path | None:
    """With the hub out of reach, a model that is here in another form counts as having none."""
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.errors import LocalEntryNotFoundError

    try:
        return find_file(model, "onnx/model.onnx")
    except LocalEntryNotFoundError:
        name, revision = name_and_revision(model)
        for file in _TORCH_WEIGHTS:
            if isinstance(try_to_load_from_cache(name, file, revision=revision), str):
                return None
        raise


def fetch_onnx_data(model: str) -> None:
    """A large model keeps its weights in files beside model.onnx, where the runtime looks for them."""
    if _optional_file(model, "onnx/model.onnx.data") or not _optional_file(model, "onnx/model.onnx_data"):
        return
    for number in count(1):
        if not _optional_file(model, f"onnx/model.onnx_data_{number}"):
            return


def pooling_of(model: str) -> str:
    """How its tokens become one vector, in the words of sentence-transformers; by default their mean."""
    for module in _optional_json(model, "modules.json") or ():
        kind = module["type"].rpartition(".")[2]
        if kind not in _PLAIN_MODULES:
            return f"with a {kind} layer"
    config = _optional_json(model, "1_Pooling/config.json") or {}
    modes = config.get("pooling_mode") or []
    if isinstance(modes, str):
        return modes
    # An older form has a flag for each mode, such as pooling_mode_cls_token.
    for key, is_set in config.items():
        if key.startswith("pooling_mode_") and is_set:
            modes.append(key.removeprefix("pooling_mode_").removesuffix("_tokens").removesuffix("_token"))
    return "+".join(modes) or MEAN


def _optional_file(model: str, file: str) -> Path | None:
    from huggingface_hub.errors import LocalEntryNotFoundError

    try:
        return find_file(model, file)
    except LocalEntryNotFoundError:
        return None


def _optional_json(model: str, file: str) -> Any:
    path = _optional_file(model, file)
    return json.loads(path.read_bytes()) if path else None

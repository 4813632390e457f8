"""Which model a name stands for. A folder can be retrained in place, so its name does not say."""

from pathlib import Path

from ..recorded import Recorded
from .calibration import is_known
from .folders import content_fingerprint, folder_of
from .hub import MEAN, onnx_weights, pooling_of


def edition_of(model: str, root: Path, recorded: Recorded) -> str | None:
    """What identifies the model besides its name: a folder's content, or a way of pooling other than the mean.

    Format 1 knew every model by its name alone, which None stands for.
    """
    folder = folder_of(model, root)
    if folder is None and is_known(model):
        return None
    specs = [spec for spec in recorded.judges() if spec.backend == "embedded" and spec.model == model]
    editions = [str(spec.params["edition"]) for spec in specs if "edition" in spec.params]
    if folder is None:
        # It may be a folder that is absent here, as a replay needs no model.
        if editions:
            return editions[0]
        return None if recorded.replaying else _special_pooling(model)
    recorded_by_name = bool(specs) and not editions
    return None if recorded_by_name and not recorded.recording else content_fingerprint(folder)


def _special_pooling(model: str) -> str | None:
    """Answers that are kept under an ONNX model's bare name came from the mean of its tokens."""
    if model.startswith("sentence-transformers/"):
        return None
    try:
        pooling = pooling_of(model)
        if pooling == MEAN or onnx_weights(model) is None:
            return None
    except Exception:
        # Loading the model meets the same fault, and says what to do about it.
        return None
    return f"pooling {pooling}"

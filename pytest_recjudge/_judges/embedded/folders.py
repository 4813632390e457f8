"""Models that lie in a folder. They can be retrained in place, so their name does not say which model they are."""

from hashlib import file_digest
from pathlib import Path

from ..._model.fingerprint import fingerprint

# Weights, configuration and vocabulary. A model card or a training log changes no answer.
_BINARY = frozenset({".bin", ".data", ".model", ".onnx", ".onnx_data", ".safetensors"})
_TEXT = frozenset({".json", ".txt"})


def folder_of(model: str, root: Path) -> Path | None:
    """None for a name on the hub."""
    folder = root / model
    return folder if folder.is_dir() else None


def content_fingerprint(folder: Path) -> str:
    digests = {}
    for path in folder.rglob("*"):
        relative = path.relative_to(folder)
        hidden = any(part.startswith(".") for part in relative.parts)
        if hidden or not path.is_file():
            continue
        if path.suffix in _TEXT:
            # Git may check text out with other line ends.
            digests[relative.as_posix()] = fingerprint(path.read_text(encoding="utf-8", errors="replace"))
        elif path.suffix in _BINARY:
            with path.open("rb") as file:
                digests[relative.as_posix()] = file_digest(file, "sha256").hexdigest()
    return fingerprint(digests)

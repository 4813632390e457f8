"""A model with its memory: each text is encoded once."""

import base64
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from ..._model.fingerprint import digest
from ..._model.ports import Store
from .calibration import calibration
from .folders import content_fingerprint, folder_of
from .hub import MEAN, pinned
from .models import Array, load_model, loading

_MOST_UNREADABLE = 0.3
_VECTORS_IN_MEMORY = 50_000


class Encoder:
    """`name` is a name on the hub, or a folder under `root`. Making one loads the model, or raises a fatal `Fault`."""

    def __init__(self, name: str, store: Store, root: Path) -> None:
        self.name = name
        #: With the commit that was loaded, where `name` does not fix it.
        self.pinned_name = name
        folder = folder_of(name, root)
        if folder:
            self._identity = content_fingerprint(folder)
            self.model = load_model(str(folder), self._identity)
        else:
            with loading(name):
                self.pinned_name = pinned(name)
            self.model = load_model(self.pinned_name)
            # Vectors under the name alone are means.
            pooling = "" if self.model.pooling == MEAN else f" {self.model.pooling}"
            self._identity = self.pinned_name + pooling
        self.calibration = calibration(name, cross_encoder=self.model.cross_encoder)
        self._store = store
        self._vectors: dict[str, Array] = {}

    def unreadable(self, texts: Iterable[str]) -> set[str]:
        """Those in a script that the model cannot read. Their vectors would mean nothing."""
        english_only = self.calibration.english_only
        return {
            text
            for text in set(texts) - self._vectors.keys()
            if self.model.unreadable_share(text, english_only=english_only) > _MOST_UNREADABLE
        }

    def vectors(self, texts: Iterable[str]) -> Mapping[str, Array]:
        """Each text's vector, of length one."""
        wanted = set(texts)
        if len(self._vectors) > _VECTORS_IN_MEMORY:
            self._vectors.clear()
        new = sorted(wanted - self._vectors.keys())
        if new:
            self._learn(new)
        return {text: self._vectors[text] for text in wanted}

    def _learn(self, texts: list[str]) -> None:
        text_of = {"vector:" + digest(f"{self._identity}:{text}", 32): text for text in texts}
        stored = self._store.get(text_of)
        missing = [key for key in text_of if key not in stored]
        if missing:
            vectors = self.model.encode([text_of[key] for key in missing])
            units = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype("<f4")
            encoded = {key: base64.b64encode(unit.tobytes()).decode() for key, unit in zip(missing, units, strict=True)}
            self._store.put(encoded)
            stored.update(encoded)
        for key, text in text_of.items():
            self._vectors[text] = np.frombuffer(base64.b64decode(stored[key]), "<f4")

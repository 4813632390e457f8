"""The bulk of all versions, stored once.

A *part* is one JSON value, named by its hash. A *pack* is a gzip file of parts, one to a line, after a line that
lists their names. A pack is named by its own hash and never edited, so no merge can conflict on it.
"""

import gzip
import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

from .damage import VERSION_FORMAT, Damaged, parse_stored
from .trees import Tree

STORE = "_store"
_SUFFIX = ".jsonl.gz"
#: Before compression. It keeps files far below the hosts' limits, and one request quick to read.
_PACK_BYTES = 8_000_000

_compact = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


def utf8(text: str) -> bytes:
    """A lone surrogate in a judge's reply becomes its JSON escape."""
    return text.encode(errors="backslashreplace")


def _hash(content: bytes) -> str:
    return sha256(content).hexdigest()[:16]


def name_of(value: object) -> str:
    """The name that this part would have."""
    return _hash(utf8(_compact(value)))


@dataclass(frozen=True)
class Pack:
    path: str
    names: list[str]
    content: bytes


class Store:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        #: Parts that `put` was given and that no pack holds.
        self.added: dict[str, bytes] = {}
        #: Paths of packs that are not what their names say.
        self.spoiled: list[str] = []

    @cached_property
    def packs(self) -> list[Pack]:
        packs = []
        for name in self._tree.files(STORE):
            if not name.endswith(_SUFFIX):
                continue
            path = f"{STORE}/{name}"
            content = self._tree.read(path) or b""
            if name != _hash(content) + _SUFFIX:
                self.spoiled.append(path)
                continue
            with gzip.open(io.BytesIO(content)) as file:
                header = parse_stored(file.readline(), self._tree.place(path))
            packs.append(Pack(path, header["parts"], content))
        return packs

    @cached_property
    def _parts(self) -> dict[str, Pack | bytes]:
        """Each part's text or, until one of its parts is needed, its pack."""
        parts: dict[str, Pack | bytes] = {}
        for pack in self.packs:
            parts.update(dict.fromkeys(pack.names, pack))
        return parts

    def text(self, name: str) -> bytes:
        part = self._parts.get(name)
        if part is None:
            raise self._lost()
        if isinstance(part, bytes):
            return part
        lines = gzip.decompress(part.content).split(b"\n")[1:-1]
        self._parts.update(zip(part.names, lines, strict=True))
        return self.text(name)

    def get(self, name: str) -> Any:
        return json.loads(self.text(name).decode())

    def put(self, value: object) -> str:
        """Gives the part's name. It can be read at once, and is on disk when `added` has been packed."""
        text = utf8(_compact(value))
        name = _hash(text)
        if name not in self._parts:
            self._parts[name] = self.added[name] = text
        return name

    def having_first_key(self, key: str) -> Iterator[Any]:
        """Every part of one kind, whether or not a version still names it."""
        start = utf8("{" + _compact(key) + ":")
        return (self.get(name) for name in list(self._parts) if self.text(name).startswith(start))

    def _lost(self) -> Damaged:
        remedy = "Restore it from version control, or record again: pytest --snapshot-update"
        if self.spoiled:
            return Damaged(f"{self._tree.place(self.spoiled[0])}: the file is damaged: it fails its hash. {remedy}")
        return Damaged(
            f"{self._tree.place(STORE)}: the store is damaged: a file that a version needs is missing. It may never "
            f"have been committed, or have been pruned on another branch. {remedy}"
        )


def packed(parts: Iterable[tuple[str, bytes]]) -> Iterator[tuple[str, bytes]]:
    """From names and texts of parts to paths and contents of packs."""
    batch: dict[str, bytes] = {}
    size = 0
    for name, text in parts:
        batch[name] = text
        size += len(text)
        if size >= _PACK_BYTES:
            yield _pack(batch)
            batch, size = {}, 0
    if batch:
        yield _pack(batch)


def _pack(parts: dict[str, bytes]) -> tuple[str, bytes]:
    header = utf8(_compact({"format": VERSION_FORMAT, "parts": list(parts)}))
    content = gzip.compress(b"\n".join([header, *parts.values(), b""]), compresslevel=6, mtime=0)
    return f"{STORE}/{_hash(content)}{_SUFFIX}", content

"""The bulk of all versions.

A *part* is one JSON value, named by its hash. A *pack* is a gzip file of parts, one to a line, after a line that
lists their names. A pack is named by its own hash and never edited, so no merge can conflict on it.
"""

import gzip
import io
import json
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from hashlib import sha256
from operator import itemgetter
from typing import Any

from pydantic_core import from_json, to_json, to_jsonable_python

from .damage import VERSION_FORMAT, Damaged, parse_stored
from .trees import Tree

STORE = "_store"
_SUFFIX = ".jsonl.gz"
#: Before compression. It keeps files far below the hosts' limits, and one request quick to read.
_PACK_BYTES = 8_000_000

#: The texts of parts, by name.
Parts = dict[str, bytes]


def utf8(text: str) -> bytes:
    """A lone surrogate in a judge's reply becomes its JSON escape."""
    return text.encode(errors="backslashreplace")


def _hash(content: bytes) -> str:
    return sha256(content).hexdigest()[:16]


def _encoded(value: object) -> bytes:
    try:
        return to_json(value)
    except ValueError:
        # pydantic's encoder is several times quicker, but takes no lone surrogate.
        return utf8(json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=to_jsonable_python))


def _decoded(text: bytes) -> Any:
    try:
        return from_json(text)
    except ValueError:
        return json.loads(text)


def put(parts: Parts, value: object) -> str:
    """Adds a part, and gives its name."""
    text = _encoded(value)
    name = _hash(text)
    parts[name] = text
    return name


@dataclass(frozen=True)
class Pack:
    path: str
    names: list[str]
    content: bytes


class PartStore:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        #: Parts for the next packs. They can be read at once.
        self.added: Parts = {}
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

    def has(self, names: Iterable[str]) -> bool:
        """Whether its packs hold all of these."""
        return all(map(self._parts.__contains__, names))

    def text(self, name: str) -> bytes:
        part = self.added.get(name) or self._parts.get(name)
        if part is None:
            raise self._lost()
        if isinstance(part, bytes):
            return part
        lines = gzip.decompress(part.content).split(b"\n")[1:-1]
        self._parts.update(zip(part.names, lines, strict=True))
        return self.text(name)

    def get(self, name: str) -> Any:
        return _decoded(self.text(name))

    def starting_with(self, key: str) -> Iterator[str]:
        """The name of every part of one kind, whether or not a version still needs it."""
        start = b"{%b:" % _encoded(key)
        return (name for name in list(self._parts) if self.text(name).startswith(start))

    def new_packs(self) -> Iterator[tuple[str, bytes]]:
        """The paths and contents of packs that hold `added`."""
        after = _hash(" ".join(pack.path for pack in self.packs).encode())
        # zlib lets go of the interpreter while it works.
        with ThreadPoolExecutor() as threads:
            yield from threads.map(partial(_pack, after=after), self._batches())

    def _batches(self) -> Iterator[Parts]:
        batch: Parts = {}
        size = 0
        # In one order, whichever worker came first. Like stands beside like, which also compresses better.
        for name, text in sorted(self.added.items(), key=itemgetter(1)):
            batch[name] = text
            size += len(text)
            if size >= _PACK_BYTES:
                yield batch
                batch, size = {}, 0
        if batch:
            yield batch

    def _lost(self) -> Damaged:
        remedy = "Restore it from version control, or record again: pytest --snapshot-update"
        if self.spoiled:
            return Damaged(f"{self._tree.place(self.spoiled[0])}: the file is damaged: it fails its hash. {remedy}")
        return Damaged(
            f"{self._tree.place(STORE)}: the store is damaged: a file that a version needs is missing. It may never "
            f"have been committed. {remedy}"
        )


def _pack(parts: Parts, after: str) -> tuple[str, bytes]:
    """With `after` it is no copy of an existing pack, which another branch may be pruning."""
    header = _encoded({"format": VERSION_FORMAT, "after": after, "parts": list(parts)})
    text = b"\n".join([header, *parts.values(), b""])
    # Only a very large set fills a pack, and then time counts for more than size.
    content = gzip.compress(text, compresslevel=1 if len(text) > _PACK_BYTES else 6, mtime=0)
    return f"{STORE}/{_hash(content)}{_SUFFIX}", content

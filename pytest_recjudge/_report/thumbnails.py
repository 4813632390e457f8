"""The pictures that a page holds: small copies of local files, each stored once. An address is never loaded."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._model.pictures import content_hash, is_address, written
from .._rubrics.pictures import Pictures

#: A block is decoded whole, so a page that shows ten pictures should not have to open a thousand.
_IN_BLOCK = 25


class Thumbnails:
    """Pictures that are added once `most_characters` are used up are left out."""

    def __init__(self, root: Path, *, side: int, most_characters: int) -> None:
        self._pictures = Pictures(root)
        self._side = side
        self._room = most_characters
        self._urls: list[str] = []
        self._index_by_content: dict[str | None, int] = {}
        self._unreadable: set[str] = set()

    def add(self, reference: str) -> None:
        content = content_hash(reference)
        if not content or content in self._index_by_content or reference in self._unreadable or self._room <= 0:
            return
        url = self._pictures.thumbnail(reference, self._side)
        if url is None:
            self._unreadable.add(reference)
            return
        self._index_by_content[content] = len(self._urls)
        self._urls.append(url)
        self._room -= len(url)

    def find(self, reference: str) -> dict[str, Any]:
        """What `recjudge.picture` takes: the picture's name, and either its place in the blocks or why it has none."""
        name = written(reference)
        content = content_hash(reference)
        if content in self._index_by_content:
            block, place = divmod(self._index_by_content[content], _IN_BLOCK)
            return {"name": name, "block": block, "place": place}
        if is_address(reference):
            return {"name": name, "absence": "address"}
        if not content or reference in self._unreadable:
            return {"name": name, "absence": "gone"}
        return {"name": name, "absence": "left_out"}

    def blocks(self) -> Iterator[tuple[str, list[str]]]:
        for start in range(0, len(self._urls), _IN_BLOCK):
            yield f"pictures-{start // _IN_BLOCK}", self._urls[start : start + _IN_BLOCK]

"""Each user's items in their order, in a temporary file. DuckDB deals the rows into parts, and numpy sorts each."""

from collections.abc import Sequence
from functools import partial
from hashlib import file_digest
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ..._scoring.columns import Floats, Ints, Mask
from ..._scoring.lists import pair_keys, ranks_in
from ..._scoring.parts import of_each
from ..._tables.database import ScratchFile, connect, file_literal, literal, query
from .storage import ItemCodes, Rows


class Sequences:
    """`rows` are for a FROM. They have a user's `n` and an item's `code`, and go by `place` and then by `entry`."""

    def __init__(self, rows: str, parts: Sequence[range], items: ItemCodes) -> None:
        self._file = ScratchFile()
        #: For each user: how many items they have; whether a place or an item is blank, or two places are equal; and
        #: whether an item stands twice.
        self.lengths = np.zeros(parts[-1].stop, dtype=np.int32)
        self.is_irregular: Mask = np.zeros(parts[-1].stop, dtype=bool)
        self.has_repeat: Mask = np.zeros(parts[-1].stop, dtype=bool)
        self._is_used = np.zeros(len(items.ids), dtype=bool)
        with TemporaryDirectory(dir=self._file.path.parent) as folder, self._file.path.open("wb") as file:
            columns = "n, coalesce(code, -1) AS code, coalesce(place, 'inf'::DOUBLE) AS place, entry"
            options = "FORMAT parquet, PARTITION_BY (part), DICTIONARY_SIZE_LIMIT 0, COMPRESSION lz4"
            select = f"SELECT {columns}, n // {len(parts[0])} AS part FROM {rows}"
            connect().execute(f"COPY ({select}) TO {literal(folder)} ({options})")
            for codes in of_each(partial(self._read_part, Path(folder)), enumerate(parts)):
                codes.tofile(file)

    def _read_part(self, folder: Path, numbered: tuple[int, range]) -> Ints:
        number, part = numbered
        paths = sorted(folder.glob(f"part={number}/*"))
        if not paths:
            return np.array([], dtype=np.int32)
        scan = f"read_parquet([{', '.join(map(file_literal, paths))}], hive_partitioning = false)"
        dealt = query(f"SELECT n - {part.start}, code, place, entry FROM {scan}").fetchnumpy()
        return self._sorted(part, *dealt.values())

    def _sorted(self, part: range, users: Ints, codes: Ints, places: Floats, entries: Ints) -> Ints:
        # A user's rows are mostly in order already, and a plain sort of one number keeps them so.
        order = np.sort(pair_keys(users, np.arange(len(users)))) & 0xFFFFFFFF
        in_order = users[order]
        same_user = in_order[1:] == in_order[:-1]
        placed = places[order]
        if (same_user & (placed[1:] <= placed[:-1])).any():
            order = np.lexsort((entries, places, users))
            placed = places[order]
        codes = codes[order]
        self.is_irregular[part.start + in_order[1:][same_user & (placed[1:] == placed[:-1])]] = True
        self.is_irregular[part.start + in_order[(codes < 0) | np.isinf(placed)]] = True
        in_order, codes = in_order[codes >= 0], codes[codes >= 0]
        keys = np.sort(pair_keys(in_order, codes))
        self.has_repeat[part.start + (keys[1:][keys[1:] == keys[:-1]] >> 32)] = True
        self.lengths[part.start : part.stop] = np.bincount(in_order, minlength=len(part))
        self._is_used[codes] = True
        return np.asarray(codes, dtype=np.int32)

    @property
    def codes(self) -> Ints:
        """Of the items that anyone has."""
        return np.flatnonzero(self._is_used)

    def read(self, rows: Rows) -> tuple[Ints, Ints]:
        """For each item of these users: the user's place among them, and its code."""
        lengths = self.lengths[rows.start : rows.stop] if isinstance(rows, range) else self.lengths[rows]
        users = np.repeat(np.arange(len(rows)), lengths)
        if not len(users):
            return users, users
        stored = np.memmap(self._file.path, dtype=np.int32, mode="r")
        if isinstance(rows, range):
            start = self.lengths[: rows.start].sum(dtype=np.int64)
            return users, np.array(stored[start : start + len(users)])
        starts = np.cumsum(self.lengths, dtype=np.int64)[rows] - lengths
        return users, np.array(stored[starts[users] + ranks_in(users) - 1])

    def checksum(self) -> object:
        with self._file.path.open("rb") as file:
            return file_digest(file, "sha256").digest(), self.lengths.tobytes()

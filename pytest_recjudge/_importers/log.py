"""An impression log as requests in memory. It is read twice: to choose requests, and for the chosen rows."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from operator import itemgetter

from .._files.problems import Problems
from .._model.errors import InputError
from .._model.fingerprint import digest, instant
from .._model.text import count
from .._tables import limits
from .assembly import Assembly
from .fields import field_reader
from .imported import Imported
from .layout import Layout, listed
from .log_tables import LogTables, refuse_unused
from .options import ImportOptions
from .records import RowParser
from .sampling import Sampling


class _KeyedLog:
    """A log that knows the request of each row."""

    def __init__(self, tables: LogTables, prefix: str) -> None:
        self.tables, self.layout = tables, tables.log
        self.key_fields = _key_fields(tables.log)
        #: The rows that sampling has looked at, each with the key of its request.
        self.seen: dict[int, str] = {}
        # Rows are numbered by file, so their numbers need the file's name even where the arm is the same.
        self._prefix = f"{tables.arm}-" if tables.arm else ""
        self._prefix += "" if self.key_fields else prefix

    def _key_reader(self) -> Callable[[list[str]], str]:
        """Raises ValueError for a row with no key. Rows of one request are mostly together, so few are parsed."""
        fields = self.layout.fields
        readers = [(name, field_reader(name, fields[name])) for name in self.key_fields]
        pick = itemgetter(*(column.index for name in self.key_fields for column in fields[name]))
        last: tuple[object, str] = (None, "")

        def key(cells: list[str]) -> str:
            nonlocal last
            if (raw := pick(cells)) != last[0]:
                parts = [_key_part(name, read(cells)) for name, read in readers]
                if not any(parts):
                    raise ValueError(f"the row has no {' or '.join(self.key_fields)}. Fill it in, or remove the row.")
                last = raw, self._prefix + "-".join(filter(None, parts))
            return last[1]

        return key

    def _columns(self, fields: Iterable[str]) -> str:
        return ", ".join(column.sql for name in fields for column in self.layout.fields.get(name, []))

    def first_rows(self) -> str | None:
        """SQL that keeps one row for each spelling of a request's key, arm and tags. None where all rows are needed."""
        if self.layout.has_lists or not self.key_fields:
            return None
        columns = self._columns([*self.key_fields, "arm", "tags"])
        return f"row IN (SELECT min(row) FROM {self.layout.table.sql} GROUP BY {columns})"

    def rows_keyed_as(self, rows: Iterable[int]) -> str | None:
        """SQL that keeps the requests of these first rows."""
        if self.first_rows() is None:
            return None
        key = f"hash({self._columns(self.key_fields)})"
        return f"{key} IN (SELECT {key} FROM {self.layout.table.sql} WHERE row IN (SELECT unnest({list(rows)})))"

    def keyed_rows(self, problems: Problems, where: str | None) -> Iterator[tuple[str, int, list[str]]]:
        table = self.layout.without_totals
        if (size := table.count(where)) > limits.LOG_ROWS:
            raise InputError(
                f"{table.name}: {size:,} rows are past the limit of {limits.LOG_ROWS:,}. "
                "Keep some requests with --sample N, or export a shorter period."
            )
        key_of = self._key_reader() if self.key_fields else None
        # The items of one list share its line. With no request_id, each list is a request of its own.
        is_line_a_request = self.layout.has_lists and "request_id" not in self.layout.fields
        lists: Counter[str] = Counter()
        number, last_line = 0, None
        for line, cells in table.rows(where):
            is_new = line != last_line or not self.layout.has_lists
            number, last_line = number + is_new, line
            try:
                key = key_of(cells) if key_of else f"{self._prefix}{number}"
            except ValueError as error:
                problems.add(f"{table.place(line)}: {error}")
                continue
            if key_of and is_line_a_request:
                lists[key] += is_new
                if lists[key] > 1:
                    key = f"{key}~{lists[key]}"
            yield key, line, cells

    def stratum_reader(self, sampling: Sampling) -> Callable[[list[str]], str]:
        if sampling.stratify is None:
            return lambda _: ""
        if sampling.stratify == "arm" and (arm := self.tables.arm):
            return lambda _: arm
        name = "arm" if sampling.stratify == "arm" else "tags"
        if name not in self.layout.fields:
            raise InputError(
                f"{self.layout.table.name}: no column is the {name} to stratify by. Give --map {name}=COLUMN."
            )
        read = field_reader(name, self.layout.fields[name])
        return (lambda cells: read(cells) or "") if name == "arm" else (lambda cells: "|".join(sorted(read(cells))))

    def describe(self) -> Iterator[str]:
        layout = self.layout
        if lines := [f"line {layout.table.place(row).rpartition(':')[2]}" for row in layout.total_rows]:
            yield f"  left out as totals: {listed(lines)}"
        size = layout.without_totals.count()
        if layout.has_lists:
            yield f"  {count(size, 'item')}, from a list in each row"
        elif self.key_fields:
            yield f"  {count(size, 'row')}, grouped into requests by {' and '.join(self.key_fields)}"
        else:
            yield f"  {count(size, 'row')}, each a request: there is no request_id, user_id or query"


def _key_fields(layout: Layout) -> list[str]:
    fields = layout.fields
    if "request_id" in fields:
        return ["request_id"]
    # A time alone would join the rows of different users.
    if "user_id" in fields or "query" in fields:
        return [name for name in ("arm", "user_id", "query", "time") if name in fields]
    return []


@lru_cache(maxsize=4096)
def _query_key(query: str) -> str:
    return f"q{digest(query, 12)}"


def _key_part(name: str, value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, datetime):
        return instant(value).replace("+00:00", "Z").replace("-", "").replace(":", "")
    return _query_key(str(value)) if name == "query" else str(value)


def _choose(sources: Sequence[_KeyedLog], sampling: Sampling) -> tuple[set[str] | None, int]:
    """The keys of the sample, or None for all, and how many requests there are."""
    readers = [source.stratum_reader(sampling) for source in sources]
    if sampling.size is None:
        return None, 0
    strata: dict[str, str] = {}
    with Problems() as problems:
        for source, stratum_of in zip(sources, readers, strict=True):
            for key, line, cells in source.keyed_rows(problems, source.first_rows()):
                source.seen[line] = key
                if not strata.get(key):
                    try:
                        strata[key] = stratum_of(cells)
                    except ValueError as error:
                        problems.add(f"{source.layout.table.place(line)}: {error}")
    return sampling.choose_by_stratum(strata), len(strata)


def import_logs(logs: Sequence[LogTables], options: ImportOptions) -> Imported:
    """Needs no project, and writes nothing. A signal whose cell is blank is absent from `behavior`, and not 0."""
    refuse_unused(logs, options)
    logs_by_arm = Counter(tables.arm for tables in logs)
    sources = [_KeyedLog(tables, f"{n}-" if logs_by_arm[tables.arm] > 1 else "") for n, tables in enumerate(logs, 1)]
    chosen, available = _choose(sources, options.sampling)
    imported = Imported()
    assembly = Assembly(imported, options)
    with Problems() as problems:
        for source in sources:
            _gather(source, chosen, assembly, problems)
    assembly.finish()
    if not imported.requests:
        raise InputError(f"{logs[0].log.table.name}: there are no rows under the header. Check the export.")
    imported.available = available or len(imported.requests)
    return imported


def _gather(source: _KeyedLog, chosen: set[str] | None, assembly: Assembly, problems: Problems) -> None:
    keys, rows = [], []
    where = None if chosen is None else source.rows_keyed_as(row for row, key in source.seen.items() if key in chosen)
    for key, line, cells in source.keyed_rows(problems, where):
        if chosen is None or key in chosen:
            keys.append(key)
            rows.append((line, cells))
    parser = RowParser(source.layout, rows, problems)
    assembly.imported.notes += [*parser.describe(), *source.describe()]
    for layout in filter(None, (parser.layout, source.tables.users)):
        assembly.imported.left_out |= {name: why for why, names in layout.left_out.items() for name in names}
    assembly.add(keys, parser.parsed(), replace(source.tables, log=parser.layout), problems)

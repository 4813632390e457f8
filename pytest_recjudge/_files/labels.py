"""Label files: long, with a column per rater, a labelling tool's export, or TREC qrels."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import get_args

from pydantic import Field, StrictInt

from .._model.errors import InputError
from .._model.labels import Label, LabelSource
from .._model.request import Record
from .._model.text import quoted, shown
from .._tables.cells import TOTALS, holds_no_label, read_id, read_whole, unguarded
from .._tables.opening import open_table
from .._tables.suffixes import RECORD_SUFFIXES, TABLE_SUFFIXES
from .._tables.table import HEADER, ReadOptions, Table
from .._tables.text_files import COMPRESSED_SUFFIXES, plain_name, text_encoding
from .label_columns import EXPECTED, LabelColumns, find_label_columns, may_hold_grades
from .label_pairing import spelt_alike
from .label_tools import chosen, with_a_row_for_each_answer
from .problems import Problems
from .reading import files_in, naming_encoding, parse_toml, read_text, toml_place, validated
from .trec import QRELS, is_qrels, trec_rows

LABEL_SUFFIXES = (*TABLE_SUFFIXES, *RECORD_SUFFIXES, ".qrels", ".txt")
LABEL_COLUMNS = ("case", "item", "dimension", "rater", "score", "source", "input")

_SOURCES: dict[str, LabelSource] = {source: source for source in get_args(LabelSource)}
_SECOND_DOWNLOAD = re.compile(r" ?\(\d+\)$")


class LabelSettings(Record):
    """`NAME.labels.toml`, beside a label file NAME.csv: what the file itself does not say."""

    levels: dict[str, StrictInt] = Field(default_factory=dict, description="Level name to score, in any letter case.")
    dimension: str | None = Field(default=None, description="For a file with no dimension column.")
    raters: list[str] | None = Field(default=None, description="The columns that hold scores, one for each rater.")
    source: LabelSource = Field(default="unstated", description="For rows that do not say who made them.")
    sheet: str | None = None
    encoding: str = "utf-8-sig"


def read_labels(path: Path, **settings: object) -> list[Label]:
    """The labels of one file. `settings` are `LabelSettings`, and override `NAME.labels.toml` beside it.

    A blank score is no label. With no case column, a row's case is the query or user for which its item was graded,
    or else its number under the header, from 1. With no rater column, the rater is the file's stem. Qrels are on
    'relevance' unless `dimension` says otherwise.
    """
    file = LabelFile(path, **settings)
    return file.labels(file.columns())


class LabelFile:
    """One file with its settings."""

    def __init__(self, path: Path, **given: object) -> None:
        self.path = path
        # A second download of a set's file has the first one's rater and settings.
        self._stem = name_of(path) if path.parent.name == "labels" else plain_name(path).stem
        self._beside = f"{self._stem}.labels.toml"
        self._settings = _settings(path.with_name(self._beside), path, given)
        self._is_encoding_given = bool(given.get("encoding"))
        self._levels = {level_key(name): score for name, score in self._settings.levels.items()}

    def _naming_encoding(self) -> AbstractContextManager[None]:
        if self._is_encoding_given:
            return nullcontext()
        return naming_encoding(f'encoding = "gbk", for instance, in {self._beside} beside the file')

    def table(self, expected: Iterable[str] = ()) -> Table | None:
        """None for qrels."""
        settings = self._settings
        with self._naming_encoding():
            if is_qrels(self.path, settings.encoding):
                return None
            names = [*EXPECTED, *expected, *(settings.raters or ())]
            table = open_table(self.path, names, ReadOptions(settings.encoding, settings.sheet))
            return with_a_row_for_each_answer(table, may_hold_grades, bool(settings.dimension))

    def columns(self, raters: Sequence[str] | None = None) -> LabelColumns | None:
        table = self.table(raters or ())
        if table is None:
            return None
        remedy = f"List the columns of scores as `raters` in {self._beside} beside the file."
        read = partial(read_score, levels=self._levels, remedy="")
        return find_label_columns(table, raters or self._settings.raters, read, remedy)

    def labels(self, columns: LabelColumns | None) -> list[Label]:
        with self._naming_encoding(), Problems() as problems:
            found = self._from_table(columns, problems) if columns else self._from_qrels(problems)
            return distinct(found, problems)

    def _from_qrels(self, problems: Problems) -> Iterator[Label]:
        settings, file = self._settings, shown(self.path)
        dimension = settings.dimension or "relevance"
        for line, (case, _, item, grade) in trec_rows(self.path, QRELS, settings.encoding):
            place = f"{file}:{line}"
            with problems.at(place):
                score = read_score(grade, self._levels, "Correct it.")
                if score is not None:
                    yield Label(
                        read_id(case), read_id(item), dimension, self._stem, score, settings.source, place=place
                    )

    def _from_table(self, columns: LabelColumns, problems: Problems) -> Iterator[Label]:
        table, settings = columns.table, self._settings
        # BEIR's qrels are a table of query-id, corpus-id and score.
        if table.find("corpus_id") is not None and not settings.dimension:
            settings = settings.model_copy(update={"dimension": "relevance"})
        if "dimension" not in columns.fields and columns.named != "dimension" and not settings.dimension:
            raise InputError(
                f"{table.place(HEADER)}: there is no column 'dimension'. "
                f'Add one, or write dimension = "NAME" in {self._beside} beside the file.'
            )
        remedy = f"Map names to scores under [levels] in {self._beside} beside the file"
        remedy += "." if columns.named == "score" else ", or list the columns of scores there as `raters`."
        sums: Counter[str] = Counter()
        for number, (line, cells) in enumerate(table.rows(), start=1):
            place = table.place(line)
            scores = {}
            for column in columns.scored:
                try:
                    scores[table.names[column]] = read_score(cells[column], self._levels, remedy)
                except ValueError as error:
                    problems.add(f"{place}: {table.names[column]}: {error}")
            given = {name: score for name, score in scores.items() if score is not None}
            # 'Total' may be a query too, so its scores must be the sums.
            if cells[0].strip() in TOTALS and sums.total() and given.items() <= sums.items():
                continue
            sums.update(given)
            row = {field: cells[column] for field, column in columns.fields.items()}
            with problems.at(place):
                for name, score in given.items():
                    row |= {"case": columns.case_of(cells, number), columns.named: name}
                    yield _label(row, score, settings, self._stem, place)


def files_by_name(folder: Path, suffixes: Sequence[str]) -> dict[str, list[Path]]:
    """`NAME.csv`, a second download of it, and every file in the folder `NAME/`."""
    by_name = defaultdict(list)
    for path in _tables_in(folder, suffixes):
        by_name[name_of(path)].append(path)
    for inner in sorted(folder.glob("[!.]*/")):
        by_name[inner.name] += _tables_in(inner, suffixes)
    return by_name


def name_of(path: Path) -> str:
    """'feed' for feed.csv, feed.csv.gz and 'feed (1).csv'."""
    return _SECOND_DOWNLOAD.sub("", plain_name(path).stem)


def _tables_in(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    paths = files_in(folder, (*suffixes, *COMPRESSED_SUFFIXES))
    return [path for path in paths if plain_name(path).suffix.lower() in suffixes]


def filled(field: str, value: str) -> str:
    if not value:
        raise ValueError(f"the {field} is blank. Fill it in on every row.")
    return value


def label_files_by_set(golden: Path) -> dict[str, list[Path]]:
    return files_by_name(golden / "labels", LABEL_SUFFIXES)


def label_files(golden: Path, set: str) -> list[Path]:
    return label_files_by_set(golden).get(set, [])


def load_labels(golden: Path, set: str) -> list[Label]:
    """A project's labels for one set; empty where it has none."""
    with Problems() as problems:
        return distinct([label for path in label_files(golden, set) for label in read_labels(path)], problems)


def distinct(labels: Iterable[Label], problems: Problems) -> list[Label]:
    """A label that is written twice counts once, and two that disagree are a fault."""
    seen: dict[tuple[str | None, ...], Label] = {}
    for label in spelt_alike(list(labels)):
        first = seen.setdefault((label.case, label.item, label.dimension, label.rater, label.input), label)
        if first.score != label.score:
            problems.add(
                f"{label.place}: {label.rater!r} gives {label.score} here and {first.score} at {first.place}, "
                "for the same case, item and dimension. Keep one, or name the raters in a rater column."
            )
    return list(seen.values())


def _settings(beside: Path, path: Path, given: Mapping[str, object]) -> LabelSettings:
    given = {key: value for key, value in given.items() if value}
    text = read_text(beside) if beside.is_file() else ""
    place = toml_place(beside, text) if text else shown(path)
    settings = validated(LabelSettings, {**parse_toml(beside, text), **given}, place)
    return settings.model_copy(update={"encoding": text_encoding(settings.encoding)})


def level_key(name: str) -> str:
    return " ".join(name.casefold().split())


def read_score(cell: str, levels: Mapping[str, int], remedy: str) -> int | None:
    """None for a cell that holds no label. The keys of `levels` have been through `level_key`."""
    cell = chosen(cell)
    whole = read_whole(cell)
    name = level_key(unguarded(cell)) if whole is None else str(whole)
    if name in levels:
        return levels[name]
    if whole is None and not holds_no_label(cell):
        known = f" The names so far: {', '.join(levels)}." if levels else ""
        raise ValueError(f"{quoted(cell)} is neither a whole number nor a level's name.{known} {remedy}")
    return whole


def _label(row: Mapping[str, str], score: int, settings: LabelSettings, rater: str, place: str) -> Label:
    source = row.get("source", "").strip().casefold()
    if source and source not in _SOURCES:
        raise ValueError(f"the source is {quoted(source)}. Write human or model, or leave it blank.")
    use = row.get("use", "").strip().casefold()
    if use not in ("", "train", "measure"):
        raise ValueError(f"the use is {quoted(use)}. Write train or measure, or leave it blank.")
    return Label(
        case=filled("case", row["case"]),
        item=read_id(row.get("item", "")) or None,
        dimension=filled("dimension", unguarded(row.get("dimension", "")) or settings.dimension or ""),
        rater=read_id(row.get("rater", "")) or rater,
        score=score,
        source=_SOURCES[source] if source else settings.source,
        input=unguarded(row.get("input", "")) or None,
        place=place,
        train_only=use == "train",
    )

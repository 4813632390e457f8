"""Label and review files: long, with a column per rater, or TREC qrels."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import get_args

from pydantic import Field, StrictInt, ValidationError

from .._model.errors import InputError, suggest
from .._model.labels import Label, LabelSource, Mark, Review
from .._model.request import Record
from .._model.settings import review_stem
from .cells import has_no_value, quoted, read_id, read_whole, unguarded
from .problems import Problems
from .reading import explain, parse_toml, read_text, shown, toml_place
from .rows import files_in, text_encoding
from .tables import RECORD_SUFFIXES, TABLE_SUFFIXES, Table, name_key, open_table, write_csv
from .trec import QRELS, is_qrels, trec_rows

LABEL_SUFFIXES = (*TABLE_SUFFIXES, *RECORD_SUFFIXES, ".qrels", ".txt")
LABEL_COLUMNS = ("case", "item", "dimension", "rater", "score", "source", "input")
REVIEW_COLUMNS = ("set", "case", "item", "dimension", "mark", "judgment", "reviewer", "note")

_NAMES = {
    "case": ("case", "case_id", "request_id", "request", "impression_id", "query_id", "qid"),
    "item": ("item", "item_id", "doc_id", "docno", "document_id", "corpus_id", "passage_id", "product_id"),
    "dimension": ("dimension",),
    "rater": ("rater", "rater_id", "annotator", "annotator_id", "labeller", "labeler", "assessor"),
    "score": ("score", "label", "grade"),
    "source": ("source",),
    "input": ("input",),
    "use": ("use",),
}
# What raters keep beside their scores. Any other column of a wide file is a rater.
_ASIDE = re.compile(
    r"id|set|notes?|comments?|remarks?|reason|title|text|query|position|rank|time|date|timestamp|url|userid|category|author|"
    r"arm|confidence|click|备注"
)
_SOURCES: dict[str, LabelSource] = {source: source for source in get_args(LabelSource)}
_MARKS: dict[str, Mark] = {mark: mark for mark in get_args(Mark)}


class LabelSettings(Record):
    """`NAME.labels.toml`, beside a label file NAME.csv: what the file itself does not say."""

    levels: dict[str, StrictInt] = Field(default_factory=dict, description="Level name to score, in any letter case.")
    dimension: str | None = Field(default=None, description="For a file with no dimension column.")
    raters: list[str] | None = Field(default=None, description="The columns that hold scores, one for each rater.")
    source: LabelSource = Field(default="unstated", description="For rows that do not say who made them.")
    sheet: str | None = None
    encoding: str = "utf-8-sig"


def read_labels(
    path: Path,
    *,
    dimension: str | None = None,
    raters: Sequence[str] | None = None,
    levels: Mapping[str, int] | None = None,
    source: LabelSource | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> list[Label]:
    """The labels of one file. The arguments are `LabelSettings`, and override `NAME.labels.toml` beside it.

    A blank score is no label. With no case column, a row's case is its number under the header, from 1. With no
    rater column, the rater is the file's stem. Qrels are on 'relevance' unless `dimension` says otherwise.
    """
    given = {"dimension": dimension, "raters": raters, "levels": levels, "source": source, "sheet": sheet}
    settings = _settings(path, {key: value for key, value in (given | {"encoding": encoding}).items() if value})
    with Problems() as problems:
        read = _qrels if is_qrels(path, settings.encoding) else _table_labels
        return distinct(read(path, settings, problems), problems)


def label_files(golden: Path, set: str) -> list[Path]:
    """`labels/SET.csv` with any supported suffix, and every such file in the folder `labels/SET/`."""
    folder = golden / "labels"
    named = [path for path in files_in(folder, LABEL_SUFFIXES) if path.stem == set]
    return named + files_in(folder / set, LABEL_SUFFIXES)


def load_labels(golden: Path, set: str) -> list[Label]:
    """A project's labels for one set; empty where it has none."""
    with Problems() as problems:
        return distinct([label for path in label_files(golden, set) for label in read_labels(path)], problems)


def write_labels(path: Path, labels: Iterable[Label]) -> None:
    labels = list(labels)
    columns = LABEL_COLUMNS if any(label.input for label in labels) else LABEL_COLUMNS[:-1]
    write_csv(path, columns, ([getattr(label, column) for column in columns] for label in labels))


def distinct(labels: Iterable[Label], problems: Problems) -> list[Label]:
    """A label that is written twice counts once, and two that disagree are a fault."""
    seen: dict[tuple[str | None, ...], Label] = {}
    for label in labels:
        first = seen.setdefault((label.case, label.item, label.dimension, label.rater, label.input), label)
        if first.score != label.score:
            problems.add(
                f"{label.place}: {label.rater!r} gives {label.score} here and {first.score} at {first.place}, "
                "for the same case, item and dimension. Keep one, or name the raters in a rater column."
            )
    return list(seen.values())


def _settings(path: Path, given: Mapping[str, object]) -> LabelSettings:
    beside = path.with_name(f"{path.stem}.labels.toml")
    text = read_text(beside) if beside.is_file() else ""
    try:
        settings = LabelSettings.model_validate({**parse_toml(beside, text), **given})
    except ValidationError as error:
        place = toml_place(beside, text) if text else lambda _: shown(path)
        raise InputError(*explain(error, LabelSettings, place)) from None
    return settings.model_copy(update={"encoding": text_encoding(settings.encoding)})


def level_key(name: str) -> str:
    return " ".join(name.casefold().split())


def read_score(cell: str, levels: Mapping[str, int], remedy: str) -> int | None:
    """None for a cell that holds no label. The keys of `levels` have been through `level_key`."""
    whole = read_whole(cell)
    if (name := level_key(unguarded(cell)) if whole is None else str(whole)) in levels:
        return levels[name]
    if whole is None and not has_no_value(cell):
        known = f" The names so far: {', '.join(levels)}." if levels else ""
        raise ValueError(f"{quoted(cell)} is neither a whole number nor a level's name.{known} {remedy}")
    return whole


def _qrels(path: Path, settings: LabelSettings, problems: Problems) -> Iterator[Label]:
    levels = {level_key(name): score for name, score in settings.levels.items()}
    dimension, file = settings.dimension or "relevance", shown(path)
    for line, (case, _, item, grade) in trec_rows(path, QRELS, settings.encoding):
        with problems.at(place := f"{file}:{line}"):
            if (score := read_score(grade, levels, "Correct it.")) is not None:
                yield Label(case, item, dimension, path.stem, score, settings.source, place=place)


def _score_columns(table: Table, columns: Mapping[str, int], settings: LabelSettings) -> tuple[str, list[int]]:
    """The columns that hold scores, and the field that their names give."""
    if settings.raters:
        return "rater", [table.require(name) for name in settings.raters]
    if "score" in columns:
        return "score", [columns["score"]]
    named = "dimension" if "rater" in columns else "rater"
    rest = [n for n, name in enumerate(table.names) if name and not _ASIDE.fullmatch(name_key(name))]
    rest = [n for n in rest if n not in columns.values()]
    if not rest or named in columns:
        table.require("score")
    return named, rest


def _table_labels(path: Path, settings: LabelSettings, problems: Problems) -> Iterator[Label]:
    expected = [*(name for names in _NAMES.values() for name in names), *(settings.raters or [])]
    table = open_table(path, expected, encoding=settings.encoding, sheet=settings.sheet)
    columns = {field: column for field, names in _NAMES.items() if (column := table.find(*names)) is not None}
    if "case" not in columns and (column := table.find("id")) is not None:
        columns["case"] = column
    named, scored = _score_columns(table, columns, settings)
    beside = f"{path.stem}.labels.toml"
    if "dimension" not in columns and named != "dimension" and not settings.dimension:
        raise InputError(
            f"{table.place(table.header_line)}: there is no column 'dimension'. "
            f'Add one, or write dimension = "NAME" in {beside} beside the file.'
        )
    levels = {level_key(name): score for name, score in settings.levels.items()}
    remedy = f"Map names to scores under [levels] in {beside} beside the file"
    remedy += "." if named == "score" or settings.raters else ", or list the columns of scores there as `raters`."
    file = shown(path)
    for number, (line, cells) in enumerate(table.rows(), start=1):
        row = {"case": str(number)} | {field: cells[column] for field, column in columns.items()}
        scores = {}
        for column in scored:
            try:
                scores[table.names[column]] = read_score(cells[column], levels, remedy)
            except ValueError as error:
                problems.add(f"{file}:{line}: {table.names[column]}: {error}")
        with problems.at(place := f"{file}:{line}"):
            for name, score in scores.items():
                if score is not None:
                    yield _label(row | {named: name}, score, settings, path.stem, place)


def _label(row: Mapping[str, str], score: int, settings: LabelSettings, rater: str, place: str) -> Label:
    source = row.get("source", "").strip().casefold()
    if source and source not in _SOURCES:
        raise ValueError(f"the source is {quoted(source)}. Write human or model, or leave it blank.")
    use = row.get("use", "").strip().casefold()
    if use not in ("", "train", "measure"):
        raise ValueError(f"the use is {quoted(use)}. Write train or measure, or leave it blank.")
    return Label(
        case=_filled("case", read_id(row["case"])),
        item=read_id(row.get("item", "")) or None,
        dimension=_filled("dimension", unguarded(row.get("dimension", "")) or settings.dimension or ""),
        rater=read_id(row.get("rater", "")) or rater,
        score=score,
        source=_SOURCES[source] if source else settings.source,
        input=unguarded(row.get("input", "")) or None,
        place=place,
        train_only=use == "train",
    )


def _filled(field: str, value: str) -> str:
    if not value:
        raise ValueError(f"the {field} is blank. Fill it in on every row.")
    return value


def read_reviews(path: Path) -> list[Review]:
    """The marks of one file. A row whose mark is blank has not been reviewed, and gives none."""
    table = open_table(path, REVIEW_COLUMNS)
    columns = {field: table.find(*_NAMES.get(field, (field,))) for field in REVIEW_COLUMNS}
    for field in ("case", "dimension", "mark"):
        table.require(field, *_NAMES.get(field, ()))
    reviews = []
    with Problems() as problems:
        for line, cells in table.rows():
            row = {field: "" if column is None else cells[column] for field, column in columns.items()}
            if row["mark"].strip():
                with problems.at(table.place(line)):
                    reviews.append(_review(row, table.place(line)))
    return reviews


def _review(row: Mapping[str, str], place: str) -> Review:
    if (mark := row["mark"].strip().casefold()) not in _MARKS:
        raise ValueError(f"{quoted(mark)} is not a mark. {suggest(mark, _MARKS)}")
    return Review(
        set=unguarded(row["set"]) or None,
        case=_filled("case", read_id(row["case"])),
        item=read_id(row["item"]) or None,
        dimension=_filled("dimension", unguarded(row["dimension"])),
        mark=_MARKS[mark],
        judgment=unguarded(row["judgment"]) or None,
        reviewer=unguarded(row["reviewer"]),
        note=unguarded(row["note"]),
        place=place,
    )


def review_files(golden: Path) -> list[Path]:
    return files_in(golden / "reviews", TABLE_SUFFIXES)


def load_reviews(golden: Path, old: str, new: str) -> list[Review]:
    """The marks in `reviews/OLD..NEW.csv`, with any supported suffix.

    A run is reviewed before it is recorded, and so perhaps under another name. Where there is no such file, these are
    the marks of OLD's other files that a fingerprint binds to one input and its two scores.
    """
    of_old = [path for path in review_files(golden) if path.stem.startswith(review_stem(old, ""))]
    own = [path for path in of_old if path.stem == review_stem(old, new)]
    if own:
        return [review for path in own for review in read_reviews(path)]
    return [review for path in of_old for review in read_reviews(path) if review.judgment]


def write_reviews(path: Path, reviews: Iterable[Review]) -> None:
    write_csv(path, REVIEW_COLUMNS, ([getattr(review, column) for column in REVIEW_COLUMNS] for review in reviews))

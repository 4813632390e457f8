"""MIND's behaviors.tsv and news.tsv: no headers, and quotes are text."""

from collections.abc import Collection, Mapping
from pathlib import Path

from pydantic import JsonValue

from .._files.problems import Problems
from .._files.reading import validated
from .._model.errors import InputError
from .._model.request import Item, Request
from .._model.text import quoted, shown
from .._model.times import read_time
from .._tables.cells import NULL_MARKS, read_id, read_text_cell
from .._tables.delimited import DelimitedFile
from .._tables.table import ReadOptions, Rows
from .imported import Imported
from .layout import listed
from .options import ImportOptions

_BEHAVIORS = ("impression id", "user", "time", "history", "impressions")
_NEWS = ("id", "category", "subcategory", "title", "abstract", "URL", "title entities", "abstract entities")


def import_mind(behaviors: Path, news: Path, history: int, options: ImportOptions) -> Imported:
    read_options = options.reading
    first_line: dict[str, int] = {}
    with Problems() as problems:
        for line, cells in _rows(behaviors, _BEHAVIORS, 5, read_options):
            with problems.at(f"{shown(behaviors)}:{line}"):
                if (first := first_line.setdefault(read_id(cells[0]), line)) != line:
                    raise ValueError(f"impression {quoted(cells[0])} is also on line {first}. Make ids unique.")
    if not first_line:
        raise InputError(f"{shown(behaviors)}: the file is empty. Check the download.")
    chosen = {first_line[key] for key in options.sampling.choose(first_line)}
    rows = [(line, cells) for line, cells in _rows(behaviors, _BEHAVIORS, 5, read_options) if line in chosen]
    wanted = {item for _, cells in rows for item in (*cells[3].split()[-history:], *_shown(cells[4])[0])}
    articles = _articles(news, wanted, read_options)
    imported = Imported(available=len(first_line))
    with Problems() as problems:
        for line, cells in rows:
            with problems.at(place := f"{shown(behaviors)}:{line}"):
                imported.requests.append(_request(cells, articles, history, read_options, place))
    imported.notes += [
        "MIND shuffles each impression, so the set says that positions mean nothing. Clicks are in behavior.",
        f"Each history keeps its newest {history} articles (--history). Left out: URLs and entities.",
    ]
    if missing := sorted(wanted - articles.keys()):
        imported.notes.append(
            f"{len(missing):,} articles are not in {shown(news)}, and have no text: {listed(missing, 3)}"
        )
    return imported


def _rows(path: Path, names: tuple[str, ...], least: int, read_options: ReadOptions) -> Rows:
    for line, cells in DelimitedFile(path, read_options.encoding, "\t", "none").records():
        if not "".join(cells).strip():
            continue
        if len(cells) < least or "".join(cells[len(names) :]).strip():
            raise InputError(
                f"{shown(path)}:{line}: the line has {len(cells)} fields. "
                f"MIND has {len(names)}, separated by tabs: {', '.join(names)}."
            )
        cells = ["" if cell in NULL_MARKS else cell for cell in cells]
        yield line, cells + [""] * (len(names) - len(cells))


def _articles(path: Path, wanted: Collection[str], read_options: ReadOptions) -> dict[str, Item]:
    articles = {}
    for _, cells in _rows(path, _NEWS, 4, read_options):
        if (key := cells[0].strip()) in wanted:
            category, subcategory, title, text = map(read_text_cell, cells[1:5])
            attributes: dict[str, JsonValue] = {"subcategory": subcategory} if subcategory else {}
            articles[key] = Item(id=key, title=title, text=text, category=category, attributes=attributes)
    if wanted and not articles:
        raise InputError(f"{shown(path)}: it has none of the impressions' articles. Use the files of one split.")
    return articles


def _shown(cell: str) -> tuple[list[str], dict[str, dict[str, float]]]:
    """The articles and their clicks. The test split has no clicks, which is not the same as none clicked."""
    items = []
    behavior: dict[str, dict[str, float]] = {}
    for entry in cell.split():
        marked = len(entry) > 2 and entry.endswith(("-0", "-1"))
        items.append(entry[:-2] if marked else entry)
        if marked and (entry[-1] == "1" or items[-1] not in behavior):
            behavior[items[-1]] = {"click": float(entry[-1])}
    return items, behavior


def _request(
    cells: list[str], articles: Mapping[str, Item], history: int, read_options: ReadOptions, place: str
) -> Request:
    items, behavior = _shown(cells[4])
    if wrong := [item for item in items if "-" in item and item not in articles]:
        raise ValueError(f"{quoted(wrong[0])} is not an impression. Write it as N94157-1 or N94157-0.")
    if not items:
        raise ValueError("the impression shows nothing. Check that the line is whole.")

    def described(ids: list[str]) -> list[Item]:
        return [articles.get(item) or Item(id=item) for item in ids]

    fields = {
        "id": read_id(cells[0]),
        "time": read_options.zoned(read_time(cells[2], read_options.date_order or "mdy")),
        "user": {"id": read_id(cells[1]) or None, "history": described(cells[3].split()[-history:])},
        "items": described(items),
        "ordered": False,
        "behavior": behavior,
    }
    return validated(Request, fields, place)

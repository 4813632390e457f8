"""MovieLens: what a user had rated at a moment, and the films that they rated next."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

from .._files.problems import Problems
from .._files.reading import validated
from .._files.structures import read_list
from .._model.errors import InputError
from .._model.request import Item, Request, User
from .._model.text import quoted, shown
from .._tables.cells import read_id, read_text_cell
from .._tables.column import column_of
from .._tables.json_text import whole_text
from .._tables.opening import open_table
from .._tables.table import ReadOptions, Rows, Table
from .._tables.text_files import lines
from .imported import Imported
from .interactions import lay_out_events
from .options import ImportOptions
from .time_split import Holdout, SplitOptions, TimeSplit

LIKED = 4.0
_TAGS_SHOWN = 8
_NOT_GENRES = ("(no genres listed)", "IMAX")
_ARTICLE_LAST = re.compile(r"^([^(]+), (The|An?)(?= \(|$)")
_COLUMNS = {
    "movies": ["movieId", "title", "genres"],
    "ratings": ["userId", "movieId", "rating", "timestamp"],
    "tags": ["userId", "movieId", "tag", "timestamp"],
}

#: Film to its tags, oldest first.
Tags = Mapping[str, Sequence[tuple[datetime, str]]]


def import_movielens(folder: Path, options: ImportOptions, split_options: SplitOptions) -> Imported:
    movies, ratings, tagged = (_open(folder, name, options.reading) for name in _COLUMNS)
    if movies is None or ratings is None:
        name = "movies" if movies is None else "ratings"
        raise InputError(
            f"{shown(folder)}: there is no {name}.csv or {name}.dat. Give the folder of an edition that has one."
        )
    films = _films(movies)
    tags = _tags(tagged) if tagged else {}
    if blank := next(ratings.rows(f"{ratings.text(ratings.require('rating'))} IS NULL", limit=1), None):
        raise InputError(f"{ratings.place(blank[0])}: the rating is blank. Fill it in, or remove the row.")
    split = TimeSplit(lay_out_events(ratings, ImportOptions()), split_options)
    for film, row in split.items().items():
        if film not in films:
            raise InputError(
                f"{ratings.place(row)}: the edition has no film {quoted(film)}. Use the files of one edition."
            )
    imported = Imported(available=split.requests, catalog=list(films.values()), write_training=split.write_training)
    holdouts = split.holdouts(options.sampling)
    imported.requests = [_request(one, films, tags, split_options.history, ratings.name) for one in holdouts]
    imported.notes += [
        f"Read {split.size:,} ratings by {split.users:,} users, "
        f"{sum(map(len, tags.values())):,} tags and {len(films):,} films.",
        "MovieLens logs no impressions. Each list is the films that the user rated next, so positions mean nothing.",
        f"Those ratings are in behavior, as rating and like ({LIKED:g} or more); the liked films are the truth.",
        *split.notes,
    ]
    return imported


def _open(folder: Path, name: str, read_options: ReadOptions) -> Table | None:
    paths = (folder / f"{name}{suffix}" for suffix in (".csv", ".dat", ".csv.gz", ".dat.gz"))
    if not (path := next(filter(Path.is_file, paths), None)):
        return None
    if ".dat" in path.suffixes:
        return _dat_table(path, _COLUMNS[name], read_options)
    return open_table(path, _COLUMNS[name], read_options)


def _dat_table(path: Path, names: list[str], read_options: ReadOptions) -> Table:
    """The editions 1M and 10M have no header, and :: between fields."""
    encoding = read_options.encoding
    if path.name.startswith("movies") and encoding == ReadOptions.encoding:
        encoding = _encoding_of_titles(path)

    def rows() -> Rows:
        for number, line in enumerate(lines(path, encoding), start=1):
            cells = line.rstrip("\n").split("::")
            # A title or a tag, which is next to last, may hold the separator.
            text = len(names) - 2
            if len(cells) > len(names) and names[text] != "rating":
                cells[text:-1] = ["::".join(cells[text:-1])]
            if len(cells) == len(names):
                yield number, cells
            elif line.strip():
                raise InputError(f"{shown(path)}:{number}: cannot read the line. Write it as {'::'.join(names)}.")

    unread = Table(shown(path), names, "", lambda line: f"{shown(path)}:{line}", read_options)
    return unread.with_rows(names, rows())


def _encoding_of_titles(path: Path) -> str:
    """10M is in UTF-8, and 1M in Latin-1."""
    try:
        whole_text(path)
    except InputError:
        return "latin-1"
    return ReadOptions.encoding


def _films(table: Table) -> dict[str, Item]:
    columns = [table.require(name) for name in _COLUMNS["movies"]]
    films: dict[str, Item] = {}
    with Problems() as problems:
        for row, cells in table.rows():
            film, title, listed = (cells[column] for column in columns)
            with problems.at(table.place(row)):
                if not (film := read_id(film)) or film in films:
                    raise ValueError(f"the movieId {quoted(film)} is blank or repeated. Give each film its own.")
                title = _ARTICLE_LAST.sub(r"\2 \1", title.strip())
                genres = [genre for genre in read_list(listed) if genre not in _NOT_GENRES]
                year = re.search(r"\((\d{4})\)$", title)
                films[film] = Item(
                    id=film,
                    title=title or None,
                    text=f"Genres: {', '.join(genres)}." if genres else None,
                    category=genres[0] if genres else None,
                    attributes={"genres": [*genres], **({"year": int(year[1])} if year else {})},
                )
    return films


def _tags(table: Table) -> Tags:
    film, tag, time = (column_of(table, name) for name in _COLUMNS["tags"][1:])
    tags = defaultdict(list)
    select = f"SELECT {film.ids()}, {tag.texts()}, {time.times()} AS time FROM {table.sql} WHERE time IS NOT NULL"
    for tagged, cell, moment in table.fetch(select):
        if text := read_text_cell(cell or ""):
            tags[tagged].append((moment, text.lower()))
    return {tagged: sorted(given) for tagged, given in tags.items()}


def _as_known_at(film: Item, tags: Tags, time: datetime) -> Item:
    given = Counter(tag for moment, tag in tags.get(film.id, ()) if moment < time)
    if not given:
        return film
    listed = f"Tags: {', '.join(tag for tag, _ in given.most_common(_TAGS_SHOWN))}."
    return film.model_copy(update={"text": f"{film.text or ''} {listed}".lstrip()})


def _user(holdout: Holdout, films: Mapping[str, Item], tags: Tags, history: int) -> User:
    liked = [films[event.item] for event in reversed(holdout.past) if event.signals["rating"] >= LIKED]
    counts = Counter(str(genre) for film in liked for genre in film.attributes["genres"])  # type: ignore[union-attr]
    genres = [genre for genre, _ in counts.most_common(3)]
    sentences = [f"Likes {', '.join(genres)} films."] if genres else []
    if titles := [film.title for film in liked[:5] if film.title]:
        sentences.append(f"Recently rated highly: {'; '.join(titles)}.")
    return User(
        id=holdout.user,
        profile=" ".join(sentences) or None,
        interests=genres,
        attributes=dict(holdout.attributes),
        history=[_as_known_at(films[event.item], tags, holdout.time) for event in holdout.past[-history:]],
    )


def _request(holdout: Holdout, films: Mapping[str, Item], tags: Tags, history: int, place: str) -> Request:
    ratings = {event.item: event.signals["rating"] for event in holdout.following}
    fields = {
        "id": holdout.id,
        "time": holdout.time,
        "user": _user(holdout, films, tags, history),
        "items": [_as_known_at(films[film], tags, holdout.time) for film in ratings],
        "ordered": False,
        "behavior": {film: {"rating": rating, "like": float(rating >= LIKED)} for film, rating in ratings.items()},
        "truth": [film for film, rating in ratings.items() if rating >= LIKED] or None,
    }
    return validated(Request, fields, place)

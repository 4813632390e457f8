"""MovieLens: what a user had rated at a moment, and the films that they rated next."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

from .._files.cells import quoted, read_id
from .._files.columns import Column, Spelling, read_text_cell
from .._files.json_sets import whole_text
from .._files.problems import Problems
from .._files.reading import shown
from .._files.rows import Rows, lines
from .._files.structures import read_list
from .._files.tables import Table
from .._model.errors import InputError
from .._model.request import Item, Request, User
from .imported import Imported, build_request
from .sampling import Sampling
from .timelines import Cut, Cutting, Event, unix_time

LIKED = 4.0
_TAGS_SHOWN = 8
_NOT_GENRES = ("(no genres listed)", "IMAX")
_ARTICLE_LAST = re.compile(r"^([^(]+), (The|An?)(?= \(|$)")
_DAT_COLUMNS = {
    "movies": ["movieId", "title", "genres"],
    "ratings": ["userId", "movieId", "rating", "timestamp"],
    "tags": ["userId", "movieId", "tag", "timestamp"],
}

#: Film to its tags, oldest first.
Tags = Mapping[str, Sequence[tuple[datetime, str]]]


def import_movielens(folder: Path, cutting: Cutting, sampling: Sampling, spelling: Spelling) -> Imported:
    movies, ratings, tagged = (_file(folder, name) for name in ("movies", "ratings", "tags"))
    if movies is None or ratings is None:
        name = "movies" if movies is None else "ratings"
        raise InputError(
            f"{shown(folder)}: there is no {name}.csv or {name}.dat. Give the folder of an edition that has one."
        )
    films = _films(movies, spelling)
    timelines = _ratings(ratings, films, spelling)
    tags = _tags(tagged, spelling) if tagged else {}
    imported = Imported(catalog=list(films.values()))
    imported.notes += [
        f"Read {sum(map(len, timelines.values())):,} ratings by {len(timelines):,} users, "
        f"{sum(map(len, tags.values())):,} tags and {len(films):,} films.",
        "MovieLens logs no impressions. Each list is the films that the user rated next, so positions mean nothing.",
        f"Those ratings are in behavior, as rating and like ({LIKED:g} or more); the liked films are the truth.",
    ]
    cuts = cutting.cuts(timelines, sampling, imported)
    imported.requests = [_request(cut, films, tags, cutting.history, shown(folder)) for cut in cuts]
    return imported


def _file(folder: Path, name: str) -> Path | None:
    paths = (folder / f"{name}{suffix}" for suffix in (".csv", ".dat", ".csv.gz", ".dat.gz"))
    return next(filter(Path.is_file, paths), None)


def _dat_table(path: Path, spelling: Spelling) -> Table:
    """The editions 1M and 10M have no header, and :: between fields."""
    names = _DAT_COLUMNS[path.name.partition(".")[0]]
    encoding = spelling.encoding
    if path.name.startswith("movies") and encoding == Spelling.encoding:
        encoding = _encoding_of_titles(path)

    def rows() -> Rows:
        for number, line in enumerate(lines(path, encoding), start=1):
            cells = line.rstrip("\r\n").split("::")
            # A title or a tag, which is next to last, may hold the separator.
            text = len(names) - 2
            if len(cells) > len(names) and names[text] != "rating":
                cells[text:-1] = ["::".join(cells[text:-1])]
            if len(cells) != len(names) and line.strip():
                raise InputError(f"{shown(path)}:{number}: cannot read the line. Write it as {'::'.join(names)}.")
            yield number, cells

    return Table(path, names, 0, rows)


def _encoding_of_titles(path: Path) -> str:
    """10M is in UTF-8, and 1M in Latin-1."""
    try:
        whole_text(path)
    except InputError:
        return "latin-1"
    return Spelling.encoding


def _rows(path: Path, names: Sequence[str], spelling: Spelling) -> tuple[list[Column], Rows]:
    table = _dat_table(path, spelling) if ".dat" in path.suffixes else spelling.open(path, names)
    columns = [Column(table, table.require(name), spelling) for name in names]
    return columns, ((line, [cells[column.index] for column in columns]) for line, cells in table.rows())


def _films(path: Path, spelling: Spelling) -> dict[str, Item]:
    films: dict[str, Item] = {}
    with Problems() as problems:
        for line, (film, title, listed) in _rows(path, ("movieId", "title", "genres"), spelling)[1]:
            with problems.at(f"{shown(path)}:{line}"):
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


def _ratings(path: Path, films: Mapping[str, Item], spelling: Spelling) -> dict[str, list[Event]]:
    (*_, ratings, times), rows = _rows(path, ("userId", "movieId", "rating", "timestamp"), spelling)
    timelines: dict[str, list[Event]] = defaultdict(list)
    # Shared tuples and ids keep the large editions in memory.
    signals: dict[str, tuple[float | None]] = {}
    with Problems() as problems:
        for line, (user, film, rating, time) in rows:
            try:
                if (film := read_id(film)) not in films:
                    raise ValueError(f"the edition has no film {quoted(film)}. Use the files of one edition.")
                if rating not in signals:
                    signals[rating] = (ratings.number(rating),)
                if signals[rating] == (None,) or not (user := read_id(user)):
                    raise ValueError("the userId or the rating is blank. Fill it in, or remove the row.")
                timelines[user].append(Event(unix_time(time, times), films[film].id, signals[rating]))
            except ValueError as error:
                problems.add(f"{shown(path)}:{line}: {error}")
    return timelines


def _tags(path: Path, spelling: Spelling) -> Tags:
    (*_, times), rows = _rows(path, ("movieId", "tag", "timestamp"), spelling)
    tags = defaultdict(list)
    with Problems() as problems:
        for line, (film, tag, time) in rows:
            with problems.at(f"{shown(path)}:{line}"):
                if text := read_text_cell(tag):
                    tags[read_id(film)].append((unix_time(time, times), text.lower()))
    return {film: sorted(given) for film, given in tags.items()}


def _as_known_at(film: Item, tags: Tags, time: datetime) -> Item:
    given = Counter(tag for moment, tag in tags.get(film.id, ()) if moment < time)
    if not given:
        return film
    listed = f"Tags: {', '.join(tag for tag, _ in given.most_common(_TAGS_SHOWN))}."
    return film.model_copy(update={"text": f"{film.text or ''} {listed}".lstrip()})


def _rating(event: Event) -> float:
    return event.signals[0] or 0.0


def _user(cut: Cut, films: Mapping[str, Item], tags: Tags, history: int) -> User:
    liked = [films[event.item] for event in reversed(cut.past) if _rating(event) >= LIKED]
    counts = Counter(str(genre) for film in liked for genre in film.attributes["genres"])  # type: ignore[union-attr]
    genres = [genre for genre, _ in counts.most_common(3)]
    sentences = [f"Likes {', '.join(genres)} films."] if genres else []
    if titles := [film.title for film in liked[:5] if film.title]:
        sentences.append(f"Recently rated highly: {'; '.join(titles)}.")
    return User(
        id=cut.user,
        profile=" ".join(sentences) or None,
        interests=genres,
        history=[_as_known_at(films[event.item], tags, cut.time) for event in cut.past[-history:]],
    )


def _request(cut: Cut, films: Mapping[str, Item], tags: Tags, history: int, place: str) -> Request:
    ratings = {event.item: _rating(event) for event in cut.following}
    fields = {
        "id": cut.id,
        "time": cut.time,
        "user": _user(cut, films, tags, history),
        "items": [_as_known_at(films[film], tags, cut.time) for film in ratings],
        "ordered": False,
        "behavior": {film: {"rating": rating, "like": float(rating >= LIKED)} for film, rating in ratings.items()},
        "truth": [film for film, rating in ratings.items() if rating >= LIKED] or None,
    }
    return build_request(fields, place)

"""RecBole's atomic files: NAME.inter, with NAME.item and NAME.user if they are there."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from .._files.cells import read_id
from .._files.columns import Column, Spelling
from .._files.problems import Problems
from .._files.reading import shown
from .._files.rows import Rows, cell_text
from .._files.structures import structure_in
from .._files.tables import Table, name_key
from .._model.errors import InputError
from .._model.request import Request
from .assembly import item_fields
from .imported import Imported, build_request
from .layout import Role, lay_out, listed, stored_name
from .names import CLICKS, hidden_as, is_named
from .records import Entry, Zones, read_joined
from .sampling import Sampling
from .timelines import Cut, Cutting, Event, unix_time
from .wishes import Wishes

_HEADERS = ("user_id:token", "item_id:token", "timestamp:float")
# Names in RecBole's own data sets that mean something else, or nothing, in a log.
_ITEM_NAMES = {"title": ("movie_name",), "category": ("class", "categories", "genres", "genre", "type")}
# RecBole calls prose a token_seq too.
_PROSE = ("title", "name", "text", "abstract", "description", "summary", "body", "content", "profile", "headline")
# Where one of these is 0, the item was shown and passed over.
_CHOICES = ("label", *CLICKS)


def import_recbole(path: Path, wishes: Wishes, cutting: Cutting, sampling: Sampling, spelling: Spelling) -> Imported:
    found = sorted(path.glob("*.inter")) if path.is_dir() else [path]
    if len(found) != 1:
        raise InputError(f"{shown(path)}: it holds {len(found)} .inter files. Give the path of one.")
    imported = Imported()
    signals, timelines = _interactions(_open(found[0], spelling), wishes, spelling, imported.notes)
    cuts = list(cutting.cuts(timelines, sampling, imported))
    wanted: dict[Role, set[str]] = {
        "items": {event.item for cut in cuts for event in (*cut.past[-cutting.history :], *cut.following)},
        "users": {cut.user for cut in cuts},
    }
    items, users = (_joined(found[0], role, ids, wishes, spelling, imported.notes) for role, ids in wanted.items())
    if unused := [
        f"{name}={column}" for name, column in wishes.mapped.items() if f"{name}={column}" not in wishes.used
    ]:
        raise InputError(f"--map {unused[0]}: there is no such column. Give its name without the :type.")
    imported.requests = [_request(cut, signals, items, users, cutting.history, shown(found[0])) for cut in cuts]
    imported.notes.append("Each list is the items that the user interacted with next, so positions mean nothing.")
    return imported


def _open(path: Path, spelling: Spelling) -> Table:
    table = spelling.open(path, _HEADERS)
    return replace(table, names=[name.partition(":")[0].strip() for name in table.names])


def _open_described(path: Path, wishes: Wishes, spelling: Spelling) -> Table:
    """An item or a user table, in which each token_seq is a list."""
    written = spelling.open(path, _HEADERS)
    names = [name.partition(":")[0].strip() for name in written.names]
    prose = [wishes.mapped.get(field) for field in ("title", "text", "profile")]
    lists = {
        index
        for index, name in enumerate(names)
        if written.names[index].endswith("_seq") and not name_key(name).endswith(_PROSE) and name not in prose
    }

    def rows() -> Rows:
        for line, cells in written.rows():
            yield line, [_tokens(cell) if index in lists else cell for index, cell in enumerate(cells)]

    return replace(written, names=names, source=rows)


def _tokens(cell: str) -> str:
    # Amazon's categories are written 'Books', 'Science Fiction'.
    if cell.startswith("'"):
        return cell_text(structure_in(f"[{cell}]") or cell.split())
    return cell_text(cell.split() or None)


def _interactions(
    table: Table, wishes: Wishes, spelling: Spelling, notes: list[str]
) -> tuple[list[str], dict[str, list[Event]]]:
    keys = []
    for name, usual in (("user_id", "user_id"), ("item_id", "item_id"), ("time", "timestamp")):
        keys.append(table.require(wishes.mapped.get(name, usual)))
        wishes.used.add(f"{name}={wishes.mapped.get(name)}")
    user, item, time = keys
    others = [Column(table, n, spelling) for n, name in enumerate(table.names) if name and n not in keys]
    wishes.used.update(column.name for column in others if column.name in wishes.dropped)
    signals = [column for column in others if column.name not in wishes.dropped]
    signals = [column for column in signals if column.name == "label" or hidden_as(column.name) == "behaviour"]
    choice = next((n for n, column in enumerate(signals) if is_named(column.name, _CHOICES)), None)
    times = Column(table, time, spelling)
    timelines: dict[str, list[Event]] = defaultdict(list)
    with Problems() as problems:
        for line, cells in table.rows():
            try:
                if not (cells[user].strip() and cells[item].strip()):
                    raise ValueError("the user or the item is blank. Fill it in, or remove the row.")
                values = tuple(column.number(cells[column.index]) for column in signals)
                chosen = choice is None or (values[choice] or 0) > 0
                event = Event(unix_time(cells[time], times), read_id(cells[item]), values, chosen)
                timelines[read_id(cells[user])].append(event)
            except ValueError as error:
                problems.add(f"{table.place(line)}: {error}")
    notes += [shown(table.path), f"  {sum(map(len, timelines.values())):,} interactions by {len(timelines):,} users"]
    if choice is not None:
        notes.append(f"  a history holds only the items whose {signals[choice].name} is above 0")
    for title, columns in (("behavior", signals), ("left out", [c for c in others if c not in signals])):
        notes += [f"  {title}: {listed([column.name for column in columns])}"] if columns else []
    return [stored_name(column) for column in signals], timelines


def _joined(
    inter: Path, role: Role, wanted: Collection[str], wishes: Wishes, spelling: Spelling, notes: list[str]
) -> Mapping[str, Entry]:
    # A split data set is NAME.train.inter beside NAME.item.
    paths = [inter.with_name(f"{stem}.{role[:-1]}") for stem in (inter.stem, inter.name.partition(".")[0])]
    if not (path := next(filter(Path.is_file, paths), None)):
        notes.append(f"There is no {shown(paths[0])}, so {role} have only their ids.")
        return {}
    table = _open_described(path, wishes, spelling)
    usual = {}
    for name, aliases in _ITEM_NAMES.items():
        index = table.find(name, *aliases)
        if index is not None and role == "items":
            usual[name] = table.names[index]
    mapped = usual | dict(wishes.mapped)
    # As in MovieLens, the first of a list is the category, and the whole list an attribute.
    category = table.find(mapped.get("category", ""))
    if category is not None and any(cells[category].startswith("[") for _, cells in table.rows()):
        mapped[f"item.attributes.{table.names[category]}"] = table.names[category]
    layout = lay_out(table, role, replace(wishes, mapped=mapped), spelling)
    with Problems() as problems:
        return read_joined(layout, wanted, Zones(), problems, notes)


def _request(
    cut: Cut, signals: list[str], items: Mapping[str, Entry], users: Mapping[str, Entry], history: int, place: str
) -> Request:
    def described(event: Event) -> dict[str, Any]:
        return item_fields(items.get(event.item)) | {"id": event.item}

    user: dict[str, Any] = {"id": cut.user, "history": [described(event) for event in cut.past[-history:]]}
    if known := users.get(cut.user):
        user |= {name: known.fields[name] for name in ("profile", "interests") if name in known.fields}
        user["attributes"] = known.user_attributes
    behavior = {
        event.item: {name: value for name, value in zip(signals, event.signals, strict=True) if value is not None}
        # Of an item that was shown twice, the choice counts.
        for event in sorted(cut.following, key=lambda event: event.chosen)
    }
    fields = {
        "id": cut.id,
        "time": cut.time,
        "user": user,
        "items": [described(event) for event in cut.following],
        "ordered": False,
        "behavior": {item: values for item, values in behavior.items() if values},
        "truth": list(dict.fromkeys(event.item for event in cut.following if event.chosen)) or None,
    }
    return build_request(fields, place)

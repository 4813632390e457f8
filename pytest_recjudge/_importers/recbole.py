"""RecBole's atomic files: NAME.inter, with NAME.item and NAME.user if they are there."""

from dataclasses import replace
from pathlib import Path

from .._files.structures import structure_in
from .._model.errors import InputError
from .._model.text import shown
from .._tables.cells import cell_text, name_key
from .._tables.opening import open_table
from .._tables.table import Table
from .interactions import lay_out_events
from .layout import Layout, Role, lay_out
from .log_tables import LogTables
from .options import ImportOptions

_HEADERS = ("user_id:token", "item_id:token", "timestamp:float")
# Names in RecBole's own data sets that mean something else, or nothing, in a log.
_ITEM_NAMES = {"title": ("movie_name",), "category": ("class", "categories", "genres", "genre", "type")}
# RecBole calls prose a token_seq too.
_PROSE = ("title", "name", "text", "abstract", "description", "summary", "body", "content", "profile", "headline")


def open_recbole(path: Path, options: ImportOptions) -> LogTables:
    found = sorted(path.glob("*.inter")) if path.is_dir() else [path]
    if len(found) != 1:
        raise InputError(f"{shown(path)}: it holds {len(found)} .inter files. Give the path of one.")
    log = open_table(found[0], _HEADERS, options.reading)
    events = lay_out_events(replace(log, names=_without_types(log)), options)
    return LogTables(events, _open_beside(found[0], "items", options), _open_beside(found[0], "users", options))


def _without_types(table: Table) -> list[str]:
    return [name.partition(":")[0].strip() for name in table.names]


def _open_beside(inter: Path, role: Role, options: ImportOptions) -> Layout | None:
    # A split data set is NAME.train.inter beside NAME.item.
    paths = [inter.with_name(f"{stem}.{role[:-1]}") for stem in (inter.stem, inter.name.partition(".")[0])]
    if not (path := next(filter(Path.is_file, paths), None)):
        return None
    table = _with_lists(open_table(path, _HEADERS, options.reading), options)
    usual = {}
    for name, aliases in _ITEM_NAMES.items():
        index = table.find(name, *aliases)
        if index is not None and role == "items":
            usual[name] = table.names[index]
    mapped = usual | dict(options.mapped)
    # As in MovieLens, the first of a list is the category, and the whole list an attribute.
    category = table.find(mapped.get("category", ""))
    if category is not None and any(table.rows(f"starts_with(c{category}, '[')", limit=1)):
        mapped[f"item.attributes.{table.names[category]}"] = table.names[category]
    return lay_out(table, role, replace(options, mapped=mapped))


def _with_lists(written: Table, options: ImportOptions) -> Table:
    """Each token_seq that is not prose, as a list."""
    names = _without_types(written)
    prose = [options.mapped.get(field) for field in ("title", "text", "profile")]
    lists = {
        index
        for index, name in enumerate(names)
        if written.names[index].endswith("_seq") and not name_key(name).endswith(_PROSE) and name not in prose
    }

    def listed(cells: list[str]) -> list[str]:
        return [_tokens(cell) if index in lists else cell for index, cell in enumerate(cells)]

    return written.with_rows(names, ((row, listed(cells)) for row, cells in written.rows()))


def _tokens(cell: str) -> str:
    # Amazon's categories are written 'Books', 'Science Fiction'.
    if cell.startswith("'"):
        return cell_text(structure_in(f"[{cell}]") or cell.split())
    return cell_text(cell.split() or None)

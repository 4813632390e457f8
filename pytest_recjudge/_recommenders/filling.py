"""Ids become items: from the request's own items, and from a catalogue."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol, runtime_checkable

from .._model.request import Item, Request, with_lists
from .._model.text import one_line
from .entries import BadList, Entry


class CatalogRow(NamedTuple):
    item: Item
    #: Stored with each request that uses it, so that a later edit of the catalogue can be told as such.
    fingerprint: str


@runtime_checkable
class Catalog(Protocol):
    @property
    def name(self) -> str:
        """For messages."""

    @property
    def size(self) -> int:
        """How many items it holds."""

    @property
    def authors(self) -> int:
        """How many authors they have."""

    def find(self, ids: Iterable[str]) -> Mapping[str, CatalogRow]:
        """The rows of those that it has."""


def is_bare(item: Item) -> bool:
    """Nothing says what it is."""
    return item.title is None and item.text is None and not item.images


def fill(items: Sequence[Item], catalog: Catalog, used: dict[str, str]) -> list[Item]:
    """Each item with the fields that it lacks. The rows that gave something are noted in `used`."""
    rows = catalog.find(item.id for item in items)
    filled = []
    for item in items:
        row = rows.get(item.id)
        whole = _completed(item, row.item) if row else item
        if row and (whole is not item or is_bare(item)):
            used[item.id] = row.fingerprint
        filled.append(whole)
    return filled


def _completed(item: Item, known: Item) -> Item:
    if item.model_fields_set == {"id"}:
        # One object, however many lists and histories hold it.
        return known
    own = vars(item)
    lacking = {name: value for name, value in vars(known).items() if own[name] is None and value is not None}
    if known.images and not item.images:
        lacking["images"] = known.images
    if known.attributes.keys() - item.attributes.keys():
        lacking["attributes"] = {**known.attributes, **item.attributes}
    return item.model_copy(update=lacking) if lacking else item


def check_known(items: Iterable[Item], used: Mapping[str, str], catalog: Catalog) -> None:
    unknown = list(dict.fromkeys(item.id for item in items if is_bare(item) and item.id not in used))
    if unknown:
        more = f" and {len(unknown) - 1:,} more" if unknown[1:] else ""
        raise BadList(f"returned the id {one_line(unknown[0], 60)!r}{more}, which the catalogue {catalog.name} lacks")


def served(
    request: Request, lists: Sequence[Sequence[Entry]], catalog: Catalog | None, *, ids_suffice: bool
) -> Request:
    """The request with a recommender's lists, one for each draw, in place of the logged one."""
    logged = {item.id: item for item in request.items}
    used = dict(request.catalog_rows)
    draws = []
    for entries in lists:
        items = [_as_item(entry, logged, may_be_new=ids_suffice or catalog is not None) for entry in entries]
        if catalog:
            items = fill(items, catalog, used)
            check_known(items, used, catalog)
        draws.append(items)
    if used:
        history = request.user.history if request.user else None
        kept = {item.id for items in (*draws, history or ()) for item in items}
        used = {item: row for item, row in used.items() if item in kept}
    try:
        # Logged behaviour was a response to the logged list.
        return with_lists(request, draws, ordered=True, behavior={}, catalog_rows=used)
    except ValueError as error:
        raise BadList(f"returned a bad list: {error}") from None


def _as_item(entry: Entry, logged: Mapping[str, Item], *, may_be_new: bool) -> Item:
    if isinstance(entry, Item):
        return entry
    # A log that went through floats spells the id 12 as 12.0.
    if logged and (own := logged.get(entry) or logged.get(f"{entry}.0")):
        return own
    if not may_be_new:
        raise BadList(
            f"returned the id {one_line(entry, 60)!r}, and nothing says what that is; name a table of items with "
            "catalog=, or return Items, dicts or ids of the request's own items"
        )
    return _bare(entry)


@lru_cache(maxsize=2**17)
def _bare(item_id: str) -> Item:
    """One object, however many lists hold it, so that it is validated, read and recorded once."""
    return Item(id=item_id)

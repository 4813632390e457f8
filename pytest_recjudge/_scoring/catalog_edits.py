"""What an edit of the catalogue changed in a request, as against what its recommender or its user did."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from .._model.request import Item, Request
from .._model.text import count, one_line


class CatalogEdit(NamedTuple):
    before: Item
    after: Item


def catalog_edits(old: Request, new: Request) -> dict[str, CatalogEdit]:
    """By id: the items that the catalogue filled in on both sides, from rows that differ."""
    edited = {item for item, row in new.catalog_rows.items() if old.catalog_rows.get(item, row) != row}
    if not edited:
        return {}
    before, after = _items_by_id(old), _items_by_id(new)
    edits = {item: CatalogEdit(before[item], after[item]) for item in sorted(edited & before.keys() & after.keys())}
    return {item: edit for item, edit in edits.items() if edit.before != edit.after}


def with_edits(old: Request, edits: Mapping[str, CatalogEdit]) -> Request:
    """The old request as today's catalogue would fill it in. What still differs from the new one has another cause."""
    if not edits:
        return old

    def edited(items: Iterable[Item]) -> list[Item]:
        return [edits[item.id].after if item.id in edits else item for item in items]

    changes: dict[str, object] = {"items": edited(old.items), "draws": [edited(items) for items in old.draws]}
    if old.user and old.user.history:
        changes["user"] = old.user.model_copy(update={"history": edited(old.user.history)})
    return old.model_copy(update=changes)


def describe_edits(edits: Mapping[str, CatalogEdit], requests: int) -> str:
    """A sentence about the edits that reach so many requests, with the first as an example."""
    item, (before, after) = min(edits.items(), key=lambda entry: entry[0])
    then, now = _fields(before), _fields(after)
    name = next(name for name in then | now if then.get(name) != now.get(name))
    return (
        f"The catalogue changed {count(len(edits), 'item')} in {count(requests, 'request')}, which is no change of the "
        f"recommender: the {one_line(name, 40)} of {one_line(item, 40)} was {one_line(repr(then.get(name)), 60)} "
        f"and is {one_line(repr(now.get(name)), 60)}."
    )


def _items_by_id(request: Request) -> dict[str, Item]:
    history = request.user.history if request.user else None
    return {item.id: item for items in (history or [], *request.draws, request.items) for item in items}


def _fields(item: Item) -> dict[str, object]:
    fields = item.model_dump(mode="json")
    attributes = fields.pop("attributes")
    # The last tells an attribute that is null from one that is absent.
    return {**fields, **{f"attribute {name}": value for name, value in attributes.items()}, "attributes": attributes}

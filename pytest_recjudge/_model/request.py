"""One recommendation request: the user's state, the time and the ordered items."""

import math
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from numbers import Real
from operator import attrgetter
from pathlib import PurePath
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    StringConstraints,
    field_validator,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema

from .errors import suggest
from .fingerprint import fingerprint
from .times import read_time

MOST_ITEMS = 10_000
MOST_HISTORY = 100_000
#: Levels of lists and objects in an attribute, a truth or a generation.
MOST_NESTING = 32

_FLOATED_ID = re.compile(r"(-?(?:0|[1-9][0-9]{0,14}))\.0+")
_SCALARS = (str, int, bool, type(None))
_PUBLISHED_AT, _EXPIRES_AT = attrgetter("published_at"), attrgetter("expires_at")


def _number_as_id(value: Any) -> object:
    if type(value) is str:
        return value
    if isinstance(value, UUID):
        return str(value)
    # Past this, a float skips whole numbers.
    exact = 2**24 if str(getattr(value, "dtype", "")).endswith("float32") else 2**53
    if hasattr(value, "tolist"):
        value = value.tolist()
    if type(value) is float and value.is_integer():
        if abs(value) >= exact:
            raise ValueError(f"the id {value!r} was rounded as a float. Keep ids as text or as integers.")
        value = int(value)
    return str(value) if type(value) is int else value


def _as_time(value: object) -> datetime | None:
    return None if value is None or value == "" else read_time(value)


def _as_json(value: Any, levels: int = MOST_NESTING) -> Any:
    """numpy's numbers and arrays as Python's, numbers that are keys as text, and NaN as None."""
    if type(value) in _SCALARS:
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float) and math.isnan(value):
        return None
    if not isinstance(value, dict | list):
        return value
    if not levels:
        raise ValueError(f"lists and objects are nested over {MOST_NESTING} deep. Flatten them.")
    if isinstance(value, list):
        return [_as_json(inner, levels - 1) for inner in value]
    return {_number_as_id(key): _as_json(inner, levels - 1) for key, inner in value.items()}


_FROM_NUMBER = BeforeValidator(_number_as_id, json_schema_input_type=str | int)
Id = Annotated[str, StringConstraints(min_length=1), _FROM_NUMBER]
Name = Annotated[str, _FROM_NUMBER]
Time = Annotated[datetime | None, BeforeValidator(_as_time, json_schema_input_type=str | float | None)]
Attributes = Annotated[dict[str, JsonValue], BeforeValidator(lambda value: _as_json(value))]
Absence = Literal["missing_input", "fetch_failed", "not_requested"]


class Record(BaseModel):
    """Base of everything that users write: immutable, and a misspelt key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Item(Record):
    """Something shown to a user, or found in their history."""

    id: Id
    title: str | None = None
    text: str | None = None
    category: Name | None = None
    author: Id | None = None
    author_type: str | None = None
    published_at: Time = None
    expires_at: Time = None
    attributes: Attributes = Field(default_factory=dict)
    images: list[str] = Field(default_factory=list, description="Files relative to the project, or http(s) addresses.")

    @field_validator("images", mode="before", json_schema_input_type=list[str] | str | None)
    @classmethod
    def _images_are_listed(cls, images: object) -> object:
        if not isinstance(images, list | tuple):
            images = [images]
        named = [image.as_posix() if isinstance(image, PurePath) else image for image in images]
        return [image for image in named if image is not None and str(image).strip()]

    def __eq__(self, other: object) -> bool:
        # Several times quicker than pydantic's, and two runs compare millions of items.
        return type(other) is type(self) and self.__dict__ == other.__dict__


class User(Record):
    """What was known of a user when the request was made. History runs from oldest to newest."""

    id: Id | None = None
    profile: str | None = None
    interests: list[Name] = Field(default_factory=list)
    history: list[Item] | None = None
    attributes: Attributes = Field(default_factory=dict)

    @field_validator("history", mode="before", json_schema_input_type=list[Item | str | int] | None)
    @classmethod
    def _history_is_bounded(cls, history: object) -> object:
        return _as_items(history, MOST_HISTORY)


def _check_length(entries: Sequence[object], most: int) -> None:
    if len(entries) > most:
        raise ValueError(f"{len(entries):,} entries are past the limit of {most:,}. Keep fewer, or split the request.")


def _as_items(entries: object, most: int) -> object:
    """A bare id is an item of which nothing else is said."""
    if not isinstance(entries, list):
        return entries
    _check_length(entries, most)
    if set(map(type, entries)) <= {dict, Item}:
        return entries
    return [{"id": entry} if isinstance(entry, str | Real) else entry for entry in entries]


_ABSENT_PATHS = frozenset(
    ["time", "query", "user", "item", "items", "truth", "generations"]
    + [f"{owner}.{field}" for owner in ("item", "items") for field in Item.model_fields]
    + [f"user.{field}" for field in User.model_fields]
)


class Request(Record):
    """The unit of evaluation. No judge sees `arm`, `tags`, `behavior` or `truth`."""

    id: Id
    time: Time = None
    query: str | None = None
    user: User | None = None
    items: list[Item] = Field(default_factory=list)
    ordered: bool = Field(default=True, description="False where the log shuffled the items.")
    arm: Id | None = None
    tags: list[Name] = Field(default_factory=list)
    unavailable: dict[str, Absence] = Field(default_factory=dict, description="Evidence path to why it is absent.")
    behavior: dict[str, dict[str, float]] = Field(default_factory=dict, description="Item id to signal to value.")
    truth: JsonValue = Field(
        default=None, description="The held-out answer: a list of item ids, or item id to gain, for ranking metrics."
    )
    generations: list[JsonValue] | None = Field(
        default=None, description="What a generative recommender produced in place of items."
    )
    #: With `samples=`, the recommender's further lists. `items` is its first.
    draws: SkipJsonSchema[list[list[Item]]] = Field(default_factory=list)
    #: With `recommender=[a, b, c]`, how many gave the lists. Each gave as many, in that order.
    training_runs: SkipJsonSchema[int] = 1
    #: In a recording of a live recommender, the set's own items, which it was given and may have re-ranked.
    logged_items: SkipJsonSchema[list[Item]] = Field(default_factory=list)
    #: For each item that the catalogue filled in, the fingerprint of its row there.
    catalog_rows: SkipJsonSchema[dict[str, str]] = Field(default_factory=dict)

    @field_validator("truth", "generations", mode="before")
    @classmethod
    def _answers_are_json(cls, value: object) -> object:
        return _as_json(value)

    @field_validator("behavior", mode="before")
    @classmethod
    def _behavior_is_keyed_by_id(cls, behavior: object) -> object:
        if not isinstance(behavior, dict):
            return behavior
        return {_number_as_id(item): signals for item, signals in behavior.items()}

    @field_validator("items", mode="before", json_schema_input_type=list[Item | str | int])
    @classmethod
    def _list_is_bounded(cls, items: object) -> object:
        return _as_items(items, MOST_ITEMS)

    @field_validator("unavailable")
    @classmethod
    def _unavailable_is_evidence(cls, absences: dict[str, Absence]) -> dict[str, Absence]:
        for path in absences:
            owner, dot, key = path.partition(".attributes.")
            if (f"{owner}.attributes" if dot and key else path) not in _ABSENT_PATHS:
                raise ValueError(f"{path!r} is not a path of evidence. {suggest(path, _ABSENT_PATHS)}")
        return absences

    @model_validator(mode="after")
    def _fits_its_items(self) -> Self:
        _check_times(self)
        _spell_references_as_items(self)
        return self


def with_lists(request: Request, lists: Sequence[list[Item]], **changes: Any) -> Request:
    """With a list for each draw. Only what depends on them is checked again. Raises ValueError."""
    _check_length(lists[0], MOST_ITEMS)
    changed = request.model_copy(update={"items": lists[0], "draws": list(lists[1:]), **changes})
    _check_times(changed)
    _spell_references_as_items(changed)
    return changed


def _check_times(request: Request) -> None:
    times = {request.time, *map(_PUBLISHED_AT, request.items), *map(_EXPIRES_AT, request.items)}
    if len({moment.tzinfo is None for moment in times if moment}) > 1:
        raise ValueError("some times have a zone and some have none; give every time a zone, such as +08:00")


def _spell_references_as_items(request: Request) -> None:
    """The item 12.0 has the id "12", but as a key of JSON it is "12.0"."""
    behavior, truth = request.behavior, request.truth
    if not behavior and not truth:
        return
    ids = [item.id for item in request.items]
    # Most requests have no such id, and one look at them all says so.
    references = truth if isinstance(truth, (dict, list)) else [truth]
    if ".0" not in "".join([*ids, *behavior, *[one for one in references if isinstance(one, str)]]):
        return
    spellings = {_unfloated(one): one for one in ids} | {one: one for one in ids}
    vars(request)["behavior"] = _respelt(behavior, spellings)
    if request.generations is None and isinstance(truth, dict | list):
        vars(request)["truth"] = _respelt(truth, spellings)


def _unfloated(reference: str) -> str:
    floated = _FLOATED_ID.fullmatch(reference)
    return floated[1] if floated else reference


def _respelt(references: list[Any] | dict[str, Any], spellings: Mapping[str, str]) -> list[Any] | dict[str, Any]:
    def spelt(reference: Any) -> Any:
        given = _number_as_id(reference)
        if not isinstance(given, str):
            return reference
        plain = _unfloated(given)
        own = spellings.get(given) or spellings.get(plain, plain)
        # A reference that is right stays as it was written, and so does the request's fingerprint.
        return reference if own == given else own

    if isinstance(references, list):
        return [spelt(reference) for reference in references]
    respelt = {spelt(reference): value for reference, value in references.items()}
    # Two spellings with a value each cannot be made one.
    return respelt if len(respelt) == len(references) else references


def is_empty(value: object) -> bool:
    """0 and False are evidence; blank text and empty collections are not."""
    if isinstance(value, str):
        return not value.strip()
    return value is None or (isinstance(value, list | dict) and not value)


def sparse(record: Record, mode: str = "json") -> dict[str, Any]:
    """A record without its defaults, so that fields added later leave stored forms as they are."""
    return record.model_dump(mode=mode, exclude_defaults=True)


_CONTEXT = ("time", "query", "user", "unavailable", "truth")
_LIST = ("items", "generations", "draws")


def _fingerprint_fields(request: Request, *fields: str) -> str:
    return fingerprint(request.model_dump(include=set(fields), exclude_defaults=True))


def context_fingerprint(request: Request) -> str:
    """Of what the recommender was asked. Where it differs, two requests are different samples."""
    return _fingerprint_fields(request, *_CONTEXT)


def list_fingerprint(request: Request) -> str:
    """Of what the recommender answered."""
    return _fingerprint_fields(request, *_LIST)


def _same(first: Request, second: Request, fields: tuple[str, ...]) -> bool:
    # Equality is several times quicker, and settles the usual case.
    read = attrgetter(*fields)
    return read(first) == read(second) or _fingerprint_fields(first, *fields) == _fingerprint_fields(second, *fields)


def same_context(first: Request, second: Request) -> bool:
    return _same(first, second, _CONTEXT)


def same_list(first: Request, second: Request) -> bool:
    return _same(first, second, _LIST)


def cluster_of(request: Request) -> str:
    """Requests of one user, or failing that of one query, are not independent."""
    if request.user and request.user.id:
        return f"user:{request.user.id}"
    return f"query:{request.query}" if request.query else f"request:{request.id}"

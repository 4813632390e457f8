"""One recommendation request: the user's state, the time and the ordered items."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, StringConstraints, model_validator

from .fingerprint import fingerprint


def _number_as_id(value: object) -> object:
    if type(value) is int or (type(value) is float and value.is_integer() and abs(value) < 2**53):
        return str(int(value))
    return value


Id = Annotated[str, StringConstraints(min_length=1), BeforeValidator(_number_as_id)]
Absence = Literal["missing_input", "fetch_failed", "not_requested"]


class Record(BaseModel):
    """Base of everything that users write: immutable, and a misspelt key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Item(Record):
    """Something shown to a user, or found in their history."""

    id: Id
    title: str | None = None
    text: str | None = None
    category: str | None = None
    author: Id | None = None
    author_type: str | None = None
    published_at: datetime | None = None
    expires_at: datetime | None = None
    attributes: dict[str, JsonValue] = Field(default_factory=dict)


class User(Record):
    """What was known of a user when the request was made. History runs from oldest to newest."""

    id: Id | None = None
    profile: str | None = None
    interests: list[str] = Field(default_factory=list)
    history: list[Item] | None = None
    attributes: dict[str, JsonValue] = Field(default_factory=dict)


class Request(Record):
    """The unit of evaluation. No judge sees `arm`, `tags`, `behavior` or `truth`."""

    id: Id
    time: datetime | None = None
    query: str | None = None
    user: User | None = None
    items: list[Item] = Field(default_factory=list)
    ordered: bool = Field(default=True, description="False where the log shuffled the items.")
    arm: Id | None = None
    tags: list[str] = Field(default_factory=list)
    unavailable: dict[str, Absence] = Field(default_factory=dict, description="Evidence path to why it is absent.")
    behavior: dict[str, dict[str, float]] = Field(default_factory=dict, description="Item id to signal to value.")
    truth: JsonValue = Field(
        default=None, description="The held-out answer: a list of item ids, or item id to gain, for ranking metrics."
    )
    generations: list[JsonValue] | None = Field(
        default=None, description="What a generative recommender produced in place of items."
    )

    @model_validator(mode="after")
    def _times_are_comparable(self) -> Self:
        times = [self.time, *(moment for item in self.items for moment in (item.published_at, item.expires_at))]
        if len({moment.tzinfo is None for moment in times if moment}) > 1:
            raise ValueError("some times have a zone and some have none; give every time a zone, such as +08:00")
        return self


def sparse(record: Record, mode: str = "json") -> dict[str, Any]:
    """A record without its defaults, so that fields added later leave stored forms as they are."""
    return record.model_dump(mode=mode, exclude_defaults=True)


def _fingerprint_fields(request: Request, *fields: str) -> str:
    return fingerprint(request.model_dump(include=set(fields), exclude_defaults=True))


def context_fingerprint(request: Request) -> str:
    """Of what the recommender was asked. Where it differs, two requests are different samples."""
    return _fingerprint_fields(request, "time", "query", "user", "unavailable", "truth")


def list_fingerprint(request: Request) -> str:
    """Of what the recommender answered."""
    return _fingerprint_fields(request, "items", "generations")


def cluster_of(request: Request) -> str:
    """Requests of one user, or failing that of one query, are not independent."""
    if request.user and request.user.id:
        return f"user:{request.user.id}"
    return f"query:{request.query}" if request.query else f"request:{request.id}"

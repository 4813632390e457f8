"""A `[tool.recjudge.judges.NAME]` table."""

import re
from itertools import pairwise
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    Field,
    JsonValue,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from .request import Record
from .rubric import Similarity

EMBEDDED = "embedded"
DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"

_SECRET_PARAM = re.compile(r"api.?key|secret|password|credential|authorization|(?<![a-z])token$|headers$", re.I)
_OWN_PARAMS = frozenset({"model", "messages", "stream", "n", "api_base", "base_url", "timeout", "response_format"})
# With these litellm would send other parameters than are recorded, retry outside the budget, or ask no model.
_OWN_PARAMS |= {
    "drop_params",
    "additional_drop_params",
    "num_retries",
    "max_retries",
    "fallbacks",
    "mock_response",
    "caching",
}

JudgeKind = Literal["llm", "embedded", "trained"]

_KIND_BY_PREFIX: dict[str, JudgeKind] = {EMBEDDED: "embedded", "trained": "trained"}
_LLM_KEYS = frozenset({"api_base", "api_key_env", "params", "pack", "repeats", "price", "direct", "structured_output"})
#: For each kind, its name in a message and the keys that it would ignore.
_UNUSED_KEYS: dict[JudgeKind, tuple[str, frozenset[str]]] = {
    "llm": ("an LLM", frozenset({"cuts"})),
    "embedded": ("the embedded judge", _LLM_KEYS),
    "trained": ("a trained judge", _LLM_KEYS | {"cuts"}),
}


class Price(Record):
    """US dollars for a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat


class JudgeSettings(Record):
    """One `[tool.recjudge.judges.NAME]` table."""

    model: str = Field(description="A litellm model name, 'embedded', or 'embedded/' and a hub name or folder.")
    api_base: str | None = None
    api_key_env: str | None = Field(default=None, description="The variable that holds the key.")
    params: dict[str, JsonValue] = Field(default_factory=dict)
    concurrency: PositiveInt = 16
    requests_per_minute: PositiveFloat | None = None
    timeout: PositiveFloat = 60
    retries: NonNegativeInt = 3
    repeats: PositiveInt = 1
    pack: PositiveInt = Field(default=1, description="Items graded in one call.")
    fallback: str | None = Field(default=None, description="The judge that stands in when this one fails.")
    price: Price | None = None
    direct: bool = Field(default=True, description="False sends a self-hosted endpoint through litellm too.")
    structured_output: Literal["auto", "schema", "json", "off"] = "auto"
    cuts: dict[Similarity, list[float]] = Field(default_factory=dict, description="The embedded judge's cut points.")

    @property
    def kind(self) -> JudgeKind:
        prefix = self.model.partition("/")[0]
        return _KIND_BY_PREFIX.get(prefix, "llm")

    @property
    def target(self) -> str:
        """What follows the prefix of `model`, such as a hub name or a folder."""
        return self.model.partition("/")[2]

    @field_validator("api_key_env")
    @classmethod
    def _names_a_variable(cls, name: str | None) -> str | None:
        if name is not None and not name.isidentifier():
            raise ValueError("give the name of an environment variable, such as JUDGE_KEY, and never the key itself")
        return name

    @field_validator("api_base")
    @classmethod
    def _is_a_plain_address(cls, address: str | None) -> str | None:
        if address is None:
            return None
        parts = urlsplit(address)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("give a full address, such as http://127.0.0.1:8000/v1")
        if parts.username or parts.password or parts.query:
            raise ValueError("the address is recorded in versions, so it takes no login or query; use api_key_env")
        return address.rstrip("/")

    @field_validator("params")
    @classmethod
    def _params_can_be_recorded(cls, params: dict[str, Any]) -> dict[str, Any]:
        for name in params:
            if _SECRET_PARAM.search(name):
                raise ValueError(f"params are recorded in versions, so {name!r} cannot be one; use api_key_env")
            if name in _OWN_PARAMS:
                raise ValueError(f"recjudge sets {name!r} itself; remove it from params")
        return params

    @field_validator("cuts")
    @classmethod
    def _cuts_ascend(cls, cuts: dict[str, list[float]]) -> dict[str, list[float]]:
        for name, points in cuts.items():
            if not points or any(low > high for low, high in pairwise(points)):
                raise ValueError(f"give {name}'s cut points in ascending order, one fewer than its levels")
        return cuts

    @model_validator(mode="after")
    def _keys_suit_the_backend(self) -> Self:
        described, unused_keys = _UNUSED_KEYS[self.kind]
        unused = sorted(self.model_fields_set & unused_keys)
        if unused:
            raise ValueError(f"{unused[0]} means nothing to {described}; remove it")
        return self

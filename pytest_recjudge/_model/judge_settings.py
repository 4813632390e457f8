"""A `[tool.recjudge.judges.NAME]` table."""

import re
from itertools import pairwise
from typing import Any, Literal, Self, get_args
from urllib.parse import urlsplit

from pydantic import (
    Field,
    FiniteFloat,
    JsonValue,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from .errors import suggest
from .request import Id, Record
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

JudgeKind = Literal["llm", "embedded", "trained", "python"]

_KIND_BY_PREFIX: dict[str, JudgeKind] = {EMBEDDED: "embedded", "trained": "trained", "python": "python"}
_LLM_KEYS = {"api_base", "api_key_env", "pack", "price", "direct", "structured_output", "reading"}
_PYTHON_KEYS = {"version", "price_per_call"}
_NOT_LOCAL_KEYS = _LLM_KEYS | _PYTHON_KEYS | {"params", "repeats"}
#: For each kind, its name in a message and the keys that it would ignore.
_UNUSED_KEYS: dict[JudgeKind, tuple[str, set[str]]] = {
    "llm": ("an LLM", _PYTHON_KEYS),
    "embedded": ("the embedded judge", _NOT_LOCAL_KEYS),
    "trained": ("a trained judge", _NOT_LOCAL_KEYS | {"cuts"}),
    "python": ("a judge in Python", _LLM_KEYS | {"cuts"}),
}


class Price(Record):
    """US dollars for a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat

    def of(self, prompt_tokens: int, completion_tokens: int) -> float:
        return (prompt_tokens * self.input + completion_tokens * self.output) / 1e6


class JudgeSettings(Record):
    """One `[tool.recjudge.judges.NAME]` table."""

    model: str = Field(
        description="A litellm model name; 'embedded', or 'embedded/' and a hub name or folder; "
        "or 'python/module:function'."
    )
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
    reading: Literal["written", "probabilities"] = Field(
        default="written", description="'probabilities' asks an LLM for the level alone, and reads its probabilities."
    )
    cuts: dict[str, list[FiniteFloat]] = Field(
        default_factory=dict,
        description="Cut points: on the embedded judge's similarity, or by dimension on an LLM's expected level.",
    )
    version: Id | None = Field(default=None, description="Stands for a Python judge's code and model.")
    price_per_call: NonNegativeFloat | None = Field(default=None, description="Of a Python judge, in US dollars.")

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

    @model_validator(mode="after")
    def _cuts_have_a_measure(self) -> Self:
        if self.kind == "llm" and "cuts" in self.model_fields_set and self.reading == "written":
            raise ValueError('cuts means nothing to an LLM whose reply is written; set reading = "probabilities"')
        if self.kind == "embedded":
            for name in self.cuts:
                if name not in get_args(Similarity):
                    raise ValueError(f"cuts.{name} is no measure of similarity. {suggest(name, get_args(Similarity))}")
        return self

    @model_validator(mode="after")
    def _probabilities_come_from_one_call(self) -> Self:
        if self.reading == "probabilities" and self.pack > 1:
            raise ValueError('reading = "probabilities" reads one level from each call; remove pack')
        if self.reading == "probabilities" and self.repeats > 1:
            raise ValueError('reading = "probabilities" already gives what repeats would estimate; remove repeats')
        return self

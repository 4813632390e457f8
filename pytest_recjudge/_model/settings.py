"""The `[tool.recjudge]` table."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    model_validator,
)

from .errors import suggest
from .judge_settings import EMBEDDED, JudgeSettings, Price
from .request import Record
from .rubric import Language

__all__ = ["JudgeSettings", "Mode", "Price", "Settings", "check_version_name"]

Mode = Literal["auto", "replay", "refresh"]


def check_version_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]*", name) or ".." in name or name.endswith("."):
        raise ValueError(f"{name!r} cannot name a version; use letters, digits, '.', '_' and '-', such as v2")
    return name


VersionName = Annotated[str, AfterValidator(check_version_name)]


class Settings(Record):
    """The `[tool.recjudge]` table. Paths are relative to the file that holds it."""

    golden: Path = Path("golden")
    judge: str = EMBEDDED
    version: VersionName = "v1"
    baseline: VersionName | None = None
    language: Language = Field(default="en", description="Of the built-in rubrics.")
    cache: str = Field(default=".recjudge", repr=False, description="A folder, or a redis:// address.")
    catalog: Path | None = Field(default=None, description="A table of items, which fills in what an id stands for.")
    judges: dict[str, JudgeSettings] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _judges_exist(self) -> Self:
        known = {EMBEDDED, *self.judges}
        for name in [self.judge, *(judge.fallback for judge in self.judges.values() if judge.fallback)]:
            if name not in known:
                raise ValueError(f"no [tool.recjudge.judges.{name}] table defines {name!r}. {suggest(name, known)}")
        for name, judge in self.judges.items():
            if judge.fallback in self.judges and self.judges[judge.fallback].fallback:
                raise ValueError(f"the fallback of {name!r} has a fallback of its own; remove one of them")
        return self

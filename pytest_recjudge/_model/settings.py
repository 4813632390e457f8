"""The `[tool.recjudge]` table."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    model_validator,
)

from .judge_settings import EMBEDDED, JudgeSettings, Price
from .mapped_table import MappedTable
from .request import Record
from .rubric import Language

__all__ = ["JudgeSettings", "Mode", "Price", "Settings", "check_version_name", "review_stem"]

Mode = Literal["auto", "replay", "refresh"]
#: Before a ref, it names the current version as it is at the merge base with that ref.
GIT = "git:"


def check_version_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]*", name) or ".." in name or name.endswith("."):
        raise ValueError(f"{name!r} cannot name a version; use letters, digits, '.', '_' and '-', such as v2")
    return name


def check_baseline_name(name: str) -> str:
    if not name.startswith(GIT):
        return check_version_name(name)
    if not re.fullmatch(r"[^\s:-][^\s:]*", name.removeprefix(GIT)) or ".." in name:
        raise ValueError(f"{name!r} names no git ref; give a branch, tag or commit, such as git:origin/main")
    return name


def review_stem(old: str, new: str) -> str:
    """The name of the file in `reviews/` for a change between two versions: v1..v2, or git-origin-main..v1."""
    return "..".join(re.sub(r"[^\w.+-]", "-", name) for name in (old, new))


VersionName = Annotated[str, AfterValidator(check_version_name)]
BaselineName = Annotated[str, AfterValidator(check_baseline_name)]


class Settings(Record):
    """The `[tool.recjudge]` table. Paths are relative to the file that holds it."""

    golden: Path = Path("golden")
    judge: str = EMBEDDED
    version: VersionName = "v1"
    baseline: BaselineName | None = Field(
        default=None, description="A version, or git:REF for the current version at the merge base with REF."
    )
    language: Language = Field(default="en", description="Of the built-in rubrics.")
    cache: str = Field(default=".recjudge", repr=False, description="A folder, or a redis:// address.")
    catalog: Path | None = Field(default=None, description="A table of items, which fills in what an id stands for.")
    catalog_columns: dict[str, str] = Field(
        default_factory=dict, description='For fields of an item, their columns in the catalogue: { title = "name" }.'
    )
    judges: dict[str, JudgeSettings] = Field(default_factory=dict)

    @property
    def catalog_table(self) -> MappedTable | None:
        return MappedTable(self.catalog, **self.catalog_columns) if self.catalog else None

    @model_validator(mode="after")
    def _fallbacks_do_not_chain(self) -> Self:
        for name, judge in self.judges.items():
            if judge.fallback in self.judges and self.judges[judge.fallback].fallback:
                raise ValueError(f"the fallback of {name!r} has a fallback of its own; remove one of them")
        return self

"""A rubric as users write it."""

from string import Template
from typing import Literal, Self

from pydantic import Field, JsonValue, PositiveInt, field_validator, model_validator

from .errors import suggest
from .evaluator import Kind, Scope
from .request import Id, Item, Record, User

Similarity = Literal["interest_match", "relevance", "diversity", "novelty"]
Language = Literal["en", "zh"]

EVIDENCE_PATHS = frozenset(
    ["time", "query"]
    + [f"{owner}.{field}" for owner in ("item", "items") for field in Item.model_fields]
    + [f"user.{field}" for field in User.model_fields]
)
TEMPLATE_FIELDS = frozenset({"question", "levels", "guidance", "examples"})


def check_path(path: str) -> None:
    owner, dot, key = path.partition(".attributes.")
    if (f"{owner}.attributes" if dot and key else path) not in EVIDENCE_PATHS:
        raise ValueError(f"{path!r} is not evidence that a judge may see. {suggest(path, EVIDENCE_PATHS)}")


class Example(Record):
    """A graded case that is shown to the judge."""

    evidence: dict[str, JsonValue]
    score: int
    reason: str


class Limits(Record):
    """How much the judge is shown. Rules and features see everything."""

    history: PositiveInt = Field(default=20, description="The newest entries of the history.")
    text: PositiveInt = Field(default=2000, description="The first characters of each text.")
    images: PositiveInt = Field(default=4, description="The first pictures of each item.")


class Rubric(Record):
    """One question, the evidence that may answer it, and what each score means."""

    question: str = Field(min_length=1)
    kind: Kind = "basic"
    scope: Scope
    evidence: list[str] = Field(min_length=1, description="Required paths; 'a|b' is met by either.")
    optional_evidence: list[str] = Field(default_factory=list)
    guidance: str = ""
    levels: dict[int, str] = Field(min_length=2)
    rule: str | None = Field(default=None, description="'module:function' giving (score, reason), or None to pass on.")
    features: str | None = Field(default=None, description="'module:function' giving a dict that the judge is shown.")
    version: Id | None = Field(
        default=None, description="Stands for the code of rule and features, in place of its source."
    )
    language: Language = Field(default="en", description="Of the fixed instructions around the rubric.")
    template: str | None = Field(default=None, description="Own instructions: $question $levels $guidance $examples.")
    examples: list[Example] = Field(default_factory=list)
    limits: Limits = Limits()
    confidence: bool = Field(default=False, description="Also ask how likely the subject is above the lowest level.")
    similarity: Similarity | None = Field(
        default=None, description="How the embedded judge answers. Left out: by the rubric's name, if it is one."
    )

    @property
    def paths(self) -> list[str]:
        """Every path that this rubric may see."""
        listed = [*self.evidence, *self.optional_evidence]
        return list(dict.fromkeys(path for group in listed for path in group.split("|")))

    @field_validator("evidence", "optional_evidence")
    @classmethod
    def _paths_exist(cls, groups: list[str]) -> list[str]:
        split = [[path.strip() for path in group.split("|")] for group in groups]
        for paths in split:
            for path in paths:
                check_path(path)
        return ["|".join(paths) for paths in split]

    @field_validator("levels", mode="before")
    @classmethod
    def _no_key_slipped_under_levels(cls, levels: object) -> object:
        if isinstance(levels, dict) and (slipped := [key for key in levels if key in cls.model_fields]):
            raise ValueError(f"TOML puts {slipped[0]} into the table above it; move it above [levels]")
        return levels

    @field_validator("levels")
    @classmethod
    def _levels_are_defined(cls, levels: dict[int, str]) -> dict[int, str]:
        if blank := [score for score, meaning in levels.items() if not meaning.strip()]:
            raise ValueError(f"level {blank[0]} is blank; say what it means")
        return dict(sorted(levels.items()))

    @field_validator("template")
    @classmethod
    def _template_is_fillable(cls, text: str | None) -> str | None:
        template = Template(text or "")
        if not template.is_valid():
            raise ValueError("a lone $ starts a field; write $$ for a dollar sign")
        for name in template.get_identifiers():
            if name not in TEMPLATE_FIELDS:
                raise ValueError(f"${name} is not a field; evidence is added for you. {suggest(name, TEMPLATE_FIELDS)}")
        return text

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if self.scope != "item" and (single := [path for path in self.paths if path.startswith("item.")]):
            raise ValueError(f"{single[0]!r} needs scope = \"item\"; for a whole list write 'items{single[0][4:]}'")
        for example in self.examples:
            if example.score not in self.levels:
                raise ValueError(f"an example has score {example.score}; use one of the levels {list(self.levels)}")
        return self

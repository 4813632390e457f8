"""What `assert_no_regression` found. `Gate.data` is its JSON, and the text and the view read nothing else."""

from dataclasses import asdict, dataclass, field
from typing import Any

from ..._model.labels import Mark
from ..._scoring.pairing import Pairing
from ..._stats.interval import Interval
from ..diagnosis.result import Diagnosis
from ..old_checks.changes import ListChanges
from ..old_checks.facts import BrokenList
from ..old_checks.verdicts import Check


@dataclass(frozen=True)
class Fall:
    case: str
    dimension: str
    before: float
    after: float


@dataclass(frozen=True)
class Moved:
    case: str
    item: str | None
    position: int | None
    before: float
    after: float
    label: float | None
    mark: Mark | None


@dataclass(kw_only=True)
class EvaluatorChange:
    """`improved`, `same` and `regressed` count distinct moves by their mark or, failing that, by their labels."""

    basis: str
    verdict: str
    compared: int
    moved: int
    rescaled: bool
    labelled: int
    moved_labelled: int
    stale_labels: int
    label_source: str
    improved: int
    same: int
    regressed: int
    unreviewed: int
    #: The new evaluator gives one score to everything, and the old one did not.
    constant: bool
    lapsed: int
    #: Requests with a score that is marked or labelled as worse.
    worse_cases: list[str]
    worst: list[Moved]
    caveats: list[str] = field(default_factory=list)


@dataclass(kw_only=True)
class DimensionChange:
    """`before` is as recorded. The checks and `worst` compare lists under today's evaluator alone."""

    dimension: str
    verdict: str = "incomplete"
    changed: list[str] = field(default_factory=list)
    before: float | None = None
    after: float | None = None
    #: The lists score better, beyond chance.
    gained: bool = False
    lists_part: Interval | None = None
    judge_part: Interval | None = None
    pairs: int = 0
    coverage_before: float | None = None
    coverage_after: float | None = None
    #: The figure and the share of zeros, of the set and of its slices; and a new evaluator against labels.
    checks: list[Check] = field(default_factory=list)
    #: Order, finer values and harm to a few.
    further_checks: list[Check] = field(default_factory=list)
    #: The share of the baseline's scores that are the best, where it is so high that levels hide most changes.
    saturated: float | None = None
    worst: list[Fall] = field(default_factory=list)
    evaluator: EvaluatorChange | None = None
    must_pass: list[Fall] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    #: A fall on a few requests that the mean of the set hides.
    hidden: str | None = None

    @property
    def all_checks(self) -> list[Check]:
        return self.checks + self.further_checks

    @property
    def evaluator_changes(self) -> list[str]:
        return [cause for cause in self.changed if cause not in ("lists", "catalog")]

    @property
    def inputs_changed(self) -> bool:
        return self.changed != self.evaluator_changes


@dataclass(kw_only=True)
class Comparison:
    verdict: str
    alpha: float
    pairing: Pairing
    #: The label of the baseline's side under today's evaluator, where that differs.
    rejudged: str | None
    problems: list[str]
    must_pass: list[Fall]
    dimensions: list[DimensionChange]
    facts: list[Check]
    #: Must-pass requests in which a fact got worse.
    broken: list[BrokenList]
    changes: ListChanges
    #: So much of today's set is new that the verdict cannot be `held`.
    outgrown: bool
    #: Who was hit, where the lists regressed.
    diagnosis: Diagnosis | None = None

    @property
    def all_checks(self) -> list[Check]:
        return [check for dimension in self.dimensions for check in dimension.all_checks] + self.facts

    def to_data(self) -> dict[str, Any]:
        data = asdict(self)
        data["pairing"]["paired"] = len(data["pairing"].pop("cases"))
        del data["changes"]["changed"]
        return data

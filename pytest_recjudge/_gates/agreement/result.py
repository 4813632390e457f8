"""What the gates on a judge find. Their fields are the keys of their JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ..._stats.agreement import Agreement, Weights
from ..._stats.interval import Interval

Bound = Literal["estimate", "lower"]


@dataclass(frozen=True, kw_only=True)
class LabelStudy:
    """Labels, which are the reference, against other grades."""

    agreement: Agreement
    provenance: str
    #: How many labels people made, a model made, or neither is stated for.
    sources: Mapping[str, int]
    raters: Mapping[str, Agreement]
    #: Among the raters themselves, where two of them labelled the same thing.
    ceiling: Agreement | None
    notes: Sequence[str]


@dataclass(frozen=True)
class LabelledScore:
    case: str
    item: str | None
    #: The item's, or the first ones of the list.
    title: str
    score: float
    #: By rater.
    labels: Mapping[str, int]
    reason: str


@dataclass(frozen=True)
class ConfusionCell:
    """The judgments behind one cell of the confusion matrix. `listed` holds the first of `total`."""

    label: int
    judge: int
    total: int
    listed: Sequence[LabelledScore]


@dataclass(frozen=True, kw_only=True)
class JudgeStudy(LabelStudy):
    """A judge against labels. `subjects` and `unscored` count judgments, and the other counts labels."""

    subjects: int
    unscored: int
    stale: int
    absent: int
    #: Compared, but with no `input` to say what the rater saw.
    unchecked: int
    trained_on: int
    train_only: int
    #: The widest of `disagreement_count`.
    disagreements: Sequence[LabelledScore]
    disagreement_count: int
    cells: Sequence[ConfusionCell]


@dataclass(frozen=True, kw_only=True)
class FilesStudy(LabelStudy):
    """One file's labels against another's."""

    second_provenance: str
    second_raters: Sequence[str]
    #: In the first file and in the second.
    unpaired: tuple[int, int]


@dataclass(frozen=True, kw_only=True)
class RatersStudy(LabelStudy):
    """One file's raters against each other. Of any two, the earlier in `rater_order` is the reference."""

    rater_order: Sequence[str]

    @property
    def sides(self) -> tuple[str, str]:
        if len(self.rater_order) == 2:
            return self.rater_order[0], self.rater_order[1]
        return "earlier", "later"


@dataclass(frozen=True)
class EvidenceGap:
    """What keeps the figures from being trusted, however high they are."""

    finding: str
    remedy: str


@dataclass(frozen=True, kw_only=True)
class KappaResult:
    dimension: str
    #: The judge's model.
    judge: str | None
    study: JudgeStudy
    weights: Weights
    #: The name of the kappa that `weights` chooses, and its value.
    tested: str
    value: float | None
    bound: Bound
    #: By the name of the figure that each applies to.
    floors: Mapping[str, float]
    gaps: Sequence[EvidenceGap]
    #: The floors that were not met.
    misses: Sequence[str]

    @property
    def verdict(self) -> str:
        return _verdict(incomplete=bool(self.gaps), failed=bool(self.misses))


@dataclass(frozen=True)
class VersionOrder:
    """Each judge's change since the baseline. `same` is None where neither can tell the versions apart."""

    first: Interval
    second: Interval
    same: bool | None


@dataclass(frozen=True, kw_only=True)
class JudgeComparison:
    """Two judges on one dimension."""

    dimension: str
    first: str
    second: str
    n: int
    unpaired: int
    #: Left out, since one judge was trained on the other's score for them.
    taught: int
    #: None for a continuous measure.
    agreement: Agreement | None
    #: The name of the figure that a floor applies to, and that figure: a kappa, or else concordance.
    tested: str
    figure: Interval
    #: How much higher the second judge scores.
    drift: Interval
    order: VersionOrder | None
    gaps: Sequence[str]
    misses: Sequence[str] = ()

    @property
    def problems(self) -> Sequence[str]:
        return self.gaps or self.misses


@dataclass(frozen=True, kw_only=True)
class JudgesResult:
    judges: Sequence[str]
    dimensions: Sequence[str]
    weights: Weights
    #: Those with a problem come first.
    comparisons: Sequence[JudgeComparison]

    @property
    def verdict(self) -> str:
        incomplete = any(comparison.gaps for comparison in self.comparisons)
        failed = any(comparison.misses for comparison in self.comparisons)
        return _verdict(incomplete=incomplete, failed=failed)


def _verdict(*, incomplete: bool, failed: bool) -> str:
    if incomplete:
        return "incomplete"
    return "failed" if failed else "passed"

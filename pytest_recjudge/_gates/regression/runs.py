"""All that a comparison reads, once it is loaded and judged."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..._model.evaluator import Drift
from ..._model.labels import Label, Review
from ..._scoring.pairs import Pairing
from ..._scoring.run import BaseRun
from ..._scoring.to_columns import columns_of
from ..checks.of_scores import TRUTH
from ..checks.sides import Side, Sides


@dataclass(frozen=True, kw_only=True)
class Runs:
    #: As it was recorded.
    baseline: BaseRun
    run: BaseRun
    pairing: Pairing
    #: The baseline, row for row, with each pair scored under today's evaluator, truth and catalogue.
    rescored: BaseRun
    #: The pairs in whose baseline list the catalogue has since changed an item.
    edited: Collection[str] = ()
    #: Today's recommender on the baseline's own requests, where today's differ or are gone.
    served_again: BaseRun | None = None
    #: The first dimension that is a metric against truth or, where `adds_truth`, the one that the gate added.
    truth_metric: str | None = None
    adds_truth: bool = False
    #: Today's lists were written by a job, which may leave out users.
    from_job: bool = False
    #: Today's judge saw only a sample of the users.
    sampled: bool = False

    #: The dimensions whose evaluator changed, and the baseline's own inputs as today's evaluator scores them.
    stale: Mapping[str, Drift] = field(default_factory=dict)
    rejudged: BaseRun | None = None
    labels: Sequence[Label] = ()
    reviews: Sequence[Review] = ()

    def dimension_of(self, name: str) -> str:
        """The name under which the runs hold a check's scores."""
        return self.truth_metric if self.truth_metric and self.adds_truth and name == TRUTH else name

    def _old(self, run: BaseRun) -> Side:
        return Side(columns_of(run), self.pairing.baseline_cases.rows)

    @cached_property
    def recorded(self) -> Sides:
        """The baseline as it was recorded, and today's run."""
        return Sides(self._old(self.baseline), Side(columns_of(self.run), self.pairing.cases.rows), paired=True)

    @cached_property
    def sides(self) -> Sides:
        """Both sides' lists, scored alike."""
        return Sides(self._old(self.rescored), self.recorded.new, paired=True)

    @cached_property
    def rescoring(self) -> Sides:
        """The baseline's lists, as they were scored then and are now."""
        return Sides(self.recorded.old, self.sides.old, paired=True)

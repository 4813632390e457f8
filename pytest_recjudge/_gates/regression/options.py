"""What a comparison is asked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..._scoring.run import BaseRun
from ..arguments import Names, chosen_dimensions, listed, within
from ..checks.thresholds import ENOUGH_COMPARED
from ..checks.tolerance import Tolerance
from ..comparing import checked_top_k, tolerance


@dataclass(frozen=True, kw_only=True)
class GateOptions:
    dimensions: Sequence[str]
    tolerance: Tolerance
    #: Names, or whether tags are watched.
    slices: bool | Sequence[str]
    #: Ids and tags.
    must_pass: Sequence[str]
    top_k: int | None
    kappa_margin: float
    strict: bool
    #: None: no request may leave the comparison.
    min_paired: float | None
    max_lost: float

    @property
    def enough(self) -> float:
        """The share of the requests that must have a list and a score on both sides."""
        return ENOUGH_COMPARED if self.min_paired is None else self.min_paired


def checked_options(
    run: BaseRun,
    baseline: BaseRun,
    *,
    dimensions: Names | None = None,
    margin: float | Mapping[str, float] | None = None,
    zero_margin: float | None = None,
    kappa_margin: float = 0.05,
    alpha: float = 0.05,
    strict: bool = False,
    slices: bool | Names = True,
    must_pass: Names = (),
    top_k: int | None = None,
    allow: Names = (),
    min_paired: float | None = None,
    max_lost: float = 0.0,
) -> GateOptions:
    """From the arguments of `assert_no_regression`."""
    names = chosen_dimensions(dimensions, run)
    specs = {name: run.evaluator(name).dimension for name in names}
    return GateOptions(
        dimensions=list(dict.fromkeys(names + baseline.dimensions)) if dimensions is None else names,
        tolerance=tolerance(specs, margin, zero_margin, alpha, allow),
        slices=bool(slices) if slices is None or isinstance(slices, bool) else listed(slices),
        must_pass=listed(must_pass),
        top_k=checked_top_k(top_k, run, baseline),
        kappa_margin=within("kappa_margin", kappa_margin, 0, 1),
        strict=strict,
        min_paired=None if min_paired is None else within("min_paired", min_paired, 0, 1, ends="(]"),
        max_lost=within("max_lost", max_lost, 0, 1),
    )

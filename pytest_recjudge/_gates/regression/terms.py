"""What a comparison is asked, and of which runs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from ..._model.labels import Label, Review
from ..._scoring.pairing import Pairing
from ..._scoring.run import BaseRun, Result
from ..arguments import Names, checked_top_k, chosen_dimensions, chosen_slices, known, tolerance, within
from ..old_checks.tolerance import Tolerance


@dataclass(frozen=True, kw_only=True)
class Terms:
    """`slices` maps each tag to whether it must be shown to hold."""

    dimensions: Sequence[str]
    tolerance: Tolerance
    slices: Mapping[str, bool]
    must_pass: Collection[str]
    top_k: int | None
    kappa_margin: float
    min_paired: float
    max_lost: float


@dataclass(frozen=True, kw_only=True)
class Runs:
    baseline: BaseRun
    run: BaseRun
    pairing: Pairing
    #: The dimensions whose evaluator changed, and the baseline's side of every pair as today's scores it.
    stale: Collection[str] = ()
    rejudged: BaseRun | None = None
    labels: Sequence[Label] = ()
    reviews: Sequence[Review] = ()

    def pairs(self, old: BaseRun, new: BaseRun) -> list[tuple[Result, Result]]:
        return [(old.results[case], new.results[case]) for case in self.pairing.cases]


def checked_terms(
    run: BaseRun,
    old: BaseRun,
    *,
    dimensions: Names | None,
    margin: float | Mapping[str, float] | None,
    zero_margin: float | None,
    kappa_margin: float,
    alpha: float,
    slices: bool | Names,
    must_pass: Names,
    top_k: int | None,
    allow: Names,
    min_paired: float,
    max_lost: float,
) -> Terms:
    """From the arguments of `assert_no_regression`."""
    names = chosen_dimensions(dimensions, run)
    specs = {name: run.evaluator(name).dimension for name in names}
    return Terms(
        dimensions=list(dict.fromkeys(names + old.dimensions)) if dimensions is None else names,
        tolerance=tolerance(specs, margin, zero_margin, alpha, allow),
        slices=chosen_slices(slices, run, old),
        must_pass=_must_pass(must_pass, run, old),
        top_k=checked_top_k(top_k, run, old),
        kappa_margin=within("kappa_margin", kappa_margin, 0, 1),
        min_paired=within("min_paired", min_paired, 0, 1, ends="(]"),
        max_lost=within("max_lost", max_lost, 0, 1),
    )


def _must_pass(given: Names, *runs: BaseRun) -> set[str]:
    requests = [result.request for run in runs for result in run]
    choices = {name for request in requests for name in (request.id, *request.tags)}
    names = set(known("must_pass", given, choices, f"a request id or tag in {runs[0].set}"))
    return {request.id for request in requests if request.id in names or not names.isdisjoint(request.tags)}

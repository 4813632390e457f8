"""The arguments that the comparing gates share. One that would make a gate unable to fail is refused."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from numbers import Integral, Real

from .._model.errors import InputError, suggest
from .._model.evaluator import DimensionSpec
from .._scoring.run import BaseRun
from .diagnosis.slices import named_slices
from .old_checks.dimension import ALLOWABLE
from .old_checks.tolerance import Tolerance

Names = str | Iterable[str]


def need_run(gate: str, run: object) -> None:
    if not isinstance(run, BaseRun):
        raise InputError(f"{gate} tests a whole set, but was given a {type(run).__name__}. Pass the rec_run fixture.")


def within(argument: str, value: object, low: float, high: float, *, ends: str = "[)") -> float:
    """`ends` says which bounds are allowed, as in [0, 1)."""
    takes_low, takes_high = ends[0] == "[", ends[1] == "]"
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if low < number < high or (takes_low and number == low) or (takes_high and number == high):
            return number
    lower = "at least" if takes_low else "above"
    upper = "at most" if takes_high else "below"
    raise InputError(f"{argument} is {value!r}. Give a number that is {lower} {low:g} and {upper} {high:g}.")


def _listed(given: Names) -> list[str]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        return [str(given)]
    return [str(name) for name in given]


def known(argument: str, given: Names, choices: Collection[str], what: str) -> list[str]:
    """The names in `given`, each once. One name may stand for a list of it."""
    names = _listed(given)
    if unknown := [name for name in names if name not in choices]:
        raise InputError(*(f"{argument}: {name!r} is not {what}. {suggest(name, choices)}" for name in unknown))
    return list(dict.fromkeys(names))


def chosen_dimensions(given: Names | None, run: BaseRun) -> list[str]:
    """None at all where the run has no scores: why it has none is the news, and the gate tells it."""
    if given is None or not run.dimensions:
        return run.dimensions
    if names := known("dimensions", given, run.dimensions, f"a dimension that was judged for {run.set}"):
        return names
    raise InputError("dimensions is empty, so nothing would be tested. Name some, or leave it out to test all.")


def tolerance(
    specs: Mapping[str, DimensionSpec],
    margin: float | Mapping[str, float] | None,
    zero_margin: float | None,
    alpha: float,
    allow: Names = (),
) -> Tolerance:
    margins: Mapping[str, float] = {}
    if specs and margin is not None:
        margins = margin if isinstance(margin, Mapping) else dict.fromkeys(specs, margin)
    known("margin", margins, specs, "a dimension that is tested here")
    return Tolerance(
        alpha=within("alpha", alpha, 1e-9, 0.5),
        margins={
            name: within(f"The margin of {name}", value, 0, specs[name].high - specs[name].low)
            for name, value in margins.items()
        },
        zero_margin=None if zero_margin is None else within("zero_margin", zero_margin, 0, 1, ends="[]"),
        allowed=known("allow", allow, ALLOWABLE, "a change that can be allowed"),
    )


def chosen_slices(slices: bool | Names | None, *runs: BaseRun) -> dict[str, bool]:
    """Each slice, and whether it must be shown to hold. An attribute's path stands for a slice of each value."""
    requests = [result.request for run in runs for result in run]
    if slices is None or isinstance(slices, bool):
        tags = sorted({tag for request in requests for tag in request.tags})
        return dict.fromkeys(tags if slices else (), False)
    return named_slices(_listed(slices), requests, runs[0].set)


def optional(argument: str, value: float | None, low: float, high: float) -> float | None:
    return None if value is None else within(argument, value, low, high, ends="[]")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} cannot be {value!r}. {suggest(str(value), choices)}")


def judged_dimensions(run: BaseRun, wanted: Sequence[str] | None) -> list[str]:
    """Those that are wanted, or all for which a judge may be asked."""
    names = chosen_dimensions(wanted, run)
    judged = [name for name in names if run.evaluator(name).dimension.judged]
    if wanted and len(judged) < len(names):
        raise InputError(f"No judge is asked for {min(set(names) - set(judged))}. Leave it out of `dimensions`.")
    if not judged:
        raise InputError(f"{run.set} has no dimension for which a judge was asked. Add one to the marker.")
    return judged


def checked_top_k(top_k: object, *runs: BaseRun) -> int | None:
    if top_k is None:
        return None
    if isinstance(top_k, bool) or not isinstance(top_k, Integral) or int(top_k) < 1:
        raise InputError(f"top_k is {top_k!r}. Give a number of positions, from 1 up.")
    for result in (result for run in runs for result in run if not result.request.ordered):
        if any(scores.evaluator.dimension.scope == "item" for scores in result.dimensions.values()):
            where = f"{result.set}/{result.request.id}"
            raise InputError(f"Positions mean nothing in {where} (ordered is false). Drop top_k.")
    return int(top_k)

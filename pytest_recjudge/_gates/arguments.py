"""The arguments that gates share. One that would make a gate unable to fail is refused."""

from collections.abc import Collection, Iterable, Sequence
from numbers import Real

from .._model.errors import InputError, suggest
from .._scoring.run import BaseRun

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


def listed(given: Names) -> list[str]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        return [str(given)]
    return [str(name) for name in given]


def known(argument: str, given: Names, choices: Collection[str], what: str) -> list[str]:
    """The names in `given`, each once. One name may stand for a list of it."""
    names = listed(given)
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

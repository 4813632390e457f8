"""Which faults a gate catches, in words."""

from ..._model.text import count
from .result import FaultsResult, Trial


def summary(found: FaultsResult, set_name: str) -> str:
    caught, missed = found.with_outcome("caught"), found.with_outcome("missed")
    unjudged = found.with_outcome("not judged")
    if found.problems:
        return f"{set_name}: the gate does not pass on the unspoiled lists. {found.problems[0]}"
    if unjudged:
        return f"{set_name}: the lists of {count(len(unjudged), 'fault')} were not judged ({unjudged[0].why})."
    if not (caught or missed):
        return f"{set_name}: no fault changes these lists, so nothing was tested."
    text = f"{set_name}: the gate catches {len(caught)} of {count(len(caught) + len(missed), 'fault')}"
    if found.verdict == "failed":
        return f"{text}, and at_least asks for {found.at_least:.0%}. It misses {_names(missed)}."
    return f"{text}: {_names(caught)}." if caught else f"{text}."


def lines(found: FaultsResult) -> list[str]:
    width = max((len(trial.fault) for trial in found.trials), default=0)
    return [f"  caught  {trial.fault:<{width}}  {trial.why}" for trial in found.with_outcome("caught")]


def notes(found: FaultsResult) -> list[str]:
    """A pass shows these too."""
    told = [f"Missed {trial.fault} ({trial.words}). {trial.why}" for trial in found.with_outcome("missed")]
    not_applicable = found.with_outcome("not applicable")
    if not_applicable:
        told.append(f"Not tried, as they change none of these lists: {_names(not_applicable)}.")
    return told


def _names(trials: list[Trial]) -> str:
    return ", ".join(trial.fault for trial in trials)

"""What users did with a list, as the answer that ranking metrics compare a list with."""

from .._model.errors import InputError, suggest
from .._model.text import count
from .imported import Imported
from .names import CLICKS, LISTS, is_named


def take_truth(imported: Imported, name: str) -> None:
    """The items whose signal is above 0: a list where it is only ever 0 or 1, and otherwise item to gain."""
    logged = [signals for request in imported.requests for signals in request.behavior.values()]
    signal = _signal_named(name, {known for signals in logged for known in signals} - {"logged_position"})
    is_graded = any(signals.get(signal, 0) not in (0, 1) for signals in logged)
    for place, request in enumerate(imported.requests):
        gains = {item: signals[signal] for item, signals in request.behavior.items() if signals.get(signal, 0) > 0}
        truth = gains if is_graded else list(gains)
        imported.requests[place] = request.model_copy(update={"truth": truth or None})
    without = sum(request.truth is None for request in imported.requests)
    if without == len(imported.requests):
        raise InputError(f"--truth {name}: it is above 0 for no item. Choose another signal, or sample more requests.")
    note = f"The truth is the items whose {signal} is above 0"
    note += ", with that as their gain." if is_graded else "."
    if without:
        note += f" Left with none, and so with no ranking metric: {count(without, 'request')}."
    imported.notes.append(note)


def _signal_named(name: str, signals: set[str]) -> str:
    """The column's name does as well as the signal's."""
    for signal in sorted(signals):
        if is_named(name, [signal]):
            return signal
    if "click" in signals and is_named(name, (*CLICKS, *LISTS["click"])):
        return "click"
    remedy = (
        suggest(name, signals)
        if signals
        else "The input has no behaviour; a log's is named with --map behavior.NAME=COLUMN."
    )
    raise InputError(f"--truth {name}: there is no such signal. {remedy}")

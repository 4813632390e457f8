"""A result as JSON: its own fields, with an agreement's figures laid out as `recjudge agreement --json` documents."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

from ..._stats.agreement import FIGURES, Agreement
from ..._stats.interval import Interval
from .result import KappaResult, LabelStudy


def ends(figure: Interval) -> list[float] | None:
    if figure.low is None or figure.high is None:
        return None
    return [figure.low, figure.high]


def agreement_data(agreement: Agreement) -> dict[str, Any]:
    values = {name: agreement.figure(name).value for name in FIGURES}
    intervals = {name: ends(agreement.figure(name)) for name in FIGURES}
    return {**_fields(agreement), **values, "intervals": intervals}


def as_data(value: Any) -> Any:
    if isinstance(value, Agreement):
        return agreement_data(value)
    if isinstance(value, list | tuple):
        return [as_data(entry) for entry in value]
    if isinstance(value, Mapping):
        return {key: as_data(entry) for key, entry in value.items()}
    if not is_dataclass(value):
        return value
    data = _fields(value)
    # The figures that users ask for most stand at the top.
    if isinstance(value, LabelStudy):
        return data.pop("agreement") | data
    if isinstance(value, KappaResult):
        return data.pop("study") | data
    return data


def _fields(result: Any) -> dict[str, Any]:
    return {field.name: as_data(getattr(result, field.name)) for field in fields(result)}

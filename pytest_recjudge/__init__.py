"""Regression gates for recommenders and for the LLM judges that grade them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._api.candidates import compare
    from ._api.evaluation import evaluate, load_version
    from ._api.experiment import assert_experiment
    from ._api.faults import assert_faults_caught
    from ._api.gate import Gate, GateFailure
    from ._api.judges_agree import assert_judges_agree
    from ._api.kappa import assert_kappa
    from ._api.latency import assert_latency
    from ._api.regression import assert_no_regression
    from ._api.sanity import assert_judge_sane
    from ._api.scores import assert_scores
    from ._metrics.own_metrics import metric
    from ._model.errors import RecjudgeError
    from ._model.judgment import Judgment
    from ._model.mapped_table import MappedTable
    from ._model.request import Item, Request, User
    from ._recommenders.settings import Recommender
    from ._report.notebook import Run
    from ._scoring.run import Result

__all__ = [
    "Gate",
    "GateFailure",
    "Item",
    "Judgment",
    "MappedTable",
    "RecjudgeError",
    "Recommender",
    "Request",
    "Result",
    "Run",
    "User",
    "assert_experiment",
    "assert_faults_caught",
    "assert_judge_sane",
    "assert_judges_agree",
    "assert_kappa",
    "assert_latency",
    "assert_no_regression",
    "assert_scores",
    "compare",
    "evaluate",
    "load_version",
    "metric",
]

# pytest imports this package on every run, so nothing loads until it is named.
_HOMES = {
    "Gate": "_api.gate",
    "GateFailure": "_api.gate",
    "Item": "_model.request",
    "Judgment": "_model.judgment",
    "MappedTable": "_model.mapped_table",
    "RecjudgeError": "_model.errors",
    "Recommender": "_recommenders.settings",
    "Request": "_model.request",
    "Result": "_scoring.run",
    "Run": "_report.notebook",
    "User": "_model.request",
    "assert_experiment": "_api.experiment",
    "assert_faults_caught": "_api.faults",
    "assert_judge_sane": "_api.sanity",
    "assert_judges_agree": "_api.judges_agree",
    "assert_kappa": "_api.kappa",
    "assert_latency": "_api.latency",
    "assert_no_regression": "_api.regression",
    "assert_scores": "_api.scores",
    "compare": "_api.candidates",
    "evaluate": "_api.evaluation",
    "load_version": "_api.evaluation",
    "metric": "_metrics.own_metrics",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("pytest-recjudge")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from ._model.collector import collector_paused

    with collector_paused():
        home = import_module(f"{__name__}.{_HOMES[name]}")
    return getattr(home, name)


def __dir__() -> list[str]:
    return __all__

"""Regression gates for recommenders and for the LLM judges that grade them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._gates.agreement.judges_agree import assert_judges_agree
    from ._gates.agreement.kappa import assert_kappa
    from ._gates.experiment.assertion import assert_experiment
    from ._gates.faults.assertion import assert_faults_caught
    from ._gates.latency.assertion import assert_latency
    from ._gates.regression.assertion import assert_no_regression
    from ._gates.sanity.assertion import assert_judge_sane
    from ._gates.scores.assertion import assert_scores
    from ._judging.own_metrics import metric
    from ._judging.recommenders import Recommender
    from ._model.errors import RecjudgeError
    from ._model.gate import Gate, GateFailure
    from ._model.judgment import Judgment
    from ._model.request import Item, Request, User
    from ._model.run import Result, Run
    from ._project.api import evaluate, load_version

__all__ = [
    "Gate",
    "GateFailure",
    "Item",
    "Judgment",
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
    "evaluate",
    "load_version",
    "metric",
]

# pytest imports this package on every run, so nothing loads until it is named.
_HOMES = {
    "Gate": "_model.gate",
    "GateFailure": "_model.gate",
    "Item": "_model.request",
    "Judgment": "_model.judgment",
    "RecjudgeError": "_model.errors",
    "Recommender": "_judging.recommenders",
    "Request": "_model.request",
    "Result": "_model.run",
    "Run": "_model.run",
    "User": "_model.request",
    "assert_experiment": "_gates.experiment.assertion",
    "assert_faults_caught": "_gates.faults.assertion",
    "assert_judge_sane": "_gates.sanity.assertion",
    "assert_judges_agree": "_gates.agreement.judges_agree",
    "assert_kappa": "_gates.agreement.kappa",
    "assert_latency": "_gates.latency.assertion",
    "assert_no_regression": "_gates.regression.assertion",
    "assert_scores": "_gates.scores.assertion",
    "evaluate": "_project.api",
    "load_version": "_project.api",
    "metric": "_judging.own_metrics",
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

"""A run's relevance judgments beside their labels."""

from os import PathLike

from .._analysis.labelled import Joined
from .._gates.kappa import _labels, join_labels
from .._model.run import Run


def labelled(run: Run, path: str | PathLike[str] | None) -> Joined:
    return join_labels(run, "relevance", _labels(run, "relevance", path), None)[1]

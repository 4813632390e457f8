"""A run's relevance judgments beside their labels."""

from os import PathLike

from .._analysis.labelled import Joined
from .._gates.kappa import join_labels, labels_of
from .._model.run import Run


def labelled(run: Run, path: str | PathLike[str] | None) -> Joined:
    return join_labels(run, "relevance", labels_of(run, "relevance", path), None)[1]

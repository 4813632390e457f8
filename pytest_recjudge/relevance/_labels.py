"""A run's relevance judgments beside their labels."""

from os import PathLike

from .._gates.agreement.kappa import join_labels, labels_of
from .._model.run import Run
from .._scoring.labelled import Joined


def labelled(run: Run, path: str | PathLike[str] | None) -> Joined:
    return join_labels(run, "relevance", labels_of(run, "relevance", path), None)[1]

"""A run's relevance judgments beside their labels."""

from os import PathLike

from .._api.kappa import join_labels, labels_of
from .._scoring.labelled import Joined
from .._scoring.run import BaseRun


def labelled(run: BaseRun, path: str | PathLike[str] | None) -> Joined:
    return join_labels(run, "relevance", labels_of(run, "relevance", path), None)[1]

"""From a dimension's name to the dimension: a metric or a rubric."""

from collections.abc import Callable

from .._files.config import Config
from .._files.rubrics import load_dimension
from .._judging.dimension import Dimension


def find_dimension(config: Config, name: str, other: Callable[[str], Dimension]) -> Dimension:
    """`other` gives a dimension on which this one is built."""
    if "@" in name:
        from .._judging.graded_ranking import graded_dimension
        from .._judging.ranking import ranking_dimension

        metric = ranking_dimension(name) or graded_dimension(name, lambda: other("relevance"))
        if metric:
            return metric
    return load_dimension(config, name)

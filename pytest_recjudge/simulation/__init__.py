"""Simulated users, who screen a recommender over several rounds. They never replace an A/B test."""

from ._actions import assert_actions
from ._behavior import BehaviorModel
from ._comparison import compare
from ._direction import assert_direction
from ._fit import fit_behavior
from ._population import assert_population
from ._screen import assert_no_worse
from ._simulation import Simulation, simulate

__all__ = [
    "BehaviorModel",
    "Simulation",
    "assert_actions",
    "assert_direction",
    "assert_no_worse",
    "assert_population",
    "compare",
    "fit_behavior",
    "simulate",
]

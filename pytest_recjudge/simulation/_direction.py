"""Check 3: direction. Would the simulator have picked the winners of past experiments?"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .._api.gate import Gate
from .._gates.arguments import known, within
from .._model.errors import InputError
from .._model.request import Request
from .._model.text import count, one_line
from .._project.plans import Requests
from .._report.terminal import table
from .._scoring.lines import cut_to_screen
from .._scoring.run import BaseRun
from .._stats.interval import Interval
from ._comparison import describe, with_interval
from ._held_out import begin
from ._screen import BETTER
from ._simulation import Model, Simulation, run_sessions, with_recommender

Recommend = Callable[[Request], Any]

_LUCK = 0.05


def assert_direction(
    model: Model,
    users: Requests | BaseRun,
    experiments: Mapping[str, tuple[Recommend, Recommend]],
    *,
    metric: str = "clicks",
    at_least: float = 0.8,
    rounds: int = 10,
    seed: int = 0,
    max_lost: float = 0.0,
    judge: str | None = None,
    root: str | Path | None = None,
) -> Gate:
    """Fail unless the simulator picks the real winner of past experiments, more often than a coin could.

    Args:
        model: A behaviour model, or its file from the project's root.
        users: A set's name, a Path, requests or a run. Users of the fit are left out.
        experiments: Each one's name to the recommender that won it and the one that lost, in that order.
        metric: What they were decided on: clicks, session_length, dislikes, diversity or repetition.
        at_least: The share to get right. A difference whose interval holds 0 is no pick, and is not right.
        max_lost: The share of an experiment's sessions that may break off on a failed judge or recommender.
    """
    __tracebackhide__ = True
    known("metric", [metric], BETTER, "a figure of a session")
    within("at_least", at_least, 0.5, 1, ends="(]")
    within("max_lost", max_lost, 0, 1)
    arms = _arms(experiments)
    check = begin("direction", model, users, judge, root)
    simulations: dict[int, Simulation] = {}
    changes = {}
    with check.project as project:
        for name, pair in experiments.items():
            for arm in map(arms.index, pair):
                if arm not in simulations:
                    plan = with_recommender(check.plan, arms[arm])
                    simulations[arm] = run_sessions(project, plan, check.model, rounds, seed)
            found = describe([simulations[arms.index(arm)] for arm in pair])
            if found.lost:
                broke_off = f"in {name}, {len(found.lost):,} of {count(len(check.plan.requests), 'session')} broke off"
                if len(found.lost) > max_lost * len(check.plan.requests):
                    return check.give_up(broke_off, cut_to_screen([f"  {why}" for why in found.lost.values()], 5))
                check.notes.append(f"Note that {broke_off}, and no figure includes them.")
            changes[str(name)] = found.totals[metric].difference

    picks = {name: _pick(change, BETTER[metric]) for name, change in changes.items()}
    right, n = sum(pick == "right" for pick in picks.values()), len(picks)
    luck = sum(math.comb(n, k) for k in range(right, n + 1)) / 2**n
    figures = f"it picked the real winner in {right} of {count(n, 'experiment')}"
    faults = [f"{figures}, short of {at_least:.0%}"] if right / n < at_least else []
    lucky = f"{figures}, which a coin does {luck:.0%} of the time; give more experiments"
    rows = [["experiment", f"{metric}: real winner less loser", "pick"]]
    rows += [[one_line(name, 40), with_interval(changes[name], "+.2f"), pick] for name, pick in picks.items()]
    listed = [{"name": name, "pick": picks[name], "difference": asdict(change)} for name, change in changes.items()]
    data = {"metric": metric, "right": right, "share": right / n, "by_luck": luck, "experiments": listed}
    return check.decide(figures, faults, [lucky] if luck > _LUCK and not faults else [], table(rows, "  "), data)


def _arms(experiments: Mapping[str, tuple[Recommend, Recommend]]) -> list[Recommend]:
    if not isinstance(experiments, Mapping) or not experiments:
        raise InputError("Give experiments as {'name': (winner, loser), …}, with a recommender for each arm.")
    earlier: list[list[Recommend]] = []
    for name, pair in experiments.items():
        if not isinstance(pair, Sequence) or len(pair) != 2 or not all(map(callable, pair)) or pair[0] == pair[1]:
            raise InputError(f"The experiment {name!r} needs two different recommenders: (winner, loser).")
        if [*pair] in earlier:
            raise InputError(f"The experiment {name!r} repeats an earlier one, and would count twice. Take it out.")
        earlier.append([*pair])
    return [arm for pair in earlier for arm in pair]


def _pick(change: Interval, better: int) -> str:
    if not change.value or change.se is None:
        return "none"
    if change.low is not None and change.high is not None and change.low <= 0 <= change.high:
        return "none"
    return "right" if change.value * better > 0 else "wrong"

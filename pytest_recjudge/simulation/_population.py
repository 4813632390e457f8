"""Check 2: the population. Simulated users are shown the logged lists, and carry their own state through them."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import fmean

from .._api.gate import Gate
from .._gates.arguments import within
from .._model.request import Request, cluster_of
from .._model.text import count
from .._project.plans import Requests
from .._report.terminal import table
from .._scoring.lines import cut_to_screen
from .._scoring.run import BaseRun
from .._scoring.stored import natural_order
from .._stats.interval import Interval
from .._stats.means import jackknife, mean
from ._comparison import with_interval
from ._held_out import HeldOutCheck, begin
from ._logs import LoggedList, logged_sessions
from ._sessions import Session, next_request, play
from ._simulation import Model
from ._state import topic_of

_OPTIONAL = ("dislike rate", "leave rate", "position curve", "category mix", "drift")


@dataclass(frozen=True, slots=True)
class Showing:
    """What a user did, beside the simulator's chance of it. Chances have none of the noise of draws."""

    user: str
    round: int
    logged: bool
    simulated: float
    position: int | None = None
    topic: str = ""


@dataclass(frozen=True)
class Rate:
    """`bias` is how far the simulated rate lies above the logged one, as a share of it."""

    logged: float
    simulated: float
    bias: Interval


@dataclass(frozen=True)
class Shape:
    """Shares by label. `distance` is the share that would have to move; sampling alone gives about `by_chance`."""

    labels: list[str]
    #: The logged clicks, or users, that the shares are of.
    n: int
    logged: list[float]
    simulated: list[float]
    distance: float
    by_chance: float


def assert_population(
    model: Model,
    log: Requests | BaseRun,
    *,
    max_bias: float = 0.15,
    max_distance: float = 0.1,
    max_drift: float = 0.05,
    max_lost: float = 0.0,
    seed: int = 0,
    judge: str | None = None,
    root: str | Path | None = None,
) -> Gate:
    """Fail unless simulated users, taken together, act on the logged lists as held-out users did.

    Args:
        model: A behaviour model, or its file from the project's root.
        log: A set's name, a Path, requests or a run. Users of the fit are left out.
        max_bias: How far the click rate may lie from the log's, as a share of it. Its interval must lie within
            twice that. Dislikes and leaving fail where they are further off, and not by chance.
        max_distance: For clicks per user, the position curve and the category mix: the share that may be
            misplaced, beyond what sampling explains.
        max_drift: How much the click rate's bias may change with each round.
        max_lost: The share of sessions that may break off on a failed judge.
    """
    __tracebackhide__ = True
    limits = {"max_bias": max_bias, "max_distance": max_distance, "max_drift": max_drift, "max_lost": max_lost}
    for name, limit in limits.items():
        within(name, limit, 0, 1)
    check = begin("population", model, log, judge, root)
    logged = {session[0].request.id: session for session in logged_sessions(check.plan, check.reading)}
    sessions = _replay(check, logged, seed)
    if lost := [f"  {session.lost}" for session in sessions if session.lost]:
        broke_off = f"{len(lost):,} of {count(len(sessions), 'session')} broke off"
        if len(lost) > max_lost * len(sessions):
            return check.give_up(broke_off, cut_to_screen(lost, 5))
        check.notes.append(f"{broke_off}, and no figure includes them.")
    showings = _showings([(session, logged[session.start.id]) for session in sessions if not session.lost])
    rates = {outcome: rate for outcome, own in showings.items() if (rate := _rate(own))}
    if "click" not in rates:
        return check.give_up("a click rate needs logged clicks by two or more users")
    clicks, bias = showings["click"], rates["click"].bias
    shapes, drift = _shapes(clicks), _drift(clicks, rates["click"].logged)

    faults = [
        f"simulated users {outcome} {abs(off):.0%} {'more' if off > 0 else 'less'} often than logged ones"
        for outcome, rate in rates.items()
        if abs(off := rate.bias.value or 0) > max_bias and (outcome == "click" or _is_clear(rate.bias))
    ]
    faults += [
        f"{name}: {shape.distance:.0%} is misplaced, where chance explains {shape.by_chance:.0%}"
        for name, shape in shapes.items()
        # Sampling seldom gives twice its mean distance.
        if shape.distance > shape.by_chance + max(max_distance, shape.by_chance)
    ]
    if drift.value is not None and abs(drift.value) > max_drift and _is_clear(drift):
        faults.append(f"the bias drifts by {drift.value:+.1%} a round")
    vague = not faults and max(abs(bias.low or 0), abs(bias.high or 0)) > 2 * max_bias
    measured = {*(f"{outcome} rate" for outcome in rates), *shapes, *(["drift"] if drift.value is not None else [])}
    if unmeasured := [name for name in _OPTIONAL if name not in measured]:
        check.notes.append(f"Not checked, since the log does not show it: {', '.join(unmeasured)}.")
    return check.decide(
        f"positive bias {with_interval(bias, '+.1%')}",
        faults,
        [f"the positive bias, {with_interval(bias, '+.1%')}, is too uncertain; give a larger log"] if vague else [],
        _lines(rates, shapes, drift, clicks),
        {
            "rates": {outcome: asdict(rate) for outcome, rate in rates.items()},
            "clicks_per_user": _per_user(clicks),
            "shapes": {name: asdict(shape) for name, shape in shapes.items()},
            "drift": asdict(drift),
            "by_round": [
                {"round": int(n), "logged": fmean(s.logged for s in own), "simulated": fmean(s.simulated for s in own)}
                for n, own in _grouped(clicks, lambda showing: showing.round).items()
            ],
        },
    )


def _is_clear(estimate: Interval) -> bool:
    """At the 99% level, since several figures are tested at once."""
    return estimate.tail is not None and estimate.tail < 0.005


def _replay(check: HeldOutCheck, logged: Mapping[str, Sequence[LoggedList]], seed: int) -> list[Session]:
    """Each session runs for as long as the logged one did, since there are no lists to show after that."""

    def ask(session: Session) -> Request | None:
        if not (rest := logged[session.start.id][len(session.rounds) :]):
            return None
        shown = {name: getattr(rest[0].request, name) for name in ("items", "ordered", "time", "query")}
        return next_request(session).model_copy(update=shown)

    with check.project as project:
        starts = [session[0].request for session in logged.values()]
        return play(
            starts, check.model, seed, ask, lambda rs: project.evaluate(replace(check.plan, requests=rs)).results
        )


def _showings(pairs: Iterable[tuple[Session, Sequence[LoggedList]]]) -> dict[str, list[Showing]]:
    found: dict[str, list[Showing]] = {"click": [], "dislike": [], "leave": []}
    for session, lists in pairs:
        user, really_clicked, one_sided = cluster_of(session.start), set[str](), set[str]()
        for n, (played, logged) in enumerate(zip(session.rounds, lists, strict=True), start=1):
            items = zip(logged.request.items, played.slots, logged.clicks, logged.dislikes, strict=True)
            for position, (item, slot, click, dislike) in enumerate(items, start=1):
                if click:
                    really_clicked.add(item.id)
                if click is not None and item.id not in one_sided:
                    place = position if logged.request.ordered else None
                    found["click"].append(Showing(user, n, click, slot.click_chance, place, topic_of(item)))
                    if dislike is not None:
                        found["dislike"].append(Showing(user, n, dislike and not click, slot.dislike_chance))
            # The logged recommender chose what to show again by the real clicks, not by the simulated ones.
            one_sided = really_clicked ^ {item.id for item in played.state.clicked}
            if logged.left is not None:
                found["leave"].append(Showing(user, n, logged.left, played.leave_chance))
    return found


def _grouped(showings: Iterable[Showing], label: Callable[[Showing], object]) -> dict[str, list[Showing]]:
    """Without those that have no label."""
    groups = defaultdict(list)
    for showing in showings:
        if name := label(showing):
            groups[str(name)].append(showing)
    return {name: groups[name] for name in sorted(groups, key=natural_order)}


def _totals(showings: Iterable[Showing]) -> tuple[int, float]:
    pairs = [(showing.logged, showing.simulated) for showing in showings]
    return sum(logged for logged, _ in pairs), math.fsum(simulated for _, simulated in pairs)


def _rate(showings: Sequence[Showing]) -> Rate | None:
    users = _grouped(showings, lambda showing: showing.user).values()
    each, (logged, simulated) = [_totals(own) for own in users], _totals(showings)
    # A log that holds an action only where it happened says nothing of its rate.
    if sum(real > 0 for real, _ in each) < 2 or logged == len(showings):
        return None
    without = [(simulated - expected) / (logged - real) - 1 for real, expected in each]
    bias = jackknife(simulated / logged - 1, without, [len(own) for own in users])
    return Rate(logged / len(showings), simulated / len(showings), bias)


def _drift(clicks: Sequence[Showing], logged_rate: float) -> Interval:
    """The least-squares slope of the bias on the round."""
    middle = fmean(showing.round for showing in clicks)
    spread = fmean((showing.round - middle) ** 2 for showing in clicks)
    if not spread:
        return Interval(None)
    offset = fmean(showing.simulated - showing.logged for showing in clicks)
    pulls = [(s.simulated - s.logged - offset) * (s.round - middle) / spread / logged_rate for s in clicks]
    return mean(pulls, [showing.user for showing in clicks])


def _shapes(clicks: Sequence[Showing]) -> dict[str, Shape]:
    tallies: dict[str, Mapping[str, tuple[float, float]]] = {
        "clicks per user": _users_by_clicks(clicks),
        "position curve": {name: _totals(own) for name, own in _grouped(clicks, lambda s: s.position).items()},
        "category mix": {name: _totals(own) for name, own in _grouped(clicks, lambda s: s.topic).items()},
    }
    return {name: shape for name, tally in tallies.items() if (shape := _shape(tally))}


def _shape(tally: Mapping[str, tuple[float, float]]) -> Shape | None:
    n, expected = (sum(counts[side] for counts in tally.values()) for side in (0, 1))
    if len(tally) < 2 or not n or not expected:
        return None
    logged, simulated = [real / n for real, _ in tally.values()], [own / expected for _, own in tally.values()]
    distance = sum(abs(a - b) for a, b in zip(logged, simulated, strict=True)) / 2
    # The mean error of a sampled share, which is never more than twice the share.
    by_chance = sum(min(2 * s, math.sqrt(2 * s * max(0, 1 - s) / (math.pi * n))) for s in simulated) / 2
    return Shape(list(tally), round(n), logged, simulated, distance, by_chance)


def _users_by_clicks(clicks: Sequence[Showing]) -> dict[str, tuple[float, float]]:
    """Users with 0, 1, 2-3, 4-7, … clicks: counted in the log, and expected of the simulator."""
    import numpy as np

    bands: defaultdict[int, list[float]] = defaultdict(lambda: [0.0, 0.0])
    for own in _grouped(clicks, lambda showing: showing.user).values():
        chances = np.ones(1)
        for showing in own:
            chances = np.convolve(chances, [1 - showing.simulated, showing.simulated])
        bands[_totals(own)[0].bit_length()][0] += 1
        for band in range(len(own).bit_length() + 1):
            bands[band][1] += float(chances[2**band // 2 : 2**band].sum())
    return {
        str(band) if band < 2 else f"{2**band // 2}-{2**band - 1}": (real, expected)
        for band, (real, expected) in sorted(bands.items())
        if real or expected > 1e-3
    }


def _per_user(clicks: Sequence[Showing]) -> dict[str, float]:
    users, (logged, simulated) = len({showing.user for showing in clicks}), _totals(clicks)
    return {"logged": logged / users, "simulated": simulated / users}


def _lines(
    rates: Mapping[str, Rate], shapes: Mapping[str, Shape], drift: Interval, clicks: Sequence[Showing]
) -> list[str]:
    rows = [["", "logged", "simulated", "bias (95% interval)"]]
    rows += [
        [f"{outcome} rate", f"{rate.logged:.3f}", f"{rate.simulated:.3f}", with_interval(rate.bias, "+.1%")]
        for outcome, rate in rates.items()
    ]
    rows.append(["clicks per user", *(f"{value:.2f}" for value in _per_user(clicks).values()), ""])
    rows.append(["drift a round", "", "", with_interval(drift, "+.1%")])
    distances = [["", "distance", "by chance"]]
    distances += [[name, f"{shape.distance:.3f}", f"{shape.by_chance:.3f}"] for name, shape in shapes.items()]
    return [*table(rows, "  "), *table(distances, "  ")]

"""Two simulations of the same users, side by side."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean

from .._model.errors import InputError
from .._model.request import cluster_of, context_fingerprint
from .._model.text import count, number
from .._report.terminal import table
from .._stats.interval import Interval
from .._stats.means import mean, paired_difference
from ._behavior import model_notes
from ._sessions import Round, Session
from ._simulation import Simulation, recorded
from ._state import topic_of

Measure = Callable[[Session], float | None]


@dataclass(frozen=True)
class Contrast:
    """Means with 95% intervals. `difference` is the candidate less the baseline, on the users that both have."""

    candidate: Interval
    baseline: Interval
    difference: Interval


@dataclass(frozen=True, repr=False)
class SessionComparison:
    """`totals` are of whole sessions. A user whose session was lost on either side is in `lost`, and in no figure."""

    #: The candidate's name, then the baseline's.
    names: Sequence[str]
    users: int
    totals: Mapping[str, Contrast]
    by_round: Mapping[str, Sequence[Contrast]]
    #: Starting request to the reason.
    lost: Mapping[str, str]
    notes: Sequence[str]

    def __repr__(self) -> str:
        return "\n".join([*comparison_lines(self), *self.notes])


def _diversity(played: Round) -> float | None:
    """The chance that two items of the list differ in category."""
    topics = Counter(map(topic_of, played.result.request.items))
    n = topics.total()
    return None if n < 2 or "" in topics else 1 - sum(k * (k - 1) for k in topics.values()) / (n * (n - 1))


def _score(dimension: str, played: Round) -> float | None:
    scores = played.result.dimensions.get(dimension)
    return scores.score if scores else None


def _over_rounds(of: Callable[[Round], float | None], rounds: slice) -> Measure:
    def measure(session: Session) -> float | None:
        values = [value for played in session.rounds[rounds] if (value := of(played)) is not None]
        return fmean(values) if values else None

    return measure


def _measures(rounds: slice, dimensions: Sequence[str]) -> dict[str, Measure]:
    """A user who has left clicks nothing. What describes a list is undefined for them."""
    return {
        "clicks": lambda session: sum(played.clicks for played in session.rounds[rounds]),
        "session_length": lambda session: len(session.rounds[rounds]),
        "dislikes": lambda s: sum(slot.action == "dislike" for played in s.rounds[rounds] for slot in played.slots),
        "diversity": _over_rounds(_diversity, rounds),
        "repetition": _over_rounds(lambda played: played.state.repetition, rounds),
        **{f"{name} score": _over_rounds(partial(_score, name), rounds) for name in dimensions},
    }


def _contrast(measure: Measure, sessions: Sequence[Sequence[Session]]) -> Contrast:
    """Each entry of `sessions` holds the candidate's session, then the baseline's if there is one."""
    rows = [(cluster_of(own[0].start), measure(own[0]), measure(own[1]) if own[1:] else None) for own in sessions]
    new = [(value, user) for user, value, _ in rows if value is not None]
    old = [(value, user) for user, _, value in rows if value is not None]
    both = [(before, after, user) for user, after, before in rows if before is not None and after is not None]
    candidate, baseline = (mean([value for value, _ in side], [user for _, user in side]) for side in (new, old))
    difference = paired_difference([row[0] for row in both], [row[1] for row in both], [row[2] for row in both])
    return Contrast(candidate, baseline, difference)


def compare(candidate: Simulation, baseline: Simulation | str | None = None) -> SessionComparison:
    """The figures behind `assert_no_worse`, with no verdict. `baseline` may name a version that recorded it."""
    __tracebackhide__ = True
    return describe(sides_of(candidate, baseline))


def sides_of(candidate: Simulation, baseline: Simulation | str | None) -> list[Simulation]:
    if not isinstance(candidate, Simulation) or not isinstance(baseline, Simulation | str | None):
        raise InputError("Give two results of simulate(), or one and the name of a version that recorded it.")
    if baseline is candidate:
        raise InputError("A simulation cannot be its own baseline. Simulate the other recommender too.")
    if not isinstance(baseline, Simulation):
        baseline = recorded(candidate, baseline)
    first, second = _setup(candidate), _setup(baseline)
    if differing := [name for name in first if first[name] != second[name]]:
        raise InputError(
            f"The two simulations differ in their {' and '.join(differing)}, so a difference would not be the "
            "recommender's. Simulate both alike."
        )
    return [candidate, baseline]


def _setup(simulation: Simulation) -> dict[str, object]:
    return {
        "users": {session.start.id: context_fingerprint(session.start) for session in simulation.sessions},
        "rounds": simulation.rounds,
        "seed": simulation.seed,
        "behaviour model": simulation.model.model_dump(),
        "judge of appeal": simulation.plan and simulation.plan.evaluators[0].fingerprint,
    }


def lined_up(sides: Sequence[Simulation]) -> list[list[Session]]:
    by_start = [{session.start.id: session for session in side.sessions} for side in sides]
    return [[sessions[start] for sessions in by_start] for start in sorted(by_start[0])]


def describe(sides: Sequence[Simulation]) -> SessionComparison:
    """Of a candidate and its baseline, or of one simulation alone."""
    names = [side.recommender for side in sides]
    if len(set(names)) < len(names):
        names = [f"{names[0]} (candidate)", f"{names[1]} (baseline)"]
    everyone = lined_up(sides)
    lost = {
        session.start.id: f"{name}: {session.lost}"
        for own in everyone
        for name, session in zip(names, own, strict=True)
        if session.lost
    }
    whole = [own for own in everyone if own[0].start.id not in lost]
    dimensions = [
        name
        for name in sides[0].dimensions
        if all(
            name in s.dimensions and s.evaluator(name).fingerprint == sides[0].evaluator(name).fingerprint
            for s in sides
        )
    ]
    totals = {name: _contrast(measure, whole) for name, measure in _measures(slice(None), dimensions).items()}
    rounds = [_measures(slice(n, n + 1), dimensions) for n in range(sides[0].rounds)]
    by_round = {name: [_contrast(measures[name], whole) for measures in rounds] for name in totals}
    notes = [*model_notes(sides[0].model), *_list_notes(names, sides)]
    if lost:
        notes.append(f"{len(lost):,} of {count(len(everyone), 'session')} broke off, and no figure includes them.")
    return SessionComparison(names, len({cluster_of(own[0].start) for own in whole}), totals, by_round, lost, notes)


def _list_notes(names: Sequence[str], sides: Sequence[Simulation]) -> list[str]:
    notes, lengths = [], []
    for name, side in zip(names, sides, strict=True):
        lists = [result.request.items for result in side if not result.error]
        lengths += [fmean(map(len, lists))] if lists else []
        if bare := sum(not topic_of(item) for items in lists for item in items):
            notes.append(f"{name} showed {count(bare, 'item')} without a category. They count as one topic.")
    if lengths and max(lengths) > 1.1 * min(lengths):
        notes.append(
            f"The lists differ in length ({lengths[0]:.1f} and {lengths[1]:.1f} items). Simulated users look at "
            "every item, so longer lists draw more clicks."
        )
    return notes


def with_interval(estimate: Interval, spec: str = ".2f") -> str:
    reach = "" if estimate.low is None else f" ({number(estimate.low, spec)} to {number(estimate.high, spec)})"
    return number(estimate.value, spec) + reach


def comparison_lines(comparison: SessionComparison) -> list[str]:
    paired = len(comparison.names) > 1

    def cells(contrast: Contrast) -> list[str]:
        if not paired:
            return [with_interval(contrast.candidate)]
        sides = number(contrast.candidate.value), number(contrast.baseline.value)
        return [*sides, with_interval(contrast.difference, "+.2f")]

    totals = [["per session", *comparison.names, *(["difference (95% interval)"] if paired else [])]]
    totals += [[name.replace("session_", "session "), *cells(contrast)] for name, contrast in comparison.totals.items()]
    columns = {
        "clicks": "clicks",
        "session_length": "still there",
        "diversity": "diversity",
        "repetition": "repetition",
    }
    rounds = [["round", *columns.values()]]
    for n, contrasts in enumerate(zip(*(comparison.by_round[name] for name in columns), strict=True), start=1):
        shown = (with_interval(c.difference, "+.2f") if paired else with_interval(c.candidate) for c in contrasts)
        rounds.append([str(n), *shown])
    heading = [f"  By round, {comparison.names[0]} less {comparison.names[1]}:"] if paired else []
    return [*table(totals, "  "), *heading, *table(rounds, "  ")]

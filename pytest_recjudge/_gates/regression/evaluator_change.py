"""Did the judge get worse? Old and new scores of the same inputs, against labels or a reviewer's marks."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from ..._model.judgment import Judgment
from ..._model.labels import Label, Mark, Review
from ..._model.request import cluster_of
from ..._model.run import Run
from ..._model.text import count
from ..._scoring.marks import DistinctMove, distinct_moves
from ..._scoring.rescoring import rescored, same_scale
from ..._stats.interval import TINY, jackknife, paired_difference
from ..verdicts import Check, gravest, with_least_spread

#: Labels speak for the scores that have none only if there are this many, and this many of their scores moved.
MIN_LABELLED = 10
MIN_MOVED_LABELLED = 3
_KAPPA_COLLAPSE = 0.5
_KEPT = 20
Subject = tuple[str, str | None]


class Both(NamedTuple):
    """One subject under both evaluators."""

    old: Judgment
    new: Judgment
    before: float
    after: float
    cluster: str
    labels: Sequence[int]

    @property
    def moved(self) -> bool:
        return abs(self.after - self.before) > TINY

    @property
    def further(self) -> float:
        """How much further from its labels the score now is."""
        return sum(abs(self.after - label) - abs(self.before - label) for label in self.labels)


class Vote(NamedTuple):
    mark: Mark | None
    scores: Sequence[Both]


@dataclass(frozen=True)
class Moved:
    case: str
    item: str | None
    position: int | None
    before: float
    after: float
    label: float | None
    mark: Mark | None


@dataclass(kw_only=True)
class EvaluatorChange:
    """`improved`, `same` and `regressed` count distinct moves by their mark or, failing that, by their labels."""

    basis: str
    verdict: str
    compared: int
    moved: int
    rescaled: bool
    labelled: int
    moved_labelled: int
    stale_labels: int
    label_source: str
    improved: int
    same: int
    regressed: int
    unreviewed: int
    lapsed: int
    #: Requests with a score that is marked or labelled as worse.
    worse_cases: list[str]
    worst: list[Moved]
    caveats: list[str] = field(default_factory=list)


def examine(
    name: str,
    baseline: Run,
    rejudged: Run,
    *,
    run: Run,
    labels: Sequence[Label],
    reviews: Sequence[Review],
    margin: float,
    alpha: float,
) -> tuple[EvaluatorChange, list[Check]]:
    """`rejudged` holds the baseline's inputs under today's evaluator. The checks are still to be decided."""
    from ..._scoring.labelled import join, left_out, provenance

    spec = rejudged.evaluator(name).dimension
    rescaled = not same_scale(baseline.evaluator(name).dimension, spec)
    # Labels are on one scale, so they cannot say how near the scores of another one were.
    joined = join(rejudged, name, [] if rescaled or not spec.levels else labels, [baseline, run])
    given = {one.subject: [label.score for label in one.labels] for one in joined.scored}
    subjects = list(_both(name, baseline, rejudged, given))
    moved = [one for one in subjects if rescaled or one.moved]
    labelled = [one for one in subjects if one.labels]
    moved_labelled = sum(bool(one.labels) for one in moved)
    by_labels = (
        len(labelled) >= MIN_LABELLED
        and len({one.cluster for one in labelled}) > 1
        and moved_labelled >= min(MIN_MOVED_LABELLED, len(moved))
    )
    reviews = [review for review in reviews if review.dimension == name and review.set in (None, run.set)]
    distinct = distinct_moves([(one.old, one.new) for one in moved], reviews)
    votes = [vote for move in distinct for vote in _votes(move, moved)]
    counts = Counter(vote.mark for vote in votes)
    if by_labels:
        verdict = _by_marks(Counter(move.mark for move in distinct))
    else:
        verdict = gravest([_by_marks(counts), "unreviewed" if counts[None] else "held"])
    change = EvaluatorChange(
        basis="unmoved" if not moved else "labels" if by_labels else "reviews",
        verdict=verdict,
        compared=len(subjects),
        moved=len(moved),
        rescaled=rescaled,
        labelled=len(labelled),
        moved_labelled=moved_labelled,
        stale_labels=len(joined.stale),
        label_source=provenance(label for one in joined.scored for label in one.labels),
        improved=counts["improved"],
        same=counts["same"],
        regressed=counts["regressed"],
        unreviewed=0 if by_labels else counts[None],
        lapsed=sum(1 for move in distinct if move.lapsed and not move.holding),
        worse_cases=sorted({one.new.case for vote in votes if vote.mark == "regressed" for one in vote.scores}),
        worst=_worst([vote.scores[0] for vote in votes], [vote.mark for vote in votes]),
        caveats=left_out(joined) + _unbound(reviews) + _repeats(name, moved, votes) if moved else [],
    )
    return change, [_against_labels(name, labelled, margin, alpha)] if moved and by_labels else []


def _both(name: str, baseline: Run, rejudged: Run, given: Mapping[Subject, Sequence[int]]) -> Iterator[Both]:
    for old, new in rescored(name, baseline, rejudged):
        assert old.value is not None
        assert new.value is not None
        cluster = cluster_of(rejudged.results[new.case].request)
        yield Both(old, new, old.value, new.value, cluster, given.get((new.case, new.item), ()))


def _votes(move: DistinctMove, moved: Sequence[Both]) -> list[Vote]:
    """A mark is one vote, however many requests show the input. Failing that, each labelled score is one."""
    scores = [moved[place] for place in move.places]
    if move.mark:
        return [Vote(move.mark, scores)]
    votes = [Vote(_mark_by_labels(one), [one]) for one in scores if one.labels]
    unlabelled = [one for one in scores if not one.labels]
    if unlabelled:
        votes.append(Vote(None, unlabelled))
    return votes


def _repeats(name: str, moved: Sequence[Both], votes: Sequence[Vote]) -> list[str]:
    if len(votes) == len(moved):
        return []
    return [f"An input that several requests show counts once, so {len(moved):,} moves of {name} are {len(votes):,}."]


def _unbound(reviews: Sequence[Review]) -> list[str]:
    loose = [review for review in reviews if review.judgment is None]
    if not loose:
        return []
    return [
        f"With no `judgment` fingerprint, {count(len(loose), 'mark')} cannot lapse and may be about other scores "
        f"({loose[0].place}). `recjudge review` writes the fingerprint."
    ]


def _mark_by_labels(one: Both) -> Mark:
    return "regressed" if one.further > TINY else "improved" if one.further < -TINY else "same"


def _by_marks(counts: Counter[Mark | None]) -> str:
    """Marks are a full count and not a sample, so they need no test."""
    if counts["regressed"] > counts["improved"]:
        return "regressed"
    return "inconclusive" if 0 < counts["regressed"] == counts["improved"] else "held"


def _worst(moved: Sequence[Both], marks: Sequence[Mark | None]) -> list[Moved]:
    order = {"regressed": 0, None: 1, "same": 2, "improved": 3}
    found = [
        Moved(
            one.new.case,
            one.new.item,
            one.new.position,
            one.before,
            one.after,
            fmean(one.labels) if one.labels else None,
            mark,
        )
        for one, mark in zip(moved, marks, strict=True)
    ]
    return sorted(found, key=lambda one: (order[one.mark], -abs(one.after - one.before)))[:_KEPT]


def _against_labels(name: str, labelled: Sequence[Both], margin: float, alpha: float) -> Check:
    """Quadratic kappa, old against new on the same labels. Where that is undefined, the distance from them."""
    rows = [(label, one.before, one.after, one.cluster) for one in labelled for label in one.labels]
    fell = sum(any(abs(one.after - label) > abs(one.before - label) for label in one.labels) for one in labelled)
    rose = sum(one.further < -TINY for one in labelled)
    clusters = [cluster for *_, cluster in rows]
    if kappas := _kappas(rows):
        (before, after), without = kappas
        difference = jackknife(after - before, without, Counter(clusters).values(), 1 - alpha)
        check = Check(dimension=name, measure="kappa", before=before, after=after, difference=difference, margin=margin)
        check.collapsed = fell >= MIN_MOVED_LABELLED and check.harm >= max(_KAPPA_COLLAPSE, margin + TINY)
    else:
        old = [abs(score - label) for label, score, _, _ in rows]
        new = [abs(score - label) for label, _, score, _ in rows]
        difference = paired_difference(old, new, clusters, 1 - alpha)
        check = Check(
            dimension=name,
            measure="distance",
            before=fmean(old),
            after=fmean(new),
            difference=difference,
            margin=margin,
        )
        check.collapsed = check.harm >= 1
    check.difference = with_least_spread(difference, check.difference.clusters / len(rows), len(rows), alpha)
    check.fell, check.rose = fell, rose
    return check


def _kappas(rows: Sequence[tuple[int, float, float, str]]) -> tuple[tuple[float, float], list[float]] | None:
    """Old and new kappa, and their difference without each cluster in turn. None if any of them says nothing."""
    import numpy as np

    from ..._stats.agreement import figures

    levels = sorted({round(score) for row in rows for score in row[:3]})
    index = {level: position for position, level in enumerate(levels)}
    clusters = {cluster: position for position, cluster in enumerate(dict.fromkeys(row[3] for row in rows))}
    tables = np.zeros((len(clusters), 2, len(levels), len(levels)))
    for label, before, after, cluster in rows:
        for side, score in enumerate((before, after)):
            tables[clusters[cluster], side, index[label], index[round(score)]] += 1
    whole = tables.sum(0)
    # Against labels of one level, every judge has a kappa of 0.
    if (((whole - tables)[:, 0].sum(-1) > 0).sum(-1) < 2).any():
        return None
    before, after = figures(whole, levels)["kappa_quadratic"].tolist()
    return (before, after), np.diff(figures(whole - tables, levels)["kappa_quadratic"])[:, 0].tolist()

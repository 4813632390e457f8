"""Did the judge get worse? Old and new scores of the same inputs, against labels or a reviewer's marks."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ..._model.judgment import Judgment
from ..._model.labels import Label, Mark, Review
from ..._model.request import cluster_of
from ..._model.text import count
from ..._scoring.marks import DistinctMove, disagreements, distinct_moves
from ..._scoring.pairing import judgments_of
from ..._scoring.rescoring import rescored, same_scale
from ..._scoring.run import BaseRun
from ..._stats.agreement import figures
from ..._stats.interval import TINY, with_least_spread
from ..._stats.means import jackknife, paired_difference
from ..checks.check import FALL, RISE, Check
from ..checks.thresholds import COLLAPSE
from ..checks.verdicts import gravest

#: Labels speak for the scores that have none only if there are this many, and this many of their scores moved.
MIN_LABELLED = 10
MIN_MOVED_LABELLED = 3
#: This many labelled scores that all moved for the better are no accident.
_UNANIMOUS = 5
_KAPPA = "quadratic kappa"
_KEPT = 20
Subject = tuple[str, str | None]


@dataclass(frozen=True)
class Moved:
    case: str
    item: str | None
    position: int | None
    before: float
    after: float
    label: float | None
    mark: Mark | None


@dataclass(frozen=True, kw_only=True)
class EvaluatorChange:
    """`improved`, `same` and `regressed` count distinct moves by their mark or, failing that, by their labels."""

    #: Of the new evaluator.
    fingerprint: str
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
    #: The new evaluator gives one score to everything, and the old one did not.
    constant: bool
    lapsed: int
    #: Where no score moved, today's scores of inputs that the baseline lacks. The two evaluators may differ on those.
    untested: int
    #: Requests with a score that is marked or labelled as worse.
    worse_cases: list[str]
    worst: list[Moved]
    caveats: list[str] = field(default_factory=list)


class Rescored(NamedTuple):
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
    scores: Sequence[Rescored]


def examine(
    name: str,
    baseline: BaseRun,
    rejudged: BaseRun,
    *,
    run: BaseRun,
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
    # Nor may labels that the old evaluator was trained on count in its favour.
    learnt = set(join(baseline, name, joined.labels, [run]).trained_on) if joined.labels else set()
    given = {one.subject: [label.score for label in one.labels if label not in learnt] for one in joined.scored}
    subjects = list(_rescored(name, baseline, rejudged, given))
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
    caveats = left_out(joined) + _unbound(reviews) + _repeats(name, moved, votes)
    is_known = moved or rejudged.evaluator(name).only_other_cuts_differ(baseline.evaluator(name))
    untested = 0 if is_known else _of_new_inputs(name, rejudged, run)
    if untested or any(move.is_disputed for move in distinct):
        verdict = gravest([verdict, "unreviewed"])
    change = EvaluatorChange(
        fingerprint=rejudged.evaluator(name).fingerprint,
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
        unreviewed=counts[None],
        constant=len({one.after for one in subjects}) == 1 < len({one.before for one in subjects}),
        lapsed=sum(1 for move in distinct if move.lapsed and not move.holding),
        untested=untested,
        worse_cases=sorted({one.new.case for vote in votes if vote.mark == "regressed" for one in vote.scores}),
        worst=_worst([vote.scores[0] for vote in votes], [vote.mark for vote in votes]),
        caveats=disagreements(distinct) + caveats if moved else [],
    )
    return change, [_against_labels(name, labelled, margin, alpha)] if moved and by_labels else []


def settled(change: EvaluatorChange, against_labels: Sequence[Check]) -> EvaluatorChange:
    """With its verdict, once the check is decided. Labels speak for unlabelled scores only if they clear the judge."""
    if not against_labels:
        return change
    [check] = against_labels
    verdicts = [change.verdict, check.verdict]
    if check.verdict == "regressed" or _clears(check, change):
        return replace(change, verdict=gravest(verdicts), unreviewed=0)
    if change.unreviewed:
        verdicts.append("unreviewed")
    elif check.beyond_margin and change.regressed > change.improved:
        # Every score that moved has a label or a mark, so this is a full count.
        verdicts.append("regressed")
    return replace(change, verdict=gravest(verdicts))


def _clears(check: Check, change: EvaluatorChange) -> bool:
    # Labels of one level cannot tell a good judge from one that always says that level.
    if check.verdict != "held" or check.words != _KAPPA or change.constant:
        return False
    low = check.difference.low
    if low is not None and low >= -check.margin - TINY:
        return True
    return check.fell == 0 and (check.rose or 0) >= _UNANIMOUS


def _rescored(
    name: str, baseline: BaseRun, rejudged: BaseRun, given: Mapping[Subject, Sequence[int]]
) -> Iterator[Rescored]:
    for old, new in rescored(name, baseline, rejudged):
        assert old.value is not None
        assert new.value is not None
        cluster = cluster_of(rejudged.results[new.case].request)
        yield Rescored(old, new, old.value, new.value, cluster, given.get((new.case, new.item), ()))


def _of_new_inputs(name: str, rejudged: BaseRun, run: BaseRun) -> int:
    """How many of today's scores, in the requests that are compared, are of an input that the baseline lacks."""
    known = {judgment.input for result in rejudged for judgment in judgments_of(result, name)} - {None}
    changed = [run.results[case] for case, old in rejudged.results.items() if old.request != run.results[case].request]
    today = [judgment for result in changed for judgment in judgments_of(result, name)]
    return sum(judgment.value is not None and judgment.input not in known for judgment in today)


def _votes(move: DistinctMove, moved: Sequence[Rescored]) -> list[Vote]:
    """A mark is one vote, however many requests show the input. Failing that, each labelled score is one."""
    scores = [moved[place] for place in move.places]
    if move.mark:
        return [Vote(move.mark, scores)]
    votes = [Vote(_mark_by_labels(one), [one]) for one in scores if one.labels]
    unlabelled = [one for one in scores if not one.labels]
    if unlabelled:
        votes.append(Vote(None, unlabelled))
    return votes


def _repeats(name: str, moved: Sequence[Rescored], votes: Sequence[Vote]) -> list[str]:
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


def _mark_by_labels(one: Rescored) -> Mark:
    return "regressed" if one.further > TINY else "improved" if one.further < -TINY else "same"


def _by_marks(counts: Counter[Mark | None]) -> str:
    """Marks are a full count and not a sample, so they need no test."""
    if counts["regressed"] > counts["improved"]:
        return "regressed"
    return "inconclusive" if 0 < counts["regressed"] == counts["improved"] else "held"


def _worst(moved: Sequence[Rescored], marks: Sequence[Mark | None]) -> list[Moved]:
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


def _against_labels(name: str, labelled: Sequence[Rescored], margin: float, alpha: float) -> Check:
    """Quadratic kappa, old against new on the same labels. Where that is undefined, the distance from them."""
    rows = [(label, one.before, one.after, one.cluster) for one in labelled for label in one.labels]
    fell = sum(any(abs(one.after - label) > abs(one.before - label) for label in one.labels) for one in labelled)
    rose = sum(one.further < -TINY for one in labelled)
    clusters = [cluster for *_, cluster in rows]
    if kappas := _kappas(rows):
        (before, after), without = kappas
        difference = jackknife(after - before, without, Counter(clusters).values(), 1 - alpha)
        words, worse = _KAPPA, FALL
        collapse = COLLAPSE if fell >= MIN_MOVED_LABELLED else math.inf
    else:
        old = [abs(score - label) for label, score, _, _ in rows]
        new = [abs(score - label) for label, _, score, _ in rows]
        before, after, difference = fmean(old), fmean(new), paired_difference(old, new, clusters, 1 - alpha)
        words, worse, collapse = "distance from labels", RISE, 1
    return Check(
        name=name,
        kind="labels",
        words=words,
        worse=worse,
        margin=margin,
        role="required",
        collapse=collapse,
        before=before,
        after=after,
        difference=with_least_spread(difference, difference.clusters / len(rows), len(rows), 1 - alpha),
        fell=fell,
        rose=rose,
    )


def _kappas(rows: Sequence[tuple[int, float, float, str]]) -> tuple[tuple[float, float], list[float]] | None:
    """Old and new kappa, and their difference without each cluster in turn. None if any of them says nothing."""
    levels = sorted({round(score) for row in rows for score in row[:3]})
    index = {level: position for position, level in enumerate(levels)}
    clusters = {cluster: position for position, cluster in enumerate(dict.fromkeys(row[3] for row in rows))}
    # By cluster, evaluator, label and score.
    tables = np.zeros((len(clusters), 2, len(levels), len(levels)))
    for label, before, after, cluster in rows:
        for side, score in enumerate((before, after)):
            tables[clusters[cluster], side, index[label], index[round(score)]] += 1
    whole = tables.sum(axis=0)
    without_each = whole - tables
    labels_by_level = without_each[:, 0].sum(axis=-1)
    levels_labelled = (labels_by_level > 0).sum(axis=-1)
    # Against labels of one level, every judge has a kappa of 0.
    if levels_labelled.min() < 2:
        return None
    before, after = figures(whole, levels)["kappa_quadratic"].tolist()
    kappas = figures(without_each, levels)["kappa_quadratic"]
    return (before, after), (kappas[:, 1] - kappas[:, 0]).tolist()

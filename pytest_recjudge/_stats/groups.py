"""The search for the groups of rows that a change hit hardest.

A candidate is one condition, or two together. Alpha is shared out among the candidates and the figures (a weighted
Bonferroni correction), so the chance of naming any group where all changed alike is at most alpha. Nothing is random.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .contrast import FEWEST_USERS, Change, Floats, Mask, cells, harm_score, hit_p
from .interval import TINY

MOST_GROUPS = 3
#: The part of alpha that goes to pairs. It is less than half, so that a simple group is preferred.
_SHARE_OF_PAIRS = 0.4
#: Only so many conditions are paired, which bounds the work.
_MOST_PAIRED = 200
#: All candidates are ranked by a quick estimate. The best so many, of at least this score, get the full test.
_MOST_TESTED = 20
_LEAST_SCORE = 2.0
#: A figure's share of alpha grows with the harm to everybody, up to this many standard errors.
_MOST_HARM_SCORE = 3.0


@dataclass(frozen=True)
class Hit:
    """`conditions` and `change` are indices. The rows of earlier hits are in neither `rows` nor `others`."""

    conditions: tuple[int, ...]
    change: int
    rows: Mask
    others: Mask
    #: For each change, the share of alpha at which this candidate is tested.
    levels: list[float]
    #: Of this change alone, with no correction.
    p: float


class CandidateGroups:
    """Each condition and each pair that has enough users, with its share of alpha.

    `holds` has a row for each request and a column for each condition. Conditions of one `trait` are never paired,
    and `weights` says how they share alpha. `sides` holds the rows of each side.
    """

    def __init__(
        self, holds: Mask, traits: Sequence[int], weights: Floats, users: NDArray[np.intp], sides: Sequence[Mask]
    ) -> None:
        self._holds = holds
        self._paired = np.argsort(-weights, kind="stable")[:_MOST_PAIRED]
        self._pairs = np.triu_indices(len(self._paired), 1)
        singles = np.arange(holds.shape[1])
        self._first = np.concatenate([singles, self._paired[self._pairs[0]]])
        self._second = np.concatenate([singles, self._paired[self._pairs[1]]])
        is_pair = self._first != self._second

        sizes = self.sums(np.ones(len(holds)))
        is_new = (sizes < sizes[self._first]) & (sizes < sizes[self._second])
        is_new &= np.take(traits, self._first) != np.take(traits, self._second)
        usable = is_new | ~is_pair
        for side in sides:
            usable &= self._has_users(users, side)

        single_shares = _normalised(weights[self._first] * (usable & ~is_pair))
        pair_shares = _normalised(weights[self._first] * weights[self._second] * (usable & is_pair))
        self.shares = _normalised((1 - _SHARE_OF_PAIRS) * single_shares + _SHARE_OF_PAIRS * pair_shares)

    def __len__(self) -> int:
        return int(np.count_nonzero(self.shares))

    def _has_users(self, users: NDArray[np.intp], side: Mask) -> Mask:
        requests = np.bincount(users, side)[users]
        part_of_a_user = side / np.maximum(requests, 1)
        inside = self.sums(part_of_a_user)
        outside = part_of_a_user.sum() - inside
        enough: Mask = np.minimum(inside, outside) >= FEWEST_USERS - TINY
        return enough

    def sums(self, values: Floats) -> Floats:
        """Of each candidate's rows. One product of matrices gives those of all pairs."""
        rows = np.flatnonzero(values)
        holds = self._holds[rows].astype(np.float64)
        paired = holds[:, self._paired]
        of_pairs = (paired.T * values[rows]) @ paired
        return np.concatenate([values[rows] @ holds, of_pairs[self._pairs]])

    def conditions(self, candidate: int) -> tuple[int, ...]:
        return tuple(sorted({int(self._first[candidate]), int(self._second[candidate])}))

    def rows(self, candidate: int) -> Mask:
        rows: Mask = self._holds[:, self._first[candidate]] & self._holds[:, self._second[candidate]]
        return rows


def _normalised(weights: Floats) -> Floats:
    total = weights.sum()
    return weights / total if total else weights


def search(candidates: CandidateGroups, changes: Sequence[Change], alpha: float) -> list[Hit]:
    """The clearest group first. Each later one is looked for among the rows that are left."""
    if not (changes and len(candidates)):
        return []
    left = np.ones(len(changes[0].users), dtype=bool)
    alphas = alpha * _shares_of_changes(changes, left)
    hits: list[Hit] = []
    while len(hits) < MOST_GROUPS:
        hit = _clearest(candidates, changes, alphas, left)
        if hit is None:
            break
        hits.append(hit)
        left = hit.others
    return hits


def _shares_of_changes(changes: Sequence[Change], rows: Mask) -> Floats:
    """What fell for everybody together is where a group is most likely to be found.

    That is no peeking: where all changed alike, the change of the whole says nothing of the gaps between its parts.
    """
    scores = [harm_score(change, rows) for change in changes]
    return _normalised(np.exp(np.clip(scores, 0, _MOST_HARM_SCORE)))


def _clearest(candidates: CandidateGroups, changes: Sequence[Change], alphas: Floats, left: Mask) -> Hit | None:
    ranked = []
    for index, change in enumerate(changes):
        scores = _quick_scores(candidates, change, left)
        promising = np.flatnonzero((scores >= _LEAST_SCORE) & (candidates.shares > 0))
        # The logarithm of the likelihood times the share: a pair must fit much better than a single condition.
        evidence = scores[promising] ** 2 / 2 + np.log(alphas[index] * candidates.shares[promising])
        for place in np.argsort(-evidence, kind="stable")[:_MOST_TESTED]:
            ranked.append((-evidence[place], index, int(promising[place])))

    for _, index, candidate in sorted(ranked):
        rows = candidates.rows(candidate) & left
        others = left & ~rows
        levels = (alphas * candidates.shares[candidate]).tolist()
        p = hit_p(changes[index], rows, others)
        if p <= levels[index]:
            return Hit(candidates.conditions(candidate), index, rows, others, levels, p)
    return None


def _quick_scores(candidates: CandidateGroups, change: Change, left: Mask) -> Floats:
    """Each candidate's harm beyond the others', in the standard errors that it would have if all were alike."""
    scores = np.zeros(len(candidates.shares))
    wholes = cells(change, left)
    if wholes is None:
        return scores
    own, others, variance = np.zeros((3, len(scores)))
    usable = np.ones(len(scores), dtype=bool)
    for term, whole in zip(change.terms(), wholes, strict=True):
        totals, weights = term.totals * left, term.weights * left
        total_in, weight_in = candidates.sums(totals), candidates.sums(weights)
        total_out, weight_out = totals.sum() - total_in, weights.sum() - weight_in
        usable &= (weight_in > 0) & (weight_out > 0)
        weight_in, weight_out = np.maximum(weight_in, 1), np.maximum(weight_out, 1)
        own += total_in / weight_in
        others += total_out / weight_out
        variance += whole.variance * weights.sum() * (1 / weight_in + 1 / weight_out)
    usable &= (own * change.worse > change.margin) & (variance > TINY**2)
    scores[usable] = (own - others)[usable] * change.worse / np.sqrt(variance[usable])
    return scores

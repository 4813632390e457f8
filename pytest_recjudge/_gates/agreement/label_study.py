"""Labels against other grades: a judge's, another file's, or each other's."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import combinations
from statistics import fmean
from typing import Any

from ..._model.labels import Label, spelling_key
from ..._model.text import count, one_line
from ..._scoring.labelled import Joined, Labelled, Subject, left_out, one_for_each_rater, provenance
from ..._stats.agreement import Pair, measure
from .result import ConfusionCell, FilesStudy, JudgeStudy, LabelledScore, RatersStudy

#: The labels of one subject, one for each rater, and the subject's cluster.
Rated = tuple[Sequence[Label], str]

_DISAGREEMENTS_KEPT = 20
_KEPT_IN_A_CELL = 200


def disagreements(joined: Joined) -> list[Labelled]:
    """Where the judge differs from the raters' majority or, with none, from all of them. The widest come first."""

    def gap(labelled: Labelled) -> int:
        if labelled.consensus is not None:
            return abs(labelled.consensus - labelled.level)
        return min(abs(label.score - labelled.level) for label in labelled.labels)

    differing = [labelled for labelled in joined.scored if gap(labelled)]
    return sorted(differing, key=gap, reverse=True)


def study_judge(joined: Joined, levels: Sequence[int]) -> JudgeStudy:
    labels = joined.labels
    by_rater = {rater: joined.pairs(rater) for rater in {label.rater for label in labels}}
    rated = [(labelled.labels, labelled.cluster) for labelled in joined.scored]
    differing = disagreements(joined)
    notes = left_out(joined)
    unchecked = sum(label.input is None for label in labels)
    if unchecked:
        notes.append(f"No `input` on {count(unchecked, 'label')}: a change that no version recorded would go unseen.")
    return JudgeStudy(
        **_shared_fields(by_rater, rated, labels, levels),
        notes=notes,
        subjects=len(joined.scored),
        unscored=len(joined.unscored),
        stale=len(joined.stale),
        absent=len(joined.absent),
        unchecked=unchecked,
        trained_on=len(joined.trained_on),
        train_only=len(joined.train_only),
        disagreements=[_listed(labelled) for labelled in differing[:_DISAGREEMENTS_KEPT]],
        disagreement_count=len(differing),
        cells=_cells(joined),
    )


def study_two_files(
    first: Sequence[Label], second: Sequence[Label], levels: Sequence[int], cluster: Callable[[Label], str]
) -> FilesStudy:
    """Each label of `first`, the reference, against each label of `second` for the same subject and input."""
    others = _by_subject(second)
    by_rater: defaultdict[str, list[Pair]] = defaultdict(list)
    rated, used, compared = [], [], []
    for subject, labels in _by_subject(first).items():
        ours, theirs = _of_one_input(labels, others.get(subject, []))
        if not theirs:
            continue
        group = cluster(ours[0])
        for label in ours:
            by_rater[label.rater] += [Pair(label.score, other.score, group) for other in theirs]
        rated.append((ours, group))
        used += ours
        compared += theirs
    unpaired = len(first) - len(used), len(second) - len(compared)
    notes = []
    if any(unpaired):
        notes.append(
            "Left out, with no partner for the same ids and input: "
            f"{unpaired[0]:,} of the first file's labels, {unpaired[1]:,} of the second's."
        )
    return FilesStudy(
        **_shared_fields(by_rater, rated, used, levels),
        notes=notes,
        second_provenance=provenance(compared),
        second_raters=sorted({label.rater for label in compared}),
        unpaired=unpaired,
    )


def study_one_file(
    labels: Sequence[Label], levels: Sequence[int], cluster: Callable[[Label], str], named: Sequence[str] | None = None
) -> RatersStudy:
    """Each rater against each other one. The reference is the one `named` first or, failing that, the stricter."""
    rated: list[Rated] = []
    used = []
    for given in _by_subject(labels).values():
        comparable, _ = _of_one_input(given, given)
        if len(comparable) > 1:
            rated.append((comparable, cluster(comparable[0])))
            used += comparable
    order = _strictest_first(rated)
    spelt = {spelling_key(rater): rater for rater in order}
    wanted = dict.fromkeys(map(spelling_key, named or ()))
    as_named = [spelt[key] for key in wanted if key in spelt]
    notes = []
    if len(as_named) == len(order):
        order = as_named
    else:
        listed = ", ".join(one_line(rater, 30) for rater in order)
        notes.append(f"Of two raters, the stricter is the reference, in the order {listed}. --raters gives another.")
    alone = len(labels) - len(used)
    if alone:
        notes.append(f"Left out: {count(alone, 'label')} with no second rater for the same ids and input.")
    return RatersStudy(
        **_shared_fields(_between_raters(rated, order), [], used, levels), notes=notes, rater_order=order
    )


def _shared_fields(
    by_rater: Mapping[str, Sequence[Pair]], rated: Sequence[Rated], labels: Sequence[Label], levels: Sequence[int]
) -> dict[str, Any]:
    """The fields of a `LabelStudy`, but for its notes. The ceiling is the agreement within `rated`."""
    among_raters = _pooled(_between_raters(rated, _strictest_first(rated)))
    return {
        "agreement": measure(_pooled(by_rater), levels),
        "provenance": provenance(labels),
        "sources": Counter(label.source for label in labels),
        "raters": {name: measure(by_rater[name], levels, intervals=False) for name in sorted(by_rater)},
        "ceiling": measure(among_raters, levels) if among_raters else None,
    }


def _pooled(by_rater: Mapping[str, Sequence[Pair]]) -> list[Pair]:
    return [pair for pairs in by_rater.values() for pair in pairs]


def _strictest_first(rated: Iterable[Rated]) -> list[str]:
    """An order of the raters that only their grades decide, so that no figure follows a name or the order of rows."""
    grades = defaultdict(list)
    for labels, _ in rated:
        if len(labels) > 1:
            for label in labels:
                grades[label.rater].append((label.case, label.item or "", label.score))

    def strictness(rater: str) -> tuple[float, list[tuple[str, str, int]]]:
        mean = fmean(score for _, _, score in grades[rater])
        return mean, sorted(grades[rater])

    return sorted(grades, key=strictness)


def _between_raters(rated: Iterable[Rated], order: Sequence[str]) -> dict[str, list[Pair]]:
    """The pairs of every two raters, of whom the earlier in `order` is the reference."""
    place = {rater: position for position, rater in enumerate(order)}
    pairs = defaultdict(list)
    for labels, cluster in rated:
        for one, other in combinations(labels, 2):
            reference, compared = sorted([one, other], key=lambda label: place[label.rater])
            pairs[f"{one.rater} and {other.rater}"].append(Pair(reference.score, compared.score, cluster))
    return pairs


def _listed(labelled: Labelled) -> LabelledScore:
    judgment = labelled.judgment
    labels = {label.rater: label.score for label in labelled.labels}
    return LabelledScore(
        judgment.case, judgment.item, one_line(labelled.title, 120), labelled.level, labels, judgment.reason
    )


def _cells(joined: Joined) -> list[ConfusionCell]:
    behind = defaultdict(list)
    for labelled in joined.scored:
        for score in {label.score for label in labelled.labels}:
            behind[score, labelled.level].append(labelled)
    cells = []
    for label, judge in sorted(behind):
        found = behind[label, judge]
        listed = [_listed(labelled) for labelled in found[:_KEPT_IN_A_CELL]]
        cells.append(ConfusionCell(label, judge, len(found), listed))
    return cells


def _by_subject(labels: Iterable[Label]) -> Mapping[Subject, list[Label]]:
    found = defaultdict(list)
    for label in labels:
        found[label.case, label.item].append(label)
    return found


def _of_one_input(ours: Sequence[Label], theirs: Sequence[Label]) -> tuple[list[Label], list[Label]]:
    """The labels of one subject that are about the same input: the latest that both sides may have seen."""
    latest_first = [label.input for label in reversed([*theirs, *ours]) if label.input]
    for seen in [*latest_first, None]:
        left = [label for label in ours if label.input in (seen, None)]
        right = [label for label in theirs if label.input in (seen, None)]
        if left and right:
            return one_for_each_rater(left), one_for_each_rater(right)
    return [], []

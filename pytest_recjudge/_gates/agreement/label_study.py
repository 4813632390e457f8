"""All that is reported of a judge against labels, as JSON: for a run, for two files, or for one file's raters."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ..._model.labels import Label
from ..._model.text import count
from ..._scoring.labelled import Joined, Labelled, Subject, among, left_out, one_for_each_rater, provenance
from ..._stats.agreement import Pair, measure

_DISAGREEMENTS_KEPT = 20


def disagreements(joined: Joined) -> list[Labelled]:
    """Where the judge differs from the raters' majority or, with none, from all of them. The widest come first."""

    def gap(labelled: Labelled) -> float:
        agreed = labelled.consensus
        wanted = [label.score for label in labelled.labels] if agreed is None else [agreed]
        return min(abs(score - (labelled.judgment.value or 0)) for score in wanted)

    return sorted(filter(gap, joined.scored), key=gap, reverse=True)


def study_run(joined: Joined, levels: Sequence[int]) -> dict[str, Any]:
    labels = joined.labels
    by_rater = {rater: joined.pairs(rater) for rater in sorted({label.rater for label in labels})}
    notes = left_out(joined)
    if unchecked := sum(label.input is None for label in labels):
        notes.append(f"No `input` on {count(unchecked, 'label')}: a change that no version recorded would go unseen.")
    return _study(by_rater, joined.rater_pairs(), labels, levels) | {
        "subjects": len(joined.scored),
        "stale": len(joined.stale),
        "unscored": len(joined.unscored),
        "absent": len(joined.absent),
        "unchecked": unchecked,
        "disagreements": [
            {
                "case": labelled.judgment.case,
                "item": labelled.judgment.item,
                "score": labelled.judgment.score,
                "labels": {label.rater: label.score for label in labelled.labels},
                "reason": labelled.judgment.reason,
            }
            for labelled in disagreements(joined)[:_DISAGREEMENTS_KEPT]
        ],
        "notes": notes,
    }


def study_files(
    first: Sequence[Label], second: Sequence[Label], levels: Sequence[int], cluster: Callable[[Label], str]
) -> dict[str, Any]:
    """Each label of `first`, the reference, against each label of `second` for the same subject and input."""
    others = _by_subject(second)
    by_rater: defaultdict[str, list[Pair]] = defaultdict(list)
    between_raters, used, compared = [], [], []
    for subject, labels in _by_subject(first).items():
        ours, theirs = _of_one_input(labels, others.get(subject, []))
        if not theirs:
            continue
        group = cluster(ours[0])
        for label in ours:
            by_rater[label.rater] += [Pair(label.score, other.score, group) for other in theirs]
        between_raters += among(ours, group)
        used += ours
        compared += theirs
    unpaired = [len(first) - len(used), len(second) - len(compared)]
    note = (
        "Left out, with no partner for the same ids and input: {:,} of the first file's labels, {:,} of the second's."
    )
    return _study(by_rater, between_raters, used, levels) | {
        "second_provenance": provenance(compared),
        "second_raters": sorted({label.rater for label in compared}),
        "unpaired": unpaired,
        "notes": [note.format(*unpaired)] if any(unpaired) else [],
    }


def study_raters(labels: Sequence[Label], levels: Sequence[int], cluster: Callable[[Label], str]) -> dict[str, Any]:
    """Each rater against each other one."""
    by_raters: defaultdict[str, list[Pair]] = defaultdict(list)
    used = []
    for given in _by_subject(labels).values():
        given, _ = _of_one_input(given, given)
        if len(given) > 1:
            used += given
            for position, first in enumerate(given):
                for second in given[position + 1 :]:
                    by_raters[f"{first.rater} and {second.rater}"] += among([first, second], cluster(first))
    alone = len(labels) - len(used)
    notes = [f"Left out: {count(alone, 'label')} with no second rater for the same ids and input."] if alone else []
    return _study(by_raters, [], used, levels) | {"notes": notes}


def _study(
    by_rater: Mapping[str, Sequence[Pair]], between_raters: Sequence[Pair], labels: list[Label], levels: Sequence[int]
) -> dict[str, Any]:
    return measure([pair for pairs in by_rater.values() for pair in pairs], levels).to_json() | {
        "provenance": provenance(labels),
        "sources": dict(Counter(label.source for label in labels)),
        "raters": {name: measure(by_rater[name], levels, intervals=False).to_json() for name in sorted(by_rater)},
        "ceiling": measure(between_raters, levels).to_json() if between_raters else None,
    }


def _by_subject(labels: Iterable[Label]) -> Mapping[Subject, list[Label]]:
    found = defaultdict(list)
    for label in labels:
        found[label.case, label.item].append(label)
    return found


def _of_one_input(ours: Sequence[Label], theirs: Sequence[Label]) -> tuple[list[Label], list[Label]]:
    """The labels of one subject that are about the same input: the latest that both sides may have seen."""
    for seen in [*(label.input for label in reversed([*theirs, *ours]) if label.input), None]:
        left, right = ([label for label in side if label.input in (seen, None)] for side in (ours, theirs))
        if left and right:
            return one_for_each_rater(left), one_for_each_rater(right)
    return [], []

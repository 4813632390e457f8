"""Labels joined to the judgments that they are about."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import median_low

from .._model.errors import InputError, suggest
from .._model.judgment import Judgment
from .._model.labels import Label
from .._model.request import Request, cluster_of, context_fingerprint, list_fingerprint
from .._model.run import Run
from .._model.text import count, one_line
from .._stats.agreement import Pair

Subject = tuple[str, str | None]
Seen = tuple[Request, Judgment]
_MAKERS = {"human": "people", "model": "a model", "unstated": "an unstated source"}


@dataclass(frozen=True, slots=True)
class Labelled:
    """One judgment with its labels, one for each rater, in the order of their names."""

    request: Request
    judgment: Judgment
    labels: Sequence[Label]

    @property
    def subject(self) -> Subject:
        return self.judgment.case, self.judgment.item

    @property
    def cluster(self) -> str:
        return cluster_of(self.request)

    @property
    def consensus(self) -> int | None:
        return consensus(self.labels)


@dataclass(frozen=True, kw_only=True)
class Joined:
    """Where the labels of one dimension went."""

    scored: Sequence[Labelled]
    #: Labelled, but without a score that statistics may use.
    unscored: Sequence[Labelled]
    #: Labels for input that has since changed, or, where they have no `input`, that may have.
    stale: Sequence[Label]
    #: Labels for a request or item that the run does not hold.
    absent: Sequence[Label]

    @property
    def labels(self) -> list[Label]:
        """Those that are compared."""
        return [label for labelled in self.scored for label in labelled.labels]

    def pairs(self, rater: str | None = None) -> list[Pair]:
        """The judge against each label. No vote is taken, so the figures compare with those among the raters."""
        return [
            Pair(label.score, round(score), labelled.cluster)
            for labelled in self.scored
            if (score := labelled.judgment.value) is not None
            for label in labelled.labels
            if rater in (None, label.rater)
        ]

    def rater_pairs(self) -> list[Pair]:
        """Each rater against each other one, wherever two labelled the same thing."""
        return [pair for labelled in self.scored for pair in among(labelled.labels, labelled.cluster)]


def among(labels: Iterable[Label], cluster: str) -> list[Pair]:
    return [Pair(first.score, second.score, cluster) for first, second in combinations(labels, 2)]


def consensus(labels: Sequence[Label]) -> int | None:
    """The score that more than half of the raters gave."""
    scores = [label.score for label in labels]
    middle = median_low(scores)
    return middle if 2 * scores.count(middle) > len(scores) else None


def provenance(labels: Iterable[Label]) -> str:
    """'labels by people', 'labels by a model', or the mix. Every output that rests on labels repeats this."""
    sources = Counter(label.source for label in labels)
    if len(sources) > 1:
        return f"mixed labels ({', '.join(f'{n:,} by {_MAKERS[source]}' for source, n in sorted(sources.items()))})"
    if "unstated" in sources:
        return "labels that do not say whether people or a model made them"
    return f"labels by {_MAKERS[next(iter(sources))]}" if sources else "no labels"


def by_raters(labels: Sequence[Label], raters: Sequence[str] | None) -> list[Label]:
    """The labels of these raters; of all, for None."""
    known = {label.rater for label in labels}
    if unknown := [rater for rater in raters or () if rater not in known]:
        raise InputError(f"No label is by the rater {unknown[0]!r}. {suggest(unknown[0], known)}")
    return [label for label in labels if raters is None or label.rater in raters]


def one_for_each_rater(labels: Iterable[Label]) -> list[Label]:
    """The labels of one subject. A row that is repeated counts once, and a rater with two opinions is an error."""
    kept: dict[str, Label] = {}
    for label in labels:
        first = kept.setdefault(label.rater, label)
        if first.score != label.score:
            raise InputError(
                f"{label.place}: {one_line(label.rater)!r} gives {label.score} here and {first.score} at "
                f"{first.place} for the same thing. Delete one of them."
            )
    return [kept[rater] for rater in sorted(kept)]


def join(run: Run, dimension: str, labels: Iterable[Label], earlier: Iterable[Run] = ()) -> Joined:
    """Sort the labels of `dimension` by what became of their subjects.

    `earlier` holds recorded versions of the set. They show whether the subject of a label with no `input` has ever
    been otherwise, and whether a fingerprint differs only because the rubric now sees other fields.
    """
    by_subject = defaultdict(list)
    for label in _checked(run, dimension, labels):
        by_subject[label.case, label.item].append(label)
    now = _subjects(run, dimension)
    history = [_subjects(version, dimension) for version in earlier]
    scored, unscored, stale = [], [], []
    for subject, seen in now.items():
        if not (given := by_subject.pop(subject, None)):
            continue
        before = [version[subject] for version in history if subject in version]
        fresh = one_for_each_rater(label for label in given if _still_holds(label, seen, before))
        # A rater who has labelled the new input has replaced their old label.
        stale += [label for label in given if all(label.rater != other.rater for other in fresh)]
        if fresh and seen[1].value is not None:
            scored.append(Labelled(*seen, fresh))
        elif fresh:
            unscored.append(Labelled(*seen, fresh))
    absent = [label for given in by_subject.values() for label in given]
    return Joined(scored=scored, unscored=unscored, stale=stale, absent=absent)


def _checked(run: Run, dimension: str, labels: Iterable[Label]) -> list[Label]:
    spec = run.evaluator(dimension).dimension
    mine = [label for label in labels if label.dimension == dimension]
    if mine and not spec.levels:
        raise InputError(f"{dimension} is a continuous measure, so it has no levels for labels to agree with.")
    problems = []
    for label in mine:
        if label.score not in spec.levels:
            levels = ", ".join(map(str, spec.levels))
            problems.append(f"{label.place}: {label.score} is not a level of {dimension}. Use one of {levels}.")
        elif (label.item is None) == (spec.scope == "item"):
            remedy = (
                "each item. Give the item's id" if label.item is None else f"a whole {spec.scope}. Leave item empty"
            )
            problems.append(f"{label.place}: {dimension} is judged for {remedy}.")
    if problems:
        raise InputError(*problems)
    return mine


def _subjects(run: Run, dimension: str) -> Mapping[Subject, Seen]:
    """An item that a list repeats is one subject, judged where it first appears."""
    found: dict[Subject, Seen] = {}
    for result in run:
        if scores := result.dimensions.get(dimension):
            for judgment in scores.judgments:
                found.setdefault((result.request.id, judgment.item), (result.request, judgment))
    return found


def _still_holds(label: Label, now: Seen, before: Sequence[Seen]) -> bool:
    if label.input is None:
        return all(_unchanged(then, now) for then in before)
    # A judgment that saw no evidence cannot contradict a label; it is reported as unscored.
    if now[1].input in (label.input, None):
        return True
    return any(then[1].input == label.input and _unchanged(then, now) for then in before)


def _unchanged(then: Seen, now: Seen) -> bool:
    return then[1].input == now[1].input or _content(*then) == _content(*now)


def _content(request: Request, judgment: Judgment) -> object:
    """All that any rubric could show of a subject."""
    item = next((item for item in request.items if item.id == judgment.item), None)
    return context_fingerprint(request), item or list_fingerprint(request)


def left_out(joined: Joined) -> list[str]:
    """A sentence for each kind of label that the figures do not rest on."""
    lines = []
    if changed := [label for label in joined.stale if label.input]:
        lines.append(f"The input has changed since {count(len(changed), 'label')} saw it ({_places(changed)}).")
    if doubtful := [label for label in joined.stale if not label.input]:
        lines.append(
            f"The input of {count(len(doubtful), 'label')} has changed since a recorded version, and with no `input` "
            f"fingerprint nothing says which one the rater saw ({_places(doubtful)})."
        )
    if joined.unscored:
        judgments = [labelled.judgment for labelled in joined.unscored]
        why = Counter("fallback judge" if j.fallback else j.cause or j.status for j in judgments)
        causes = ", ".join(f"{n:,} {cause}" for cause, n in why.most_common())
        lines.append(f"No score for {count(len(judgments), 'labelled judgment')}: {causes}.")
    if joined.absent:
        lines.append(
            f"Left out: {count(len(joined.absent), 'label')} for requests or items that are not in this run "
            f"({_places(joined.absent)})."
        )
    return lines


def _places(labels: Sequence[Label]) -> str:
    places = list(dict.fromkeys(label.place or label.case for label in labels))
    return ", ".join(places[:3]) + (", …" if len(places) > 3 else "")

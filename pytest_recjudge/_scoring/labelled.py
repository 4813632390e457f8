"""Labels joined to the judgments that they are about."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median_low
from typing import NamedTuple

from .._model.errors import InputError, suggest
from .._model.judgment import Judgment
from .._model.labels import Label, spelling_key
from .._model.learnt import TRAINED_ON
from .._model.request import Request, cluster_of, context_fingerprint, list_fingerprint
from .._model.text import count, one_line
from .._stats.agreement import Pair
from .run import BaseRun

Subject = tuple[str, str | None]
_MAKERS = {"human": "people", "model": "a model", "unstated": "an unstated source"}


class Seen(NamedTuple):
    request: Request
    judgment: Judgment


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
    def title(self) -> str:
        """What a person knows the subject by: its item's title, or those of its list."""
        items = [item for item in self.request.items if self.judgment.item in (None, item.id)]
        return " | ".join(item.title or item.text or item.id for item in items)

    @property
    def cluster(self) -> str:
        return cluster_of(self.request)

    @property
    def level(self) -> int:
        """The judge's, where it gave one."""
        assert self.judgment.value is not None
        return round(self.judgment.value)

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
    #: Labels of inputs that the judge was trained on.
    trained_on: Sequence[Label] = ()
    #: Labels that were picked for training, and so are no random sample.
    train_only: Sequence[Label] = ()

    @property
    def labels(self) -> list[Label]:
        """Those that are compared."""
        return [label for labelled in self.scored for label in labelled.labels]

    def pairs(self, rater: str | None = None) -> list[Pair]:
        """The judge against each label. No vote is taken, so the figures compare with those among the raters."""
        pairs = []
        for labelled in self.scored:
            for label in labelled.labels:
                if rater in (None, label.rater):
                    pairs.append(Pair(label.score, labelled.level, labelled.cluster))
        return pairs


def consensus(labels: Sequence[Label]) -> int | None:
    """The score that more than half of the raters gave."""
    scores = [label.score for label in labels]
    middle = median_low(scores)
    return middle if 2 * scores.count(middle) > len(scores) else None


def provenance(labels: Iterable[Label]) -> str:
    """'labels by people', 'labels by a model', or the mix. Every output that rests on labels repeats this."""
    sources = Counter(label.source for label in labels)
    if not sources:
        return "no labels"
    if len(sources) > 1:
        parts = [f"{n:,} by {_MAKERS[source]}" for source, n in sorted(sources.items())]
        return f"mixed labels ({', '.join(parts)})"
    (source,) = sources
    if source == "unstated":
        return "labels that do not say whether people or a model made them"
    return f"labels by {_MAKERS[source]}"


def by_raters(labels: Sequence[Label], raters: Sequence[str] | None) -> list[Label]:
    """The labels of these raters; of all, for None."""
    if raters is None:
        return list(labels)
    known = {spelling_key(label.rater): label.rater for label in labels}
    for rater in raters:
        if spelling_key(rater) not in known:
            raise InputError(f"No label is by the rater {rater!r}. {suggest(rater, known.values())}")
    wanted = {spelling_key(rater) for rater in raters}
    return [label for label in labels if spelling_key(label.rater) in wanted]


def of_dimension(labels: Iterable[Label], dimension: str) -> list[Label]:
    """Its labels, however their file spells it: 'Interest Match' is interest_match."""
    wanted = spelling_key(dimension)
    mine = []
    for label in labels:
        if label.dimension == dimension:
            mine.append(label)
        elif spelling_key(label.dimension) == wanted:
            mine.append(replace(label, dimension=dimension))
    return mine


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


def join(run: BaseRun, dimension: str, labels: Iterable[Label], earlier: Iterable[BaseRun] = ()) -> Joined:
    """Sort the labels of `dimension` by what became of their subjects, keeping apart those that may not measure.

    `earlier` holds recorded versions of the set. They show whether the subject of a label with no `input` has ever
    been otherwise, and whether a fingerprint differs only because the rubric now sees other fields.
    """
    measuring, train_only = [], []
    for label in _checked(run, dimension, labels):
        if label.train_only:
            train_only.append(label)
        else:
            measuring.append(label)
    current, stale, absent = current_labels(run, dimension, measuring, earlier)
    scored, unscored = [], []
    trained_on: list[Label] = []
    for labelled in current:
        detail = labelled.judgment.detail or {}
        if labelled.judgment.value is None:
            unscored.append(labelled)
        elif detail.get(TRAINED_ON):
            trained_on += labelled.labels
        else:
            scored.append(labelled)
    return Joined(
        scored=scored, unscored=unscored, stale=stale, absent=absent, trained_on=trained_on, train_only=train_only
    )


def current_labels(
    run: BaseRun, dimension: str, labels: Iterable[Label], earlier: Iterable[BaseRun] = ()
) -> tuple[list[Labelled], list[Label], list[Label]]:
    """The labels that hold for the run's inputs, those that are stale, and those whose subject is absent."""
    by_subject = defaultdict(list)
    for label in _checked(run, dimension, labels):
        by_subject[label.case, label.item].append(label)
    history = [_subjects(version, dimension) for version in earlier]
    current, stale = [], []
    for subject, seen in _subjects(run, dimension).items():
        given = by_subject.pop(subject, [])
        if not given:
            continue
        before = [version[subject] for version in history if subject in version]
        fresh = one_for_each_rater(label for label in given if _still_holds(label, seen, before))
        # A rater who has labelled the new input has replaced their old label.
        up_to_date = {label.rater for label in fresh}
        stale += [label for label in given if label.rater not in up_to_date]
        if fresh:
            current.append(Labelled(*seen, fresh))
    absent = [label for given in by_subject.values() for label in given]
    return current, stale, absent


def _checked(run: BaseRun, dimension: str, labels: Iterable[Label]) -> list[Label]:
    spec = run.evaluator(dimension).dimension
    mine = of_dimension(labels, dimension)
    if mine and not spec.levels:
        raise InputError(f"{dimension} is a continuous measure, so it has no levels for labels to agree with.")
    problems = []
    for label in mine:
        if label.score not in spec.levels:
            levels = ", ".join(map(str, spec.levels))
            problems.append(f"{label.place}: {label.score} is not a level of {dimension}. Use one of {levels}.")
        elif spec.scope == "item" and label.item is None:
            problems.append(f"{label.place}: {dimension} is judged for each item. Give the item's id.")
        elif spec.scope != "item" and label.item is not None:
            problems.append(f"{label.place}: {dimension} is judged for a whole {spec.scope}. Leave item empty.")
    if problems:
        raise InputError(*problems)
    return mine


def _subjects(run: BaseRun, dimension: str) -> Mapping[Subject, Seen]:
    """An item that a list repeats is one subject, judged where it first appears."""
    found: dict[Subject, Seen] = {}
    for result in run:
        if dimension in result:
            for judgment in result[dimension].judgments:
                if judgment.draw is None:
                    found.setdefault((result.request.id, judgment.item), Seen(result.request, judgment))
    return found


def _still_holds(label: Label, now: Seen, before: Sequence[Seen]) -> bool:
    if label.input is None:
        return all(_unchanged(then, now) for then in before)
    # A judgment that saw no evidence cannot contradict a label; it is reported as unscored.
    if now.judgment.input in (label.input, None):
        return True
    return any(then.judgment.input == label.input and _unchanged(then, now) for then in before)


def _unchanged(then: Seen, now: Seen) -> bool:
    return then.judgment.input == now.judgment.input or _content(*then) == _content(*now)


def _content(request: Request, judgment: Judgment) -> object:
    """All that any rubric could show of a subject."""
    item = next((item for item in request.items if item.id == judgment.item), None)
    return context_fingerprint(request), item or list_fingerprint(request)


def left_out(joined: Joined) -> list[str]:
    """A sentence for each kind of label that the figures do not rest on."""
    lines = []
    changed = [label for label in joined.stale if label.input]
    doubtful = [label for label in joined.stale if not label.input]
    if changed:
        lines.append(f"The input has changed since {count(len(changed), 'label')} saw it ({_places(changed)}).")
    if doubtful:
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
    if joined.trained_on:
        lines.append(
            f"Left out: {count(len(joined.trained_on), 'label')} of inputs that this judge was trained on. "
            "`recjudge review --unlabelled` draws a fresh sample to measure it with."
        )
    if joined.train_only:
        lines.append(
            f"Left out: {count(len(joined.train_only), 'label')} picked for training, which is no random sample "
            f"({_places(joined.train_only)})."
        )
    return lines


def _places(labels: Sequence[Label]) -> str:
    places = list(dict.fromkeys(label.place or label.case for label in labels))
    return ", ".join(places[:3]) + (", …" if len(places) > 3 else "")

"""The review page: blind labels for a sample of judgments, or marks for those that a new evaluator moved."""

import string
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from random import Random
from typing import Any

from .._files.labels import LABEL_COLUMNS
from .._files.reviews import REVIEW_COLUMNS
from .._files.writing import write_text
from .._model.evaluator import DimensionSpec, Evaluator
from .._model.fingerprint import fingerprint
from .._model.judgment import Judgment
from .._model.labels import Label, Review, change_fingerprint, spelling_key
from .._model.request import Request
from .._model.settings import review_stem
from .._scoring.marks import DistinctMove, distinct_moves
from .._scoring.rescoring import moved_judgments
from .._scoring.run import BaseRun
from .._tables.cells import guarded
from .page import render_page
from .review_cards import Cards, language_of, rubric_of
from .thumbnails import Thumbnails

_SCRIPTS = ("words", "csv", "cards", "progress", "notices", "people", "desk")
_TITLES = {
    "label": {"en": "Label {}", "zh": "标注 {}"},
    "changes": {"en": "Review {}", "zh": "复核 {}"},
}

Subject = tuple[str, str | None]


@dataclass(frozen=True)
class MovedScore:
    """One subject of `request` under two evaluators."""

    request: Request
    old: Judgment
    new: Judgment
    old_evaluator: Evaluator
    new_evaluator: Evaluator


def stratified_sample(
    run: BaseRun, dimension: str, size: int, seed: int, skip: Collection[Subject] = ()
) -> list[Judgment]:
    """Scored judgments of distinct inputs in a random order, with each score in its true proportion.

    Equal shares would flatter the judge: its zeros, over-sampled, would hide the zeros that it missed.
    """
    pool = _one_of_each_input(run[dimension].judgments, skip)
    random = Random(f"{seed}:{dimension}")
    random.shuffle(pool)
    if len(pool) > size:
        pool.sort(key=lambda judgment: judgment.value or 0)
        start = random.randrange(len(pool))
        pool = [pool[(start + n * len(pool)) // size] for n in range(size)]
        random.shuffle(pool)
    return pool


def _one_of_each_input(judgments: Sequence[Judgment], skip: Collection[Subject]) -> list[Judgment]:
    """An input that many requests show is one question. One that is skipped in any of them is skipped in all."""
    seen_inputs = {judgment.input for judgment in judgments if (judgment.case, judgment.item) in skip}
    seen_subjects = set(skip)
    found = []
    for judgment in judgments:
        subject = judgment.case, judgment.item
        is_repeat = subject in seen_subjects or (judgment.input is not None and judgment.input in seen_inputs)
        seen_subjects.add(subject)
        if judgment.value is not None and not is_repeat:
            seen_inputs.add(judgment.input)
            found.append(judgment)
    return found


def changes(baseline: BaseRun, rejudged: BaseRun, dimension: str) -> Iterator[MovedScore]:
    """The moves that the regression gate asks a reviewer about."""
    evaluators = baseline.evaluator(dimension), rejudged.evaluator(dimension)
    for old, new in moved_judgments(dimension, baseline, rejudged):
        yield MovedScore(rejudged.results[new.case].request, old, new, *evaluators)


def write_labelling_page(
    path: Path,
    run: BaseRun,
    sample: Sequence[Judgment],
    *,
    folder: str,
    rater: str,
    labels: Sequence[Label] = (),
    train_only: bool = False,
    root: Path = Path(),
) -> None:
    """Nothing that the judge said enters the page: no score, reason, source or order. Of `labels`, only the rater's."""
    own = {}
    for label in labels:
        if (spelling_key(label.rater), label.source, label.train_only) == (spelling_key(rater), "human", train_only):
            own[label.case, label.item, label.dimension, label.input] = label

    specs = {name: run.evaluator(name).dimension for name in sorted({judgment.dimension for judgment in sample})}
    requests = [run.results[judgment.case].request for judgment in sample]
    maker = Cards(root)
    cards = []
    for judgment, request in zip(sample, requests, strict=True):
        card = maker.card(specs[judgment.dimension], request, judgment, {"input": judgment.input})
        given = own.get((judgment.case, judgment.item, judgment.dimension, judgment.input))
        card["filed"] = [_filed(rater, given.score, "", given.place)] if given else []
        cards.append(card)

    work = {
        "mode": "label",
        "columns": LABEL_COLUMNS,
        "fields": {"answer": "score", "person": "rater"},
        "fixed": {"source": "human"},
        "person": rater,
        "file": run.set,
        "folder": folder,
        "cards": cards,
    }
    if train_only:
        work["columns"] = [*LABEL_COLUMNS, "use"]
        work["fixed"] = {"source": "human", "use": "train"}
        work["file"] = f"{run.set}-uncertain"
    _write(path, run.set, work, list(specs.values()), requests, maker.thumbnails)


def write_changes_page(
    path: Path,
    old: str,
    new: str,
    found: Sequence[MovedScore],
    marks: Sequence[Review],
    *,
    folder: str,
    rater: str,
    root: Path = Path(),
) -> int:
    """Returns the number of cards."""
    moves = distinct_moves([(change.old, change.new) for change in found], marks)
    maker = Cards(root)
    work = {
        "mode": "changes",
        "columns": REVIEW_COLUMNS,
        "fields": {"answer": "mark", "person": "reviewer"},
        "fixed": {},
        "person": rater,
        "file": review_stem(old, new),
        "folder": folder,
        "cards": [_change_card(maker, found[move.places[0]], move, old, new) for move in moves],
    }
    specs = [change.new_evaluator.dimension for change in found]
    _write(path, f"{old} → {new}", work, specs, [change.request for change in found], maker.thumbnails)
    return len(moves)


def _write(
    path: Path,
    about: str,
    work: dict[str, Any],
    specs: Sequence[DimensionSpec],
    requests: Sequence[Request],
    thumbnails: Thumbnails,
) -> None:
    distinct_specs = {spec.fingerprint: spec for spec in specs}
    work["rubrics"] = {key: rubric_of(spec) for key, spec in distinct_specs.items()}
    # Progress is kept under this id, so it outlives the file for as long as the work is the same.
    work["id"] = fingerprint([work["file"], [card["row"] for card in work["cards"]]])
    # The page copies these cells into its file. Typed text it guards by the first character, as `guarded` would.
    for card in work["cards"]:
        card["cells"] = {column: guarded(text) for column, text in card["row"].items() if text is not None}
    work["guarded_starts"] = [start for start in string.punctuation if guarded(start + "a") != start + "a"]
    # When the project's answers were read. What a browser kept from an earlier page gives way to them.
    has_answers = any(card["filed"] for card in work["cards"])
    work["read_at"] = time.time() if has_answers or work["mode"] == "changes" else 0
    language = language_of(distinct_specs.values(), requests)
    page = render_page(
        "review.html",
        title=_TITLES[work["mode"]][language].format(about),
        assets=["pictures.js", "review/review.css", *(f"review/{name}.js" for name in _SCRIPTS)],
        data=[("work", work), *thumbnails.blocks()],
        language=language,
    )
    write_text(path, page)


def _change_card(maker: Cards, change: MovedScore, move: DistinctMove, old: str, new: str) -> dict[str, Any]:
    binding = {"judgment": change_fingerprint(change.old, change.new)}
    card = maker.card(change.new_evaluator.dimension, change.request, change.new, binding)
    card["sides"] = [_side(old, change.old, change.old_evaluator), _side(new, change.new, change.new_evaluator)]
    card["occurrences"] = len(move.places)
    card["filed"] = [_filed(mark.reviewer, mark.mark, mark.note, mark.place) for mark in move.holding]
    card["disputed"] = move.is_disputed
    if move.lapsed and not move.holding:
        last = move.lapsed[-1]
        card["lapsed"] = _filed(last.reviewer, last.mark, last.note, last.place)
        card["lapsed"]["scores"] = _scores_marked(last, change)
    return card


def _filed(person: str, answer: str | int, note: str, place: str) -> dict[str, Any]:
    """An answer that the project holds, with the name of its file."""
    return {"person": person, "answer": answer, "note": note, "file": Path(place.rpartition(":")[0]).name}


def _scores_marked(mark: Review, change: MovedScore) -> tuple[int, int] | None:
    """The old and new level that a lapsed mark was about. None where no levels fit it, as after a change of input."""
    for before, after in product(change.old_evaluator.dimension.levels, change.new_evaluator.dimension.levels):
        if mark.judgment == change_fingerprint(replace(change.old, score=before), replace(change.new, score=after)):
            return before, after
    return None


def _side(version: str, judgment: Judgment, evaluator: Evaluator) -> dict[str, Any]:
    levels, judge = evaluator.dimension.levels, evaluator.judge
    return {
        "version": version,
        "score": judgment.score,
        "meaning": next((meaning for level, meaning in levels.items() if level == judgment.score), None),
        "reason": judgment.reason,
        "judge": None if judgment.source == "rule" or judge is None else f"{judge.name} ({judge.model})",
    }

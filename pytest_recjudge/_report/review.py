"""The review page: blind labels for a sample of judgments, or marks for those that a new evaluator moved."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

from .._files.labels import LABEL_COLUMNS, REVIEW_COLUMNS
from .._files.writing import write_text
from .._judging.evidence import subjects
from .._judging.prompts import within
from .._model.evaluator import DimensionSpec, Evaluator
from .._model.fingerprint import fingerprint
from .._model.judgment import Judgment
from .._model.labels import Review, change_fingerprint
from .._model.request import Request, sparse
from .._model.rubric import Rubric
from .._model.run import Run
from .._scoring.rescoring import moved_judgments
from .page import render_page


@dataclass(frozen=True)
class Change:
    """One subject of `request` under two evaluators."""

    request: Request
    old: Judgment
    new: Judgment
    old_evaluator: Evaluator
    new_evaluator: Evaluator


def stratified_sample(
    run: Run, dimension: str, size: int, seed: int, skip: Collection[tuple[str, str | None]] = ()
) -> list[Judgment]:
    """Scored judgments in a random order, with each score in its true proportion.

    Equal shares would flatter the judge: its zeros, over-sampled, would hide the zeros that it missed.
    """
    first: dict[tuple[str, str | None], Judgment] = {}
    for judgment in run[dimension].judgments:
        first.setdefault((judgment.case, judgment.item), judgment)
    pool = [judgment for subject, judgment in first.items() if judgment.value is not None and subject not in skip]
    random = Random(f"{seed}:{dimension}")
    random.shuffle(pool)
    if len(pool) > size:
        pool.sort(key=lambda judgment: judgment.value or 0)
        start = random.randrange(len(pool))
        pool = [pool[(start + n * len(pool)) // size] for n in range(size)]
        random.shuffle(pool)
    return pool


def changes(baseline: Run, rejudged: Run, dimension: str) -> Iterator[Change]:
    """The moves that the regression gate asks a reviewer about."""
    evaluators = baseline.evaluator(dimension), rejudged.evaluator(dimension)
    for old, new in moved_judgments(dimension, baseline, rejudged):
        yield Change(rejudged.results[new.case].request, old, new, *evaluators)


def write_labelling_page(path: Path, run: Run, sample: Sequence[Judgment], *, folder: str, rater: str) -> None:
    """Nothing that the judge said enters the page: no score, reason, source or order."""
    specs = {name: run.evaluator(name).dimension for name in {judgment.dimension for judgment in sample}}
    cards = [
        _card(specs[judgment.dimension], run.results[judgment.case].request, judgment, {"input": judgment.input})
        for judgment in sample
    ]
    work = {
        "mode": "label",
        "columns": LABEL_COLUMNS,
        "fields": {"answer": "score", "person": "rater"},
        "fixed": {"source": "human"},
        "person": rater,
        "file": run.set,
        "folder": folder,
        "rubrics": {spec.fingerprint: _rubric(spec) for _, spec in sorted(specs.items())},
        "cards": cards,
        "kept": [],
    }
    _write(path, f"Label {run.set}", work)


def write_changes_page(
    path: Path, old: str, new: str, found: Sequence[Change], marks: Sequence[Review], *, folder: str, rater: str
) -> None:
    """The saved file replaces the project's, so it carries over every one of `marks`."""
    by_subject = defaultdict(list)
    for mark in marks:
        by_subject[mark.case, mark.item, mark.dimension].append(mark)
    cards, shown = [], set()
    for change in found:
        judgment, print_ = change.new, change_fingerprint(change.old, change.new)
        card = _card(change.new_evaluator.dimension, change.request, judgment, {"judgment": print_})
        card["sides"] = [_side(old, change.old, change.old_evaluator), _side(new, judgment, change.new_evaluator)]
        about = by_subject[judgment.case, judgment.item, judgment.dimension]
        if earlier := next((m for m in about if m.set in (None, judgment.set) and m.judgment in (None, print_)), None):
            card["earlier"] = {"answer": earlier.mark, "note": earlier.note, "person": earlier.reviewer}
            shown.add(earlier)
        cards.append(card)
    work = {
        "mode": "changes",
        "columns": REVIEW_COLUMNS,
        "fields": {"answer": "mark", "person": "reviewer"},
        "fixed": {},
        "person": rater,
        "file": f"{old}..{new}",
        "folder": folder,
        "rubrics": {(spec := change.new_evaluator.dimension).fingerprint: _rubric(spec) for change in found},
        "cards": cards,
        "kept": [{column: getattr(mark, column) for column in REVIEW_COLUMNS} for mark in marks if mark not in shown],
    }
    _write(path, f"Review {old} → {new}", work)


def _write(path: Path, title: str, work: dict[str, Any]) -> None:
    # Progress is kept under this id, so it outlives the file for as long as the work is the same.
    work["id"] = fingerprint([work["file"], [card["row"] for card in work["cards"]]])
    assets = ["review/review.css", "review/csv.js", "review/cards.js", "review/desk.js"]
    write_text(path, render_page("review.html", title=title, assets=assets, data={"work": work}))


def _card(spec: DimensionSpec, request: Request, judgment: Judgment, binding: dict[str, Any]) -> dict[str, Any]:
    row = {name: getattr(judgment, name) for name in ("set", "case", "item", "dimension")}
    evidence, cut = _evidence(spec, request, judgment)
    return {"row": row | binding, "rubric": spec.fingerprint, "evidence": evidence, "cut": cut}


def _evidence(spec: DimensionSpec, request: Request, judgment: Judgment) -> tuple[dict[str, Any], list[str]]:
    """What the judge was shown. A dimension that is written in code does not say, so it gets all that it could see."""
    if spec.rubric is None:
        seen = sparse(request)
        # Generations are judged against their truth. That of a list is held out.
        names = ("time", "query", "user", "items") if request.generations is None else ("truth", "generations")
        shown: dict[str, Any] = {name: seen[name] for name in names if name in seen}
        if judgment.position:
            shown["item"] = shown.pop("items")[judgment.position - 1]
        return shown, []
    rubric = Rubric.model_validate(spec.rubric)
    shown, cut = within(rubric.limits, subjects(rubric, request)[(judgment.position or 1) - 1].evidence)
    return shown | ({"features": judgment.features} if judgment.features else {}), cut


def _rubric(spec: DimensionSpec) -> dict[str, Any]:
    fields = spec.rubric or {}
    return {
        "question": spec.question,
        "levels": list(spec.levels.items()),
        "guidance": fields.get("guidance", ""),
        "examples": fields.get("examples", []),
    }


def _side(version: str, judgment: Judgment, evaluator: Evaluator) -> dict[str, Any]:
    levels, judge = evaluator.dimension.levels, evaluator.judge
    return {
        "version": version,
        "score": judgment.score,
        "meaning": next((meaning for level, meaning in levels.items() if level == judgment.score), None),
        "reason": judgment.reason,
        "by": "a rule" if judgment.source == "rule" or judge is None else f"{judge.name} ({judge.model})",
    }

"""The requests of the HTML report, as JSON: a light row for each, and their judgments in blocks that load on demand."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from operator import attrgetter
from pathlib import Path
from typing import Any

from .._model.evaluator import Evaluator
from .._model.gate import GateResult
from .._model.judgment import Judgment
from .._model.request import Item, Request, sparse
from .._model.rubric import Rubric
from .._rubrics.evidence import declared_absence
from .._rubrics.prompts import instructions_of, show_prompts
from .._scoring.pairing import is_fault
from .._scoring.run import Result, Scores
from .._scoring.statistics import scores_requests
from .._stats.interval import TINY
from .figures import scale_figures
from .list_faults import InspectedList, inspect, new_faults
from .thumbnails import Thumbnails
from .views import NO_ARM, View, compared_with, evaluators_of

REQUESTS_IN_BLOCK = 100
#: Prompts outweigh all else. A report with more judgments than this keeps those of its worst requests.
MOST_PROMPTS = 20_000
#: Pictures are kept for those same requests, worst first, until their copies fill this much of the page.
MOST_PICTURE_CHARACTERS = 12_000_000
_THUMBNAIL_SIDE = 200
#: A judgment is sent as a row of these, and a dict of whichever rare fields it has.
USUAL = ("item", "position", "status", "score", "reason", "source")
_RARE = ("cause", "features", "detail", "steps", "cut", "reply", "fallback", "draw")
_read_usual, _read_rare = attrgetter(*USUAL), attrgetter(*_RARE)
#: By side and request: its list, and then those of its further draws.
_Lists = dict[tuple[str, str], list[InspectedList]]


class Evidence:
    """`evaluators` holds what many judgments share, and is complete once the blocks are made."""

    def __init__(self, views: Sequence[View], gates: Sequence[GateResult], root: Path) -> None:
        self.evaluators: dict[str, dict[str, Any]] = {}
        self._rubrics: dict[str, Rubric | None] = {}
        self._views = views
        self._thumbnails = Thumbnails(root, side=_THUMBNAIL_SIDE, most_characters=MOST_PICTURE_CHARACTERS)
        self._gates: defaultdict[tuple[str, str, str | None], list[GateResult]] = defaultdict(list)
        for gate in gates:
            self._gates[gate.set, gate.run, gate.case].append(gate)

    def blocks(self) -> Iterator[tuple[str, Any]]:
        for index, view in enumerate(self._views):
            cases = [*view.run.results, *view.pairing.dropped]
            dimensions = view.run.dimensions
            lists = _inspected(view)
            rows = [self._row(view, case, dimensions) | _list_faults(view, case, lists) for case in cases]
            yield f"rows-{index}", rows
            yield f"search-{index}", [_searchable(view, case) for case in cases]
            worst = _worst(view, rows, MOST_PROMPTS // len(self._views))
            for case in worst:
                for reference in _pictures_of(view, case):
                    self._thumbnails.add(reference)
            in_full = set(worst)
            for start in range(0, len(cases), REQUESTS_IN_BLOCK):
                some = cases[start : start + REQUESTS_IN_BLOCK]
                block = [self._entry(view, case, lists, case in in_full) for case in some]
                yield f"requests-{index}-{start // REQUESTS_IN_BLOCK}", block
        yield from self._thumbnails.blocks()

    def _row(self, view: View, case: str, dimensions: Sequence[str]) -> dict[str, Any]:
        result = view.run.results.get(case)
        request = (result or _sides(view, case)["before"]).request
        judgments = result.judgments if result else []
        unscored = [judgment for judgment in judgments if judgment.value is None]
        row = {
            "id": case,
            "user": request.user.id if request.user else None,
            "query": request.query,
            "arm": request.arm or (view.arms and NO_ARM),
            "tags": request.tags,
            "preview": " · ".join(item.title[:60] for item in request.items[:2] if item.title),
            "state": view.states.get(case),
            "error": result and result.error is not None,
            "failed": sum(not gate.passed for gate in self._gates[view.run.set, view.run.label, case]),
            "unscored": len(unscored),
            "faults": sum(map(is_fault, unscored)),
        }
        return {name: value for name, value in row.items() if value} | _row_figures(view, case, dimensions)

    def _entry(self, view: View, case: str, lists: _Lists, in_full: bool) -> dict[str, Any]:
        sides = _sides(view, case)
        gates = [gate for gate in self._gates[view.run.set, view.run.label, case] if gate.notes or not gate.passed]
        entry: dict[str, Any] = {"gates": [gate_words(gate) for gate in gates]}
        entry["pictures"] = {reference: self._thumbnails.find(reference) for reference in _pictures_of(view, case)}
        for side, result in sides.items():
            request = result.request
            # Histories are long, so a pair's one user is sent once.
            borrows = side == "before" and case in view.paired
            shown = sparse(request.model_copy(update={"user": None}) if borrows else request)
            shown.pop("catalog_rows", None)
            dimensions = {name: scores for name, scores in result.dimensions.items() if _has_news(scores)}
            entry[side] = {
                "request": shown,
                "borrows_user": borrows,
                "error": result.error,
                "in_full": in_full,
                "marks": [one.marks for one in lists[side, case]],
                "hits": [one.hits for one in lists[side, case]],
                "dimensions": {name: self._scores(request, one, in_full) for name, one in dimensions.items()},
            }
        return entry

    def _scores(self, request: Request, scores: Scores, in_full: bool) -> dict[str, Any]:
        evaluator = scores.evaluator
        if evaluator.fingerprint not in self.evaluators:
            self._meet(evaluator)
        rubric, shared = self._rubrics.get(evaluator.fingerprint), self.evaluators[evaluator.fingerprint]
        judgments = [(_read_usual(judgment), _rare(judgment)) for judgment in scores.judgments]
        if in_full:
            prompts = show_prompts(rubric, request, scores.judgments) if rubric and shared["instructions"] else []
            for (_, shown), judgment, prompt in zip_longest(judgments, scores.judgments, prompts):
                shown.update(input=judgment.input, key=judgment.key)
                if prompt and _went_to_a_judge(judgment):
                    shown["prompt"] = prompt.removeprefix(shared["instructions"])
        found: dict[str, Any] = {"evaluator": evaluator.fingerprint, "score": scores.score, "judgments": judgments}
        if request.unavailable:
            found["withheld"] = {path: declared_absence(request, path) for path in shared["paths"]}
        return found

    def _meet(self, evaluator: Evaluator) -> None:
        spec, judge = evaluator.dimension, evaluator.judge
        rubric = Rubric.model_validate(spec.rubric, extra="ignore") if spec.rubric else None
        self._rubrics[evaluator.fingerprint] = rubric
        self.evaluators[evaluator.fingerprint] = {
            **scale_figures(spec),
            "fingerprint": evaluator.fingerprint,
            "judge": judge and judge.to_json(),
            "paths": rubric.paths if rubric else [],
            "instructions": instructions_of(rubric, judge) if rubric else "",
        }


def _inspected(view: View) -> _Lists:
    keys, requests = [], []
    for side, run in (("before", view.baseline), ("now", view.run)):
        for result in run or ():
            request = result.request
            drawn = [request, *(request.model_copy(update={"items": items}) for items in request.draws)]
            keys += [(side, request.id)] * len(drawn)
            requests += drawn
    lists: _Lists = defaultdict(list)
    for key, inspected in zip(keys, inspect(requests), strict=True):
        lists[key].append(inspected)
    return lists


def _list_faults(view: View, case: str, lists: _Lists) -> dict[str, list[str]]:
    faults = new_faults(lists["before", case][0], lists["now", case][0]) if case in view.paired else []
    return {"list_faults": faults} if faults else {}


def _row_figures(view: View, case: str, dimensions: Sequence[str]) -> dict[str, Any]:
    """Beside a change stands the value that it was taken from, so that the row adds up."""
    scores: list[float | None] = []
    differences: list[float | None] = []
    partly_compared = {}
    sides = _sides(view, case)
    for name in dimensions:
        compared = view.pairs.get(name, {})
        if case not in compared:
            scores.append(_own_score(sides.get("now"), name))
            differences.append(None)
            continue
        before, after = compared[case]
        scores.append(after)
        differences.append(after - before if abs(after - before) > TINY else 0.0)
        own = (_own_score(sides[side], name) or 0.0 for side in ("before", "now"))
        if any(abs(alone - paired) > TINY for alone, paired in zip(own, (before, after), strict=True)):
            partly_compared[name] = {"before": before, "now": after}

    figures: dict[str, Any] = {"scores": scores}
    if view.pairs:
        figures["differences"] = differences
    if partly_compared:
        figures["partly_compared"] = partly_compared
    return figures


def _own_score(result: Result | None, dimension: str) -> float | None:
    if result is None or dimension not in result:
        return None
    return result[dimension].score


def _has_news(scores: Scores) -> bool:
    """A metric of the whole set has nothing to say of one request, unless it could not count it."""
    return scores_requests(scores.evaluator.dimension) or all(one.score is None for one in scores.judgments)


def _went_to_a_judge(judgment: Judgment) -> bool:
    return judgment.source == "model" or judgment.cause not in (None, "rule_error")


def gate_words(gate: GateResult) -> dict[str, Any]:
    """Links lead to `baseline`, which may be `recorded` as it scores today."""
    words = {name: value for name, value in vars(gate).items() if name != "data"}
    return words | {"baseline": compared_with(gate), "recorded": gate.baseline}


def _sides(view: View, case: str) -> dict[str, Result]:
    runs = {"before": view.baseline, "now": view.run}
    return {name: run.results[case] for name, run in runs.items() if run is not None and case in run.results}


def _items_of(view: View, case: str) -> list[Item]:
    """Of every list on either side."""
    items = []
    for result in _sides(view, case).values():
        for drawn in (result.request.items, *result.request.draws):
            items += drawn
    return items


def _pictures_of(view: View, case: str) -> list[str]:
    return [reference for item in _items_of(view, case) for reference in item.images]


def _rare(judgment: Judgment) -> dict[str, Any]:
    values = _read_rare(judgment)
    return {name: value for name, value in zip(_RARE, values, strict=True) if value is not None} if any(values) else {}


def _searchable(view: View, case: str) -> dict[str, str]:
    """For each kind of field, its distinct values on both sides, one a line."""
    requests = [result.request for result in _sides(view, case).values()]
    items = _items_of(view, case)
    fields: dict[str, Sequence[str | None]] = {
        "request": [case],
        "user": [request.user.id for request in requests if request.user],
        "query": [request.query for request in requests],
        "arm": [request.arm for request in requests],
        "tag": [tag for request in requests for tag in request.tags],
        "title": [item.title for item in items],
        "category": [item.category for item in items],
        "author": [item.author for item in items],
        "item": [item.id for item in items],
    }
    return {kind: "\n".join(filter(None, dict.fromkeys(values))) for kind, values in fields.items() if any(values)}


def _worst(view: View, rows: Sequence[dict[str, Any]], judgments: int) -> list[str]:
    """As many requests as `judgments` allows, from the top of the table in each order that it offers."""

    def worst_first(column: str, index: int, lower_is_better: bool) -> list[str]:
        known = [row for row in rows if column in row and row[column][index] is not None]
        known.sort(key=lambda row: row[column][index], reverse=lower_is_better)
        return [row["id"] for row in known]

    orders = [[row["id"] for row in rows if flag in row] for flag in ("failed", "unscored", "list_faults")]
    for index, name in enumerate(view.run.dimensions):
        spec = evaluators_of(view.run, name)[0].dimension
        orders += [worst_first(column, index, spec.lower_is_better) for column in ("differences", "scores")]
    orders.append([row["id"] for row in rows])
    chosen: dict[str, None] = {}
    for case in (order[rank] for rank in range(len(rows)) for order in orders if rank < len(order)):
        if judgments <= 0:
            break
        if case not in chosen:
            chosen[case] = None
            judgments -= sum(len(result.judgments) for result in _sides(view, case).values())
    return list(chosen)

"""The requests of the HTML report, as JSON: a light row for each, and their judgments in blocks that load on demand."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from os.path import commonprefix
from typing import Any

from .._judging.prompts import show_prompt
from .._model.evaluator import Evaluator
from .._model.gate import Gate
from .._model.judgment import Judgment
from .._model.request import Request, sparse
from .._model.rubric import Rubric
from .._model.run import Result
from .figures import scale_figures
from .views import View

REQUESTS_IN_BLOCK = 100
#: Prompts outweigh all else. A report with more judgments than this keeps those of its worst requests.
MOST_PROMPTS = 20_000
_OCCASIONAL = ("cause", "features", "detail", "steps", "cut", "reply", "fallback")


class Evidence:
    """`evaluators` and `instructions` hold what many judgments share, and are complete once the blocks are made."""

    def __init__(self, views: Sequence[View], gates: Sequence[Gate]) -> None:
        self.evaluators: dict[str, dict[str, Any]] = {}
        self.instructions: dict[str, str] = {}
        self._views = views
        self._gates: defaultdict[tuple[str, str, str | None], list[Gate]] = defaultdict(list)
        for gate in gates:
            self._gates[gate.set, gate.run, gate.case].append(gate)

    def blocks(self) -> Iterator[tuple[str, Any]]:
        for index, view in enumerate(self._views):
            cases = [*view.run.results, *view.pairing.dropped]
            dimensions = view.run.dimensions
            rows = [self._row(view, case, dimensions) for case in cases]
            yield f"rows-{index}", rows
            yield f"search-{index}", [_searchable(view, case) for case in cases]
            in_full = _worst(view, rows, MOST_PROMPTS // len(self._views))
            for start in range(0, len(cases), REQUESTS_IN_BLOCK):
                block = [self._entry(view, case, case in in_full) for case in cases[start : start + REQUESTS_IN_BLOCK]]
                yield f"requests-{index}-{start // REQUESTS_IN_BLOCK}", block

    def _row(self, view: View, case: str, dimensions: Sequence[str]) -> dict[str, Any]:
        result = view.run.results.get(case)
        request = (result or _sides(view, case)["before"]).request
        scores = result.dimensions if result else {}
        differences = [found.by_case.get(case) if (found := view.differences.get(n)) else None for n in dimensions]
        row = {
            "id": case,
            "user": request.user and request.user.id,
            "query": request.query,
            "arm": request.arm,
            "tags": request.tags,
            "state": view.states.get(case),
            "error": result and result.error is not None,
            "failed": sum(not gate.passed for gate in self._gates[view.run.set, view.run.label, case]),
            "unscored": result and sum(judgment.value is None for judgment in result.judgments),
            "differences": view.differences and differences,
        }
        means = [scores[name].score if name in scores else None for name in dimensions]
        return {name: value for name, value in row.items() if value} | {"scores": means}

    def _entry(self, view: View, case: str, in_full: bool) -> dict[str, Any]:
        gates = [gate_words(gate) for gate in self._gates[view.run.set, view.run.label, case]]
        return {"gates": gates, **{name: self._side(result, in_full) for name, result in _sides(view, case).items()}}

    def _side(self, result: Result, in_full: bool) -> dict[str, Any]:
        dimensions = {}
        for name, scores in result.dimensions.items():
            evaluator = scores.evaluator
            if evaluator.fingerprint not in self.evaluators:
                self.evaluators[evaluator.fingerprint] = _evaluator(evaluator)
            judgments = [_judgment(judgment) for judgment in scores.judgments]
            for shown, judgment in zip(judgments, scores.judgments, strict=True) if in_full else ():
                prompt = self._prompt(evaluator, result.request, judgment)
                shown.update(input=judgment.input, key=judgment.key, prompt=prompt)
            dimensions[name] = {"evaluator": evaluator.fingerprint, "score": scores.score, "judgments": judgments}
        return {"request": sparse(result.request), "error": result.error, "in_full": in_full, "dimensions": dimensions}

    def _prompt(self, evaluator: Evaluator, request: Request, judgment: Judgment) -> tuple[int, str] | None:
        """How much of the evaluator's first prompt this one begins with, and the rest."""
        if judgment.source in ("rule", "embedded") or judgment.status not in ("scored", "judge_failed"):
            return None
        prompt = show_prompt(evaluator.dimension, request, judgment)
        if prompt is None:
            return None
        shared = len(commonprefix([self.instructions.setdefault(evaluator.fingerprint, prompt), prompt]))
        return shared, prompt[shared:]


def gate_words(gate: Gate) -> dict[str, Any]:
    return {name: value for name, value in vars(gate).items() if name != "data"}


def _sides(view: View, case: str) -> dict[str, Result]:
    runs = {"before": view.baseline, "now": view.run}
    return {name: run.results[case] for name, run in runs.items() if run is not None and case in run.results}


def _judgment(judgment: Judgment) -> dict[str, Any]:
    shown = {
        "item": judgment.item,
        "position": judgment.position,
        "status": judgment.status,
        "score": judgment.score,
        "reason": judgment.reason,
        "source": judgment.source,
    }
    for name in _OCCASIONAL:
        if (value := getattr(judgment, name)) is not None:
            shown[name] = value
    return shown


def _evaluator(evaluator: Evaluator) -> dict[str, Any]:
    rubric = evaluator.dimension.rubric
    return {
        **scale_figures(evaluator.dimension),
        "fingerprint": evaluator.fingerprint,
        "judge": evaluator.to_json()["judge"],
        "paths": Rubric.model_validate(rubric).paths if rubric else [],
    }


def _searchable(view: View, case: str) -> str:
    words: list[str | None] = [case]
    for result in _sides(view, case).values():
        request = result.request
        words += [request.user and request.user.id, request.query, request.arm, *request.tags]
        words += [word for item in request.items for word in (item.id, item.title, item.category, item.author)]
    return "\n".join(filter(None, dict.fromkeys(words))).lower()


def _worst(view: View, rows: Sequence[dict[str, Any]], judgments: int) -> set[str]:
    """As many requests as `judgments` allows, from the top of the table in each order that it offers."""

    def ranks(column: str, index: int) -> list[str]:
        known = [row for row in rows if column in row and row[column][index] is not None]
        return [row["id"] for row in sorted(known, key=lambda row: row[column][index])]

    columns = range(len(view.run.dimensions))
    orders = [[row["id"] for row in rows if flag in row] for flag in ("failed", "unscored", "id")]
    orders += [ranks(column, index) for column in ("differences", "scores") for index in columns]
    chosen: set[str] = set()
    for case in (order[rank] for rank in range(len(rows)) for order in orders if rank < len(order)):
        if judgments <= 0:
            break
        if case not in chosen:
            chosen.add(case)
            judgments -= sum(len(result.judgments) for result in _sides(view, case).values())
    return chosen

"""Results as JSON: one form for versions, reports and the trip between workers."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from .evaluator import Evaluator
from .judgment import Judgment
from .request import Request, sparse
from .run import Result, Scores

_IMPLIED = ("set", "case", "dimension")


def natural_order(name: str) -> tuple[list[tuple[int, str]], str]:
    """Puts v2 before v10."""
    parts = re.split(r"([0-9]+)", name)
    return [(len(part.lstrip("0")), part.lstrip("0")) if n % 2 else (0, part) for n, part in enumerate(parts)], name


def result_to_json(result: Result) -> dict[str, Any]:
    """Evaluators are named by fingerprint, and stored once beside the results."""
    dimensions = {
        name: {
            "evaluator": scores.evaluator.fingerprint,
            "judgments": [
                {field: value for field, value in judgment.to_json().items() if field not in _IMPLIED}
                for judgment in scores.judgments
            ],
        }
        for name, scores in result.dimensions.items()
    }
    error = {"error": result.error} if result.error else {}
    return {
        "set": result.set,
        "case": result.request.id,
        **error,
        "request": sparse(result.request),
        "dimensions": dimensions,
    }


def result_from_json(data: Mapping[str, Any], evaluators: Mapping[str, Evaluator]) -> Result:
    dimensions = {
        name: Scores(
            evaluators[stored["evaluator"]],
            [Judgment(set=data["set"], case=data["case"], dimension=name, **fields) for fields in stored["judgments"]],
        )
        for name, stored in data["dimensions"].items()
    }
    for scores in dimensions.values():
        scale = scores.evaluator.dimension
        if not scores.judgments or any(
            not scale.low <= j.score <= scale.high for j in scores.judgments if j.score is not None
        ):
            raise ValueError(f"{scale.name} has no judgment, or a score outside its scale")
    return Result(data["set"], Request.model_validate(data["request"]), dimensions, data.get("error"))


def evaluators_to_json(results: Iterable[Result]) -> dict[str, Any]:
    found = {scores.evaluator.fingerprint: scores.evaluator for r in results for scores in r.dimensions.values()}
    return {fingerprint: found[fingerprint].to_json() for fingerprint in sorted(found)}


def evaluators_from_json(data: Mapping[str, Any]) -> dict[str, Evaluator]:
    return {fingerprint: Evaluator.from_json(stored) for fingerprint, stored in data.items()}

"""Results as JSON: one form for versions, reports and the trip between workers."""

import marshal
import re
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from .._model.evaluator import Evaluator
from .._model.growth import known_fields
from .._model.judgment import FIELDS, Judgment
from .._model.request import Item, Request, sparse
from .run import Result, Scores

_NUMBER = re.compile(r"[0-9]+")
_STORED_FIELDS = [name for name in FIELDS if name not in ("set", "case", "dimension")]


def natural_order(name: str) -> str:
    """Puts v2 before v10. It is one string, since a large set's ids sort several times faster so than as lists."""
    return f"{_NUMBER.sub(_by_length, name)}\0\0{name}"


def _by_length(number: re.Match[str]) -> str:
    digits = number[0].lstrip("0")
    return f"\0{chr(min(len(digits) + 1, sys.maxunicode))}{digits}"


def judgments_to_json(judgments: Iterable[Judgment]) -> list[dict[str, Any]]:
    """Without the fields that their place implies."""
    return [judgment.to_json(_STORED_FIELDS) for judgment in judgments]


def judgment_from_json(row: Mapping[str, Any], **implied: Any) -> Judgment:
    return Judgment(**known_fields(Judgment, row), **implied)


class SharedItems:
    """Makes equal items of stored requests one object, since histories repeat the same few over and over."""

    def __init__(self) -> None:
        self._items: dict[bytes, Item] = {}

    def put_into(self, request: dict[str, Any]) -> None:
        for owner, field in ((request, "items"), (request.get("user") or {}, "history")):
            if owner.get(field):
                owner[field] = [self._item(entry) for entry in owner[field]]

    def _item(self, entry: dict[str, Any]) -> Item:
        # Quicker than JSON, and unlike equality it tells 1 from 1.0 and from True.
        key = marshal.dumps(entry, 2)
        if key not in self._items:
            self._items[key] = Item.model_validate(entry, extra="ignore")
        return self._items[key]


def request_from_json(data: dict[str, Any], shared: SharedItems | None = None) -> Request:
    """Of a request that the plugin wrote. In one that a user wrote, an unknown key is an error."""
    if shared:
        shared.put_into(data)
    return Request.model_validate(data, extra="ignore")


def scores_from_json(evaluator: Evaluator, rows: Iterable[Mapping[str, Any]], set_name: str, case: str) -> Scores:
    scale = evaluator.dimension
    judgments = [Judgment(set=set_name, case=case, dimension=scale.name, **known_fields(Judgment, row)) for row in rows]
    if not judgments:
        raise ValueError(f"{scale.name} has no judgment")
    for judgment in judgments:
        if judgment.score is not None and not scale.low <= judgment.score <= scale.high:
            raise ValueError(f"{scale.name} has the score {judgment.score}, which is no level of its scale")
    return Scores(evaluator, judgments)


def result_to_json(result: Result) -> dict[str, Any]:
    """Evaluators are named by fingerprint, and stored once beside the results."""
    data: dict[str, Any] = {"set": result.set, "case": result.request.id}
    if result.error:
        data["error"] = result.error
    data["request"] = sparse(result.request)
    data["dimensions"] = {
        name: {"evaluator": scores.evaluator.fingerprint, "judgments": judgments_to_json(scores.judgments)}
        for name, scores in result.dimensions.items()
    }
    return data


def result_from_json(data: Mapping[str, Any], evaluators: Mapping[str, Evaluator], shared: SharedItems) -> Result:
    dimensions = {}
    for name, stored in data["dimensions"].items():
        evaluator = evaluators[stored["evaluator"]]
        dimensions[name] = scores_from_json(evaluator, stored["judgments"], data["set"], data["case"])
    return Result(data["set"], request_from_json(data["request"], shared), dimensions, data.get("error"))


def evaluators_to_json(results: Iterable[Result]) -> dict[str, Any]:
    found = {scores.evaluator.fingerprint: scores.evaluator for r in results for scores in r.dimensions.values()}
    return {fingerprint: found[fingerprint].to_json() for fingerprint in sorted(found)}


def evaluators_from_json(data: Mapping[str, Any]) -> dict[str, Evaluator]:
    return {fingerprint: Evaluator.from_json(stored) for fingerprint, stored in data.items()}

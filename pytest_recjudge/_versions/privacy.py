"""A set that is kept out of git is recorded with nothing about its users.

What stays of a request is its list and its scores, under an id that is a hash of all that the recommender was
given. Only who holds the request itself can tell whose list it is.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from .._model.fingerprint import canonical, digest
from .._model.learnt import TAUGHT_BY, TRAINED_ON
from .._model.request import Request
from .._scoring.plain import AnyResult, Fields, PlainResult, as_plain, plain_request
from .._scoring.run import Result
from .lines import asked

#: A judge may quote the user.
_NO_REASON = "no reason is recorded, since the set is kept out of git"
#: Of a request. The id and the tags are then hashed.
_PUBLIC_FIELDS = frozenset({"id", "items", "ordered", "tags", "draws", "training_runs"})
#: Under these keys of an answer, text is about the judge or the list.
_PUBLIC_TEXT = frozenset({"served_model", "shown", "inputs", "warning", TAUGHT_BY, TRAINED_ON})


def private_id(request: Request | Fields) -> str:
    """Its first half is the same whatever the truth is."""
    fields = plain_request(request) if isinstance(request, Request) else request
    identity = canonical([fields["id"], asked(fields)])
    return f"{digest(identity)}-{digest(identity + canonical(fields.get('truth')), 8)}"


def private_tag(tag: str) -> str:
    return digest(tag, 8)


def concealed(result: AnyResult) -> PlainResult:
    plain = as_plain(result)
    request = plain.request
    anonymous = {name: value for name, value in request.items() if name in _PUBLIC_FIELDS}
    anonymous["id"] = private_id(request)
    if "tags" in request:
        # By which a marker's `tags` still finds the requests that left.
        anonymous["tags"] = [private_tag(tag) for tag in request["tags"]]
    if "catalog_rows" in request:
        listed = {item.id for items in (request.get("items", ()), *request.get("draws", ())) for item in items}
        if rows := {item: row for item, row in request["catalog_rows"].items() if item in listed}:
            anonymous["catalog_rows"] = rows
    dimensions = {
        name: (evaluator, [_concealed_judgment(judgment) for judgment in judgments])
        for name, (evaluator, judgments) in plain.dimensions.items()
    }
    return PlainResult(plain.set, anonymous, dimensions)


def _concealed_judgment(judgment: Mapping[str, Any]) -> Fields:
    kept: Fields = {}
    for name, value in judgment.items():
        if name == "reason":
            kept[name] = _NO_REASON
        elif name in ("detail", "steps"):
            if public := (concealed_answer if name == "detail" else concealed_answers)(value):
                kept[name] = public
        elif name not in ("features", "reply"):
            kept[name] = value
    return kept


def concealed_answers(answers: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """An answer that is no score, such as a summary, cannot do without its text, and is left out."""
    return {key: concealed_answer(answer) for key, answer in answers.items() if _stands_without_text(answer)}


def _stands_without_text(answer: Mapping[str, Any]) -> bool:
    return "score" in answer or concealed_answer(answer).keys() == answer.keys()


def concealed_answer(answer: Mapping[str, Any]) -> dict[str, Any]:
    kept = {}
    for name, value in answer.items():
        if name == "reason":
            kept[name] = _NO_REASON
        elif name != "behavior" and (name in _PUBLIC_TEXT or not _has_text(value)):
            kept[name] = value
    return kept


def _has_text(value: object) -> bool:
    if isinstance(value, Mapping):
        return any(_has_text(inner) for name, inner in value.items() if name not in _PUBLIC_TEXT)
    if isinstance(value, list | tuple):
        return any(map(_has_text, value))
    return isinstance(value, str)


def revealed(results: Iterable[Result], requests: Iterable[Request]) -> list[Result]:
    """Each result with its request, where that is among `requests`. The results are used up."""
    known = {}
    for request in requests:
        identity, _, truth = private_id(request).partition("-")
        known[identity] = request, truth
    found = []
    for result in results:
        identity, _, recorded_truth = result.request.id.partition("-")
        if identity in known:
            request, truth = known[identity]
            result = _with_request(result, request, same_truth=truth == recorded_truth)
        found.append(result)
    return found


def _with_request(result: Result, request: Request, *, same_truth: bool) -> Result:
    recorded = result.request
    history = {item.id for item in request.user.history or ()} if request.user else set()
    rows = {item: row for item, row in request.catalog_rows.items() if item in history}
    changes = {
        "items": recorded.items,
        "draws": recorded.draws,
        "training_runs": recorded.training_runs,
        "ordered": recorded.ordered,
        "catalog_rows": rows | recorded.catalog_rows,
        # The truth behind its scores is not known, and today's must not pass for it.
        "truth": request.truth if same_truth else None,
    }
    for judgment in result.judgments:
        judgment.case = request.id
    return Result(result.set, request.model_copy(update=changes), result.dimensions)

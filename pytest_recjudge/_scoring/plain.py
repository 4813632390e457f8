"""A result as plain dicts, which is what a version stores of it.

Tables give their results in this form, so that a recording makes no `Request` and no `Judgment`.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from .._model.evaluator import Evaluator
from .._model.request import Record, Request, User
from .run import BaseRun, Result, TabularResults
from .stored import judgments_to_json, request_from_json, scores_from_json

#: The fields of a request, a user or a judgment that differ from their defaults, in the order of their class.
Fields = dict[str, Any]


class PlainResult(NamedTuple):
    set: str
    #: Its user is plain too. Its items and times are not.
    request: Fields
    #: The evaluator and the judgments of each.
    dimensions: Mapping[str, tuple[Evaluator, Sequence[Mapping[str, Any]]]]


AnyResult = Result | PlainResult


def results_to_store(run: BaseRun) -> Sequence[AnyResult]:
    """Each in the form that is quicker to make. One that lacks a list or a score by a fault is never plain."""
    return run.results.to_store() if isinstance(run.results, TabularResults) else list(run)


def case_of(result: AnyResult) -> str:
    case: str = result.request.id if isinstance(result, Result) else result.request["id"]
    return case


def as_plain(result: AnyResult) -> PlainResult:
    if isinstance(result, PlainResult):
        return result
    dimensions = {name: (one.evaluator, judgments_to_json(one.judgments)) for name, one in result.dimensions.items()}
    return PlainResult(result.set, plain_request(result.request), dimensions)


def as_result(result: AnyResult) -> Result:
    if isinstance(result, Result):
        return result
    request = request_of(result.request)
    dimensions = {
        name: scores_from_json(evaluator, rows, result.set, request.id)
        for name, (evaluator, rows) in result.dimensions.items()
    }
    return Result(result.set, request, dimensions)


def fields_of(record: Record) -> Fields:
    """As `sparse` gives them, but several times quicker, and with users, items and times left as they are."""
    defaults = _defaults(type(record))
    return {name: value for name, value in vars(record).items() if value != defaults[name]}


def plain_request(request: Request) -> Fields:
    fields = fields_of(request)
    if request.user is not None:
        fields["user"] = fields_of(request.user)
    return fields


def request_of(fields: Fields) -> Request:
    """They were checked before, so only a time, or a field of a later release, takes pydantic's slower way."""
    if isinstance(fields.get("user"), dict):
        fields = fields | {"user": _blank_user().model_copy(update=fields["user"])}
    if "time" in fields or not fields.keys() <= _defaults(Request).keys():
        return request_from_json(fields)
    return _blank_request().model_copy(update=fields)


@cache
def _defaults(kind: type[Record]) -> Fields:
    return {name: field.get_default(call_default_factory=True) for name, field in kind.model_fields.items()}


@cache
def _blank_request() -> Request:
    return Request(id="blank")


@cache
def _blank_user() -> User:
    return User()

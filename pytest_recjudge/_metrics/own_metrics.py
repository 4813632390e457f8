"""`metric`: a user's own function as a dimension."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import partial
from numbers import Real
from typing import Any, Literal, overload

from .._dimensions.dimension import Grading
from .._model.calls import name_of, raised
from .._model.errors import InputError, suggest
from .._model.evaluator import DimensionSpec
from .._model.fingerprint import fingerprint
from .._model.judgment import Judgment, Status
from .._model.request import Request, context_fingerprint, list_fingerprint
from .._model.text import one_line
from .._scoring.sets import OwnFigure
from .._scoring.statistic import request_values
from .._scoring.statistics import own_figures
from .names import COUNTED, counted_mark, metric_spec

Behavior = Mapping[str, Mapping[str, float]]


class Unmeasured(Exception):
    """Why a request has no value. 'judge_failed' says that it should have had one."""

    def __init__(self, reason: str, status: Status = "missing_input") -> None:
        super().__init__(reason)
        self.status = status

    def fields(self) -> dict[str, Any]:
        cause = "rule_error" if self.status == "judge_failed" else None
        return {"status": self.status, "cause": cause, "reason": str(self)}


@dataclass(frozen=True, repr=False)
class OwnMetric:
    """What `metric` gives. It can still be called as the function that it holds."""

    spec: DimensionSpec
    function: Callable[[Any], Any]
    #: By request id. A live recommender's result has no behaviour, but a metric of a reranker wants the log's.
    logged: Mapping[str, Behavior] = field(default_factory=dict, compare=False)
    ids_suffice = True

    def __call__(self, subject: Any) -> Any:
        return self.function(subject)

    def __repr__(self) -> str:
        # The gates take it wherever they take a dimension's name.
        return self.spec.name

    @property
    def of_set(self) -> bool:
        return self.spec.statistic == "own"

    def with_behavior_of(self, requests: Sequence[Request]) -> "OwnMetric":
        return replace(self, logged={request.id: request.behavior for request in requests if request.behavior})

    async def grade(self, grading: Grading) -> list[Judgment]:
        if self.of_set and self.spec.fingerprint not in own_figures:
            own_figures[self.spec.fingerprint] = OwnFigure(self._figure_or_none)
        try:
            return [grading.judgment(status="scored", source="rule", **self._measure(grading.request))]
        except Unmeasured as why:
            return [grading.judgment(**why.fields())]

    def settled(self, request: Request) -> list[dict[str, Any]]:
        """Today's answer on a baseline's request, from which a gate sees that a helper or a data file has changed."""
        try:
            return [{"score": self._measure(request.model_copy(update={"draws": []}))["score"]}]
        except Unmeasured as why:
            return [why.fields()]

    def store_figure(self, judgment: Judgment, judged: Sequence[tuple[Request, Sequence[Judgment]]]) -> Judgment:
        """`judgment` with the figure of the whole set in its detail, or with why the function gave none."""
        own_figures[self.spec.fingerprint] = statistic = OwnFigure(self._figure)
        try:
            stored = statistic.to_store(request_values(judged))
        except Unmeasured as why:
            return replace(judgment, score=None, source=None, detail=None, **why.fields())
        finally:
            # From here on it is asked about parts of the set, by gates and reports that cannot take an exception.
            statistic.function = self._figure_or_none
        return replace(judgment, detail={**(judgment.detail or {}), **stored})

    def _measure(self, request: Request) -> dict[str, Any]:
        behavior = request.behavior or self.logged.get(request.id, {})
        seen = fingerprint(
            [context_fingerprint(request), list_fingerprint(request), behavior, request.arm, request.tags]
        )
        if self.of_set:
            detail = {"behavior": behavior} if behavior != request.behavior else None
            return {"score": counted_mark(self.spec), "reason": COUNTED, "input": seen, "detail": detail}
        # A copy, since a function that sorted the items would change what later dimensions see.
        given = request.model_copy(update={"behavior": behavior}).model_copy(deep=True)
        score, reason = self._answer(given)
        if score is None:
            raise Unmeasured(reason or f"{self.spec.name} returned None")
        return {"score": score, "reason": reason, "input": seen}

    def _figure(self, requests: list[Request]) -> float | None:
        figure, _ = self._answer(requests)
        return figure

    def _figure_or_none(self, requests: list[Request]) -> float | None:
        try:
            return self._figure(requests)
        except Unmeasured:
            return None

    def _answer(self, subject: Request | list[Request]) -> tuple[float | None, str]:
        """The function's number, and its reason if it gave one."""
        spec = self.spec
        try:
            answer = self.function(subject)
        except (Exception, SystemExit) as error:
            raise Unmeasured(f"{spec.name} {raised(error)}", "judge_failed") from None
        reason = ""
        if isinstance(answer, tuple) and len(answer) == 2 and isinstance(answer[1], str):
            answer, reason = answer
        if answer is None:
            return None, reason
        if getattr(answer, "ndim", None) == 0:
            answer = answer.item()
        returned = f"{spec.name} returned {one_line(repr(answer), 60)}"
        if not isinstance(answer, Real | Decimal) or not math.isfinite(answer):
            raise Unmeasured(f"{returned}; return a finite number, or None where there is none", "judge_failed")
        if not spec.low <= float(answer) <= spec.high:
            raise Unmeasured(f"{returned}, which is outside its scale of {spec.low:g} to {spec.high:g}", "judge_failed")
        return float(answer), reason


@overload
def metric(
    function: Callable[[Any], Any],
    /,
    *,
    name: str | None = None,
    scope: Literal["request", "set"] = "request",
    lower_is_better: bool = False,
    low: float = -math.inf,
    high: float = math.inf,
) -> OwnMetric: ...


@overload
def metric(
    *,
    name: str | None = None,
    scope: Literal["request", "set"] = "request",
    lower_is_better: bool = False,
    low: float = -math.inf,
    high: float = math.inf,
) -> Callable[[Callable[[Any], Any]], OwnMetric]: ...


def metric(
    function: Callable[[Any], Any] | None = None,
    /,
    *,
    name: str | None = None,
    scope: Literal["request", "set"] = "request",
    lower_is_better: bool = False,
    low: float = -math.inf,
    high: float = math.inf,
) -> Any:
    """Make a dimension of a function that returns a number, a number and a reason, or None where it has none.

    Args:
        function: Of one `Request` as it was served, with its `truth` and `behavior`.
        name: In gates, versions and reports. Left out: the function's.
        scope: With "set", the function takes a list of all the requests.
        lower_is_better: Whether a rise is the harm.
        low: The least that it can be, if there is such a value.
        high: The most that it can be.
    """
    if function is None:
        return partial(metric, name=name, scope=scope, lower_is_better=lower_is_better, low=low, high=high)
    if not callable(function) or inspect.iscoroutinefunction(function):
        raise InputError(f"metric was given {function!r}. Give a plain function, and any name as name='…'.")
    name = name or name_of(function)
    if name == "<lambda>":
        raise InputError("A metric needs a name. Write it with def, or as metric(lambda request: …, name='…').")
    if scope not in ("request", "set"):
        raise InputError(f"The metric {name} has the scope {scope!r}. {suggest(str(scope), ['request', 'set'])}")
    if not (isinstance(low, Real) and isinstance(high, Real) and float(low) < float(high)):
        raise InputError(f"The metric {name} runs from {low!r} to {high!r}. Give numbers, with low below high.")
    described = inspect.getdoc(function) if inspect.isroutine(function) else None
    spec = metric_spec(
        name,
        described.partition("\n")[0] if described else f"What is its {name}?",
        ["own", name, scope, bool(lower_is_better), repr(float(low)), repr(float(high)), _definition(function)],
        low=float(low),
        high=float(high),
        lower_is_better=bool(lower_is_better),
        statistic="own" if scope == "set" else "mean",
    )
    return OwnMetric(spec, function)


def _definition(function: Callable[..., Any]) -> list[str]:
    """Its source, and the plain values that are bound to it. A gate finds other edits by running it again."""
    bound: list[object] = []
    while isinstance(function, partial):
        bound += [*function.args, *function.keywords.values()]
        function = function.func
    if inspect.isfunction(function):
        bound += [*(function.__defaults__ or ()), *inspect.getclosurevars(function).nonlocals.values()]
    try:
        source = inspect.getsource(function if inspect.isroutine(function) else type(function))
    except (OSError, TypeError):
        source = name_of(function)
    return [source, *(repr(value) for value in bound if isinstance(value, str | int | float))]

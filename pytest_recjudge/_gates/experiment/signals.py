"""What a signal of behaviour means, which its name tells, and the check that makes one a guardrail."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..._model.errors import InputError
from ..._model.request import Request, cluster_of
from ..._model.text import words
from ..._scoring.statistic import RequestValue
from ..arguments import Names, check_choice, known, within
from ..old_checks.sides import Sides
from ..old_checks.verdicts import Check, Family

#: Importers keep these in `behavior`, but they are what the system did and not what a user did.
_NOT_OUTCOMES = frozenset({"logged_position", "propensity_score"})
_OPINION = re.compile(r"\b(ratings?|stars|scores?|grades?|satisfaction|nps|csat)\b|评分|打分|星级")
_UNWANTED = re.compile(
    r"\b(dislik\w*|down ?vot\w*|thumbs? down|hid(e|es|den)|hate[ds]?|skip\w*|dismiss\w*|report(s|ed)?|block(s|ed)?|"
    r"mute[ds]?|bounce\w*|un(follow|subscrib|install)\w*|not interested|negative|complain\w*|refund\w*|churn\w*)\b|"
    r"不喜欢|不感兴趣|举报|屏蔽|跳过|负反馈"
)
_WORSE = {"higher": -1, "lower": 1}
_MARGIN_OF_RATE = 0.025

Guardrails = Names | Mapping[str, str]


def signals_of(requests: Iterable[Request]) -> list[str]:
    logged = {name for request in requests for did in request.behavior.values() for name in did}
    return sorted(logged - _NOT_OUTCOMES)


def is_opinion(signal: str) -> bool:
    """An item with no rating has an unknown one, while an item with no click was not clicked."""
    return bool(_OPINION.search(words(signal)))


def usual_worse(signal: str) -> int:
    """1 where a rise is harm, and -1 where a fall is."""
    return 1 if _UNWANTED.search(words(signal)) else -1


def usual_margin(rate: float) -> float:
    return _MARGIN_OF_RATE * abs(rate)


def signal_values(requests: Iterable[Request], signal: str) -> list[RequestValue]:
    """One for each item shown or, for an opinion, for each item that has one."""
    absent = None if is_opinion(signal) else 0.0
    values = []
    for request in requests:
        cluster = cluster_of(request)
        # What a user did with an item that the list repeats is logged once, and counts once.
        for item in dict.fromkeys(item.id for item in request.items):
            value = request.behavior.get(item, {}).get(signal, absent)
            if value is not None:
                values.append(RequestValue(request, cluster, value, ()))
    return values


@dataclass(frozen=True)
class Guardrail:
    signal: str
    worse: int
    #: Left out: a share of the control's rate.
    margin: float | None = None

    def check(self, sides: Sides, confidence: float, slice_name: str | None = None) -> Check | None:
        """None where a side has no value."""
        family: Family = "scores" if slice_name is None else "slices"
        check = sides.check(self.signal, "mean", family, margin=0, worse=self.worse, confidence=confidence)
        if check:
            check.margin = usual_margin(check.before) if self.margin is None else self.margin
            check.slice = slice_name
            check.required = True
        return check


def chosen_guardrails(
    given: Guardrails, margin: float | Mapping[str, float] | None, requests: Iterable[Request], set_name: str
) -> list[Guardrail]:
    """One margin for all is on the dimensions' scale, so only one that is given by name applies to a signal."""
    if not given:
        return []
    logged = signals_of(requests)
    if not logged:
        raise InputError(f"guardrails: no request of {set_name} has any `behavior`. Log it, or leave guardrails out.")
    margins = margin if isinstance(margin, Mapping) else {}
    guardrails = []
    for signal in known("guardrails", given, logged, f"a signal in the behavior of {set_name}"):
        worse = usual_worse(signal)
        if isinstance(given, Mapping):
            check_choice(f"What is better for the guardrail {signal}", given[signal], _WORSE)
            worse = _WORSE[given[signal]]
        own_margin = None
        if signal in margins:
            own_margin = within(f"The margin of {signal}", margins[signal], 0, float("inf"))
        guardrails.append(Guardrail(signal, worse, own_margin))
    return guardrails

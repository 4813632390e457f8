"""Signals of behaviour: what one means, which its name tells, and its value for each request."""

import re
from collections.abc import Iterable, Sequence
from statistics import fmean

import numpy as np

from ..._model.request import Request
from ..._model.text import words
from ..._scoring.columns import Floats
from ..checks.check import FALL, RISE

#: Importers keep these in `behavior`, but they are what the system did and not what a user did.
_NOT_OUTCOMES = frozenset({"logged_position", "propensity_score"})
_OPINION = re.compile(r"\b(ratings?|stars|scores?|grades?|satisfaction|nps|csat)\b|评分|打分|星级")
_WANTED = re.compile(
    r"\b(click\w*|clk|ctr|cvr|tap(s|ped)?|dwell\w*|like[ds]?|fav\w*|share[ds]?|save[ds]?|collect(s|ed)?|bookmark\w*|"
    r"comment(s|ed)?|follow(s|ed)?|forward(s|ed)?|purchas\w*|buy|bought|order(s|ed)?|cart|atc|conver(t|sion)\w*|"
    r"booked|revenue|gmv|watch\w*|play(s|ed|time)?|view(s|ed|time)?|read|stay\w*|spent|time on|engage\w*|reward|"
    r"finish\w*|complet\w*|subscribed?|install(s|ed)?|download(s|ed)?|opened|retained|retention|up ?vot\w*|"
    r"thumbs? up|ratings?|stars|satisfaction|nps|csat)\b|"
    r"点击|停留|点赞|收藏|转发|分享|评论|购买|下单|加购|转化|播放|完播|观看|阅读|关注|评分|打分|星级"
)
_UNWANTED = re.compile(
    r"\b(dislik\w*|down ?vot\w*|thumbs? down|hid(e|es|den)|hate[ds]?|skip\w*|dismiss\w*|report(s|ed)?|block(s|ed)?|"
    r"mute[ds]?|bounce\w*|un(follow|subscrib|install)\w*|not interested|negative|complain\w*|refund\w*|churn\w*|"
    r"cancel\w*|abandon\w*)\b|不喜欢|不感兴趣|举报|屏蔽|跳过|负反馈|取消"
)
#: These turn a signal round, or make it something else: time_to_click, click_position, order_returned.
_QUALIFIED = re.compile(
    r"\b(time to|until|before|since|latency|delay|position|pos|rank|index|id|at|ts|timestamp|date|hour|type|cost|"
    r"no|not|non|without|short|quick|accidental|return\w*|remov\w*|error\w*|fail\w*)\b|未|位置"
)


def signals_of(requests: Iterable[Request]) -> list[str]:
    logged = {name for request in requests for did in request.behavior.values() for name in did}
    return sorted(logged - _NOT_OUTCOMES)


def is_opinion(signal: str) -> bool:
    """An item with no rating has an unknown one, while an item with no click was not clicked."""
    return bool(_OPINION.search(words(signal)))


def usual_worse(signal: str) -> int | None:
    """The direction of harm, where the name leaves no doubt of it."""
    name = words(signal)
    if _QUALIFIED.search(_UNWANTED.sub("", name)):
        return None
    if _UNWANTED.search(name):
        return RISE
    return FALL if _WANTED.search(name) else None


def signal_values(requests: Sequence[Request], signal: str) -> Floats:
    """For each request, the mean over the items shown or, for an opinion, over those that have one."""
    absent = None if is_opinion(signal) else 0.0
    means = np.full(len(requests), np.nan)
    for place, request in enumerate(requests):
        # What a user did with an item that the list repeats is logged once, and counts once.
        values = [request.behavior.get(item, {}).get(signal, absent) for item in {one.id for one in request.items}]
        known = [value for value in values if value is not None]
        if known:
            means[place] = fmean(known)
    return means

"""The data of the candidates' page: every word and figure, and a bounded choice of users."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from .._gates.candidates import text
from .._gates.candidates.ranking import Ranking, unbeaten
from .._gates.checks.check import RISE
from .._gates.checks.text import change, figure
from .._model.request import Item
from .._model.text import count, one_line
from .._scoring.run import BaseRun, results_of
from .list_faults import inspect

#: So many lists are shown over all users and sides, and so many items of each.
_LISTS = 2000
_ITEMS = 30


def page_data(ranking: Ranking) -> dict[str, Any]:
    return {
        "table": text.table(ranking),
        "tones": [*map(text.tone, ranking.candidates), "plain"],
        "plots": [_plot(ranking, other) for other in ranking.subjects[1:]],
        **_users(ranking),
    }


def _plot(ranking: Ranking, other: str) -> dict[str, Any]:
    """The primary measure against `other`. A mark is the number of its row in the table."""
    primary = ranking.subjects[0]
    x_digits, y_digits = text.digits_of(ranking, other), text.digits_of(ranking, primary)
    shown = [(place, one) for place, one in enumerate(ranking.candidates, 1) if other in one.figures]
    points: list[dict[str, Any]] = []
    for place, one in shown:
        x, y = one.figures[other], one.figures[primary]
        moved = change(x.difference, x_digits)
        points.append(
            {"mark": place, "name": one.name, "tone": text.tone(one), "x": x.after, "y": y.after, "change": moved}
        )
    points.append({"mark": "B", "name": ranking.baseline_name, "tone": "plain", "x": x.before, "y": y.before})
    harms = [(point["x"] * x.worse, point["y"] * y.worse) for point in points]
    for point, is_unbeaten in zip(points, unbeaten(harms), strict=True):
        point |= {"unbeaten": is_unbeaten, "figures": [figure(point["y"], y_digits), figure(point["x"], x_digits)]}
    axes = [f"{name} (lower is better)" if check.worse == RISE else name for name, check in ((other, x), (primary, y))]
    return {"xAxis": axes[0], "yAxis": axes[1], "points": points}


def _users(ranking: Ranking) -> dict[str, Any]:
    """From each candidate's examples in turn, so that none crowds out another."""
    ranked = [one for one in ranking.candidates if one.primary]
    if not ranked:
        return {"users": []}
    in_turn = (case for cases in zip_longest(*(one.examples for one in ranked)) for case in cases if case is not None)
    cases = list(dict.fromkeys(in_turn))[: max(10, _LISTS // (len(ranked) + 1))]
    runs = [ranking.baseline, *(one.run for one in ranked)]
    sides = [_lists(run, cases, ranking.baseline, ranked[0].dimension) for run in runs]
    return {
        "sides": [ranking.baseline_name, *(one.name for one in ranked)],
        "users": [{"id": case, "lists": [side.get(case) for side in sides]} for case in cases],
        "chosen": f"{len(cases):,} of {count(len(ranking.baseline), 'request')}, those that moved most first.",
    }


def _lists(run: BaseRun, cases: Sequence[str], baseline: BaseRun, dimension: str) -> dict[str, dict[str, Any]]:
    """By request. An item is its title, whether it is in the truth, and whether the baseline lacks it."""
    own, old = results_of(run, cases), results_of(baseline, cases)
    results = [own[case] for case in cases if case in own]
    lists = {}
    for result, inspected in zip(results, inspect([result.request for result in results]), strict=True):
        case, items = result.request.id, result.request.items
        known = {item.id for item in old[case].request.items} if case in old else set()
        score = result[dimension].score if dimension in result else None
        about = [] if score is None else [f"{dimension} {figure(score)}"]
        if len(items) > _ITEMS:
            about.append(f"the first {_ITEMS} of {len(items):,} items")
        places = enumerate(items[:_ITEMS], 1)
        shown = [[_title(item), place in inspected.hits, item.id not in known] for place, item in places]
        lists[case] = {"about": ", ".join(about), "items": shown}
    return lists


def _title(item: Item) -> str:
    return one_line(item.title or item.text or item.id, 80)

"""Recordings in git's history, as a table and as a page."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .._files.writing import write_text
from .._model.text import aligned, count, one_line
from .._stats.digits import decimals
from .._versions.git import short
from .._versions.trend import Point
from .page import render_page

#: Each set's points, oldest first.
Trends = Mapping[str, Sequence[Point]]
#: What a page needs, after charts.js, to draw `trend_data`.
TREND_ASSETS = ("recordings.css", "recordings.js")
_COSTS = 2


def trend_lines(set_name: str, points: Sequence[Point]) -> list[str]:
    names = _dimensions(points)
    places = {name: _decimals(points, name) for name in names}
    rows = [["commit", "date", "subject", *names]]
    for point in points:
        commit = point.commit
        figures = [_figure(point, name, places[name]) for name in names]
        rows.append([short(commit.hash), commit.date, one_line(commit.subject, 44), *figures])
    heading, *table = aligned(rows, "<<<" + ">" * len(names))
    lines = [f"{set_name}: {count(len(points), 'recording')}, oldest first", heading]
    for point, row in zip(points, table, strict=True):
        if breaks := _breaks(point):
            lines.append(f"  -- {breaks} --")
        lines += [row, *(f"      {text}" for text in _accepted(point))]
    return lines


def trend_data(trends: Trends) -> list[dict[str, Any]]:
    return [_set_data(set_name, points) for set_name, points in trends.items()]


def _set_data(set_name: str, points: Sequence[Point]) -> dict[str, Any]:
    names = _dimensions(points)
    places = {name: _decimals(points, name) for name in names}
    rows = [
        {
            "commit": short(point.commit.hash),
            "date": point.commit.date,
            "subject": point.commit.subject,
            "figures": [_figure(point, name, places[name]) for name in names],
            "breaks": _breaks(point),
            "accepted": _accepted(point),
        }
        for point in points
    ]
    series = [
        {"name": name, "digits": places[name], "points": [_plotted(one, name) for one in points]} for name in names
    ]
    return {"set": set_name, "rows": rows, "series": series}


def write_trend_page(path: Path, trends: Trends) -> None:
    assets = ["charts.css", "charts.js", *TREND_ASSETS, "trend.js"]
    write_text(
        path, render_page("trend.html", title="Trend · recjudge", assets=assets, data={"trend": trend_data(trends)})
    )


def _dimensions(points: Sequence[Point]) -> list[str]:
    return sorted({name for point in points for name in point.figures})


def _decimals(points: Sequence[Point], name: str) -> int:
    """Enough to tell the figures apart, up to three digits, which is as far as their rounded scores can be trusted."""
    known = [figure for point in points if (figure := point.figures.get(name)) is not None] or [0.0]
    size = max(map(abs, known))
    most = max(2, 2 - math.floor(math.log10(size))) if size else 2
    return most if size < 0.5 else min(most, decimals(min(known), max(known)))


def _figure(point: Point, name: str, places: int) -> str:
    figure = point.figures.get(name)
    return "n/a" if figure is None else f"{figure:,.{places}f}"


def _plotted(point: Point, name: str) -> dict[str, Any]:
    return {"value": point.figures.get(name), "gap": point.set_changed or name in point.evaluator_changed}


def _breaks(point: Point) -> str:
    """Why its figures cannot be set beside those before."""
    breaks = [] if point.figures else ["this recording is damaged"]
    if point.set_changed:
        breaks.append(f"the set changed, and has {count(point.requests, 'request')}")
    if point.evaluator_changed:
        breaks.append(f"the evaluator of {', '.join(point.evaluator_changed)} changed")
    return "; ".join(breaks)


def _accepted(point: Point) -> list[str]:
    lines = []
    for acceptance in point.accepted:
        costs = [one_line(cost.what, 200) for cost in acceptance.costs[:_COSTS]]
        if others := len(acceptance.costs) - len(costs):
            costs.append(f"and {others:,} more")
        lines.append(f"accepted, for “{one_line(acceptance.reason, 300)}”: {'; '.join(costs)}")
    return lines

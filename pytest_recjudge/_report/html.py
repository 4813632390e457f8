"""The HTML report: one file that works offline."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from .._files.config import load_config
from .._files.writing import write_text
from .._model.collector import collector_paused
from .._scoring.report import Report
from .._scoring.run import BaseRun
from .decision import decide
from .evidence import REQUESTS_IN_BLOCK, USUAL, Evidence, gate_words
from .excerpts import bounded
from .figures import judge_figures, trend_figures, view_figures
from .gate_groups import GateGroup
from .page import render_page
from .trend import TREND_ASSETS, Trends, trend_data
from .views import views_of

#: In the order in which they run: each takes what it needs from those before it.
_PARTS = ("links", "dimensions", "summaries", "search", "walk", "sides", "lists", "checks")
_PAGES = ("scores", "requests", "request", "judgment", "gate", "judges")


@collector_paused()
def write_html(
    path: Path,
    report: Report,
    history: Sequence[BaseRun] = (),
    root: Path | None = None,
    recordings: Trends | None = None,
) -> None:
    """`history` holds the recorded versions, oldest first, and `recordings` those in git, for the trend.

    Pictures are read from the project at `root`, by default the one that holds the current folder.
    """
    # Each gate and task pack draws itself by such a file, so that nothing here imports it.
    gate_views = sorted(Path(__file__).parents[1].glob("**/assets/gate_*"))
    assets = ["charts.css", "charts.js", *TREND_ASSETS, "pictures.js", "report/report.css"]
    assets += [f"report/{name}.js" for name in _PARTS + _PAGES]
    report = bounded(report)
    decision = decide(report)
    trend = {"trend": list(trend_figures(history)), "recordings": trend_data(recordings or {})}
    page = render_page(
        "report.html",
        title=f"{decision.headline} · recjudge",
        assets=[*assets, *gate_views, "report/router.js"],
        data=_blocks(report, decision.groups, trend, root or load_config().root),
        report=report,
        decision=decision,
        has_trend=any(trend.values()),
        link=_link,
    )
    write_text(path, page)


def _link(page: str, set_name: str, run: str, **more: str) -> str:
    return f"#/{page}?{urlencode({'set': set_name, 'run': run, **more}, errors='replace')}"


def _gate_page(group: GateGroup) -> dict[str, Any]:
    """A gate that passed speaks for itself alone, since another may have failed."""
    consequence = "Do not merge." if group.blocks else "This gate does not block the merge."
    return gate_words(group.first) | {
        "title": group.title,
        "chip": group.verdict,
        "tone": group.tone,
        "consequence": None if group.decides_for_itself else consequence,
        "statements": [[one.text, *one.step_and_command] for one in group.statements],
    }


def _blocks(
    report: Report, groups: Sequence[GateGroup], trend: dict[str, Any], root: Path
) -> Iterator[tuple[str, Any]]:
    views = views_of(report)
    evidence = Evidence(views, report.gates, root)
    yield from evidence.blocks()
    gates = [group for group in groups if not group.per_request]
    for group in gates:
        yield f"gate-{group.index}", group.first.data
    summary = {
        "views": [{"index": index, **view_figures(view)} for index, view in enumerate(views)],
        "gates": {group.index: _gate_page(group) for group in gates},
        "judges": judge_figures(report),
        **trend,
        "evaluators": evidence.evaluators,
        "chunk": REQUESTS_IN_BLOCK,
        "columns": USUAL,
    }
    yield "report", summary

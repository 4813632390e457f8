"""A run or a gate outside pytest: its HTML report, and the summary that Jupyter shows."""

from collections.abc import Iterable, Sequence
from html import escape
from os import PathLike
from pathlib import Path

from .._model.gate import GateResult
from .._model.text import count, number, printable
from .._scoring.report import Report
from .._scoring.run import BaseRun
from .._stats.digits import percent
from .._stats.interval import Interval
from .gate_groups import GateGroup
from .gathering import GateWithRuns, Gathering, RunName

_COLOURS = {"good": "#1a7f37", "warn": "#bf8700", "bad": "#cf222e"}
_LEFT = 'style="text-align:left"'


class Run(BaseRun):
    """A set as judged, which can show itself."""

    def write_html(self, path: str | PathLike[str]) -> None:
        """Write the HTML report of this run. A gate's report also shows the baseline."""
        _write(path, Report(runs=[self]), [self])

    def _repr_html_(self) -> str:
        return run_summary(self)


def write_gate(
    gate: GateResult, runs: Sequence[BaseRun], baselines: Sequence[BaseRun], path: str | PathLike[str]
) -> None:
    _write(path, report_of(gate, runs, baselines), runs)


def report_of(gate: GateResult, runs: Sequence[BaseRun], baselines: Sequence[BaseRun]) -> Report:
    named = [(RunName.of(run), run) for run in runs]
    named += [(RunName.of(run, is_baseline=True), run) for run in baselines]
    gathering = Gathering()
    for order, (name, run) in enumerate(named):
        gathering.add_run(name, run, order)
    return Report(*gathering.finish([GateWithRuns(gate, [name for name, _ in named])]))


def _write(path: str | PathLike[str], report: Report, runs: Sequence[BaseRun]) -> None:
    from .html import write_html

    # Pictures are found from the root of the project that judged them.
    roots = [run.project.config.root for run in runs if hasattr(run, "project")]
    write_html(Path(path), report, root=roots[0] if roots else None)


def run_summary(run: BaseRun) -> str:
    from .figures import run_mean

    title = f"{run.set}, {run.label}: {count(len(run), 'request')}"
    rows = []
    for name in run.dimensions:
        figure = run_mean(run, name)
        cells = [name, number(figure.value, ".4g"), _ends(figure), percent(run[name].coverage)]
        rows.append(_row("td", cells))
    header = _row("th", ["Dimension", "Score", "95% interval", "Scored"])
    table = f"<table><thead>{header}</thead><tbody>{''.join(rows)}</tbody></table>" if rows else ""
    return _block(f"<p><strong>{_text(title)}</strong></p>{table}{_paragraphs([*_gaps(run), *run.notes])}")


def _gaps(run: BaseRun) -> list[str]:
    """Why there are no scores where there are none, by one example each."""
    import numpy as np

    from .._scoring.to_columns import columns_of

    gaps, columns = [], columns_of(run)
    failed = np.flatnonzero(columns.failed)
    for case in columns.names(failed[:1]):
        gaps.append(f"No list for {count(len(failed), 'request')}, such as {case}: {run.results[case].error}")
    for name, scores in columns.scores.items():
        unscored = scores.request[scores.outcome > 0]
        for case in columns.names(unscored[:1]):
            reason = next(one.reason for one in run.results[case][name].judgments if one.value is None)
            gaps.append(f"{name} lacks {count(len(unscored), 'score')}, such as in {case}: {reason}")
    return gaps


def gate_summary(gate: GateResult) -> str:
    tone = GateGroup(0, [gate]).tone
    verdict = f'<strong style="color:{_COLOURS[tone]}">{_text(gate.verdict)}</strong>'
    lines = "\n".join(map(_text, gate.lines))
    evidence = f'<pre style="overflow-x:auto;white-space:pre">{lines}</pre>' if lines else ""
    return _block(f"<p>{verdict} {_text(gate.summary)}</p>{evidence}{_paragraphs(gate.notes)}")


def _block(content: str) -> str:
    # Or Jupyter would read the text between two dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{content}</div>'


def _text(text: str) -> str:
    return escape(printable(text))


def _paragraphs(lines: Iterable[str]) -> str:
    return "".join(f"<p>{_text(line)}</p>" for line in lines)


def _row(tag: str, cells: Sequence[str]) -> str:
    first, *others = map(_text, cells)
    return f"<tr><{tag} {_LEFT}>{first}</{tag}>{''.join(f'<{tag}>{cell}</{tag}>' for cell in others)}</tr>"


def _ends(figure: Interval) -> str:
    if figure.low is None:
        return "n/a"
    return f"{number(figure.low, '.4g')} to {number(figure.high, '.4g')}"

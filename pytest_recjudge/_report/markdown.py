"""A short summary for a pull-request comment or a job summary."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path

from .._files.writing import write_text
from .._model.text import count, number, one_line, printable
from .._scoring.report import Report
from .._scoring.run import BaseRun
from .._stats.interval import Interval
from .figures import percent, run_mean
from .standing import GateGroup, standing
from .terminal import usage_lines
from .views import View, evaluators_of, views_of

_SIGNS = {"good": "✅", "warn": "⚠️", "bad": "❌"}
_LINES = 12
_VIEWS = 4
_GATES = 40
# GitHub refuses a comment of more than 65,536 characters.
_MOST_CHARACTERS = 60_000
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", re.IGNORECASE)
# An escape does not stop GitHub from notifying @someone or linking #12; an invisible word joiner does.
_REFERENCE = re.compile(r"(?<!\w)[@#](?=\w)|@(?=[\w-]+\.[a-z])", re.IGNORECASE)


def write_markdown(path: Path, report: Report) -> None:
    text = ""
    for block in _blocks(report):
        if len(text) + len(block) > _MOST_CHARACTERS:
            text += "The rest is in the HTML and JSON reports."
            break
        text += block + "\n\n"
    write_text(path, text.rstrip() + "\n")


def _text(text: str) -> str:
    """Words that Markdown shows as they are, anywhere but at the start of a line."""
    escaped = _MARKUP.sub(r"\\\g<0>", one_line(text, 400))
    return escape(_REFERENCE.sub("\\g<0>\u2060", escaped), quote=False)


def _fenced(lines: Sequence[str]) -> str:
    more = [f"… and {count(len(lines) - _LINES, 'more line')}"] if len(lines) > _LINES else []
    body = "\n".join([*(printable(line[:400]) for line in lines[:_LINES]), *more])
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", body))])
    return f"{fence}text\n{body}\n{fence}"


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(map(_text, row))} |" for row in [headings, ["---"] * len(headings), *rows])


def _blocks(report: Report) -> Iterator[str]:
    stands = standing(report)
    yield f"## {_SIGNS[stands.tone]} recjudge: {stands.headline}"
    for caveat in stands.caveats[:_LINES]:
        yield f"{_SIGNS['warn']} {_text(caveat.text)}"
    if groups := stands.groups:
        rows = [[f"{_SIGNS[g.tone]} {g.verdict}", g.title, g.first.set, g.summary] for g in groups[:_GATES]]
        yield _table(["Verdict", "Gate", "Set", "Summary"], rows)
        if len(groups) > len(rows):
            yield f"… and {count(len(groups) - len(rows), 'more gate')}."
    if report.problems:
        yield "**Problems**\n\n" + _fenced([one_line(problem, 300) for problem in report.problems])
    views = [view for view in views_of(report) if view.run.dimensions]
    yield from map(_scores, views[:_VIEWS])
    if others := views[_VIEWS:]:
        yield f"The HTML and JSON reports hold the scores of {count(len(others), 'more run')}."
        yield from map(_text, dict.fromkeys(note for view in others for note in view.run.notes))
    for group in groups:
        if lines := _evidence(group):
            yield f"**{_SIGNS[group.tone]} {_text(group.title)}**\n\n{_fenced(lines)}"
    for usage in report.usage:
        yield _text(usage_lines(usage)[0])


def _evidence(group: GateGroup) -> list[str]:
    """Why a gate failed; of one that passed, only the caveats."""
    if group.per_request:
        notes = dict.fromkeys(note for gate in group.gates for note in gate.notes)
        if group.first.name == "snapshot":
            return [line for gate in group.gates for line in (gate.summary, *gate.lines)]
        return [gate.summary for gate in group.failed] or list(notes)
    gate = group.first
    return [*gate.notes] if gate.passed or gate.expected else [*gate.lines, *gate.notes]


def _interval(estimate: Interval, spec: str) -> str:
    return "n/a" if estimate.low is None else f"{number(estimate.low, spec)} to {number(estimate.high, spec)}"


def _scores(view: View) -> str:
    run = view.run
    title = f"Scores of **{_text(run.set)}**, {count(len(run), 'request')}"
    if view.baseline is not None:
        title += ", all arms together" if view.arms else ""
        table = _changes_table(view, view.baseline)
    elif view.arms:
        table = _arms_table(view)
    else:
        rows = [[_name(run, name), *_mean_cells(run, name)] for name in run.dimensions]
        table = _table(["Dimension", run.label, "95% interval", "Coverage"], rows)
    return "\n\n".join([f"{title}:", table, *map(_text, run.notes)])


def _name(run: BaseRun, dimension: str) -> str:
    spec = evaluators_of(run, dimension)[0].dimension
    return f"{dimension} (lower is better)" if spec.lower_is_better else dimension


def _mean_cells(run: BaseRun, dimension: str) -> list[str]:
    mean = run_mean(run, dimension)
    return [number(mean.value), _interval(mean, ".2f"), percent(run[dimension].coverage)]


def _arms_table(view: View) -> str:
    rows = []
    for name in view.run.dimensions:
        for arm, part in view.arms.items():
            if name in part:
                rows.append([_name(part, name), arm, *_mean_cells(part, name)])
    return _table(["Dimension", "Arm", view.run.label, "95% interval", "Coverage"], rows)


def _changes_table(view: View, baseline: BaseRun) -> str:
    run = view.run
    rows = []
    for name in run.dimensions:
        found = view.differences.get(name)
        if found:
            sides = [number(found.before), number(found.after)]
            change = [number(found.estimate.value, "+.2f"), _interval(found.estimate, "+.2f")]
        else:
            sides = ["n/a", number(run_mean(run, name).value)]
            change = [view.caveat(name) or "no pairs", "n/a"]
        rows.append([_name(run, name), *sides, *change, percent(run[name].coverage)])
    headings = ["Dimension", f"Old: {baseline.label}", f"New: {run.label}", "Change", "95% interval", "Coverage"]
    return _table(headings, rows)

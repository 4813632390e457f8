"""A short summary for a pull-request comment or a job summary."""

import re
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from .._files.writing import write_text
from .._model.gate import GateResult
from .._model.text import count, one_line, printable
from .._scoring.report import Report
from .decision import decide
from .figures import view_figures
from .gate_groups import GateGroup
from .terminal import usage_lines
from .views import View, views_of

#: A part of what `view_figures` gives.
Figures = Mapping[str, Any]

_SIGNS = {"good": "✅", "warn": "⚠️", "bad": "❌", "plain": ""}
_LINES = 40
_CAVEATS = 12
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


def markdown_text(text: str, width: int = 400) -> str:
    """Words that Markdown shows as they are, anywhere but at the start of a line."""
    escaped = _MARKUP.sub(r"\\\g<0>", one_line(text, width))
    return escape(_REFERENCE.sub("\\g<0>\u2060", escaped), quote=False)


def _fenced(lines: Sequence[str]) -> str:
    more = [f"… and {count(len(lines) - _LINES, 'more line')}"] if len(lines) > _LINES else []
    body = "\n".join([*(printable(line[:400]) for line in lines[:_LINES]), *more])
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", body))])
    return f"{fence}text\n{body}\n{fence}"


def markdown_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(map(markdown_text, row))} |" for row in [headings, ["---"] * len(headings), *rows])


def _blocks(report: Report) -> Iterator[str]:
    decision = decide(report)
    yield f"## {_SIGNS[decision.tone]} {markdown_text(decision.headline)}"
    for reason in decision.reasons:
        if reason.text:
            is_another_arm = decision.lead and decision.lead.decides_for_itself
            yield f"{_SIGNS[reason.tone] if is_another_arm else '**Why:**'} {markdown_text(reason.text, 1000)}"
        step, command = reason.step_and_command
        if step:
            yield f"**Next:** {markdown_text(step)}"
        if command:
            yield _fenced([command])
    for caveat in decision.caveats[:_CAVEATS]:
        yield f"{_SIGNS['warn']} {markdown_text(caveat.text)}"
    if problems := report.problems[0 if decision.lead else 1 :]:
        yield "**Problems**\n\n" + _fenced([one_line(problem, 300) for problem in problems])
    groups = decision.groups
    if decision.others:
        yield markdown_table(["Verdict", "Gate", "Summary"], [_gate_row(group) for group in groups[:_GATES]])
        if len(groups) > _GATES:
            yield f"… and {count(len(groups) - _GATES, 'more gate')}."
    for group in groups[:_GATES]:
        yield from _evidence(group)
    views = [view for view in views_of(report) if view.run.dimensions and not view.is_gated]
    yield from map(_scores, views[:_VIEWS])
    if views[_VIEWS:]:
        yield f"The HTML and JSON reports hold the scores of {count(len(views) - _VIEWS, 'more run')}."
    notes = dict.fromkeys(note for run in report.runs for note in run.notes)
    yield from (f"Note: {markdown_text(note)}" for note in notes)
    yield " · ".join(["Written by recjudge", *(markdown_text(usage_lines(usage)[0]) for usage in report.usage)])


def _gate_row(group: GateGroup) -> list[str]:
    found = " ".join(statement.text for statement in group.statements)
    return [f"{_SIGNS[group.tone]} {group.verdict}", group.title, found]


def _evidence(group: GateGroup) -> Iterator[str]:
    """A gate's table and notes, and its lines folded away."""
    gate = group.first
    notes = dict.fromkeys(note for one in group.gates for note in one.notes)
    comparison = gate.data if gate.name == "no_regression" else {}
    checks, failures = comparison.get("table"), comparison.get("other_failures", [])
    lines = [] if checks and group.tone == "good" else list(gate.lines)
    if group.per_request and gate.name == "snapshot":
        lines = [line for one in group.gates for line in (one.summary, *one.lines)]
    elif group.per_request:
        lines = [one.summary for one in group.failed]
    if not (checks or failures or notes or lines):
        return
    yield f"### {_SIGNS[group.tone]} {markdown_text(group.title)}"
    if checks:
        yield _checks_table(gate)
    yield from (f"{_SIGNS[failure['tone']]} {markdown_text(failure['text'])}" for failure in failures[:_CAVEATS])
    yield from (f"Note: {markdown_text(note)}" for note in list(notes)[:_CAVEATS])
    if lines:
        yield f"<details><summary>Evidence</summary>\n\n{_fenced(lines)}\n\n</details>"


def _checks_table(gate: GateResult) -> str:
    rows = []
    for check in gate.data["table"][:_LINES]:
        text = check["text"]
        figures = [text[name] for name in ("before", "after", "change", "margin", "users")]
        rows.append([text["subject"], f"{_SIGNS[check['tone']]} {text['verdict']}", *figures])
    if len(gate.data["table"]) > _LINES:
        rows.append([f"… and {len(gate.data['table']) - _LINES:,} more in the report"])
    sides = [f"Old: {gate.baseline}", f"New: {gate.run}"]
    return markdown_table(["Check", "Verdict", *sides, gate.data["change_heading"], "Margin", "Users"], rows)


def _scores(view: View) -> str:
    figures = view_figures(view)
    title = f"Scores of **{markdown_text(view.run.set)}**, {count(figures['requests'], 'request')}"
    dimensions, headings = figures["dimensions"], [figures["run"], "95% interval", "Scored"]
    if figures["baseline"] is not None:
        title += ", all arms together" if figures["arms"] else ""
        headings = [f"Old: {figures['baseline']}", f"New: {figures['run']}", "Change", *headings[1:]]
        rows = [[_name(one), *_change_cells(one), one["now"]["scored"]] for one in dimensions]
    elif figures["arms"]:
        headings = ["Arm", *headings]
        rows = [[_name(one), arm["arm"], *_mean_cells(arm)] for one in dimensions for arm in one["arms"]]
    else:
        rows = [[_name(one), *_mean_cells(one["now"])] for one in dimensions]
    return f"{title}:\n\n{markdown_table(['Dimension', *headings], rows)}"


def _name(dimension: Figures) -> str:
    return f"{dimension['name']} (lower is better)" if dimension["lower_is_better"] else str(dimension["name"])


def _mean_cells(side: Figures) -> list[str]:
    return [side["mean"]["text"], side["mean"]["range"], side["scored"]]


def _change_cells(dimension: Figures) -> list[str]:
    if "difference" in dimension:
        return [dimension["difference"][name] for name in ("before", "after", "text", "range")]
    return ["n/a", dimension["now"]["mean"]["text"], dimension["caveat"] or "n/a", "n/a"]

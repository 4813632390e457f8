"""A short summary for a pull-request comment or a job summary."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path

from .._files.writing import write_text
from .._gates.checks.text import check_text
from .._model.gate import GateResult
from .._model.text import count, one_line, printable
from .._scoring.report import Report
from .._scoring.run import BaseRun
from .._stats.digits import figure, percent
from .decision import decide
from .figures import range_text, run_mean
from .gate_groups import GateGroup
from .terminal import usage_lines
from .views import View, evaluators_of, views_of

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


def _text(text: str, width: int = 400) -> str:
    """Words that Markdown shows as they are, anywhere but at the start of a line."""
    escaped = _MARKUP.sub(r"\\\g<0>", one_line(text, width))
    return escape(_REFERENCE.sub("\\g<0>\u2060", escaped), quote=False)


def _fenced(lines: Sequence[str]) -> str:
    more = [f"… and {count(len(lines) - _LINES, 'more line')}"] if len(lines) > _LINES else []
    body = "\n".join([*(printable(line[:400]) for line in lines[:_LINES]), *more])
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", body))])
    return f"{fence}text\n{body}\n{fence}"


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(map(_text, row))} |" for row in [headings, ["---"] * len(headings), *rows])


def _blocks(report: Report) -> Iterator[str]:
    decision = decide(report)
    yield f"## {_SIGNS[decision.tone]} {_text(decision.headline)}"
    for reason in decision.reasons:
        if reason.text:
            is_another_arm = decision.lead and decision.lead.decides_for_itself
            yield f"{_SIGNS[reason.tone] if is_another_arm else '**Why:**'} {_text(reason.text, 1000)}"
        step, command = reason.step_and_command
        if step:
            yield f"**Next:** {_text(step)}"
        if command:
            yield _fenced([command])
    for caveat in decision.caveats[:_CAVEATS]:
        yield f"{_SIGNS['warn']} {_text(caveat.text)}"
    if problems := report.problems[0 if decision.lead else 1 :]:
        yield "**Problems**\n\n" + _fenced([one_line(problem, 300) for problem in problems])
    groups = decision.groups
    if decision.others:
        yield _table(["Verdict", "Gate", "Summary"], [_gate_row(group) for group in groups[:_GATES]])
        if len(groups) > _GATES:
            yield f"… and {count(len(groups) - _GATES, 'more gate')}."
    for group in groups[:_GATES]:
        yield from _evidence(group)
    views = [view for view in views_of(report) if view.run.dimensions and not view.is_gated]
    yield from map(_scores, views[:_VIEWS])
    if views[_VIEWS:]:
        yield f"The HTML and JSON reports hold the scores of {count(len(views) - _VIEWS, 'more run')}."
    notes = dict.fromkeys(note for run in report.runs for note in run.notes)
    yield from (f"Note: {_text(note)}" for note in notes)
    yield " · ".join(["Written by recjudge", *(_text(usage_lines(usage)[0]) for usage in report.usage)])


def _gate_row(group: GateGroup) -> list[str]:
    found = " ".join(statement.text for statement in group.statements)
    return [f"{_SIGNS[group.tone]} {group.verdict}", group.title, found]


def _evidence(group: GateGroup) -> Iterator[str]:
    """A gate's table and notes. The lines of one that is not green are folded away."""
    gate = group.first
    notes = dict.fromkeys(note for one in group.gates for note in one.notes)
    lines = [] if group.tone == "good" else list(gate.lines)
    if group.per_request and gate.name == "snapshot":
        lines = [line for one in group.gates for line in (one.summary, *one.lines)]
    elif group.per_request:
        lines = [one.summary for one in group.failed]
    has_table = gate.name == "no_regression" and gate.data.get("table")
    if not (has_table or notes or lines):
        return
    yield f"### {_SIGNS[group.tone]} {_text(group.title)}"
    if has_table:
        yield _checks_table(gate)
    yield from (f"Note: {_text(note)}" for note in list(notes)[:_CAVEATS])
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
    return _table(["Check", "Verdict", *sides, gate.data["change_heading"], "Margin", "Users"], rows)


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
        table = _table(["Dimension", run.label, "95% interval", "Scored"], rows)
    return f"{title}:\n\n{table}"


def _name(run: BaseRun, dimension: str) -> str:
    spec = evaluators_of(run, dimension)[0].dimension
    return f"{dimension} (lower is better)" if spec.lower_is_better else dimension


def _mean_cells(run: BaseRun, dimension: str) -> list[str]:
    mean = run_mean(run, dimension)
    return [figure(mean.value), range_text(mean), percent(run[dimension].coverage)]


def _arms_table(view: View) -> str:
    rows = []
    for name in view.run.dimensions:
        for arm, part in view.arms.items():
            if name in part:
                rows.append([_name(part, name), arm, *_mean_cells(part, name)])
    return _table(["Dimension", "Arm", view.run.label, "95% interval", "Scored"], rows)


def _changes_table(view: View, baseline: BaseRun) -> str:
    run = view.run
    rows = []
    for name in run.dimensions:
        if name in view.differences:
            text = check_text(view.differences[name])
            figures = [text["before"], text["after"], text["change"]]
        else:
            figures = ["n/a", figure(run_mean(run, name).value), view.caveat(name) or "no pairs"]
        rows.append([_name(run, name), *figures, percent(run[name].coverage)])
    headings = ["Dimension", f"Old: {baseline.label}", f"New: {run.label}", "Change [95% interval]", "Scored"]
    return _table(headings, rows)

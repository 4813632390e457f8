"""The summary at the end of a run."""

from collections.abc import Iterator, Sequence

from .._model.text import count, one_line, printable
from .._scoring.overview import DimensionOverview
from .._scoring.report import Report, Usage
from .._scoring.run import BaseRun, overview_of
from .._stats.digits import figure, percent
from .decision import decide
from .gate_groups import GateGroup, Tone

_COLOURS = {"good": "green", "warn": "yellow", "bad": "red"}


def table(rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
    """Aligned columns: the first and the last to the left, the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    sides = [str.ljust if n in (0, len(widths) - 1) else str.rjust for n in range(len(widths))]
    cells = ([side(cell, width) for side, cell, width in zip(sides, row, widths, strict=True)] for row in rows)
    return [indent + "  ".join(row).rstrip() for row in cells]


def money(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    if cost == 0 or cost >= 1:
        return f"${cost:,.2f}"
    if cost >= 1e-4:
        return f"${cost:.2g}"
    return "under $0.0001"


def run_lines(run: BaseRun, baselines: Sequence[BaseRun] = ()) -> list[str]:
    overview = overview_of(run)
    title = f"{run.set}, {run.label}: {count(overview.requests, 'request')}"
    if overview.arms > 1:
        title += ", all arms together"
    if overview.errors:
        title += f", the recommender failed on {overview.errors:,}"
    lines = [title]
    listed = overview.requests - overview.errors
    rows = [_dimension_row(name, one, listed, baselines) for name, one in overview.dimensions.items()]
    if rows:
        all_means = all(run.evaluator(name).dimension.statistic == "mean" for name in overview.dimensions)
        lines += table([["dimension", "mean" if all_means else "score", "scored", ""], *rows], "  ")
    return lines + [f"  {note}" for note in overview.notes]


def _dimension_row(name: str, dimension: DimensionOverview, listed: int, baselines: Sequence[BaseRun]) -> list[str]:
    before = next((baseline[name].score for baseline in baselines if name in baseline), None)
    remarks = [f"on {count(dimension.requests, 'request')}"] if dimension.requests < listed else []
    remarks += [f"{n:,} {kind}" for kind, n in sorted(dimension.unscored.items())]
    return [name, figure(dimension.score, before), percent(dimension.coverage), ", ".join(remarks)]


def usage_lines(usage: Usage, *, dry_run: bool = False) -> list[str]:
    calls = count(usage.calls, "call") + (f" ({usage.failed_calls:,} failed)" if usage.failed_calls else "")
    parts = [f"would make {calls}" if dry_run else calls, count(usage.cache_hits, "cache hit")]
    # A judge that reads no prompt spends no tokens.
    if usage.calls and usage.prompt_tokens != 0:
        known = usage.prompt_tokens is not None and usage.completion_tokens is not None
        tokens = f"{usage.prompt_tokens:,} + {usage.completion_tokens:,} tokens" if known else "tokens unknown"
        parts.append(f"about {tokens}" if dry_run else tokens)
    parts.append(f"{'estimated ' if dry_run else ''}cost {money(usage.cost)}")
    misses = [f"  {count(n, 'cache miss', 'cache misses')} in {why}" for why, n in sorted(usage.misses.items())]
    return [f"judge {usage.judge.name} ({usage.judge.model}): {', '.join(parts)}", *misses]


def _status(group: GateGroup, tone: Tone) -> str:
    """The word that begins a line. Only what is green is said to pass."""
    if group.failed and not group.blocks:
        return "fails, as its test expects:"
    return {"good": "pass", "warn": "warn", "bad": "FAIL"}[tone]


def _decision_lines(report: Report) -> Iterator[tuple[str, str]]:
    decision = decide(report)
    yield f"{decision.headline.removesuffix('.')}.", _COLOURS[decision.tone]
    if decision.lead is None:
        yield f"FAIL  {one_line(report.problems[0], 400)}", "red"
    for group in decision.groups:
        for text, tone, next_step in decision.reasons if group is decision.lead else group.statements:
            if text:
                yield f"{_status(group, tone)}  {one_line(text, 600)}", _COLOURS[tone]
            if next_step:
                yield f"      Next: {next_step}", ""
        notes = dict.fromkeys(note for gate in group.gates for note in gate.notes)
        yield from ((f"      {note}", "yellow") for note in notes)


def summary(report: Report, *, dry_run: bool = False) -> list[tuple[str, str]]:
    """Lines, each with its colour or ''. Where no gate ran, as in a recording, there is nothing to decide."""
    lines = list(_decision_lines(report)) if report.gates else []
    lines += [(f"skip  {test}", "yellow") for test in report.skipped]
    for run in [] if dry_run else report.runs:
        baselines = [baseline for baseline in report.baselines if baseline.set == run.set]
        lines += [(line, "") for line in run_lines(run, baselines)]
    lines += [(line, "") for usage in report.usage for line in usage_lines(usage, dry_run=dry_run)]
    return [(printable(line), tone) for line, tone in lines]

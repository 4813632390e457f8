"""The summary at the end of a run."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from .._model.gate import GateResult
from .._model.judgment import Judgment
from .._model.text import count, number, one_line, printable
from .._scoring.report import Report, Usage
from .._scoring.run import BaseRun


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


def run_lines(run: BaseRun) -> list[str]:
    title = f"{run.set}, {run.label}: {count(len(run), 'request')}"
    if len({result.request.arm for result in run}) > 1:
        title += ", all arms together"
    errors = sum(result.error is not None for result in run)
    if errors:
        title += f", the recommender failed on {errors:,}"
    lines = [title]
    rows = [_dimension_row(run, name) for name in run.dimensions]
    if rows:
        all_means = all(run.evaluator(name).dimension.statistic == "mean" for name in run.dimensions)
        lines += table([["dimension", "mean" if all_means else "score", "coverage", ""], *rows], "  ")
    return lines + [f"  {note}" for note in run.notes]


def _dimension_row(run: BaseRun, name: str) -> list[str]:
    scores = run[name]
    absent = Counter(_why_absent(judgment) for judgment in scores.judgments if judgment.value is None)
    share = scores.coverage
    if absent:
        # Never rounded up to 100%.
        share = min(share or 0, 0.999)
    why = ", ".join(f"{n:,} {kind}" for kind, n in sorted(absent.items()))
    return [name, number(scores.score), number(share, ".1%").replace(".0%", "%"), why]


def _why_absent(judgment: Judgment) -> str:
    if judgment.fallback:
        return f"from fallback judge {judgment.fallback}"
    if judgment.cause:
        return f"{judgment.status} ({judgment.cause})"
    return judgment.status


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


def _status(gates: Sequence[GateResult]) -> tuple[str, str]:
    """The word that begins their line, and its colour."""
    if any(not gate.passed and not gate.expected for gate in gates):
        return "FAIL", "red"
    if any(gate.expected for gate in gates):
        return "fails, as its test expects:", "yellow"
    return "pass", "yellow" if any(gate.verdict == "inconclusive" for gate in gates) else "green"


def _outcome(gates: Sequence[GateResult]) -> str:
    first = gates[0]
    if first.case is None:
        return one_line(first.summary, 400)
    requests = count(len(gates), "request")
    if first.name == "snapshot":
        # A request that matches makes no gate.
        return f"{first.set}: {requests} did not match the recorded version"
    passed = sum(gate.passed for gate in gates)
    return f"{first.set}: {first.name} passed on {passed:,} of {requests}"


def _gate_lines(report: Report) -> Iterator[tuple[str, str]]:
    """One line for each gate on a set, and one for each test that runs a gate on every request."""
    groups: dict[object, list[GateResult]] = defaultdict(list)
    for gate in report.gates:
        test = (gate.test or "").partition("[")[0]
        groups[id(gate) if gate.case is None else (test, gate.name, gate.set, gate.run)].append(gate)
    for gates in groups.values():
        word, tone = _status(gates)
        yield f"{word}  {_outcome(gates)}", tone
        yield from ((f"      {note}", "yellow") for note in dict.fromkeys(n for gate in gates for n in gate.notes))


def summary(report: Report, *, dry_run: bool = False) -> list[tuple[str, str]]:
    """Lines, each with its colour or ''."""
    lines = [] if dry_run else [(line, "") for run in report.runs for line in run_lines(run)]
    lines += _gate_lines(report)
    lines += [(f"skip  {test}", "yellow") for test in report.skipped]
    lines += [(line, "") for usage in report.usage for line in usage_lines(usage, dry_run=dry_run)]
    return [(printable(line), tone) for line, tone in lines]

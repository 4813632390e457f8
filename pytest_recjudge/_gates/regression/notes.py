"""What a comparison says even when it passes, so that a pass is not silent about what it saw."""

from collections.abc import Iterable

from ..._model.text import count
from ..._scoring.catalog_edits import CatalogEdit, catalog_edits, describe_edits
from ..._scoring.pairing import some
from ..._scoring.pairs import Pairing
from ..checks.check import Check
from ..checks.of_scores import TRUTH
from ..checks.text import change, figure, harm_done, undecided
from .evaluator_text import accepted
from .failures import recommender_errors
from .result import Comparison
from .runs import Runs
from .text import broken_lists

_MOST = 3
#: A certain change that is smaller than this share of the margin is not worth a line.
_NOTABLE = 0.2
_EDITS_READ = 1000


def notes(found: Comparison, runs: Runs) -> list[str]:
    passing = not found.open_failures
    told = _unsettled(found, runs) if passing else []
    told += [f"A trade-off: {harm_done(check)}." for check in found.lists if check.verdict == "trade_off"]
    told += [*found.remarks, *not_compared(found.pairing), *_served_again(runs), *_catalog(runs)]
    for dimension in found.dimensions:
        told += dimension.caveats
        if dimension.evaluator:
            told += dimension.evaluator.caveats
            if dimension.evaluator.moved and passing:
                told.append(accepted(dimension, dimension.evaluator))
    if passing:
        told += _saturated(found)
    if runs.adds_truth and all(one.dimension != TRUTH for one in found.dimensions):
        told.append("The truth was not checked: it names no item of these lists, or only one user has it.")
    if found.off:
        told.append(f"These checks are switched off: {', '.join(found.off)}.")
    return told


def _unsettled(found: Comparison, runs: Runs) -> list[str]:
    """One line for a dimension or a check of the lists: what could not be decided, or harm that decides nothing."""
    lines: dict[tuple[str, str | None], str] = {}
    for check in sorted(found.doubts, key=lambda check: check.is_required):
        lines.setdefault((check.name, check.slice), f"Inconclusive: {undecided(check, found.alpha)}{_see(check, runs)}")
    for check in sorted(found.checks, key=lambda check: not check.beyond_margin):
        if check.slice is not None or check.verdict in ("regressed", "probably_worse", "trade_off"):
            continue
        moved = f"{harm_done(check)}, a change of {change(check.difference, check)}.{_see(check, runs)}"
        is_certain = check.p_adjusted is not None and check.p_adjusted <= found.alpha
        if check.kind.endswith("changed_lists") and check.harm > _NOTABLE * check.margin:
            lines.setdefault((check.name, None), f"Not settled: {moved}")
        elif check.is_new_flaw or (is_certain and check.harm > _NOTABLE * check.margin):
            lines.setdefault((check.name, None), f"Within the margin of {figure(check.margin, check)}: {moved}")
    return _first_few(lines.values())


def _see(check: Check, runs: Runs) -> str:
    if check.kind == "lists":
        return f" {broken_lists(check, runs.run)}" if check.is_flaw else ""
    return f" See {some(check.examples[:3])}." if check.examples and not check.is_required else ""


def _first_few(lines: Iterable[str]) -> list[str]:
    kept = list(lines)
    if len(kept) > _MOST:
        kept[_MOST:] = [f"The report lists {len(kept) - _MOST} more."]
    return kept


def not_compared(pairing: Pairing) -> list[str]:
    kinds = {
        "dropped": pairing.dropped,
        "added": pairing.added,
        "with another user state, time or query": pairing.resampled,
        "with no list in the baseline": pairing.baseline_errors,
        "with no list today": pairing.errors,
    }
    phrases = [f"{len(cases):,} {kind} ({some(cases)})" for kind, cases in kinds.items() if cases]
    return [f"Not compared: {'; '.join(phrases)}."] if phrases else []


def _served_again(runs: Runs) -> list[str]:
    again = runs.served_again
    if again is None:
        return []
    told = (
        f"Today's set has changed or dropped {count(len(again), 'request')} ({some(list(again.results))}), so the "
        f"recommender was asked as in {runs.baseline.label}."
    )
    failed = [case for case, result in again.results.items() if result.error]
    return [f"{told} {recommender_errors(again, failed, len(again))}" if failed else told]


def _catalog(runs: Runs) -> list[str]:
    cases = runs.pairing.catalog_changed
    edits: dict[str, CatalogEdit] = {}
    for case in cases[:_EDITS_READ]:
        edits |= catalog_edits(runs.baseline.results[case].request, runs.run.results[case].request)
    return [describe_edits(edits, len(cases))] if edits else []


def _saturated(found: Comparison) -> list[str]:
    saturated = [one for one in found.dimensions if one.saturated]
    if not saturated:
        return []
    shares = ", ".join(f"{one.saturated:.0%} of {one.dimension}" for one in saturated)
    has_raw = all(any(check.kind == "raw_mean" for check in one.checks) for one in saturated)
    remedy = "The raw scores behind them were tested too." if has_raw else "A stricter rubric would see more."
    return [f"The judge is saturated: {shares} scores are the highest level, so levels hide most changes. {remedy}"]

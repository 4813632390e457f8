"""One correction over all checks, and the one rule from an interval and a margin to a verdict."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..._stats.interval import TINY, holm, t_quantile
from .check import Check
from .thresholds import PROBABLE

_GRAVEST_FIRST = (
    "regressed",
    "worsened",
    "incomplete",
    "unreviewed",
    "probably_worse",
    "missed",
    "accepted",
    "inconclusive",
    "trade_off",
    "held",
    "met",
)


def gravest(verdicts: Iterable[str], default: str = "held") -> str:
    return min(verdicts, key=_GRAVEST_FIRST.index, default=default)


def passes(verdict: str, strict: bool) -> bool:
    return verdict in ("held", "passed", "accepted") or (verdict == "inconclusive" and not strict)


def decide(checks: Sequence[Check], alpha: float) -> list[Check]:
    """Each check with its verdict. The chance of any false 'regressed' among them is at most alpha."""
    corrected = with_p_values(checks)
    return [replace(check, verdict=_verdict(check, alpha), gained=_gained(check)) for check in corrected]


def with_p_values(checks: Sequence[Check], toward: int = 1) -> list[Check]:
    """One-sided, for harm or (`toward` -1) for gain, with Holm's correction. What stood still takes no part in it."""
    found = [_p_value(check, toward) for check in checks]
    adjusted = iter(holm([p for p in found if p is not None]))
    return [
        check if p is None else replace(check, p=p, p_adjusted=next(adjusted))
        for check, p in zip(checks, found, strict=True)
    ]


def _p_value(check: Check, toward: int) -> float | None:
    if check.still:
        return None
    if check.expected_harm and check.difference.se:
        return 1 - chance_of_harm(check, check.expected_harm)
    return check.difference.p(check.worse * toward)


def _verdict(check: Check, alpha: float) -> str:
    significant = check.p_adjusted is not None and check.p_adjusted <= alpha
    if check.needs_no_test or (significant and check.beyond_margin):
        return "regressed"
    if check.fell == 0 or check.still:
        return "held"
    low, high = check.difference.low, check.difference.high
    if low is None or high is None:
        return "incomplete"
    if check.role == "primary" and check.is_robust and chance_of_harm(check, check.margin) >= PROBABLE:
        return "probably_worse"
    most_harm = max(low * check.worse, high * check.worse)
    return "held" if most_harm <= check.margin + TINY else "inconclusive"


def _gained(check: Check) -> bool:
    low, high = check.difference.low, check.difference.high
    if low is None or high is None:
        return False
    return max(low * check.worse, high * check.worse) < 0


def chance_of_harm(check: Check, beyond: float) -> float:
    """That the true harm is above `beyond`. Even odds where the data show no spread."""
    from scipy.special import stdtr

    se, df = check.difference.se, check.difference.df
    if not se or df is None:
        return 0.5
    return float(stdtr(df, (check.harm - beyond) / se))


def probably_better(check: Check) -> bool:
    return chance_of_harm(check, 0) <= 1 - PROBABLE


def counts(check: Check, alpha: float) -> bool:
    """Whether its verdict is part of the gate's. What is only watched counts once it shows a sign of harm."""
    if check.is_required or check.verdict in ("regressed", "trade_off"):
        return True
    if check.slice is not None or check.verdict != "inconclusive":
        return False
    return check.beyond_margin and (check.is_new_flaw or (check.p is not None and check.p <= alpha))


def detectable(check: Check, alpha: float) -> float | None:
    """The smallest harm that these users would show four times in five, tested by itself."""
    se, df = check.difference.se, check.difference.df
    if not se or df is None:
        return None
    if check.role == "primary":
        return check.margin + 2 * se * t_quantile(df, PROBABLE)
    return max(check.margin, se * (t_quantile(df, 1 - alpha) + t_quantile(df, PROBABLE)))

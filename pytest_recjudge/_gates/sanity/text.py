"""The outcome of the probes in words."""

from ..._model.text import count, number
from .probes import PROBES
from .result import ProbeResult, SanityResult

_MISSES_SHOWN = 3


def summary(found: SanityResult) -> str:
    who = f"The judge {found.judge.name}" if found.judge else "The judge"
    if found.failed:
        failed = ", ".join(f"{one.probe} on {one.dimension}" for one in found.failed)
        return f"{who} failed {count(len(found.failed), 'probe')}: {failed}."
    if found.gaps:
        return f"{who} is not shown to be sane. {found.gaps[0]}."
    passed = ", ".join(dict.fromkeys(one.probe for one in found.tested))
    return f"{who} passed the probes {passed} on {', '.join(found.dimensions)}."


def lines(found: SanityResult) -> list[str]:
    told = []
    for one in found.tested:
        told.append(_line(one))
        if not one.passed:
            told += [f"  {miss}" for miss in one.tally.misses[:_MISSES_SHOWN]]
    # Where nothing failed, the summary holds the first.
    gaps = found.gaps if found.failed else found.gaps[1:]
    return told + [f"{gap}." for gap in gaps]


def notes(found: SanityResult) -> list[str]:
    skipped = [f"Not tested: {one.probe} on {one.dimension}: {one.skipped}." for one in found.probes if one.skipped]
    return skipped + [_line(one) for one in found.tested if one.passed and one.tally.unscored]


def _line(found: ProbeResult) -> str:
    tally = found.tally
    unscored = f", {tally.unscored:,} with no score" if tally.unscored else ""
    return (
        f"{found.dimension}, {found.probe} (must be {PROBES[found.probe]}): followed {tally.followed:,} of "
        f"{tally.tried:,}{unscored}, {number(found.rate, '.0%')}, floor {found.floor:.0%}."
    )

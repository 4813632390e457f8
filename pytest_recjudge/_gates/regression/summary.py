"""The first lines of a comparison: whether to merge, why, and what to do next."""

from collections.abc import Sequence

from ..._model.text import count
from ..checks.check import Check
from ..checks.text import harm_done, movement, subject
from ..checks.verdicts import passes
from ..diagnosis.text import hit_sentence
from .result import Comparison, Failure

ACCEPT = 'recjudge accept --reason "…"'
#: The key of the failure where today's lists are not those of the current version.
NOT_RECORDED = "not recorded"
_CAUSES = 2


def summary(found: Comparison, set_name: str, baseline: str, *, strict: bool) -> str:
    decision = "OK to merge." if passes(found.verdict, strict) else "Do not merge."
    return f"{decision} {finding(found, set_name, baseline, strict=strict)}"


def finding(found: Comparison, set_name: str, baseline: str, *, strict: bool) -> str:
    """For a report, which has one decision for all of its gates."""
    start = f"{set_name}: {found.verdict} against {baseline}"
    if found.verdict == "held":
        start += f" on {count(len(found.pairing.cases), 'request')}"
    return f"{start}: {why(found, strict=strict)}"


def why(found: Comparison, *, strict: bool) -> str:
    """It leads with the primary measure."""
    primary = found.primary
    lead = movement(primary) if primary and primary.verdict != "incomplete" else None
    if found.open_failures:
        # Under a new evaluator the same lists score alike, which is not to say that the recorded figure stayed.
        lead = lead if primary in found.tabled else None
        hit = hit_sentence(found.diagnosis) if found.diagnosis else ""
        return _ended(_causes(primary, lead, gravest_first(found))) + hit
    sentences = [lead or "nothing was measured"]
    if found.failures:
        reasons = dict.fromkeys(failure.accepted for failure in found.failures)
        sentences = [_causes(primary, lead, found.failures), f"That was accepted: {'; '.join(map(str, reasons))}"]
    elif found.verdict == "inconclusive":
        sentences.append(_doubt(found, strict))
    gains = [
        movement(one.figure)
        for one in found.dimensions
        if one.figure and one.figure.gained and one.figure is not primary
    ]
    if gains:
        sentences.append(f"A gain: {'; '.join(gains)}")
    prices = dict.fromkeys(check.meaning for check in found.lists if check.verdict == "trade_off")
    if prices:
        sentences.append(f"Its trade-off: {'; '.join(prices)}")
    return " ".join(map(_ended, sentences))


def gravest_first(found: Comparison) -> list[Failure]:
    """The open failures, with those that give the verdict first."""
    return sorted(found.open_failures, key=lambda failure: failure.verdict != found.verdict)


def _causes(primary: Check | None, lead: str | None, failures: Sequence[Failure]) -> str:
    # A dimension's first failure speaks for its others.
    by_name: dict[str, Failure] = {}
    for failure in failures:
        if (failure.size is None) == (failures[0].size is None):
            by_name.setdefault(failure.name or failure.key, failure)
    own = harm_done(primary) if primary else None
    texts = [failure.text for failure in by_name.values() if failure.text != own]
    shown = 1 if failures[0].size is None else _CAUSES
    causes = "; ".join(texts[:shown])
    # A problem is told in whole sentences, and the lines below hold the others.
    is_problem = failures[0].size is None and failures[0].verdict == "incomplete"
    if len(texts) > shown and not is_problem:
        causes = f"{causes.removesuffix('.')}, and {len(texts) - shown} more"
    if primary is None or lead is None:
        return causes
    if primary.verdict == "probably_worse":
        lead += ", which is probably a real drop past the margin"
    if not texts:
        return lead
    if is_problem:
        return f"{lead}. {causes}"
    return f"{lead}{'; ' if primary.harm > primary.margin else ', but '}{causes}"


def _doubt(found: Comparison, strict: bool) -> str:
    unsettled = [check.meaning or f"{subject(check)} got worse" for check in found.doubts if not check.is_required]
    open_names = dict.fromkeys(one.dimension for one in found.dimensions if one.verdict == "inconclusive")
    if unsettled:
        doubt = f"There are signs that {' and that '.join(dict.fromkeys(unsettled))}, on too few users to be sure"
    elif open_names:
        doubt = f"Nothing shows harm, though this set cannot rule it out for {', '.join(open_names)}"
    else:
        doubt = f"{len(found.pairing.added):,} of today's requests are not in the baseline, and were not compared"
    return f"{doubt}, which strict=True fails" if strict else doubt


def _ended(text: str) -> str:
    return text if text.endswith((".", "?", "!")) else f"{text}."


def next_step(found: Comparison, versions: tuple[str, str], *, strict: bool) -> str | None:
    """None where one may merge."""
    failures = found.open_failures
    if passes(found.verdict, strict):
        return None
    if not failures:
        return "Add users to the set, which narrows every interval, or drop strict=True."
    if any(failure.key == NOT_RECORDED for failure in failures):
        return "Record the lists, and commit that: pytest --snapshot-update"
    if any(failure.size is None and failure.verdict == "incomplete" for failure in failures):
        return "Put right what could not be compared, and run again."
    if any(dimension.mixed_judges for dimension in found.dimensions):
        return "Judge both sides with today's judge: pytest --recjudge-mode=refresh --snapshot-update"
    if any(failure.size is None for failure in failures):
        return f"Mark the scores that moved, and run again: recjudge review {' '.join(versions)}"
    if found.verdict == "unreviewed":
        return f"Merge the evaluator's change first, on its own. Or read the new scores, and accept them: {ACCEPT}"
    if found.verdict == "incomplete":
        return f"If the set was meant to change, accept that: {ACCEPT}"
    if found.verdict == "probably_worse":
        return f"Mend it, or gate more users to be sure. If it is a cost that you mean to pay: {ACCEPT}"
    return f"Mend it or, if it is a cost that you mean to pay, accept it: {ACCEPT}"

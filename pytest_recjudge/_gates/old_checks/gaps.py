"""Why two sides cannot be compared, or only in part."""

from collections.abc import Sequence
from statistics import fmean

from ..._model.text import count, one_line
from ..._scoring.pairing import Paired, some, tally
from ..._scoring.pairs import Pairing
from ..._scoring.run import BaseRun, Result
from ..._stats.means import paired_difference

MIN_PAIRS = 2
#: New items lack evidence now and then, as old ones did. A net loss above the first figure must be chance to
#: pass, and one above the second never does.
_EVIDENCE_LOSS = (0.01, 0.1)


def unpaired(pairing: Pairing) -> list[str]:
    """What was left out, as phrases."""
    kinds = {
        "dropped": pairing.dropped,
        "added": pairing.added,
        "with another user state, time or query": pairing.resampled,
        "with no list in the baseline": pairing.baseline_errors,
    }
    return [f"{len(cases):,} {kind} ({some(cases)})" for kind, cases in kinds.items() if cases]


def pairing_problems(
    pairing: Pairing, baseline: BaseRun, run: BaseRun, min_paired: float, max_lost: float
) -> list[str]:
    problems = []
    if len(pairing.errors) > max_lost * len(run):
        problems.append(recommender_errors([run.results[case] for case in pairing.errors], len(run)))
    paired = len(pairing.cases)
    # A set may grow, but a verdict on less than half of it is not a verdict on the set.
    if paired < min_paired * len(baseline) or paired < min(min_paired, 0.5) * len(run):
        problems.append(
            f"Too few pairs: {paired:,} of the {len(baseline):,} requests of {baseline.label} and the {len(run):,} of "
            f"{run.label} can be compared. Record the baseline on today's set, or lower min_paired ({min_paired:g})."
        )
    elif paired < MIN_PAIRS:
        problems.append(f"Too few pairs: {count(paired, 'request')} cannot show that nothing regressed. Add more.")
    return problems


def recommender_errors(failed: Sequence[Result], requests: int) -> str:
    return (
        f"The recommender failed on {len(failed):,} of {count(requests, 'request')} "
        f"({some([result.request.id for result in failed])}): {one_line(failed[0].error or '', 160)}"
    )


def coverage_problems(name: str, found: Paired, min_paired: float, max_lost: float, alpha: float) -> list[str]:
    """Why the scores of one dimension cannot stand for the set."""
    requests = len(found.coverage)
    if sum(found.lost.values()) > max_lost * requests:
        return [
            f"{name} lost coverage: {count(len(found.lost), 'request')} ({some(list(found.lost))}) "
            f"lost scores to {tally(found.lost_to)}. What has no score may be what got worse. "
            f"Put that right and run again, or accept a share with max_lost (now {max_lost:g})."
        ]
    if len(found.new) < MIN_PAIRS or sum(found.unseen.values()) > (1 - min_paired) * requests + 1e-9:
        seen = requests - sum(found.unseen.values())
        why = f" Unscored now: {tally(found.unscored)}." if found.unscored else ""
        if not requests:
            return [f"{name} has no score on either side: no request holds its evidence. Add that, or leave it out."]
        return [
            f"Too few pairs for {name}: {seen / requests:.0%} of its {count(requests, 'request')} is scored on both "
            f"sides.{why} Score the rest, and record the baseline again if the gaps are there."
        ]
    if (loss := _evidence_loss(found, alpha)) > max_lost:
        return [
            f"{name} lost coverage: the share of items with a score fell by {loss:.0%} ({tally(found.unscored)}). "
            f"Give the new items the evidence that it needs, or accept a share with max_lost (now {max_lost:g})."
        ]
    return []


def _evidence_loss(found: Paired, alpha: float) -> float:
    """The net fall in coverage, or 0 where it is no more than a change of items explains."""
    clusters, before, after = zip(*found.coverage, strict=True)
    loss = fmean(before) - fmean(after)
    if loss <= _EVIDENCE_LOSS[0]:
        return 0.0
    p = paired_difference(before, after, clusters).p(-1)
    return loss if loss > _EVIDENCE_LOSS[1] or p is None or p <= alpha else 0.0

"""The share of lowest scores, which an unchanged mean can hide."""

from ..check import RISE, Check, Measure
from ..scored import Scored
from ..sides import Part


def checks(scored: Scored, part: Part | None = None) -> list[Check]:
    spec, margin = scored.spec, scored.tolerance.zero_margin
    if not (scored.per_request and spec.bounded):
        return []
    if margin is None:
        # In these it would be the mean over again, under a stricter margin than was asked for.
        if not spec.levels or scored.is_hit_or_miss:
            return []
        # The share of best scores that, turned to worst, would use up the margin.
        margin = scored.margin_share
    old, new = (side.mean((side.score == spec.worst).astype(float)) for side in (scored.old, scored.new))
    values = scored.sides.values(old, new)
    measure = Measure(
        name=spec.name,
        kind="zeros",
        words="share of lowest scores",
        worse=RISE,
        margin=margin,
        # Any change that spreads scores out adds a few zeros. Against none, that doubles the gate's false alarms.
        expected_harm=margin / 2,
        role="required",
        is_share=True,
        holds_each=part is None,
    )
    return scored.check(measure, values if part is None else values.only(part))

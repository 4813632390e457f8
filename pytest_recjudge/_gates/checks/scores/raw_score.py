"""The similarity or expected level that a judge cut into its score. It moves where the levels do not."""

import math
from dataclasses import replace

import numpy as np

from ..judgments import Judgments
from ..scored import Scored, span_of


def raw(scored: Scored) -> Scored | None:
    """The raw scores as a dimension of their own, whose margin is the same share of their range."""
    if np.isnan(scored.old.raw_score).all() or np.isnan(scored.new.raw_score).all():
        return None
    old, new = _raw(scored.old), _raw(scored.new)
    # Where rules settle most requests, the rest are no fair sample.
    if 2 * old.is_scored.sum() < scored.old.is_scored.sum() or 2 * new.is_scored.sum() < scored.new.is_scored.sum():
        return None
    spec = replace(scored.spec, low=-math.inf, high=math.inf, levels={}, lower_is_better=False)
    margin = scored.margin_share * span_of(old.score[old.is_scored])
    tolerance = replace(scored.tolerance, margins={spec.name: margin})
    return replace(scored, spec=spec, old=old, new=new, tolerance=tolerance)


def _raw(judgments: Judgments) -> Judgments:
    """A request has raw scores for all of its judgments, or for none."""
    is_whole = ~np.isnan(judgments.mean(judgments.raw_score)).ravel()[judgments.cell]
    return replace(judgments, score=np.where(is_whole & judgments.is_scored, judgments.raw_score, np.nan))

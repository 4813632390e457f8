"""The arguments that only the comparing gates take."""

from collections.abc import Mapping
from numbers import Integral

import numpy as np

from .._model.errors import InputError
from .._model.evaluator import DimensionSpec
from .._scoring.run import BaseRun
from .._scoring.to_columns import columns_of
from .arguments import Names, known, within
from .checks.lists import LIST_CHECKS
from .checks.of_scores import SCORE_CHECKS, TRUTH
from .checks.tolerance import Tolerance


def tolerance(
    specs: Mapping[str, DimensionSpec],
    margin: float | Mapping[str, float] | None,
    zero_margin: float | None,
    alpha: float,
    allow: Names = (),
) -> Tolerance:
    margins: Mapping[str, float] = {}
    if specs and margin is not None:
        margins = margin if isinstance(margin, Mapping) else dict.fromkeys(specs, margin)
    scales = {TRUTH: 1.0} | {name: spec.high - spec.low for name, spec in specs.items()}
    known("margin", margins, scales, "a dimension that is tested here")
    return Tolerance(
        alpha=within("alpha", alpha, 1e-9, 0.5),
        margins={name: within(f"The margin of {name}", value, 0, scales[name]) for name, value in margins.items()},
        zero_margin=None if zero_margin is None else within("zero_margin", zero_margin, 0, 1, ends="[]"),
        allowed=known("allow", allow, [*LIST_CHECKS, *SCORE_CHECKS], "a check that can be switched off"),
    )


def checked_top_k(top_k: object, *runs: BaseRun) -> int | None:
    if top_k is None:
        return None
    if isinstance(top_k, bool) or not isinstance(top_k, Integral) or int(top_k) < 1:
        raise InputError(f"top_k is {top_k!r}. Give a number of positions, from 1 up.")
    for run in runs:
        columns = columns_of(run)
        unordered = np.flatnonzero(~np.concatenate([part.ordered for part in columns.parts]))
        if len(unordered) and any(scores.spec.scope == "item" for scores in columns.scores.values()):
            where = f"{run.set}/{columns.names(unordered[:1])[0]}"
            raise InputError(f"Positions mean nothing in {where} (ordered is false). Drop top_k.")
    return int(top_k)

"""Logistic regression in which a weight that the data cannot settle stays at its assumption."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from ._behavior import Parameter
from ._logs import Row

Array = NDArray[np.float64]

#: Features span about 0 to 1, so past this the odds are not known to within a factor of seven.
_WIDEST_ERROR = 1.0
#: A vaguer weight is still kept where it lies this many standard errors from its assumption.
_CONTRADICTION = 3.0
#: A faint pull towards the assumptions keeps weights finite where a feature separates the outcomes.
_PULL = 1e-2


def fit_weights(rows: Sequence[Row], assumed: Mapping[str, float], held: Mapping[str, str]) -> dict[str, Parameter]:
    """`assumed` names the features, the constant first. `held` gives those that may not be fitted, and why."""
    terms, reasons = list(assumed), dict(held)
    design = np.array([[row.features[term] for term in terms] for row in rows])
    outcomes = np.array([row.happened for row in rows], dtype=float)
    prior = np.array(list(assumed.values()))
    free: list[int] = []
    for column, term in enumerate(terms):
        if term in reasons:
            continue
        if np.linalg.matrix_rank(design[:, [*free, column]]) > len(free):
            free.append(column)
        else:
            reasons[term] = "no variation of its own in the log"
    while True:
        shifts, errors = _solve(design[:, free], design @ prior, outcomes)
        vague = (errors > _WIDEST_ERROR) & (np.abs(shifts) < _CONTRADICTION * errors)
        # The constant is vague only through the others.
        vague[0] = False
        if not vague.any():
            break
        reasons[terms[free.pop(int(np.argmax(errors * vague)))]] = "too little evidence in the log"
    fitted = {
        terms[column]: Parameter(value=round(float(prior[column] + shift), 4), standard_error=round(float(error), 4))
        for column, shift, error in zip(free, shifts, errors, strict=True)
    }
    return {term: fitted.get(term) or Parameter(value=assumed[term], assumed=reasons[term]) for term in terms}


def _solve(design: Array, offset: Array, outcomes: Array) -> tuple[Array, Array]:
    """How far each weight moves from its assumption, and its standard error."""

    def loss(shifts: Array) -> tuple[float, Array]:
        log_odds = offset + design @ shifts
        value = np.logaddexp(0, log_odds).sum() - outcomes @ log_odds + _PULL * shifts @ shifts / 2
        return float(value), design.T @ (expit(log_odds) - outcomes) + _PULL * shifts

    def curvature(shifts: Array) -> Array:
        chances = expit(offset + design @ shifts)
        return np.asarray((design.T * (chances * (1 - chances))) @ design + _PULL * np.eye(len(shifts)))

    shifts = minimize(loss, np.zeros(design.shape[1]), jac=True, hess=curvature, method="trust-exact").x
    return shifts, np.sqrt(np.diag(np.linalg.inv(curvature(shifts))))

"""Check 1: single actions."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean

from .._api.gate import Gate
from .._gates.arguments import within
from .._model.text import count, number
from .._project.plans import Requests
from .._report.terminal import table
from .._scoring.run import BaseRun
from .._stats.auc import Prediction, pseudo_values
from .._stats.interval import Interval
from .._stats.means import mean
from ._behavior import BehaviorModel, chance
from ._comparison import with_interval
from ._held_out import begin
from ._logs import Row, logged_sessions, rows_of
from ._simulation import Model

# Smaller bins would count their own noise as miscalibration.
_ROWS_IN_A_BIN, _MOST_BINS = 200, 10
#: An item's click rate is drawn towards the base rate as if by this many more showings.
_SMOOTHING = 5


@dataclass(frozen=True)
class Accuracy:
    auc: Interval
    brier: float
    calibration_error: float
    #: Mean predicted chance, and share that happened, from the least likely rows up.
    bins: list[tuple[float, float]]


def assert_actions(
    model: Model,
    log: Requests | BaseRun,
    *,
    min_auc: float = 0.6,
    max_calibration_error: float = 0.05,
    beat_popularity: bool = False,
    max_lost: float = 0.0,
    judge: str | None = None,
    root: str | Path | None = None,
) -> Gate:
    """Fail unless the model predicts the logged clicks of users that it was not fitted to.

    Args:
        model: A behaviour model, or its file from the project's root.
        log: A set's name, a Path, requests or a run. Users of the fit are left out.
        min_auc: The least AUC. Its interval must also lie above 0.5, and the Brier score beat the base rate's.
        max_calibration_error: The largest mean gap between predicted and logged click rates.
        beat_popularity: Also fail where each item's past click rate has the higher AUC.
        max_lost: The share of logged items that may lack an appeal score.
    """
    __tracebackhide__ = True
    within("min_auc", min_auc, 0.5, 1)
    within("max_calibration_error", max_calibration_error, 0, 1)
    within("max_lost", max_lost, 0, 1)
    check = begin("actions", model, log, judge, root)
    rows = rows_of(check.project, check.plan, logged_sessions(check.plan, check.reading), check.model)
    check.notes += rows.notes(check.reading)
    if rows.lost_share > max_lost:
        return check.give_up(f"{count(len(rows.lost), 'logged item')} got no appeal score")
    found = {
        outcome: {name: accuracy(own, chances) for name, chances in _predictions(check.model, outcome, own).items()}
        for outcome, own in rows.by_outcome.items()
        if any(row.happened for row in own) and not all(row.happened for row in own)
    }
    clicks = found.get("click", {})
    if not clicks or (auc := clicks["simulator"].auc).value is None or auc.se is None:
        return check.give_up("AUC needs several users, with two clicks and two items that were not clicked")

    own, popular = clicks["simulator"], clicks["popularity"].auc.value if "popularity" in clicks else None
    faults = [f"AUC {auc.value:.3f} is below {min_auc:g}"] if auc.value < min_auc else []
    if own.calibration_error > max_calibration_error:
        faults.append(f"calibration error {own.calibration_error:.3f} is above {max_calibration_error:g}")
    if "base rate" in clicks and own.brier >= clicks["base rate"].brier:
        faults.append(f"Brier score {own.brier:.4f} is no better than the base rate's")
    if popular is not None and popular > auc.value:
        beaten = f"popularity alone predicts clicks better (AUC {popular:.3f} against {auc.value:.3f})"
        faults += [beaten] if beat_popularity else []
        check.notes += [] if beat_popularity else [f"Note that {beaten}."]
    by_chance = not faults and auc.low is not None and auc.low <= 0.5
    return check.decide(
        f"AUC {with_interval(auc, '.3f')}, Brier score {own.brier:.4f}, calibration error {own.calibration_error:.3f}",
        faults,
        [f"AUC {with_interval(auc, '.3f')} may be chance"] if by_chance else [],
        _lines(found),
        {
            "actions": {outcome: {name: asdict(one) for name, one in by.items()} for outcome, by in found.items()},
            "rows": {outcome: len(rows.by_outcome[outcome]) for outcome in found},
        },
    )


def _predictions(model: BehaviorModel, outcome: str, rows: Sequence[Row]) -> dict[str, list[float]]:
    """The baselines know only what the fit's users did."""
    found = {"simulator": [chance(model, outcome, row.features) for row in rows]}
    if model.fit and (rate := model.fit.rates.get(outcome)) is not None:
        found["base rate"] = [rate] * len(rows)
        if outcome == "click":
            counts = (model.fit.popularity.get(str(row.item), (0, 0)) for row in rows)
            found["popularity"] = [(clicks + _SMOOTHING * rate) / (shown + _SMOOTHING) for clicks, shown in counts]
    return found


def accuracy(rows: Sequence[Row], chances: Sequence[float]) -> Accuracy:
    pairs = [(p, row.happened) for p, row in zip(chances, rows, strict=True)]
    stand_ins = pseudo_values([Prediction(happened, p) for p, happened in pairs])
    bins = _bins(pairs)
    gaps = [(fmean(p for p, _ in own), fmean(y for _, y in own)) for own in bins]
    return Accuracy(
        auc=mean(stand_ins, [row.user for row in rows]),
        brier=fmean((p - y) ** 2 for p, y in pairs),
        calibration_error=fmean([abs(p - y) for p, y in gaps], weights=[len(own) for own in bins]),
        bins=gaps,
    )


def _bins(pairs: Sequence[tuple[float, bool]]) -> list[list[tuple[float, bool]]]:
    """Of about equal size. Equal predictions stay together, or their order would decide the error."""
    size = len(pairs) / min(_MOST_BINS, max(2, len(pairs) // _ROWS_IN_A_BIN))
    bins: list[list[tuple[float, bool]]] = [[]]
    for pair in sorted(pairs):
        if len(bins[-1]) >= size and pair[0] != bins[-1][-1][0]:
            bins.append([])
        bins[-1].append(pair)
    return bins


def _lines(found: Mapping[str, Mapping[str, Accuracy]]) -> list[str]:
    rows = [["", "Brier score", "calibration error", "AUC (95% interval)"]]
    rows += [
        [f"{outcome}, {name}", f"{one.brier:.4f}", number(one.calibration_error, ".3f"), with_interval(one.auc, ".3f")]
        for outcome, predictors in found.items()
        for name, one in predictors.items()
    ]
    return table(rows, "  ")

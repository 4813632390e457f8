"""The results as JSON, for `Gate.data` and `--json`. Users read these keys, so they are only ever added to."""

from dataclasses import asdict
from typing import Any

from ..._stats.agreement import FIGURES, Agreement
from ..._stats.interval import Interval
from .result import FilesStudy, JudgeComparison, JudgesResult, JudgeStudy, KappaResult, LabelStudy, RatersStudy


def ends(figure: Interval) -> list[float] | None:
    if figure.low is None or figure.high is None:
        return None
    return [figure.low, figure.high]


def agreement_data(agreement: Agreement) -> dict[str, Any]:
    return {
        "n": agreement.n,
        "clusters": agreement.clusters,
        "levels": agreement.levels,
        **{name: agreement.figure(name).value for name in FIGURES},
        "intervals": {name: ends(agreement.figure(name)) for name in FIGURES},
        "confusion": agreement.confusion,
        "per_level": [asdict(level) for level in agreement.per_level],
    }


def study_data(study: LabelStudy) -> dict[str, Any]:
    """Without its notes, which a gate holds apart."""
    data = agreement_data(study.agreement)
    data["provenance"] = study.provenance
    data["sources"] = dict(study.sources)
    data["raters"] = {rater: agreement_data(own) for rater, own in study.by_rater.items()}
    data["ceiling"] = agreement_data(study.ceiling) if study.ceiling else None
    if isinstance(study, JudgeStudy):
        data |= _judge_study_data(study)
    if isinstance(study, FilesStudy):
        data["second_provenance"] = study.second_provenance
        data["second_raters"] = list(study.second_raters)
        data["unpaired"] = list(study.unpaired)
    if isinstance(study, RatersStudy):
        data["rater_order"] = list(study.order)
    return data


def _judge_study_data(study: JudgeStudy) -> dict[str, Any]:
    return {
        "subjects": study.subjects,
        "stale": study.stale,
        "unscored": study.unscored,
        "absent": study.absent,
        "unchecked": study.unchecked,
        "trained_on": study.trained_on,
        "train_only": study.train_only,
        "disagreement_count": study.disagreement_count,
        "disagreements": [asdict(disagreement) for disagreement in study.disagreements],
    }


def kappa_data(result: KappaResult) -> dict[str, Any]:
    return {
        **study_data(result.study),
        "dimension": result.dimension,
        "judge": result.judge,
        "weights": result.weights,
        "value": result.study.agreement.figure(result.tested).value,
        "floor": result.floors.get(result.tested),
        "bound": result.bound,
        "cells": [asdict(cell) for cell in result.study.cells],
    }


def judges_data(result: JudgesResult) -> dict[str, Any]:
    comparisons = [_comparison_data(comparison) for comparison in result.comparisons]
    return {"judges": list(result.judges), "weights": result.weights, "comparisons": comparisons}


def _comparison_data(comparison: JudgeComparison) -> dict[str, Any]:
    order = None
    if comparison.order:
        order = {
            "first": _difference_data(comparison.order.first),
            "second": _difference_data(comparison.order.second),
            "same": comparison.order.same,
        }
    return {
        "dimension": comparison.dimension,
        "first": comparison.first,
        "second": comparison.second,
        "n": comparison.n,
        "unpaired": comparison.unpaired,
        "taught": comparison.taught,
        "agreement": agreement_data(comparison.agreement) if comparison.agreement else None,
        "correlation": comparison.concordance.value,
        "intervals": {"correlation": ends(comparison.concordance)},
        "drift": _difference_data(comparison.drift),
        "order": order,
        "incomplete": bool(comparison.gaps),
        "problems": list(comparison.problems),
    }


def _difference_data(difference: Interval) -> dict[str, float | None]:
    return {"mean": difference.value, "low": difference.low, "high": difference.high}

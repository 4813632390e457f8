"""From a dimension's name to the dimension: a metric or a rubric."""

from collections.abc import Callable, Sequence
from difflib import get_close_matches

from .._dimensions.dimension import Dimension
from .._files.config import Config
from .._files.reading import shown
from .._files.rubrics import load_dimension, rubric_paths
from .._metrics import list_metrics
from .._metrics.graded_ranking import graded_dimension
from .._metrics.metrics import split_metric
from .._metrics.ranking import FORMULAS, auc_metric, ranking_metric
from .._metrics.set_metrics import SET_FORMULAS, set_metric
from .._model.errors import InputError
from .._model.request import Request
from .._recommenders.filling import Catalog

#: These take the whole list where their name has no @k.
_WITHOUT_TRUTH = ("popularity", "long_tail", "calibration", *SET_FORMULAS)
_FORMULAS = (*FORMULAS, "judged_ndcg", *_WITHOUT_TRUTH)
_METRICS = ("auc", *(f"{formula}@k" for formula in _FORMULAS))


def depends_on_set(name: str) -> bool:
    """Such a dimension is made anew for each set and catalogue."""
    return name.partition("@")[0] in ("precision", "long_tail", *SET_FORMULAS)


def find_dimension(
    config: Config,
    name: str,
    other: Callable[[str], Dimension],
    requests: Sequence[Request] = (),
    catalog: Catalog | None = None,
) -> Dimension:
    """`other` gives a dimension on which this one is built. Without `catalog`, the project's is meant."""
    if "@" in name and (metric := split_metric(name, _FORMULAS)):
        formula, k = metric
        if formula in FORMULAS and not _is_judged_precision(formula, requests, other):
            return ranking_metric(formula, k)
        graded = graded_dimension(name, lambda: other("relevance"))
        return graded or _without_truth(config, name, k, requests, catalog)
    rubrics = rubric_paths(config)
    # A project's rubric may have had one of the metrics' names first.
    if name.partition(":")[0] in rubrics:
        return load_dimension(config, name)
    if name == "auc":
        return auc_metric()
    if name in _WITHOUT_TRUTH:
        return _without_truth(config, name, None, requests, catalog)
    raise _unknown(config, name, list(rubrics))


def _is_judged_precision(formula: str, requests: Sequence[Request], other: Callable[[str], Dimension]) -> bool:
    """precision@k goes by truth only in a set that has truth, and nothing for the relevance rubric to judge."""
    if formula != "precision":
        return False
    if any(request.query for request in requests) or all(request.truth is None for request in requests):
        return True
    rubric = other("relevance").spec.rubric or {}
    return "query" not in rubric.get("evidence", ())


def _without_truth(
    config: Config, name: str, k: int | None, requests: Sequence[Request], catalog: Catalog | None
) -> Dimension:
    formula = name.partition("@")[0]
    if formula == "popularity":
        return list_metrics.popularity_metric(name, k)
    if formula == "long_tail":
        return list_metrics.long_tail_metric(name, k, requests)
    if formula == "calibration":
        return list_metrics.calibration_metric(name, k)
    if formula == "personalization":
        return set_metric(name, formula, k, None)
    if catalog is None and config.settings.catalog:
        from .catalog import open_catalog

        catalog = open_catalog(config.root / config.settings.catalog)
    if catalog is not None:
        return set_metric(name, formula, k, catalog.authors if formula == "author_gini" else catalog.size)
    if formula == "coverage":
        raise InputError(
            f"{name} is a share of the catalogue, and none is named. Give a table of items as catalog=, or as "
            "`catalog` in [tool.recjudge]. One column of ids is enough."
        )
    return set_metric(name, formula, k, None)


def _unknown(config: Config, name: str, rubrics: Sequence[str]) -> InputError:
    formula, _, k = name.partition("@")
    spelt = {rubric: rubric for rubric in rubrics} | {"auc": "auc"}
    spelt |= {known: f"{known}@{k or 10}" for known in _FORMULAS if known not in spelt}
    close = get_close_matches(formula.partition(":")[0].lower(), spelt, n=1)
    guess = f" Did you mean {spelt[close[0]]!r}?" if close else ""
    own = shown(config.golden / "rubrics" / f"{name.partition(':')[0]}.toml")
    return InputError(
        f"There is no dimension {name!r}, and no {own} to define it.{guess} "
        f"The rubrics are {', '.join(sorted(rubrics))}. The metrics are {', '.join(_METRICS)}. "
        "For a metric of your own, pass its function and not its name."
    )

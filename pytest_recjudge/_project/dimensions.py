"""From a dimension's name to the dimension: a metric or a rubric."""

from collections.abc import Callable, Sequence
from difflib import get_close_matches

from .._dimensions.dimension import Dimension
from .._engine.plan import LargeSet
from .._files.config import Config
from .._files.rubrics import load_dimension, rubric_paths
from .._metrics.graded_ranking import graded_dimension
from .._metrics.names import OF_SET, RANKING, WITHOUT_TRUTH, split_metric
from .._model.errors import InputError
from .._model.request import Request
from .._model.text import shown
from .._recommenders.filling import Catalog

_FORMULAS = (*RANKING, "judged_ndcg", *WITHOUT_TRUTH)
_METRICS = ("auc", *(f"{formula}@k" for formula in _FORMULAS))


def depends_on_set(name: str) -> bool:
    """Such a dimension is made anew for each set and catalogue."""
    return name.partition("@")[0] in ("precision", "long_tail", *OF_SET)


def find_dimension(
    config: Config,
    name: str,
    other: Callable[[str], Dimension],
    requests: Sequence[Request] = (),
    catalog: Catalog | None = None,
) -> Dimension:
    """`other` gives a dimension on which this one is built. Without `catalog`, the project's is meant."""
    if "@" in name and (metric := split_metric(name, _FORMULAS)):
        formula, _ = metric
        if formula == "judged_ndcg" or _is_judged_precision(formula, requests, other):
            return graded_dimension(*metric, other("relevance"))
        return _builtin(config, name, requests, catalog)
    rubrics = rubric_paths(config)
    # A project's rubric may have had one of the metrics' names first.
    if name.partition(":")[0] in rubrics:
        return load_dimension(config, name)
    if name == "auc" or name in WITHOUT_TRUTH:
        return _builtin(config, name, requests, catalog)
    raise _unknown(config, name, list(rubrics))


def _builtin(config: Config, name: str, requests: Sequence[Request], catalog: Catalog | None) -> Dimension:
    from .._metrics.builtin import builtin_metric
    from .._scoring.lists import RequestLists

    if catalog is None and config.settings.catalog and name.partition("@")[0] in OF_SET:
        from .catalog import open_catalog

        catalog = open_catalog(config.settings.catalog_table, config.root)
    return builtin_metric(
        name, requests.parts() if isinstance(requests, LargeSet) else [RequestLists(requests)], catalog
    )


def _is_judged_precision(formula: str, requests: Sequence[Request], other: Callable[[str], Dimension]) -> bool:
    """precision@k goes by truth only in a set that has truth, and nothing for the relevance rubric to judge."""
    if formula != "precision":
        return False
    if isinstance(requests, LargeSet):
        return False
    if any(request.query for request in requests) or all(request.truth is None for request in requests):
        return True
    rubric = other("relevance").spec.rubric or {}
    return "query" not in rubric.get("evidence", ())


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

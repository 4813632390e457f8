"""A request with the list to judge, as a result with no scores yet, or the result that says why it has no list."""

from collections.abc import Sequence

from .._model.request import Request
from .._recommenders.filling import Catalog, check_known, served
from .._recommenders.outputs import BadList, Entry
from .._scoring.run import Result

#: A recommender's name and, for each draw, its list or the words that say why it has none.
Answer = tuple[str, Sequence[list[Entry] | str]]


def as_logged(set_name: str, request: Request, catalog: Catalog | None) -> Result:
    if not request.items and request.generations is None and "items" not in request.unavailable:
        return Result(set_name, request, {}, "the recommender returned an empty list")
    try:
        if catalog:
            check_known(request.items, request.catalog_rows, catalog)
    except BadList as fault:
        return Result(set_name, request, {}, f"the recommender {fault}")
    return Result(set_name, request, {})


def as_served(
    set_name: str, request: Request, answers: Sequence[Answer], catalog: Catalog | None, *, ids_suffice: bool
) -> Result:
    """`answers` holds one for each training run."""
    lists = []
    for name, outcomes in answers:
        try:
            for outcome in outcomes:
                if isinstance(outcome, str):
                    raise BadList(outcome)
                lists.append(outcome)
            # After each, so that a bad list is put down to the one that gave it.
            listed = served(request, lists, catalog, ids_suffice=ids_suffice)
        except BadList as fault:
            return without_list(set_name, request, f"the recommender {name} {fault}")
    if listed.training_runs != len(answers):
        listed = listed.model_copy(update={"training_runs": len(answers)})
    return Result(set_name, listed, {})


def without_list(set_name: str, request: Request, error: str) -> Result:
    empty = request.model_copy(update={"items": [], "draws": [], "training_runs": 1, "behavior": {}})
    return Result(set_name, empty, {}, error)

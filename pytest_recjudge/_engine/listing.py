"""A request with the list to judge, as a result with no scores yet, or the result that says why it has no list."""

from collections.abc import Iterator, Sequence

from .._model.request import Item, Request
from .._recommenders.entries import BadList, Entry
from .._recommenders.filling import Catalog, check_known, is_bare, served
from .._recommenders.known_ids import unknown_ids
from .._recommenders.settings import LiveRecommender
from .._scoring.run import Result
from .plan import Plan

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
            empty = request.model_copy(update={"items": [], "draws": [], "training_runs": 1, "behavior": {}})
            return Result(set_name, empty, {}, f"the recommender {name} {fault}")
    if listed.training_runs != len(answers):
        listed = listed.model_copy(update={"training_runs": len(answers)})
    return Result(set_name, listed, {})


def looked_up(job: LiveRecommender, request: Request) -> list[Entry] | str:
    try:
        entries: list[Entry] = job.settings.function(request)
    except BadList as fault:
        return str(fault)
    return entries


def with_ids_checked(plan: Plan, results: list[Result]) -> list[Result]:
    """Every request fails where no id that a recommender gave is known, since both sides would then score 0."""
    truth = {item for request in plan.requests for item in _ids_in(request.truth)}
    listed = [result.request for result in results if not result.error]
    if truth and not plan.recommender:
        # A log's ids are items' own, so only their spelling can be wrong.
        logged = [request.items for request in listed]
        fault = unknown_ids(_ids_of(logged), truth, _ids_of(logged))
        return _failed(results, f"the recommender {fault}") if fault else results
    recommenders = [one for one in (plan.recommender, *plan.retrains) if one and truth]
    for number, recommender in enumerate(recommenders):
        place = number * recommender.settings.samples
        given = [request.draws[place - 1] if place else request.items for request in listed]
        if fault := unknown_ids(_ids_of(given), truth, _other_ids(plan, given)):
            return _failed(results, f"the recommender {recommender.name} {fault}")
    return results


def _failed(results: Sequence[Result], error: str) -> list[Result]:
    return [Result(result.set, result.request, {}, result.error or error) for result in results]


def _ids_of(lists: Sequence[Sequence[Item]]) -> Iterator[str]:
    return (item.id for items in lists for item in items)


def _other_ids(plan: Plan, given: Sequence[Sequence[Item]]) -> Iterator[str]:
    """Those that are known from elsewhere than the truth."""
    yield from (item.id for items in given for item in items if plan.catalog or not is_bare(item))
    for request in plan.requests:
        yield from (item.id for item in [*request.items, *((request.user and request.user.history) or ())])


def _ids_in(truth: object) -> list[str]:
    named = truth if isinstance(truth, list | dict) else [truth]
    return [str(one) for one in named if isinstance(one, str | int)]

"""Keeps a baseline's requests in the comparison when the set or the catalogue has moved on."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .._model.request import Request, is_empty, same_context, same_list
from .._recommenders.filling import Catalog, is_bare
from .._scoring.catalog_edits import CatalogEdit, catalog_edits, with_edits
from .._scoring.lists import RequestLists
from .._scoring.pairs import Pairing
from .._scoring.run import BaseRun, Result
from .project import ProjectRun


class CommonGround(NamedTuple):
    """The results that had to be scored again, so that both sides of each pair have one truth and one catalogue."""

    old: list[Result]
    new: list[Result]
    #: The pairs in whose baseline list the catalogue has changed an item.
    edited: set[str]


def lists_of_a_job(run: ProjectRun) -> bool:
    return bool(run.plan and run.plan.is_written)


def has_live_recommender(run: ProjectRun) -> bool:
    return bool(run.plan and run.plan.recommender) and not lists_of_a_job(run)


def common_ground(baseline: BaseRun, run: ProjectRun, pairing: Pairing) -> CommonGround:
    catalog = run.plan.catalog if run.plan else None
    old: list[Request] = []
    new: list[Request] = []
    settled: list[Result] = []
    edited = set()
    for case in (
        pairing.inputs_changed if catalog else pairing.cases.where(pairing.context_differs | pairing.catalog_differs)
    ):
        then, now = baseline.results[case].request, run.results[case].request
        refilled = with_edits(then, _edits_of_gone_items(then, now, catalog) | catalog_edits(then, now))
        if not same_list(refilled, then):
            edited.add(case)
        context = _context(refilled, now)
        refilled, kept = refilled.model_copy(update=context), now.model_copy(update=context)
        if not same_context(kept, now):
            new.append(kept)
        elif same_list(refilled, now):
            settled.append(run.results[case])
            continue
        if case in edited or not same_context(refilled, then):
            old.append(refilled)
    return CommonGround(settled + _scored(run, old), _scored(run, new), edited)


def _edits_of_gone_items(then: Request, now: Request, catalog: Catalog | None) -> dict[str, CatalogEdit]:
    """Of the items that only the baseline's list shows. One that has left the catalogue stays as it was recorded."""
    if catalog is None:
        return {}
    gone = {item.id: item for items in (then.items, *then.draws) for item in items if item.id not in now.catalog_rows}
    rows = catalog.find(item for item in gone if item in then.catalog_rows)
    return {
        item: CatalogEdit(gone[item], row.item)
        for item, row in rows.items()
        if row.fingerprint != then.catalog_rows[item]
    }


def _context(then: Request, now: Request) -> Mapping[str, Any]:
    """Today's truth and history. What today lacks of them is the baseline's, or the request would go unscored."""
    user = now.user
    if user and user.history and then.user and then.user.history:
        retired = then.catalog_rows.keys() - now.catalog_rows.keys()
        items = zip(then.user.history, user.history, strict=True)
        history = [old if new.id in retired or (is_bare(new) and not is_bare(old)) else new for old, new in items]
        user = user.model_copy(update={"history": history})
    lacks_truth = is_empty(now.truth) or RequestLists([now]).gains == [{}]
    return {"truth": then.truth if lacks_truth else now.truth, "user": user}


def _scored(run: ProjectRun, requests: Sequence[Request]) -> list[Result]:
    return list(run.rejudge(requests)) if requests else []

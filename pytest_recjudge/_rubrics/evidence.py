"""Picks from a request what a rubric may see, and nothing else."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from .._model.fingerprint import canonical, digest
from .._model.pictures import picture_name
from .._model.request import Absence, Item, Request, User, is_empty
from .._model.rubric import Rubric
from .history import history_fields, history_json

Evidence = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Subject:
    """What one judgment is about. `absent` gives the status and the reason where required evidence is lacking."""

    item: Item | None
    position: int | None
    #: The evidence that all subjects of the request have in common, and this item's own.
    shared: Evidence
    own: Evidence
    input: str
    absent: tuple[Absence, str] | None

    @property
    def evidence(self) -> Evidence:
        return {**self.shared, **self.own}


def _field(owner: Item | User, path: str) -> Any:
    name, _, key = path.partition(".")[2].partition(".")
    value = getattr(owner, name)
    if name == "history" and value:
        return history_fields(value)
    if name == "images":
        return [picture_name(reference) for reference in value]
    return value.get(key) if key else value


def _shared_value(request: Request, path: str) -> Any:
    if path.startswith("items."):
        return [_field(item, path) for item in request.items]
    if path.startswith("user."):
        return _field(request.user or User(), path)
    return getattr(request, path)


def declared_absence(request: Request, path: str) -> Absence | None:
    """Why the request says that this evidence is absent. 'user' covers 'user.history'; 'item' and 'items' are one."""
    wanted = path.replace("items", "item", 1) if path.startswith("items") else path
    for name, absence in request.unavailable.items():
        given = name.replace("items", "item", 1) if name.startswith("items") else name
        if wanted == given or wanted.startswith(given + "."):
            return absence
    return None


def _is_met(paths: list[str], evidence: Evidence) -> bool:
    if any(not is_empty(evidence[path]) for path in paths if not path.startswith("items.")):
        return True
    rows = list(zip(*(evidence[path] for path in paths if path.startswith("items.")), strict=True))
    return bool(rows) and all(not all(map(is_empty, row)) for row in rows)


def _absence(
    groups: Iterable[list[str]], evidence: Evidence, declared: Mapping[str, Absence]
) -> tuple[Absence, str] | None:
    lacking: tuple[Absence, str] | None = None
    for paths in groups:
        # An alternative does not make up for a failed fetch: the judge would grade a user whom it half knows.
        if declared and (failed := [path for path in paths if declared.get(path) == "fetch_failed"]):
            return "fetch_failed", f"{failed[0]} could not be fetched"
        if lacking is None and not _is_met(paths, evidence):
            if all(declared.get(path) == "not_requested" for path in paths):
                lacking = "not_requested", f"{' or '.join(paths)} was not requested"
            else:
                every = " for every item" if paths[0].startswith("items.") else ""
                lacking = "missing_input", f"needs {' or '.join(paths)}{every}"
    return lacking


def _present(evidence: Evidence) -> str:
    return canonical({path: value for path, value in evidence.items() if not is_empty(value)})


def _present_in_common(shared: Evidence, request: Request) -> str:
    """The same text as `_present(shared)`, without encoding a long history again."""
    if not shared.get("user.history") or not request.user or not request.user.history:
        return _present(shared)
    members = []
    for path in sorted(shared):
        if path == "user.history":
            members.append(f"{canonical(path)}:{history_json(request.user.history)}")
        elif not is_empty(shared[path]):
            members.append(f"{canonical(path)}:{canonical(shared[path])}")
    return "{" + ",".join(members) + "}"


def subjects(rubric: Rubric, request: Request) -> list[Subject]:
    """One for each item at item scope, else one."""
    paths = rubric.paths
    groups = [group.split("|") for group in rubric.evidence]
    declared = {path: absence for path in paths if request.unavailable and (absence := declared_absence(request, path))}
    item_paths = [path for path in paths if path.startswith("item.")]
    shared = {path: _shared_value(request, path) for path in paths if path not in item_paths}
    for path in declared.keys() & shared.keys():
        shared[path] = [None] * len(request.items) if path.startswith("items.") else None
    common = digest(_present_in_common(shared, request))

    if rubric.scope != "item":
        return [Subject(None, None, shared, {}, common, _absence(groups, shared, declared))]
    if not request.items:
        absence = request.unavailable.get("items", "missing_input")
        return [Subject(None, None, shared, {}, common, (absence, "the request has no items"))]
    found = []
    for position, item in enumerate(request.items, start=1):
        own = {path: None if path in declared else _field(item, path) for path in item_paths}
        absent = _absence(groups, {**shared, **own}, declared)
        found.append(Subject(item, position, shared, own, digest(common + _present(own)), absent))
    return found


def picture_references(rubric: Rubric, request: Request, subject: Subject) -> list[str]:
    """Of the pictures that the subject's evidence names, within the rubric's limit, and in the prompt's order."""
    items = []
    if any(subject.shared.get("items.images") or ()):
        items += request.items
    if subject.item and subject.own.get("item.images"):
        items.append(subject.item)
    return [reference for item in items for reference in item.images[: rubric.limits.images]]

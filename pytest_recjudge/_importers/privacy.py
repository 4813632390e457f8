"""Keeping user ids and unwanted fields out of a set, which will be committed."""

import hmac
import os
import secrets
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from .._model.errors import InputError, suggest
from .._model.request import Item, Request, User, sparse
from .imported import Imported

KEY_VARIABLE = "RECJUDGE_PSEUDONYM_KEY"
_SHORTEST_KEY = 16
# An id shorter than this turns up inside other text by chance.
_DISTINCT_ID = 6


def pseudonymise(imported: Imported) -> None:
    """A keyed hash: with no key, a list of all user ids does not lead back from a pseudonym."""
    key = os.environ.get(KEY_VARIABLE, "")
    if 0 < len(key) < _SHORTEST_KEY:
        raise InputError(f"{KEY_VARIABLE} is short enough to guess. Use {_SHORTEST_KEY} random characters or more.")
    secret = os.fsencode(key) or secrets.token_bytes(32)

    def hidden(prefix: str, text: str) -> str:
        return f"{prefix}-{hmac.digest(secret, f'{prefix}:{text}'.encode(), 'sha256').hex()[:16]}"

    owned = [(request, request.user.id) for request in imported.requests if request.user and request.user.id]
    if not owned:
        raise InputError("--pseudonymise found no user ids. Name their column with --map user_id=COLUMN.")
    _refuse_copies(owned)
    imported.pseudonym = partial(hidden, "u")
    revealing = [user for request, user in owned if user in request.id]
    renamed = {}
    if 2 * len(revealing) > len(owned) or any(len(user) >= _DISTINCT_ID for user in revealing):
        renamed = {request.id: hidden("r", request.id) for request in imported.requests}
        imported.notes.append("Request ids held user ids, so they are pseudonyms too.")
    for n, request in enumerate(imported.requests):
        user = request.user
        user = user.model_copy(update={"id": hidden("u", user.id)}) if user and user.id else user
        imported.requests[n] = request.model_copy(update={"id": renamed.get(request.id, request.id), "user": user})
    imported.labels = [replace(label, case=renamed.get(label.case, label.case)) for label in imported.labels]
    if renamed:
        # The order of the file would give the old ids away.
        imported.requests.sort(key=lambda request: request.id)
        imported.labels.sort(key=lambda label: label.case)
    imported.notes.append(
        f"User ids are pseudonyms under the key in {KEY_VARIABLE}."
        if key
        else f"User ids are pseudonyms under a key that is now gone. To get the same ones again, set {KEY_VARIABLE}."
    )


def _refuse_copies(owned: Sequence[tuple[Request, str]]) -> None:
    def copies(request: Request, user: str) -> set[str]:
        holders = [record for record in (request.user, *request.items) if record]
        return {name for record in holders for name, value in record.attributes.items() if str(value) == user}

    found = [(name, user) for request, user in owned for name in copies(request, user)]
    for name in sorted({name for name, _ in found}):
        users = [user for holder, user in found if holder == name]
        if len(users) == len(owned) > 1 or any(len(user) >= _DISTINCT_ID for user in users):
            raise InputError(f"The attribute {name!r} holds the user's id too. Leave it out with --drop {name}.")


def _holders(request: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object of a request, with the path that leads to its keys."""
    user = request.get("user", {})
    yield "", request
    for prefix, records in (("user.", [user]), ("item.", [*request.get("items", []), *user.get("history", [])])):
        for record in records:
            yield prefix, record
            yield f"{prefix}attributes.", record.get("attributes", {})
    for signals in request.get("behavior", {}).values():
        yield "behavior.", signals


def drop_fields(imported: Imported, names: Sequence[str], columns: Collection[str]) -> None:
    """A name is a path, such as user.profile, or its last part. Those in `columns` have been dropped as such."""
    requests = [sparse(request) for request in imported.requests]
    catalog = [sparse(item) for item in imported.catalog]
    records = [*requests, {"items": catalog}]
    known = {*Request.model_fields, *(f"user.{key}" for key in User.model_fields)}
    known |= {f"item.{key}" for key in Item.model_fields}
    known |= {prefix + key for record in records for prefix, holder in _holders(record) for key in holder}
    known -= {"id", "item.id", "ordered", "draws", "catalog_rows"}
    paths: set[str] = set()
    for name in names:
        wanted = name.replace("items.", "item.", 1).replace("user_id", "user.id")
        matched = {path for path in known if f".{path}".endswith(f".{wanted}")}
        if not matched and name not in columns:
            raise InputError(f"--drop {name}: there is no such column or field to drop. {suggest(name, known)}")
        paths |= matched
    for record in records:
        for prefix, holder in list(_holders(record)):
            for key in [key for key in holder if prefix + key in paths]:
                del holder[key]
    imported.requests = [Request.model_validate(request) for request in requests]
    imported.catalog = [Item.model_validate(item) for item in catalog]
    imported.notes += [f"Dropped: {', '.join(sorted(paths))}."] if paths else []

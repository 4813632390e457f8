"""How a stored format grows: readers pass over keys that they do not know, and writers leave out what is unset."""

from collections.abc import Collection, Mapping
from dataclasses import MISSING, fields
from functools import cache
from typing import Any

from .errors import InputError


def check_format(found: int, newest: int, place: str) -> None:
    """A format number rises only with a change that an earlier release would misread."""
    if found > newest:
        raise InputError(
            f"{place}: the file has format {found}, and this release reads up to {newest}. Upgrade pytest-recjudge."
        )


@cache
def _defaults(kind: type) -> dict[str, Any]:
    """Of each field of a dataclass. A required field has MISSING."""
    defaults = {}
    for field in fields(kind):
        if field.default_factory is MISSING:
            defaults[field.name] = field.default
        else:
            defaults[field.name] = field.default_factory()
    return defaults


def known_fields(kind: type, stored: Mapping[str, Any]) -> Mapping[str, Any]:
    """The part of `stored` that the dataclass `kind` takes."""
    known = _defaults(kind)
    if stored.keys() <= known.keys():
        return stored
    return {name: value for name, value in stored.items() if name in known}


def stored_fields(instance: object, always: Collection[str] = ()) -> dict[str, Any]:
    """A dataclass's fields that differ from their defaults, and those that its first format `always` wrote."""
    stored = {}
    kind: type = type(instance)
    for name, default in _defaults(kind).items():
        value = getattr(instance, name)
        if name in always or value != default:
            stored[name] = value
    return stored

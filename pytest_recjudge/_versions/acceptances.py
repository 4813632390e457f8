"""The files in `accepted/`. Each says what one change cost, and why it was merged all the same."""

import json
import tomllib
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from .._files.reading import read_text, validated
from .._files.writing import write_text
from .._model.errors import InputError
from .._model.fingerprint import fingerprint
from .._model.growth import check_format
from .._model.request import Request
from .._model.text import shown
from .._scoring.excerpt import is_large
from .._scoring.run import BaseRun, TabularResults, requests_of
from .version import file_name

ACCEPTED = "accepted"
_FORMAT = 1
_PREFACE = "# Written by `recjudge accept`. It holds for one change of the lists, and up to these sizes."


class _AcceptanceModel(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class Cost(_AcceptanceModel):
    #: In the gate's words.
    what: str
    #: The failure's key.
    check: str
    dimension: str | None = None
    size: float


class Acceptance(_AcceptanceModel):
    reason: str
    set: str
    baseline: str
    commit: str | None = None
    #: From `change_between`.
    change: str
    costs: list[Cost]


def change_between(baseline: BaseRun, run: BaseRun) -> str:
    """The fingerprint of the lists that differ. Merging another branch's change of other lists leaves it as it is."""
    if all(isinstance(one.results, TabularResults) or is_large(one) for one in (baseline, run)):
        # It loads numpy, which a run of judges alone does without.
        from .._scoring.pairs import digest_of_change

        return digest_of_change(baseline, run)
    old, new = requests_of(baseline), requests_of(run)
    pairs = ((case, _lists(old.get(case)), _lists(new.get(case))) for case in sorted(old.keys() | new.keys()))
    return fingerprint([(case, before, after) for case, before, after in pairs if before != after])


def _lists(request: Request | None) -> list[list[str]] | None:
    if request is None:
        return None
    return [[item.id for item in items] for items in (request.items, *request.draws)]


def is_acceptance(path: str) -> bool:
    """`path` is relative to the `golden` folder."""
    return path.startswith(f"{ACCEPTED}/") and path.endswith(".toml")


def read_acceptances(golden: Path) -> dict[str, Acceptance]:
    """By their paths from `golden`."""
    paths = sorted((golden / ACCEPTED).glob("*.toml"))
    return {f"{ACCEPTED}/{path.name}": parse_acceptance(read_text(path), shown(path)) for path in paths}


def parse_acceptance(text: str, place: str) -> Acceptance:
    try:
        data = tomllib.loads(text)
        check_format(int(data.get("format", _FORMAT)), _FORMAT, place)
    except (ValueError, TypeError) as error:
        raise InputError(f"{place}: the file is damaged: {error}. Delete it, and accept the cost again.") from None
    return validated(Acceptance, data, place)


def write_acceptance(golden: Path, acceptance: Acceptance) -> Path:
    """Under a name that no other branch will take."""
    fields = acceptance.model_dump(exclude_none=True)
    name = fingerprint({**fields, "reason": ""})[:8]
    costs = fields.pop("costs")
    lines = [_PREFACE, f"format = {_FORMAT}", *_assignments(fields.items())]
    for cost in costs:
        lines += ["", "[[costs]]", *_assignments(cost.items())]
    path = golden / ACCEPTED / f"{file_name(acceptance.set)}-{name}.toml"
    write_text(path, "\n".join(lines) + "\n")
    return path


def _assignments(fields: Iterable[tuple[str, str | float]]) -> list[str]:
    """JSON's numbers and strings are TOML's too, but for the character DEL."""
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in fields]
    return [line.replace("\x7f", "\\u007f") for line in lines]

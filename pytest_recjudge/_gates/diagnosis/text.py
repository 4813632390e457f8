"""A diagnosis in words and figures. The terminal and the page both show these."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from ..._model.text import aligned, count, one_line
from ..._scoring.pairing import some
from ..._scoring.traits import short_name
from ..._stats.interval import TINY
from ..checks.check import Check
from ..checks.text import change, figure, subject
from .result import Diagnosis, ExposureShare, Feed, Group, GroupEffect

_FEEDS = 3
_MOST_NAMED = 8
_MOST_EXPOSURES = 3
#: A change is concentrated if this share of the requests carries half of it, as when half of them moved alike.
_FEW = 0.25
_COLUMNS = ["", "before", "after", "change", "everyone else's", "gap [allowing for the search]"]


def diagnosis_lines(found: Diagnosis) -> list[str]:
    lines = []
    for place, group in enumerate(found.groups):
        feeds = some([feed.case for feed in group.feeds[:_FEEDS]])
        rows = [[*_cells(effect), "hit" if effect.hit else ""] for effect in group.effects]
        lines += [f"{_heading(group, place)} See {feeds}.", *aligned([[*_COLUMNS, ""], *rows], "<>>>><<")]
    return lines + _remarks(found) + [_exposure_line(field, moves) for field, moves in found.exposure.items()]


def diagnosis_data(found: Diagnosis) -> dict[str, Any]:
    """Its figures as JSON, with the words for them."""
    return {
        "groups": [_group_data(group, place) for place, group in enumerate(found.groups)],
        "searched": list(found.searched),
        "candidates": found.candidates,
        "sample": found.sample,
        "left_out": dict(found.left_out),
        "reach": dict(found.reach),
        "exposure": {field: [_exposure_data(move) for move in moves] for field, moves in found.exposure.items()},
        "text": {"columns": _COLUMNS, "remarks": _remarks(found)},
    }


def hit_sentence(found: Diagnosis) -> str:
    """For the end of a summary. It is empty unless a group clearly stands out."""
    if found.groups and found.groups[0].is_clear:
        return f" Hit hardest: {one_line(found.groups[0].name, 120)}."
    return ""


def _heading(group: Group, place: int) -> str:
    name = one_line(group.name, 120)
    if group.outside:
        name += f", but not {one_line(' or '.join(group.outside), 200)}"
    users = f" of {count(group.users, 'user')}" if group.users < group.requests else ""
    who = f"{name} ({count(group.requests, 'request')}{users}, {group.share:.0%})"
    if not group.is_clear:
        return f"Possibly hit: {who}. That may be chance (p = {group.p:.2f}, allowing for the search)."
    return f"{'Also hit' if place else 'Hit hardest'}: {who}."


def _remarks(found: Diagnosis) -> list[str]:
    remarks = [] if found.groups else [_no_group(found)]
    if found.sample and found.candidates:
        remarks.append(f"Groups were looked for, and are counted, in a random sample of {found.sample:,} requests.")
    if found.left_out:
        reasons = [f"{one_line(name, 60)} ({reason})" for name, reason in found.left_out.items()]
        remarks.append(f"Not grouped by, as it may be an effect of the change: {_listed(reasons)}.")
    for name, reach in found.reach.items():
        how = "concentrated" if reach <= _FEW + TINY else "broad"
        share = f"about {max(reach, 0.01):.0%} of the requests account for half of it (50% if all moved alike)"
        remarks.append(f"The change in {name} is {how}: {share}.")
    return remarks


def _no_group(found: Diagnosis) -> str:
    if found.candidates:
        tried = count(found.candidates, "group")
        return f"No group stands out, of {tried} by {_listed([short_name(path) for path in found.searched])}."
    if found.searched:
        return "No group was looked for: none has five users on each side, and leaves as many out."
    return "There was nothing to group by: no tag, user attribute or length of history sets five users apart."


def _digits_of(effect: GroupEffect) -> Check:
    size = max(abs(effect.before), abs(effect.after))
    return replace(effect.check, before=size, after=size)


def _cells(effect: GroupEffect) -> list[str]:
    like = _digits_of(effect)
    figures = [figure(value, like) for value in (effect.before, effect.after)]
    changes = [figure(value, like, "+") for value in (effect.after - effect.before, effect.others_change)]
    return [one_line(subject(effect.check), 45), *figures, *changes, change(effect.gap, like)]


def _group_data(group: Group, place: int) -> dict[str, Any]:
    leading = group.effects[0]
    like = _digits_of(leading)

    def feed(one: Feed) -> dict[str, Any]:
        shown = [figure(value, like) for value in (one.before, one.after) if value is not None]
        return one._asdict() | {"text": " → ".join(shown)}

    return vars(group) | {
        "effects": [_effect_data(effect) for effect in group.effects],
        "feeds": [feed(one) for one in group.feeds],
        "control_feeds": [feed(one) for one in group.control_feeds],
        "is_clear": group.is_clear,
        "dimension": leading.check.name if leading.check.kind == "mean" else None,
        "text": _heading(group, place),
    }


def _effect_data(effect: GroupEffect) -> dict[str, Any]:
    figures = {name: value for name, value in vars(effect).items() if name != "check"}
    return figures | {"name": subject(effect.check), "gap": asdict(effect.gap), "text": _cells(effect)}


def _exposure_data(move: ExposureShare) -> dict[str, Any]:
    return move._asdict() | {"text": [move.name, f"{move.before:.1%}", f"{move.after:.1%}"]}


def _exposure_line(field: str, moves: Sequence[ExposureShare]) -> str:
    gained = [move for move in moves if move.after > move.before][:_MOST_EXPOSURES]
    lost = [move for move in moves if move.after < move.before][-_MOST_EXPOSURES:]
    parts = []
    for verb, those in (("gained", gained), ("lost", lost)):
        told = [f"{one_line(move.name, 30)} {move.before:.1%} to {move.after:.1%}" for move in those]
        if told:
            parts.append(f"{verb}: {', '.join(told)}")
    return f"Exposure by {field}, {'; '.join(parts)}."


def _listed(names: Sequence[str]) -> str:
    shown = ", ".join(one_line(name, 100) for name in names[:_MOST_NAMED])
    if len(names) > _MOST_NAMED:
        return f"{shown} and {len(names) - _MOST_NAMED:,} more"
    return shown

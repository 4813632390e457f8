"""A diagnosis in words."""

from collections.abc import Collection, Sequence

from ..._model.text import count, one_line
from ..._scoring.pairing import some
from ..._scoring.traits import short_name
from ..old_checks.text import decimals
from .result import Diagnosis, Exposure, ExposureChange, Group, GroupEffect, Spread

_FEEDS = 3
_MOST_NAMED = 8
_MOST_EXPOSURES = 3
_MOST_SLICES = 2


def diagnosis_lines(found: Diagnosis, fallen: Collection[str] = ()) -> list[str]:
    """Who was hit, how far the change in the `fallen` dimensions spreads, and what gained and lost exposure."""
    lines = []
    for place, group in enumerate(found.groups):
        lines += _group_lines("Also hit" if place else "Hit hardest", group, "gap [allowing for the search]")
    if not found.groups:
        lines.append(_no_group(found))
    if found.left_out:
        reasons = [f"{one_line(one.name, 60)} ({one.reason})" for one in found.left_out]
        lines.append(f"Not grouped by, as it may be an effect of the change: {_listed(reasons)}.")
    hit_slices = [group for group in found.slices if any(effect.hit for effect in group.effects)]
    for group in hit_slices[:_MOST_SLICES]:
        lines += _group_lines("The slice", group, "gap [interval]")
    lines += [spread_sentence(name, spread) for name, spread in found.spread.items() if name in fallen]
    return lines + [_exposure_line(change) for change in found.exposure if change.gained or change.lost]


def hit_sentence(found: Diagnosis) -> str:
    """For the end of a summary. It is empty where no group stands out."""
    if not found.groups:
        return ""
    return f" Hit hardest: {found.groups[0].name}."


def group_sentence(group: Group) -> str:
    effect = group.effects[0]
    before, after, _, others, gap = _figures(effect)
    verb = "rose" if effect.after > effect.before else "fell"
    return (
        f"Where {_full_name(group)} ({_size(group)}), {one_line(effect.name, 40)} {verb} from {before} to {after}. "
        f"Everyone else's changed by {others}, so the gap is {gap}."
    )


def _full_name(group: Group) -> str:
    name = one_line(group.name, 120)
    if group.outside:
        return f"{name}, but not {' or '.join(group.outside)}"
    return name


def _no_group(found: Diagnosis) -> str:
    if found.candidates:
        tried = count(found.candidates, "group")
        return f"No group stands out, of {tried} by {_listed([short_name(path) for path in found.searched])}."
    if found.searched:
        return "No group was looked for: none has five users on each side, and leaves as many out."
    return (
        "There was nothing to group by: no tag, user attribute or length of history sets five users apart. "
        "Add what is known of the users to user.attributes."
    )


def spread_sentence(dimension: str, spread: Spread) -> str:
    share = f"about {max(spread.reach, 0.01):.0%} of the requests account for half of it (50% if all moved alike)"
    return f"The change in {dimension} is {spread.kind}: {share}."


def _group_lines(heading: str, group: Group, gap_heading: str) -> list[str]:
    rows = [["", "before", "after", "change", "everyone else's", gap_heading, ""]]
    for effect in group.effects:
        rows.append([one_line(effect.name, 45), *_figures(effect), "hit" if effect.hit else ""])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{side}{width}" for side, width in zip("<>>>><<", widths, strict=True)]
    table = ["  " + "  ".join(map(format, row, formats)).rstrip() for row in rows]
    feeds = some([feed.case for feed in group.feeds[:_FEEDS]])
    return [f"{heading}: {_full_name(group)} ({_size(group)}). See {feeds}.", *table]


def _size(group: Group) -> str:
    users = f" of {count(group.users, 'user')}" if group.users < group.requests else ""
    return f"{count(group.requests, 'request')}{users}, {group.share:.0%}"


def _figures(effect: GroupEffect) -> list[str]:
    """Before, after, the change, everyone else's change, and the gap."""
    places = decimals(max(effect.before, effect.after), max(effect.before, effect.after))

    def signed(value: float) -> str:
        return f"{value:+z,.{places}f}"

    change = effect.after - effect.before
    others = effect.others_after - effect.others_before
    gap = signed(change - others)
    if effect.gap.low is not None and effect.gap.high is not None:
        gap += f" [{signed(effect.gap.low)}, {signed(effect.gap.high)}]"
    return [f"{effect.before:,.{places}f}", f"{effect.after:,.{places}f}", signed(change), signed(others), gap]


def _exposure_line(change: ExposureChange) -> str:
    parts = []
    for verb, moves in (("gained", change.gained), ("lost", change.lost)):
        if moves:
            parts.append(f"{verb}: {', '.join(map(_move, moves[:_MOST_EXPOSURES]))}")
    return f"Exposure by {change.field}, {'; '.join(parts)}."


def _move(move: Exposure) -> str:
    return f"{one_line(move.name, 30)} {move.before:.1%} to {move.after:.1%}"


def _listed(names: Sequence[str]) -> str:
    shown = ", ".join(one_line(name, 100) for name in names[:_MOST_NAMED])
    if len(names) > _MOST_NAMED:
        return f"{shown} and {len(names) - _MOST_NAMED:,} more"
    return shown

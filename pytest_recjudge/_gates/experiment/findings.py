"""An experiment's figures as sentences. Each says what moved and where, and none says why."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from ..._model.evaluator import DimensionSpec
from ..._model.text import count, one_line
from ..._scoring.lines import measure_name
from ..diagnosis.text import group_sentence, spread_sentence
from ..old_checks.text import change, figure, from_to, movement, undecided
from ..old_checks.verdicts import Check
from .arms import ArmFigures
from .result import Effect, Finding, Treatment
from .sample import imbalance_sentence, mismatch_sentence
from .shifts import Shift

#: Each diversity feature in words, and the direction in which it makes a list less diverse.
_FEATURES = {
    "top_category_share": ("category concentration", 1),
    "top_author_share": ("author concentration", 1),
    "top_author_type_share": ("author-type concentration", 1),
    "longest_category_run": ("the longest run of one category", 1),
    "distinct_categories": ("the number of categories", -1),
    "near_duplicate_titles": ("near-duplicate titles", 1),
    "repeated_items": ("repeated items", 1),
    "similarity": ("repeated meaning", -1),
}
_ENDINGS = {
    "met": "the goal is met",
    "worsened": "the goal moved the wrong way",
    "missed": "no gain above {margin} is shown",
    "regressed": "it regressed",
    "held": "it held",
    "inconclusive": "that is inconclusive, as one arm may lack its worst scores",
    "incomplete": "too much is missing to rely on that",
}
_FEATURES_NAMED = 4
_IMBALANCES_NAMED = 3


def leading_features(effect: Effect) -> list[Shift]:
    """The features that moved, clearest first. For diversity, only those that moved the way that its score did."""
    moved = [one for one in effect.features if one.moved]
    if not _is_diversity(effect):
        # The embedded judge's similarity is the score itself, before its cut points.
        return sorted((one for one in moved if one.name != "similarity"), key=lambda one: -one.strength)
    worse = 1 if effect.verdict in ("regressed", "worsened") or effect.checks[0].harm > 0 else -1
    along = [
        one
        for one in moved
        if one.name not in _FEATURES or (one.after - one.before) * _FEATURES[one.name][1] * worse > 0
    ]
    # Meaning repeats whenever anything else does, so what can be counted says more.
    return sorted(along, key=lambda one: (one.name == "similarity", -one.strength))


def _is_diversity(effect: Effect) -> bool:
    return any(one.name in _FEATURES and one.name != "similarity" for one in effect.features)


def feature_name(effect: Effect, feature: Shift) -> str:
    if not (_is_diversity(effect) and feature.name in _FEATURES):
        return one_line(feature.name, 40)
    meaning, _ = _FEATURES[feature.name]
    if feature.name == "similarity":
        # It is stored under that name, but it is a distance.
        return meaning
    return f"{meaning} ({feature.name})"


def _verb(shift: Shift) -> str:
    return "rose" if shift.after > shift.before else "fell"


def _outcome(check: Check, verdict: str) -> str:
    if check.verdict == "inconclusive":
        return undecided(check)
    ending = _ENDINGS[verdict].format(margin=figure(check.margin, check))
    if verdict == "missed" and check.detectable and check.detectable > check.margin:
        ending += f", and the smallest that these requests can detect is {figure(check.detectable, check)}"
    return f"{movement(check)}, a change of {change(check.difference, check)}: {ending}."


def _lowest(arm: ArmFigures, effect: Effect) -> list[str]:
    return [low.case for low in arm.dimensions[effect.dimension].lowest[:3]]


@dataclass(frozen=True)
class Narrator:
    treatment: Treatment
    control: ArmFigures
    arm: ArmFigures
    specs: Mapping[str, DimensionSpec]

    def findings(self) -> list[Finding]:
        effects = sorted(self.treatment.dimensions, key=lambda effect: (effect.kind != "goal", not effect.moved))
        found = [finding for effect in effects if effect.checks for finding in self._dimension(effect)]
        found += map(self._guardrail, self.treatment.guardrails)
        found += [*self._groups(), *self._scope(), *self._failures(), *self._sample()]
        return found + [self._behaviour(signal) for signal in self.treatment.behavior]

    def _finding(self, topic: str, text: str, effect: Effect | None, shown_by: Effect | Shift) -> Finding:
        dimension = effect.dimension if effect else None
        return Finding(topic, text, self.arm.name, dimension, shown_by.cases, shown_by.control_cases)

    def _dimension(self, effect: Effect) -> Iterator[Finding]:
        yield self._headline(effect)
        if effect.moved or _is_diversity(effect):
            yield from self._features(effect)
        if effect.moved:
            yield from self._spread(effect)
            yield from self._position(effect)
            yield from self._tags(effect)

    def _headline(self, effect: Effect) -> Finding:
        deciding = [check for check in effect.all_checks if check.counts and check.verdict == effect.verdict]
        check = deciding[0] if deciding else effect.checks[0]
        cases, control_cases = self._showing(effect, check)
        text = _outcome(check, effect.verdict)
        return Finding(effect.kind, text, self.arm.name, effect.dimension, cases, control_cases)

    def _showing(self, effect: Effect, check: Check) -> tuple[list[str], list[str]]:
        """The requests of the treatment and of the control that show what this check found."""
        if check in effect.further_checks and check.cases:
            return check.cases[:3], effect.control_cases
        if effect.verdict != "regressed" or (check.slice is None and check.measure == "mean"):
            return effect.cases, effect.control_cases
        for tag in effect.by_tag:
            if tag.name == check.slice:
                return tag.cases, tag.control_cases
        for part in self.treatment.diagnosis.slices:
            if part.name == check.slice:
                return check.cases[:3], [feed.case for feed in part.control_feeds] or check.cases[:3]
        return _lowest(self.arm, effect), _lowest(self.control, effect)

    def _features(self, effect: Effect) -> Iterator[Finding]:
        leading = leading_features(effect)
        for feature in leading[:_FEATURES_NAMED]:
            name, verb = feature_name(effect, feature), _verb(feature)
            if feature.name == "similarity":
                measure = measure_name(self.specs[effect.dimension])
                name = f"repeated meaning {'fell' if verb == 'rose' else 'rose'}: the {measure}"
            figures = f"{from_to(feature.before, feature.after)}, a change of {change(feature.difference)}"
            yield self._finding("feature", f"In {effect.dimension}, {name} {verb} {figures}.", effect, feature)
        if effect.moved and _is_diversity(effect) and not leading:
            text = f"No counted feature of {effect.dimension} clearly moved with its score."
            yield self._finding("feature", text, effect, effect)

    def _spread(self, effect: Effect) -> Iterator[Finding]:
        spread = self.treatment.diagnosis.spread.get(effect.dimension)
        if spread:
            yield self._finding("spread", spread_sentence(effect.dimension, spread), effect, effect)

    def _position(self, effect: Effect) -> Iterator[Finding]:
        if not (effect.head and effect.head_over_tail):
            return
        top, rest = effect.by_position[: effect.head], effect.by_position[effect.head :]
        first = "position 1" if effect.head == 1 else f"positions 1-{effect.head}"
        how = "depends on position" if effect.head_over_tail.moved else "shows no clear link to position"
        text = f"The change in {effect.dimension} {how}: {_mean(top):+.2f} at {first} and {_mean(rest):+.2f} below."
        largest = max(effect.by_position, key=lambda one: abs(one.after - one.before))
        yield self._finding("position", text, effect, largest)

    def _tags(self, effect: Effect) -> Iterator[Finding]:
        sign = 1 if effect.verdict == "met" else -1
        tags = sorted(
            (one for one in effect.by_tag if one.difference.se is not None), key=lambda one: _mean([one]) * sign
        )
        if not (moved := [one for one in tags if one.moved and _mean([one]) * sign > 0]):
            return
        most, least = moved[-1], tags[0]
        text = (
            f"By tag, {effect.dimension} {_verb(most)} most in {one_line(most.name, 40)!r}, {change(most.difference)}"
        )
        if least is not most:
            text += f", and least in {one_line(least.name, 40)!r}, {change(least.difference)}"
        yield self._finding("tag", f"{text}.", effect, most)

    def _scope(self) -> Iterator[Finding]:
        basics = [effect for effect in self.treatment.dimensions if effect.kind == "basic"]
        items, lists = ([effect for effect in basics if (effect.scope == "item") is side] for side in (True, False))
        paid = [effect for effect in basics if effect.verdict == "regressed"]
        if not (items and lists and paid):
            return
        where = {(True,): "single items", (False,): "lists as a whole", (False, True): "both items and lists"}
        scopes = tuple(sorted({effect.scope == "item" for effect in paid}))
        text = f"The cost shows in {where[scopes]}: at item scope {_verdicts(items)}; above it {_verdicts(lists)}."
        yield self._finding("scope", text, paid[0], paid[0])

    def _failures(self) -> Iterator[Finding]:
        for effect in self.treatment.dimensions:
            if gap := effect.uneven:
                text = (
                    f"Failures differ between arms: {gap.after:.1%} of {effect.dimension} is {gap.name} in "
                    f"{self.arm.name} and {gap.before:.1%} in {self.control.name}, which may bias the scores."
                )
                yield self._finding("failures", text, effect, gap)

    def _guardrail(self, check: Check) -> Finding:
        text = _outcome(check, check.verdict)
        signal = next(one for one in self.treatment.behavior if one.name == check.dimension)
        return Finding("guardrail", f"The guardrail {text}", self.arm.name, None, check.cases, signal.control_cases)

    def _groups(self) -> Iterator[Finding]:
        for group in self.treatment.diagnosis.groups:
            leading = group.effects[0]
            dimension = leading.name if leading.kind == "dimension" else None
            cases = [feed.case for feed in group.feeds[:3]]
            control_cases = [feed.case for feed in group.control_feeds] or cases
            yield Finding("group", group_sentence(group), self.arm.name, dimension, cases, control_cases)

    def _sample(self) -> Iterator[Finding]:
        """Warnings. Sizes that refute the planned split are a problem of the treatment instead."""
        control, arm = self.control.name, self.arm.name
        mismatched = next((sizes for sizes in self.treatment.sizes if sizes.mismatched), None)
        if mismatched and not mismatched.refutes_split:
            yield Finding("sample", mismatch_sentence(mismatched, control, arm), arm, None)
        for imbalance in self.treatment.diagnosis.imbalances[:_IMBALANCES_NAMED]:
            yield Finding("sample", imbalance_sentence(imbalance, control, arm), arm, None)

    def _behaviour(self, signal: Shift) -> Finding:
        low, high = signal.difference.low, signal.difference.high
        interval = "" if low is None else f" [{low:+.3g}, {high:+.3g}]"
        how = _verb(signal) if signal.moved else "did not clearly move"
        if not signal.moved and low is not None and high is not None and low * high > 0:
            how += ", given the number of signals"
        old, new = self.control.behavior[signal.name], self.arm.behavior[signal.name]
        name = one_line(signal.name, 40)
        if new.opinion:
            text = f"{name} {how}, where one was given: "
            text += f"{signal.before:.3g} (on {count(old.items, 'item')}) to {signal.after:.3g} (on {new.items:,})"
        else:
            text = f"{name} per item shown {how}: {signal.before:.3g} ({_total(old.total)} on {old.items:,}) to "
            text += f"{signal.after:.3g} ({_total(new.total)} on {new.items:,})"
        text += f", a change of {signal.after - signal.before:+.3g}{interval}."
        return self._finding("behavior", text, None, signal)


def _total(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0")


def _mean(shifts: Sequence[Shift]) -> float:
    return fmean((one.after - one.before for one in shifts), [one.difference.n for one in shifts])


def _verdicts(effects: Sequence[Effect]) -> str:
    verb = {"held": "held", "regressed": "regressed"}
    return ", ".join(f"{effect.dimension} {verb.get(effect.verdict, f'is {effect.verdict}')}" for effect in effects)

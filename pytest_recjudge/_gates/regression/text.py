"""A comparison in words: the verdict, what changed, the figures, then the worst requests."""

from dataclasses import dataclass

from ..._model.settings import GIT
from ..._model.text import count, one_line
from ..._scoring.catalog_edits import CatalogEdit, catalog_edits, describe_edits
from ..._scoring.lines import Explain, cut_to_screen, judgment_line, unscored_lines
from ..._scoring.pairing import judgments_of, some
from ..._scoring.run import BaseRun
from ..diagnosis.text import diagnosis_lines, hit_sentence
from ..old_checks.gaps import unpaired
from ..old_checks.notes import change_notes, how_to_allow, seen_notes
from ..old_checks.table import table
from ..old_checks.text import HEADLINES, change, decimals, fact_words, from_to, harm_done, movement, undecided
from ..old_checks.verdicts import Check, passes
from .evaluator_text import accepted, evaluator_lines
from .result import Comparison, DimensionChange, Fall
from .terms import Runs

_REQUESTS = 4
_JUDGMENTS = 2
_NOTES = 3


@dataclass(frozen=True)
class Text:
    found: Comparison
    runs: Runs
    #: The baseline's version and today's.
    versions: tuple[str, str]
    strict: bool
    explain: Explain = list

    def summary(self) -> str:
        found = self.found
        start = f"{self.runs.run.set}: {found.verdict} against {self.runs.baseline.label}"
        named = ", ".join(one.dimension for one in found.dimensions if one.verdict == found.verdict)
        if found.verdict == "incomplete":
            return f"{start}. {found.problems[0]}"
        if found.verdict == "unreviewed":
            return f"{start}: the evaluator of {named} changed, and scores moved with it."
        if found.verdict == "regressed":
            causes = self.causes()
            more = f", and {len(causes) - 2} more" if len(causes) > 2 else ""
            hit = hit_sentence(found.diagnosis) if found.diagnosis else ""
            return f"{start}: {'; '.join(causes[:2])}{more}.{hit}"
        if found.verdict == "inconclusive":
            strictly = ", which strict=True fails" if self.strict else ""
            return f"{start}{strictly}: {'; '.join(self._doubts(named))}.{self._gains()}"
        return f"{start} on {count(len(found.pairing.cases), 'request')}: {named}.{self._gains()}"

    def causes(self) -> list[str]:
        """Facts come first, since a broken list also explains its scores."""
        facts: dict[str, str] = {}
        for check in self.found.facts:
            if check.verdict == "regressed":
                facts.setdefault(check.dimension, harm_done(check))
        for broken in self.found.broken:
            facts.setdefault(broken.fact, f"{HEADLINES[broken.fact]} on must-pass {one_line(broken.case, 40)}")
        causes = list(facts.values())
        for dimension in self.found.dimensions:
            causes += _causes(dimension)
        return causes

    def _doubts(self, dimensions: str) -> list[str]:
        doubts = [f"{dimensions} may have got worse by more than the margin"] if dimensions else []
        open_facts = [check for check in self.found.facts if check.counts and check.verdict == "inconclusive"]
        doubts += dict.fromkeys(HEADLINES[check.dimension] for check in open_facts)
        if self.found.outgrown:
            doubts.append(f"{len(self.found.pairing.added):,} of today's requests are not in it; record it again")
        return doubts

    def _gains(self) -> str:
        means = [dimension.checks[0] for dimension in self.found.dimensions if dimension.gained]
        if not means:
            return ""
        gains = [f"{movement(mean)}, by {change(mean.difference, mean)}" for mean in means]
        return f" A gain: {'; '.join(gains)}."

    def lines(self) -> list[str]:
        found = self.found
        lines = list(found.problems)
        if found.verdict == "incomplete":
            # The summary holds the first.
            del lines[0]
        if not found.dimensions:
            return lines
        lines += cut_to_screen(self._unscored(), 4)
        lines.append(self._what_changed())
        old, new = self.versions
        today = "now" if old == new or old.startswith(GIT) else self.runs.run.label
        lines += table(self._tabled(), self.runs.baseline.label, today, found.alpha)
        lines += self._broken_lists()
        lines += how_to_allow(found.all_checks, [broken.fact for broken in found.broken])
        if found.diagnosis:
            fallen = [one.dimension for one in found.dimensions if one.verdict == "regressed"]
            lines += diagnosis_lines(found.diagnosis, fallen)
        for dimension in found.dimensions:
            lines += evaluator_lines(dimension, self.runs.rejudged or self.runs.run, self.versions)
        return lines + self._worst()

    def _tabled(self) -> list[Check]:
        checks = []
        for dimension in self.found.dimensions:
            if dimension.evaluator and not dimension.inputs_changed:
                # Its lists were compared with themselves.
                checks += [check for check in dimension.checks if check.measure in ("kappa", "distance")]
            else:
                checks += dimension.all_checks
        return checks + self.found.facts

    def _unscored(self) -> list[str]:
        names = [dimension.dimension for dimension in self.found.dimensions if dimension.problems]
        results = list(self.runs.run)
        if self.runs.rejudged:
            results += [self.runs.rejudged.results[case] for case in self.found.pairing.inputs_changed]
        entries = ((result, one) for result in results for name in names for one in judgments_of(result, name))
        return unscored_lines(entry for entry in entries if entry[1].value is None)

    def _what_changed(self) -> str:
        pairing, parts = self.found.pairing, []
        lists = pairing.lists_changed
        if lists:
            which = f" ({some(lists)})" if len(lists) <= 5 else ""
            parts.append(f"the lists of {len(lists):,} of {count(len(pairing.cases), 'request')}{which}")
        if pairing.catalog_changed:
            parts.append("the catalogue")
        judged = [dimension for dimension in self.found.dimensions if dimension.evaluator_changes]
        for one in judged:
            parts.append(f"the evaluator of {one.dimension} ({', '.join(one.evaluator_changes)})")
        if not parts:
            return "Changed: neither the lists nor the evaluator."
        if not lists:
            rest = "The lists are the same."
        elif judged:
            rest = "The table has both sides' lists under today's evaluator."
        else:
            rest = "The evaluator is the same."
        return f"Changed: {'; '.join(parts)}. {rest}"

    def _broken_lists(self) -> list[str]:
        lines = []
        for check in self.found.facts:
            if check.verdict == "regressed" and check.cases and check.dimension != "sameness":
                worse = count(check.fell or 0, "list")
                lines.append(f"{worse} got worse in {fact_words(check.measure)}, such as {some(check.cases[:3])}.")
        for broken in self.found.broken:
            went = f"{fact_words(broken.measure)} went {from_to(broken.before, broken.after)}"
            lines.append(f"  {one_line(broken.case, 60)} (must pass): {went}")
        return cut_to_screen(lines, _REQUESTS)

    def _worst(self) -> list[str]:
        troubled = [one for one in self.found.dimensions if one.verdict == "regressed"]
        if not troubled:
            troubled = [one for one in self.found.dimensions if one.verdict != "held"]
        troubled = [one for one in troubled if one.worst or one.must_pass or one.further_checks][:2]
        lines = []
        for dimension in troubled:
            lines += self._worst_of(dimension, _REQUESTS // len(troubled))
        return lines

    def _worst_of(self, dimension: DimensionChange, most: int) -> list[str]:
        mean = dimension.checks[0]
        regressed = [check for check in dimension.all_checks if check.verdict == "regressed"]
        if regressed and regressed[0].measure.startswith(("order", "finer")) and not dimension.must_pass:
            return self._first_places(regressed[0], most)
        falls = dimension.must_pass + [fall for fall in dimension.worst if fall not in dimension.must_pass]
        if not falls or mean.fell is None:
            return []
        worse, better = ("rose", "fell") if mean.worse > 0 else ("fell", "rose")
        lines = [f"{dimension.dimension} {worse} on {count(mean.fell, 'request')} and {better} on {mean.rose:,}:"]
        for fall in falls[:most]:
            lines += self._request(dimension, fall)
        return lines

    def _first_places(self, check: Check, most: int) -> list[str]:
        """Where no mean need have moved, what each side put first shows the change."""
        lines = [f"The first {check.dimension} score of the lists that lost most:"]
        sides = {"was": self._scored_as_today(check.dimension), "now": self.runs.run}
        for case in check.cases[:most]:
            for when, run in sides.items():
                result = run.results[case]
                lines.append(f"  {when}{judgment_line(result, result[check.dimension].judgments[0])}")
        return lines

    def _scored_as_today(self, dimension: str) -> BaseRun:
        if dimension in self.runs.stale and self.runs.rejudged:
            return self.runs.rejudged
        return self.runs.baseline

    def _request(self, dimension: DimensionChange, fall: Fall) -> list[str]:
        mean = dimension.checks[0]
        old = self._scored_as_today(fall.dimension).results[fall.case]
        new = self.runs.run.results[fall.case]
        then = {judgment.item: judgment.value for judgment in judgments_of(old, fall.dimension)}
        scored = [one for one in judgments_of(new, fall.dimension) if one.value is not None]
        scored.sort(key=lambda one: -mean.worse * (one.value or 0))
        # What is new or worse explains the fall; an item that was always bad does not.
        moved = [one for one in scored if then.get(one.item) != one.value]
        culprits = [one for one in moved if ((one.value or 0) - fall.before) * mean.worse > 0]
        must = " (must pass)" if fall in dimension.must_pass else ""
        places = decimals(fall.before, fall.after)
        lines = [f"  {one_line(fall.case, 60)}{must}: {fall.before:.{places}f} -> {fall.after:.{places}f}"]
        shown = [(new, judgment) for judgment in (culprits or scored)[:_JUDGMENTS]]
        if not passes(self.found.verdict, self.strict):
            shown = self.explain(shown)
        return lines + [f"  {judgment_line(*entry)}" for entry in shown]

    def notes(self) -> list[str]:
        found = self.found
        is_open = found.verdict in ("held", "inconclusive")
        notes = self._inconclusive() if found.verdict == "inconclusive" else []
        notes += self._not_compared()
        notes += self._catalog()
        for dimension in found.dimensions:
            notes += dimension.caveats
            if dimension.hidden and dimension.verdict != "regressed":
                notes.append(dimension.hidden)
            if dimension.evaluator:
                notes += dimension.evaluator.caveats
                if dimension.evaluator.moved and is_open:
                    notes.append(accepted(dimension, dimension.evaluator))
        if is_open:
            notes += seen_notes(found.all_checks, found.alpha)
            notes += change_notes(found.changes, found.all_checks)
            notes += self._saturated()
        return notes

    def _inconclusive(self) -> list[str]:
        """A dimension whose mean is undecided needs no second line for its zeros."""
        firsts: dict[tuple[str, str | None], Check] = {}
        for check in self.found.all_checks:
            if check.counts and check.verdict == "inconclusive":
                firsts.setdefault((check.dimension, check.slice), check)
        notes = [f"Inconclusive: {undecided(check)}" for check in firsts.values()]
        if len(notes) > _NOTES:
            notes[_NOTES:] = [f"Also inconclusive: {len(notes) - _NOTES} more, which the report lists."]
        return notes

    def _not_compared(self) -> list[str]:
        notes = []
        left_out, errors = unpaired(self.found.pairing), self.found.pairing.errors
        if left_out:
            notes.append(f"Not compared: {'; '.join(left_out)}.")
        if errors and self.found.verdict != "incomplete":
            notes.append(f"Not compared: {count(len(errors), 'request')} whose recommender failed ({some(errors)}).")
        return notes

    def _catalog(self) -> list[str]:
        cases = self.found.pairing.catalog_changed
        edits: dict[str, CatalogEdit] = {}
        for case in cases:
            edits |= catalog_edits(self.runs.baseline.results[case].request, self.runs.run.results[case].request)
        return [describe_edits(edits, len(cases))] if edits else []

    def _saturated(self) -> list[str]:
        saturated = [one for one in self.found.dimensions if one.saturated]
        if not saturated:
            return []
        shares = ", ".join(f"{one.saturated:.0%} of {one.dimension}" for one in saturated)
        finer = all(any(check.measure == "finer" for check in one.further_checks) for one in saturated)
        remedy = "The finer values behind them were tested too." if finer else "A stricter rubric would see more."
        return [f"The judge is saturated: {shares} scores are the highest level, so levels hide most changes. {remedy}"]


def _causes(dimension: DimensionChange) -> list[str]:
    causes = [movement(check) for check in dimension.all_checks if check.verdict == "regressed"][:1]
    if dimension.must_pass:
        causes.append(f"{dimension.dimension} fell on must-pass {some([fall.case for fall in dimension.must_pass])}")
    if dimension.verdict == "regressed" and not causes:
        causes.append(f"the new evaluator of {dimension.dimension} is marked or labelled as worse")
    return causes

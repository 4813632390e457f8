"""A comparison in words: the verdict, what changed, the figures, then the worst requests."""

from dataclasses import dataclass

from ..._model.run import Run
from ..._model.text import count, one_line
from ..._report.lines import cut_to_screen, judgment_line, unscored_lines
from ..._scoring.pairing import judgments_of, shorter_lists, some, unpaired
from ..verdict_text import change, figure, movement, table, undecided
from ..verdicts import Check
from .analysis import Comparison, DimensionChange, Fall
from .evaluator_change import MIN_LABELLED, EvaluatorChange, Moved

_REQUESTS = 4
_JUDGMENTS = 2
_MOVED = 5
_NOTES = 3


@dataclass(frozen=True)
class Account:
    """`rejudged` is the baseline's side under today's evaluator, where that differs."""

    found: Comparison
    baseline: Run
    run: Run
    rejudged: Run | None
    #: The names in the review file's name.
    versions: tuple[str, str]
    strict: bool

    @property
    def checks(self) -> list[Check]:
        return [check for dimension in self.found.dimensions for check in dimension.checks]

    @property
    def _today(self) -> str:
        """Until the version is renamed, today's run has the baseline's name."""
        old, new = self.versions
        return "now" if old == new else self.run.label

    def summary(self) -> str:
        found, start = self.found, f"{self.run.set}: "
        against = f"against {self.baseline.label}"
        if found.verdict == "regressed":
            causes = [cause for dimension in found.dimensions for cause in self._causes(dimension)]
            more = f", and {len(causes) - 2} more" if len(causes) > 2 else ""
            return f"{start}regressed {against}: {'; '.join(causes[:2])}{more}."
        if found.verdict == "incomplete":
            return f"{start}incomplete {against}. {found.problems[0]}"
        named = ", ".join(one.dimension for one in found.dimensions if one.verdict == found.verdict)
        if found.verdict == "unreviewed":
            return f"{start}unreviewed {against}: the evaluator of {named} changed, and scores moved with it."
        if found.verdict == "inconclusive":
            strictly = ", which strict=True fails" if self.strict else ""
            doubt = f"{named} may have got worse by more than the margin" if named else "the lists are shorter"
            return f"{start}inconclusive {against}{strictly}: {doubt}."
        return f"{start}held {against} on {count(len(found.pairing.cases), 'request')}: {named}."

    def _causes(self, dimension: DimensionChange) -> list[str]:
        causes = [movement(check) for check in dimension.checks if check.verdict == "regressed"][:1]
        if dimension.must_pass:
            causes.append(f"{dimension.dimension} fell on must-pass {some([f.case for f in dimension.must_pass])}")
        if dimension.verdict == "regressed" and not causes:
            causes.append(f"the new evaluator of {dimension.dimension} is marked or labelled as worse")
        return causes

    def lines(self) -> list[str]:
        found = self.found
        lines = found.problems[found.verdict == "incomplete" :]
        if not found.dimensions:
            return lines
        lines += cut_to_screen(self._unscored(), 4)
        # Where only its evaluator changed, a dimension's lists were compared with themselves.
        idle = [one.dimension for one in found.dimensions if one.evaluator and "lists" not in one.changed]
        checks = [c for c in self.checks if c.dimension not in idle or c.measure in ("kappa", "distance")]
        lines += [self._what_changed(), *table(checks, self.baseline.label, self._today, found.alpha)]
        for dimension in found.dimensions:
            if dimension.evaluator:
                lines += self._evaluator(dimension, dimension.evaluator)
        return lines + self._worst()

    def _unscored(self) -> list[str]:
        names = [dimension.dimension for dimension in self.found.dimensions if dimension.problems]
        results = list(self.run)
        if self.rejudged:
            results += [self.rejudged.results[case] for case in self.found.pairing.lists_changed]
        entries = ((result, one) for result in results for name in names for one in judgments_of(result, name))
        return unscored_lines(entry for entry in entries if entry[1].value is None)

    def _what_changed(self) -> str:
        pairing, parts = self.found.pairing, []
        if lists := pairing.lists_changed:
            which = f" ({some(lists)})" if len(lists) <= 5 else ""
            parts.append(f"the lists of {len(lists):,} of {count(len(pairing.cases), 'request')}{which}")
        judged = [dimension for dimension in self.found.dimensions if dimension.changed not in ([], ["lists"])]
        for one in judged:
            parts.append(f"the evaluator of {one.dimension} ({', '.join(c for c in one.changed if c != 'lists')})")
        if not parts:
            return "Changed: neither the lists nor the evaluator."
        scale = " The table has both sides' lists under today's evaluator." if judged else " The evaluator is the same."
        scale = scale if lists else " The lists are the same."
        return f"Changed: {'; '.join(parts)}.{scale}"

    def _evaluator(self, dimension: DimensionChange, judge: EvaluatorChange) -> list[str]:
        name, lines = dimension.dimension, []
        if dimension.judge_part and "lists" not in dimension.changed:
            lines.append(f"The evaluator alone moved the mean of {name} by {change(dimension.judge_part)}.")
        elif dimension.judge_part and dimension.lists_part:
            mean = dimension.checks[0]
            lines.append(
                f"{name} went from {figure(dimension.before, mean)} as recorded to {figure(dimension.after, mean)}: "
                f"the lists' part is {change(dimension.lists_part, mean)} and the judge's part "
                f"{change(dimension.judge_part, mean)}."
            )
        if judge.rescaled:
            lines.append(f"{name} has a new scale, so old and new scores cannot be set against each other or labels.")
        if not judge.moved:
            return lines
        lines.append(f"The new evaluator moved {judge.moved:,} of {count(judge.compared, 'score')}. {_basis(judge)}")
        if judge.unreviewed:
            old, new = self.versions
            lapsed = f" The marks of {judge.lapsed:,} have lapsed, as the judgments changed." if judge.lapsed else ""
            lines.append(
                f"Lower scores are not worse scores, so {count(judge.unreviewed, 'moved score')} must be checked."
                f"{lapsed} Run `recjudge review {old} {new}` to mark them in reviews/{old}..{new}.csv, or label "
                f"{MIN_LABELLED} or more, some of these among them, in labels/{self.run.set}.csv."
            )
        if judge.verdict != "held":
            lines += [self._moved(name, moved) for moved in judge.worst[:_MOVED]]
        return lines

    def _moved(self, name: str, moved: Moved) -> str:
        result = (self.rejudged or self.run).results[moved.case]
        judgment = next(one for one in judgments_of(result, name) if one.item == moved.item)
        basis = f", label {moved.label:.3g}" if moved.label is not None else f", {moved.mark}" if moved.mark else ""
        return f"  was {moved.before:.3g}{basis}:{judgment_line(result, judgment)}"

    def _worst(self) -> list[str]:
        troubled = [one for one in self.found.dimensions if one.verdict == "regressed" and one.worst]
        troubled = (troubled or [one for one in self.found.dimensions if one.verdict != "held" and one.worst])[:2]
        lines = []
        for dimension in troubled:
            mean = dimension.checks[0]
            falls = dimension.must_pass + [fall for fall in dimension.worst if fall not in dimension.must_pass]
            lines.append(f"{dimension.dimension} fell on {count(mean.fell or 0, 'request')} and rose on {mean.rose:,}:")
            for fall in falls[: _REQUESTS // len(troubled)]:
                lines += self._request(dimension, fall)
        return lines

    def _request(self, dimension: DimensionChange, fall: Fall) -> list[str]:
        recorded = dimension.changed in ([], ["lists"]) or self.rejudged is None
        old = (self.rejudged if self.rejudged and not recorded else self.baseline).results[fall.case]
        new = self.run.results[fall.case]
        then = {judgment.item: judgment.value for judgment in judgments_of(old, fall.dimension)}
        scored = [(one.value, one) for one in judgments_of(new, fall.dimension) if one.value is not None]
        # What is new or lower explains the fall; an item that was always bad does not.
        culprits = [(value, one) for value, one in scored if value < fall.before and then.get(one.item) != value]
        must = " (must pass)" if fall in dimension.must_pass else ""
        mean = dimension.checks[0]
        lines = [f"  {one_line(fall.case, 60)}{must}: {figure(fall.before, mean)} -> {figure(fall.after, mean)}"]
        for _, judgment in sorted(culprits or scored, key=lambda pair: pair[0])[:_JUDGMENTS]:
            lines.append(f"  {judgment_line(new, judgment)}")
        return lines

    def notes(self) -> list[str]:
        found = self.found
        open_ = [check for check in self.checks if check.required and check.verdict == "inconclusive"]
        # A dimension whose mean is undecided needs no second line for its zeros.
        firsts = list({(check.dimension, check.slice): check for check in reversed(open_)}.values())[::-1]
        notes = [f"Inconclusive: {undecided(check)}" for check in firsts] if found.verdict == "inconclusive" else []
        if len(notes) > _NOTES:
            notes[_NOTES:] = [f"Also inconclusive: {len(notes) - _NOTES} more, which the report lists."]
        if left := unpaired(found.pairing):
            notes.append(f"Not compared: {'; '.join(left)}.")
        if (errors := found.pairing.errors) and found.verdict != "incomplete":
            notes.append(f"Not compared: {count(len(errors), 'request')} whose recommender failed ({some(errors)}).")
        old, new = ([side.results[case] for case in found.pairing.cases] for side in (self.baseline, self.run))
        notes += shorter_lists(old, new, self.run.label)
        for dimension in found.dimensions:
            notes += dimension.caveats
            if dimension.hidden and dimension.verdict != "regressed":
                notes.append(dimension.hidden)
            if judge := dimension.evaluator:
                notes += judge.caveats
                if judge.moved and found.verdict in ("held", "inconclusive"):
                    notes.append(_accepted(dimension, judge))
        return notes


def _basis(judge: EvaluatorChange) -> str:
    if judge.basis == "labels":
        return (
            f"It was tested on {count(judge.labelled, 'labelled score')} ({judge.label_source}), of which "
            f"{judge.moved_labelled:,} moved: {judge.improved:,} for the better and {judge.regressed:,} for the worse."
        )
    if not (judge.improved or judge.same or judge.regressed):
        return f"None has a label or a mark{' that still holds' if judge.lapsed else ''}."
    source = f"marks and {judge.label_source}" if judge.moved_labelled else "marks"
    return f"By {source}: {judge.improved:,} improved, {judge.same:,} same, {judge.regressed:,} regressed."


def _accepted(dimension: DimensionChange, judge: EvaluatorChange) -> str:
    tested = [f" {movement(check)}." for check in dimension.checks if check.measure in ("kappa", "distance")]
    return f"The evaluator of {dimension.dimension} changed. {_basis(judge)}{''.join(tested)}"

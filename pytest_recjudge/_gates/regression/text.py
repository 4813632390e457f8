"""The evidence of a comparison: what changed, the figures, then the worst requests."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..._model.settings import GIT
from ..._model.text import count, one_line
from ..._scoring.lines import Explain, cut_to_screen, judgment_line, unscored_lines
from ..._scoring.lists import RequestLists
from ..._scoring.pairing import judgments_of, some
from ..._scoring.run import BaseRun, results_of
from ..._stats.digits import from_to
from ..checks.check import Check
from ..checks.of_lists import marked
from ..checks.table import table
from ..checks.text import got_worse, subject
from ..checks.verdicts import counts, passes
from ..diagnosis.text import diagnosis_lines
from .evaluator_text import evaluator_lines
from .result import Comparison
from .runs import Runs
from .summary import gravest_first, next_step

_REQUESTS = 4
_JUDGMENTS = 2
#: The judgments of so many requests are read to say why they have no score.
_UNSCORED_READ = 1000


@dataclass(frozen=True)
class Text:
    found: Comparison
    runs: Runs
    #: The baseline's version and today's.
    versions: tuple[str, str]
    strict: bool
    explain: Explain = list

    def lines(self) -> list[str]:
        found, runs = self.found, self.runs
        step = next_step(found, self.versions, strict=self.strict)
        lines = [step] if step else []
        # The summary holds the first.
        others = [one.text for one in gravest_first(found)[1:] if one.size is None and one.verdict == "incomplete"]
        lines += cut_to_screen(others, _REQUESTS)
        if not found.dimensions:
            return lines
        lines += cut_to_screen(self.unscored(), _REQUESTS)
        lines.append(self.what_changed())
        old, new = self.versions
        today = "now" if old == new or old.startswith(GIT) else runs.run.label
        lines += table(found.tabled, runs.baseline.label, today, found.alpha)
        lines += [
            broken_lists(check, runs.run) for check in found.lists if check.is_flaw and check.verdict == "regressed"
        ]
        lines += cut_to_screen(
            [f"  {one.text}" for one in found.failures if one.key.startswith("must pass")], _REQUESTS
        )
        if found.diagnosis:
            lines += diagnosis_lines(found.diagnosis)
        for dimension in found.dimensions:
            lines += evaluator_lines(dimension, runs, self.versions)
        return lines + self._worst()

    def unscored(self) -> list[str]:
        entries = []
        for name in (dimension.dimension for dimension in self.found.dimensions if dimension.problems):
            sides = [(self.runs.run, self.runs.sides.new)]
            if self.runs.rescored is not self.runs.baseline:
                sides.append((self.runs.rescored, self.runs.sides.old))
            for run, side in sides:
                scores = side.columns.scores.get(name)
                rows = np.unique(scores.request[scores.outcome > 0])[:_UNSCORED_READ] if scores else np.array([], int)
                cases = side.columns.names(rows)
                for result in map(results_of(run, cases).__getitem__, cases):
                    entries += [(result, one) for one in judgments_of(result, name) if one.value is None]
        return unscored_lines({id(judgment): (result, judgment) for result, judgment in entries}.values())

    def what_changed(self) -> str:
        pairing, parts = self.found.pairing, []
        lists = pairing.lists_changed
        if lists:
            which = f" ({some(lists)})" if len(lists) <= 5 else ""
            parts.append(f"the lists of {len(lists):,} of {count(len(pairing.cases), 'request')}{which}")
        if pairing.catalog_changed or self.runs.edited:
            parts.append("the catalogue")
        if pairing.context_differs.any():
            parts.append(
                f"the truth or the items of the history in {count(int(pairing.context_differs.sum()), 'request')}"
            )
        judged = [dimension for dimension in self.found.dimensions if dimension.evaluator_changes]
        for one in judged:
            parts.append(f"the evaluator of {one.dimension} ({', '.join(one.evaluator_changes)})")
        if not parts:
            return "Changed: neither the lists nor the evaluator."
        if not lists:
            rest = "The lists are the same."
        elif any(dimension.mixed_judges for dimension in judged):
            rest = "What that judge scored was not compared."
        elif len(parts) > 1:
            rest = "The table has both sides' lists as they score today."
        else:
            rest = "The evaluator is the same."
        return f"Changed: {'; '.join(parts)}. {rest}"

    def _worst(self) -> list[str]:
        """The requests that fell most, on the first troubled check of up to two dimensions."""
        found = self.found
        troubled = [check for check in found.checks if check.verdict in ("regressed", "probably_worse")] or found.doubts
        firsts: dict[str, Check] = {}
        for check in troubled:
            if check.examples and check.kind not in ("lists", "labels", "catalog") and counts(check, found.alpha):
                firsts.setdefault(check.name, check)
        shown = list(firsts.values())[:2]
        return [line for check in shown for line in self._worst_of(check, check.examples[: _REQUESTS // len(shown)])]

    def _worst_of(self, check: Check, cases: Sequence[str]) -> list[str]:
        name = self.runs.dimension_of(check.name)
        if check.kind.endswith("order") or check.kind.startswith("raw"):
            return self._first_places(name, cases)
        lines = [f"{subject(check)} {got_worse(check)}:"]
        for case in cases:
            lines += self._request(name, case)
        return lines

    def _first_places(self, name: str, cases: Sequence[str]) -> list[str]:
        """Where no mean need have moved, what each side put first shows the change."""
        lines = [f"The first {name} score of the lists that lost most:"]
        for case in cases:
            for when, run in (("was", self.runs.rescored), ("now", self.runs.run)):
                result = run.results[case]
                lines.append(f"  {when}{judgment_line(result, result[name].judgments[0])}")
        return lines

    def _request(self, name: str, case: str) -> list[str]:
        old, new = self.runs.rescored.results[case], self.runs.run.results[case]
        before, after = old[name].score or 0.0, new[name].score or 0.0
        worse = 1 if new[name].evaluator.dimension.lower_is_better else -1
        then = {judgment.item: judgment.value for judgment in old[name].judgments}
        scored = [one for one in new[name].judgments if one.value is not None]
        scored.sort(key=lambda one: -worse * (one.value or 0))
        # What is new or worse explains the fall; an item that was always bad does not.
        moved = [one for one in scored if then.get(one.item) != one.value]
        culprits = [one for one in moved if ((one.value or 0) - before) * worse > 0]
        shown = [(new, judgment) for judgment in (culprits or scored)[:_JUDGMENTS]]
        if not passes(self.found.verdict, self.strict):
            shown = self.explain(shown)
        return [f"  {one_line(case, 60)}: {from_to(before, after)}", *(f"  {judgment_line(*entry)}" for entry in shown)]


def broken_lists(check: Check, run: BaseRun) -> str:
    """'3 lists got worse in repeated items per list, such as r1 (#10 “Tents”)'."""
    examples = []
    for case in check.examples[:3]:
        request = run.results[case].request
        marks = marked(RequestLists([request]).columns(), [check.name])
        places = [at for entries in marks.values() for at in np.flatnonzero(entries)]
        items = [f" (#{at + 1} “{one_line(request.items[at].title or request.items[at].id, 40)}”)" for at in places]
        examples.append(one_line(case, 40) + "".join(items[:1]))
    such_as = ", such as" if (check.fell or 0) > len(examples) else ":"
    return f"{count(check.fell or 0, 'list')} got worse in {check.words}{such_as} {', '.join(examples)}."

"""Puts one fault to the regression gate, with the unspoiled run as its baseline."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ..._model.evaluator import DimensionSpec
from ..._model.text import count, one_line
from ..._scoring.pairing import is_fault, why_unscored
from ..._scoring.run import BaseRun
from ..._stats.interval import TINY
from ..checks.text import harm_done
from ..checks.verdicts import passes
from ..regression.analysis import compare
from ..regression.options import GateOptions
from ..regression.result import Comparison
from ..regression.runs import Runs
from ..sanity.probes import suited
from .faults import FAULTS, ListFault
from .result import Trial

_FEWEST_STRUCK = 5
_DIMENSIONS_THAT_SEE = {
    "order": "one that scores each item, such as interest_match, or one that knows positions, such as ndcg@10",
    "fit": "one that sets the items against the user or the query, such as interest_match",
    "variety": "one that scores a whole list, such as diversity",
}


@dataclass(frozen=True)
class GateUnderTest:
    run: BaseRun
    options: GateOptions
    #: From some spoiled results to all that their comparison with the run reads.
    load: Callable[[BaseRun], Runs]

    def problems(self) -> list[str]:
        """A gate that fails on the unspoiled lists would seem to catch everything."""
        return [failure.text for failure in compare(self.load(self.run), self.options).failures]

    def trial(self, name: str, spoiled: BaseRun) -> Trial:
        """`spoiled` holds the lists that the fault changes, as they were judged."""
        fault = FAULTS[name]
        trial = Trial(fault=name, words=fault.words, outcome="not applicable", lists=len(spoiled), why="")
        if not spoiled:
            return replace(trial, why="it changes none of these lists")
        failure = next(filter(is_fault, spoiled.judgments), None)
        # A judge that cannot score such a list fails the gate for real. One that is down or unrecorded proves nothing.
        if failure and failure.cause != "unsupported" and failure.status != "fetch_failed":
            return replace(trial, outcome="not judged", why=f"{why_unscored(failure)}: {one_line(failure.reason, 200)}")

        found = compare(self.load(spoiled), self.options)
        trial = replace(trial, verdict=found.verdict)
        if passes(found.verdict, self.options.strict):
            return replace(trial, outcome="missed", why=self._what_would_help(fault, found))
        why = found.failures[0].text if found.failures else "it is inconclusive, which strict=True fails"
        return replace(trial, outcome="caught", why=one_line(why, 160))

    def _what_would_help(self, fault: ListFault, found: Comparison) -> str:
        specs = [self.run.evaluator(name).dimension for name in self.options.dimensions]
        if fault.seen_in and not any(_sees(spec, fault.seen_in) for spec in specs):
            return f"Add another dimension: {_DIMENSIONS_THAT_SEE[fault.seen_in]}."

        harmed = [check for check in found.checks if check.harm > TINY and check.slice is None]
        harmed.sort(key=lambda check: (fault.seen_in is None and check.kind != "lists", check.p or 0.0))
        past_margin = [check for check in harmed if check.beyond_margin]
        if past_margin:
            return f"More users would settle it: {harm_done(past_margin[0])}."
        if fault.for_few and len(found.pairing.lists_changed) < _FEWEST_STRUCK:
            return f"More users would help: it strikes only {count(len(found.pairing.lists_changed), 'list')}."
        if harmed and (harmed[0].p or 1) <= found.alpha:
            return f"A smaller margin would catch it: {harm_done(harmed[0])}."
        if fault.seen_in is None:
            return "The gate's arguments allow it, or the lists have this fault already."
        saturated = [one for one in found.dimensions if one.saturated]
        if saturated:
            scores = f"{saturated[0].saturated:.0%} of {saturated[0].dimension} scores are the highest level"
            return f"A better judge or a stricter rubric would help: {scores}, and the spoiled lists score as well."
        return "A better judge would help, or the lists are no better than this: the spoiled ones score as well."


def _sees(spec: DimensionSpec, what: str) -> bool:
    if spec.rubric is None:
        # Code may look at anything.
        return True
    if what == "order":
        return spec.scope == "item"
    return {"fit": "other_user", "variety": "near_copies"}[what] in suited(spec)

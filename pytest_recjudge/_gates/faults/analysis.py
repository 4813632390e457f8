"""Puts one fault to the regression gate, with the unspoiled run as its baseline."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ..._model.evaluator import DimensionSpec
from ..._model.text import count, one_line
from ..._scoring.pairing import is_fault, pair, why_unscored
from ..._scoring.run import BaseRun
from ..old_checks.text import harm_done
from ..old_checks.verdicts import passes
from ..regression.analysis import compare
from ..regression.result import Comparison
from ..regression.terms import Runs, Terms
from ..regression.text import Text
from ..sanity.probes import suited
from .faults import FAULTS, Fault, Feeds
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
    #: Today's evaluator on other requests.
    rejudge: Callable[..., BaseRun]
    terms: Terms
    strict: bool

    def problems(self) -> list[str]:
        """A gate that fails on the unspoiled lists would seem to catch everything."""
        return compare(self._runs(self.run), self.terms).problems

    def trial(self, name: str, feeds: Feeds) -> Trial:
        fault = FAULTS[name]
        requests = fault.spoiled(feeds)
        trial = Trial(fault=name, words=fault.words, outcome="not applicable", lists=len(requests), why="")
        if not requests:
            return replace(trial, why="it changes none of these lists")
        judged = self.rejudge(requests, dimensions=self.terms.dimensions, label=name)
        failure = next(filter(is_fault, judged.judgments), None)
        # A judge that cannot score such a list fails the gate for real. One that is down or unrecorded proves nothing.
        if failure and failure.cause != "unsupported" and failure.status != "fetch_failed":
            return replace(trial, outcome="not judged", why=f"{why_unscored(failure)}: {one_line(failure.reason, 200)}")

        runs = self._runs(BaseRun(self.run.set, name, {**self.run.results, **judged.results}))
        found = compare(runs, self.terms)
        trial = replace(trial, verdict=found.verdict)
        if passes(found.verdict, self.strict):
            return replace(trial, outcome="missed", why=self._what_would_help(fault, found))
        causes = Text(found, runs, ("", ""), self.strict).causes() or found.problems
        why = causes[0] if causes else "it is inconclusive, which strict=True fails"
        return replace(trial, outcome="caught", why=one_line(why, 160))

    def _runs(self, spoiled: BaseRun) -> Runs:
        return Runs(baseline=self.run, run=spoiled, pairing=pair(self.run, spoiled))

    def _what_would_help(self, fault: Fault, found: Comparison) -> str:
        specs = [self.run.evaluator(name).dimension for name in self.terms.dimensions]
        if fault.seen_in and not any(_sees(spec, fault.seen_in) for spec in specs):
            return f"Add another dimension: {_DIMENSIONS_THAT_SEE[fault.seen_in]}."

        harmed = [check for check in found.all_checks if check.harm > 0 and check.family != "slices"]
        harmed.sort(key=lambda check: (fault.seen_in is None and check.family != "facts", check.p or 0.0))
        past_margin = [check for check in harmed if check.beyond_margin]
        if past_margin:
            return f"More users would settle it: {harm_done(past_margin[0])}."
        if fault.for_few and len(found.pairing.lists_changed) < _FEWEST_STRUCK:
            return f"More users would help: it strikes only {count(len(found.pairing.lists_changed), 'list')}."
        if harmed and harmed[0].suspicious:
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

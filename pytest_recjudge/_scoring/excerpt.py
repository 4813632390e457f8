"""What a report holds of a large run: every figure, and a few of the requests."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from .._model.evaluator import Evaluator
from .._model.growth import known_fields
from .overview import DimensionOverview, Overview
from .run import BaseRun, LargeResults, Result

#: A report holds a run of up to so many requests whole.
MOST_REQUESTS = 10_000
#: The figures of a report's view, and the key of the baseline in it.
ViewFigures = tuple[dict[str, Any], str | None]


class Excerpt(LargeResults):
    def __init__(
        self,
        results: Mapping[str, Result],
        overview: Overview,
        evaluators: Mapping[str, Evaluator],
        views: Sequence[ViewFigures],
    ) -> None:
        self._results = results
        self._overview = overview
        self.evaluators = evaluators
        self.views = views

    @property
    def overview(self) -> Overview:
        return self._overview

    @property
    def note(self) -> str | None:
        if len(self) == self.overview.requests:
            return None
        return (
            f"The figures are of all {self.overview.requests:,} requests. The report holds {len(self):,} of them: the "
            "worst, and examples of each failed check."
        )

    def figures_beside(self, baseline: str | None) -> dict[str, Any]:
        """A baseline that it was not compared with cannot be compared with now."""
        for figures, _ in self.views:
            if figures["baseline"] == baseline:
                return figures | {"excerpt": self.note}
        figures, _ = self.views[0]
        alone = [{key: one[key] for key in one.keys() - {"before", "difference"}} for one in figures["dimensions"]]
        return figures | {"excerpt": self.note, "baseline": None, "is_gated": False, "changes": {}, "dimensions": alone}

    def relabelled(self, baselines: Mapping[str, str]) -> "Excerpt":
        """`baselines` gives their labels, by key."""
        views = [(one | {"baseline": baselines.get(key or "", one["baseline"])}, key) for one, key in self.views]
        return Excerpt(self._results, self.overview, self.evaluators, views)

    def __getitem__(self, case: str) -> Result:
        return self._results[case]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)


def is_large(run: BaseRun) -> bool:
    return isinstance(run.results, Excerpt) or len(run) > MOST_REQUESTS


def joined(first: BaseRun, second: BaseRun) -> BaseRun:
    """Two tests' parts of one large run."""
    old, new = first.results, second.results
    if old is new:
        return first
    if isinstance(old, Excerpt) and isinstance(new, Excerpt):
        # A baseline's excerpt holds only the requests that were chosen beside it.
        compared = [one for one in (old, new) if any(key for _, key in one.views)] or [old, new]
        results = {case: result for one in compared for case, result in one.items()}
        views = [view for one in compared for view in one.views]
        return replace(first, results=Excerpt(results, old.overview, old.evaluators, views))
    return replace(first, results=dict([*old.items(), *new.items()]))


def excerpt_to_json(run: BaseRun) -> dict[str, Any]:
    """Empty for a run that is held whole."""
    excerpt = run.results
    if not isinstance(excerpt, Excerpt):
        return {}
    evaluators = {name: evaluator.to_json() for name, evaluator in excerpt.evaluators.items()}
    stored = {"note": excerpt.note, **asdict(excerpt.overview), "evaluators": evaluators, "views": excerpt.views}
    return {"excerpt": stored}


def excerpt_from_json(run: Mapping[str, Any], results: Mapping[str, Result]) -> Mapping[str, Result]:
    if not (stored := run.get("excerpt")):
        return results
    dimensions = {
        name: DimensionOverview(**known_fields(DimensionOverview, one)) for name, one in stored["dimensions"].items()
    }
    overview = Overview(**{**known_fields(Overview, stored), "dimensions": dimensions})
    evaluators = {name: Evaluator.from_json(one) for name, one in stored["evaluators"].items()}
    return Excerpt(results, overview, evaluators, [(figures, key) for figures, key in stored["views"]])

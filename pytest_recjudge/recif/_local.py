"""The six tasks that need no judge."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from operator import itemgetter
from typing import Any, Literal, cast

from .._dimensions.dimension import Dimension, Grading
from .._metrics.names import RANKING, describe_hits, metric_spec
from .._model.evaluator import DimensionSpec
from .._model.judgment import Judgment
from .._model.request import Request
from .._model.text import one_line
from .._scoring.auc import prediction_fields
from ._files import IdMap
from ._samples import SEMANTIC_ID, unreadable

Selection = Literal["first_k", "top_k_by_logprobs"]
_METRICS = ("pass", "position1_pass", "recall")
_CODEBOOK = 8192


def _semantic_id(text: str) -> str:
    """A generation without its markers. What is then no id matches nothing, and still takes its place."""
    _, marker, after = text.partition("<|sid_begin|>")
    if not marker:
        return text.strip()
    return after.partition("<|sid_end|>")[0].strip()


def _item(semantic_id: str, id_map: IdMap) -> str | None:
    """Of the first id in the text, whatever stands around it."""
    if not (found := SEMANTIC_ID.search(semantic_id)):
        return None
    a, b, c = map(int, found.groups())
    # A code past the codebook would land on the number of another id.
    return id_map.items.get((a * _CODEBOOK + b) * _CODEBOOK + c) if b < _CODEBOOK > c else None


def _without_repeats(ids: Iterable[str]) -> Iterator[str]:
    seen = set()
    for one in ids:
        if one not in seen:
            seen.add(one)
            yield one


#: The first rank of each hit and the true ids, or else the fields of a judgment that has no score.
_Found = tuple[dict[str, int], list[str]] | dict[str, Any]


class _Ranking:
    """Finds a sample's hits once, for all of its metrics."""

    def __init__(self, selection: Selection, depth: int, id_map: IdMap | None) -> None:
        self.selection = selection
        self.id_map = id_map
        self._depth = depth
        self._last: tuple[Request, tuple[_Found, _Found]] | None = None

    def hits(self, request: Request) -> tuple[_Found, _Found]:
        """By semantic id, and by item id."""
        last = self._last
        if last is None or last[0] is not request:
            last = self._last = request, self._find(request)
        return last[1]

    def _find(self, request: Request) -> tuple[_Found, _Found]:
        if lost := unreadable(request):
            return lost, lost
        if (ranked := self._selected(request.generations or [])) is None:
            lost = {"status": "missing_input", "reason": "it was recorded without logprobs; record it again"}
            return lost, lost
        truth, id_map = cast("dict[str, Any]", request.truth), self.id_map
        items = [_item(one, id_map) for one in ranked] if id_map else []
        return _found(ranked, truth["semantic"]), _found(items, truth.get("items"))

    def _selected(self, generations: Sequence[Any]) -> list[str] | None:
        has_logprobs = not generations or isinstance(generations[0], list)
        if self.selection == "first_k":
            return [_semantic_id(one[0] if has_logprobs else one) for one in generations[: self._depth]]
        if not has_logprobs:
            return None
        ordered = sorted(generations, key=itemgetter(1), reverse=True)
        return list(islice(_without_repeats(_semantic_id(text) for text, _ in ordered), self._depth))


def _found(ranked: Sequence[str | None], truth: list[str] | str | None) -> _Found:
    if truth is None:
        return {"status": "missing_input", "reason": "no sample has metadata.answer_pid or answer_iid"}
    if isinstance(truth, str):
        return {"status": "fetch_failed", "reason": truth}
    true = dict.fromkeys(truth)
    hits: dict[str, int] = {}
    for rank, found in enumerate(ranked, start=1):
        if found in true:
            hits.setdefault(found, rank)
    return hits, list(true)


@dataclass(frozen=True)
class _RankingMetric:
    formula: str
    k: int
    by_item: bool
    ranking: _Ranking

    @cached_property
    def spec(self) -> DimensionSpec:
        id_map = self.ranking.id_map if self.by_item else None
        question = RANKING[self.formula].format(k=self.k)
        return metric_spec(
            f"{'pid_' if id_map else ''}{self.formula}@{self.k}",
            f"{question} (By {'item' if id_map else 'semantic'} id, {self.ranking.selection}.)",
            ["recif", self.formula, self.k, self.ranking.selection, id_map and id_map.fingerprint],
        )

    async def grade(self, grading: Grading) -> list[Judgment]:
        found = self.ranking.hits(grading.request)[self.by_item]
        if isinstance(found, dict):
            return [grading.judgment(**found)]
        every_hit, true = found
        hits = {hit: rank for hit, rank in every_hit.items() if rank <= self.k} if every_hit else every_hit
        reason = describe_hits(len(hits), len(true), self.k, min(hits.values(), default=0))
        return [grading.judgment(status="scored", score=self._score(hits, true), reason=reason, source="rule")]

    def _score(self, hits: dict[str, int], true: list[str]) -> float:
        # By the benchmark's rule, a sample with no true id counts 0.
        if not hits:
            return 0.0
        if self.formula == "recall":
            return len(hits) / len(true)
        return float(self.formula == "pass" or true[0] in hits)


def ranking_metrics(ks: Sequence[int], selection: Selection, id_map: IdMap | None) -> list[Dimension]:
    ranking, kinds = _Ranking(selection, max(ks), id_map), [False, True] if id_map else [False]
    return [_RankingMetric(formula, k, by_item, ranking) for by_item in kinds for formula in _METRICS for k in ks]


def _probability(generation: str) -> float | None:
    try:
        answer = json.loads(generation)
        yes, no = answer["是"], answer["否"]
        if {type(yes), type(no)} <= {int, float} and yes >= 0 and no >= 0 and 0 < yes + no < math.inf:
            return float(yes / (yes + no))
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        pass
    return None


class LabelAuc:
    @cached_property
    def spec(self) -> DimensionSpec:
        question = "Is 是 given more probability where it is true? A sample shows the probability of its true label."
        return metric_spec("auc", question, ["recif", "auc"], statistic="auc")

    async def grade(self, grading: Grading) -> list[Judgment]:
        return [grading.judgment(**(unreadable(grading.request) or self._fields(grading.request)))]

    def _fields(self, request: Request) -> dict[str, Any]:
        truth = str(request.truth)
        if (positive := "是" in truth) == ("否" in truth):
            return {"status": "fetch_failed", "reason": f"the truth {one_line(truth, 40)!r} is not one of 是 and 否"}
        if not request.generations:
            return {"status": "missing_input", "reason": "there is no generation"}
        probabilities = []
        for generation in map(str, request.generations):
            if (probability := _probability(generation)) is None:
                reason = f'the generation {one_line(generation, 60)!r} is not like {{"是": 0.7, "否": 0.3}}'
                return {"status": "fetch_failed", "reason": reason}
            probabilities.append(probability)
        reason = "the probability given to the truth, 是" if positive else "the probability given to the truth, 否"
        return {**prediction_fields(positive, math.fsum(probabilities) / len(probabilities)), "reason": reason}

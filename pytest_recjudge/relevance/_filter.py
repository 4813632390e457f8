"""The relevance judge as a filter inside an application."""

import asyncio
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self, get_args

from .._files.config import load_config
from .._gates.arguments import check_choice, within
from .._model.errors import InputError, RecjudgeError
from .._model.request import Item
from .._model.text import count, one_line
from .._project.options import Options
from .._project.project import Project
from ._cascade import Cascade, Stage, count_stages, embedded_judge, screen
from ._verdicts import Verdict, judge_items, relevance_dimension, verdict_of

Mode = Literal["hard", "soft", "hybrid"]
OnFailure = Literal["raise", "keep", "drop"]

_THRESHOLDS = {"hard": 0.5, "soft": 0.5, "hybrid": 0.2}


@dataclass(frozen=True, kw_only=True)
class Filtered:
    """`verdicts` has every passage, in the order given. `kept` has those to use, in the order to use them."""

    verdicts: Sequence[Verdict]
    kept: Sequence[Verdict]
    #: No passage reached the threshold, and none went unjudged by a failure.
    nothing_relevant: bool
    #: Empty without a cascade.
    stages: Sequence[Stage] = ()

    @property
    def passages(self) -> list[Any]:
        return [verdict.passage for verdict in self.kept]

    @property
    def failed(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.status == "failed"]


class RelevanceFilter:
    """Make one and share it: it is safe across threads and event loops.

    `hard` keeps what reaches `threshold`, in the order given. `soft` keeps everything, best first. `hybrid` drops
    what is below a low threshold and orders the rest. `ttl` is in seconds. `text` gets the text of a passage that
    is not a string, an Item or a dict with "text".
    """

    def __init__(
        self,
        mode: Mode = "hard",
        *,
        threshold: float | None = None,
        on_failure: OnFailure = "raise",
        judge: str | None = None,
        cascade: Cascade | None = None,
        ttl: float | None = None,
        normalise: bool = False,
        text: Callable[[Any], str] | None = None,
        root: str | Path | None = None,
    ) -> None:
        check_choice("mode", mode, get_args(Mode))
        check_choice("on_failure", on_failure, get_args(OnFailure))
        self._mode, self._on_failure, self._normalise, self._text = mode, on_failure, normalise, text
        self._threshold = _THRESHOLDS[mode] if threshold is None else within("threshold", threshold, 0, 1, ends="[]")
        ttl = None if ttl is None else within("ttl", ttl, 0, float("inf"), ends="()")
        self._project = project = Project(load_config(Path(root) if root else None), Options(ttl=ttl))
        self._dimension, self._judge = relevance_dimension(project), project.judge(judge)
        if not isinstance(cascade, Cascade | None):
            raise InputError(f"cascade is {cascade!r}. Give Cascade(), or leave it out.")
        if cascade and self._judge.abilities.local:
            raise InputError("A cascade ends in an LLM. Define one under [tool.recjudge.judges] and pass judge=.")
        self._cascade = cascade and (cascade, embedded_judge(project, cascade.encoder))
        opened = ExitStack()
        opened.enter_context(project)
        self._closing = weakref.finalize(self, opened.close)

    def filter(self, query: str, passages: Iterable[Any]) -> Filtered:
        return self._submit(query, passages).result()

    async def afilter(self, query: str, passages: Iterable[Any]) -> Filtered:
        return await asyncio.wrap_future(self._submit(query, passages))

    def close(self) -> None:
        """Waits for the calls in flight. It also happens when the program ends."""
        self._closing()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.to_thread(self.close)

    def _submit(self, query: str, passages: Iterable[Any]) -> "Future[Filtered]":
        if not self._closing.alive:
            raise InputError("This filter is closed. Make another, or keep it open while it is in use.")
        if not isinstance(query, str) or not query.strip():
            raise InputError(f"The query is {one_line(repr(query))}. Give the text of a question.")
        if isinstance(passages, str | bytes | Mapping | Item):
            raise InputError("The passages are a single value. Give a list of them.")
        given = list(passages)
        items = [self._item(index, passage) for index, passage in enumerate(given)]
        return self._project.engine.submit(self._filter(self._plain(query), given, items))

    def _item(self, index: int, passage: Any) -> Item:
        source = self._text(passage) if self._text else passage
        if isinstance(source, Item):
            fields = dict(source)
        elif isinstance(source, str):
            fields = {"text": source}
        else:
            fields = {name: source.get(name) for name in ("title", "text")} if isinstance(source, Mapping) else {}
        texts = {name: str(fields[name]) for name in ("title", "text") if isinstance(fields.get(name), str)}
        if not texts:
            raise InputError(
                f"passages[{index}] is a {type(source).__name__} without text. Give strings, Items or dicts with "
                '"text", or pass text=, a function from a passage to its text.'
            )
        rest = source if isinstance(source, Item) else Item(id=str(index))
        return rest.model_copy(update={name: self._plain(value) for name, value in texts.items()})

    def _plain(self, text: str) -> str:
        return " ".join(text.lower().split()) if self._normalise else text

    async def _filter(self, query: str, given: Sequence[Any], items: Sequence[Item]) -> Filtered:
        project, dimension, judge = self._project, self._dimension, self._judge.afresh()
        dropped: list[Verdict] = []
        stages = []
        if self._cascade:
            cascade, encoder = self._cascade
            dropped = (await screen(cascade, project, dimension, encoder.afresh(), query, items)).dropped
            stages = count_stages(len(items), dropped)
        decided = {verdict.index: replace(verdict, passage=given[verdict.index]) for verdict in dropped}
        left = [index for index in range(len(items)) if index not in decided]
        judgments = await judge_items(project, dimension, judge, query, [items[index] for index in left])
        for index, judgment in zip(left, judgments, strict=True):
            decided[index] = verdict_of(judgment, dimension.spec, judge, given[index], index)
        return self._choose([decided[index] for index in range(len(items))], stages)

    def _choose(self, verdicts: Sequence[Verdict], stages: Sequence[Stage]) -> Filtered:
        failed = [verdict for verdict in verdicts if verdict.status == "failed"]
        if failed and self._on_failure == "raise":
            raise RecjudgeError(
                f"No verdict on {len(failed):,} of {count(len(verdicts), 'passage')}. passages[{failed[0].index}]: "
                f'{failed[0].reason} ({failed[0].cause}). To go on in such a case, pass on_failure="keep" or "drop".'
            )
        scored = [verdict for verdict in verdicts if verdict.status == "scored"]
        reached = [verdict for verdict in scored if (verdict.weight or 0) >= self._threshold]
        kept = [*(scored if self._mode == "soft" else reached), *(failed if self._on_failure == "keep" else ())]
        kept.sort(key=lambda verdict: verdict.index if self._mode == "hard" else _best_first(verdict))
        return Filtered(verdicts=verdicts, kept=kept, nothing_relevant=not (reached or failed), stages=stages)


def _best_first(verdict: Verdict) -> tuple[bool, float, int]:
    return verdict.weight is None, -(verdict.weight or 0), -(verdict.grade or 0)

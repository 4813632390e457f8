"""From a report to what answers a question: is it on topic, then which passages, then which sentences."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from .._dimensions.dimension import Dimension
from .._dimensions.rubric import RubricDimension
from .._judges.judge import Judge
from .._model.errors import InputError
from .._model.judgment import Judgment
from .._model.request import Item
from .._model.rubric import Limits, Rubric
from .._model.text import count, one_line
from .._project.project import Project
from ._blocks import Document
from ._evidence import PassageEvidence, ask_for_evidence, checked
from ._keywords import KeywordIndex
from ._passages import LONGEST_SENTENCE, Passage, passages
from ._questions import ScanQuestion
from ._verdicts import StageName, judge_items, relevance_dimension, weight_of

_LONGEST_PASSAGE = 1200
# The encoder misses names, codes and figures, which BM25 finds.
_KEYWORD_SHARE = 0.2
# Of a passage's closest sentences. One alone may be a chance likeness, but more even shares bury a one-line answer.
_SENTENCE_SHARES = (0.7, 0.2, 0.1)
_SHOWN_SENTENCES = 2
_EXTRACTS = 12
_TOPIC = Rubric(
    question="Could this report hold evidence on the query?",
    scope="item",
    evidence=["query", "item.text"],
    guidance="The item lists a long report's headings, and the extracts that a search found closest to the query. "
    "You cannot see the rest, and nobody will read it if you give 0. So in doubt give 1.",
    levels={0: "No: the report is about something else.", 1: "Perhaps.", 2: "Yes: it covers the query's subject."},
)


@dataclass(frozen=True, kw_only=True)
class RankedPassage:
    """`score` orders passages, from 0 to 1. `stage` names what gave `grade` and `confidence`."""

    passage: Passage
    score: float
    stage: StageName
    relevant: bool | None = None
    grade: int | None = None
    confidence: float | None = None
    reason: str = ""
    #: Those that the encoder found closest to the question, best first.
    sentences: Sequence[str] = ()
    evidence: PassageEvidence | None = None


@dataclass(kw_only=True)
class QuestionResult:
    """`on_topic` is None where no judge could say."""

    question: str
    on_topic: bool | None = None
    reason: str = ""
    found: list[RankedPassage] = field(default_factory=list)
    #: How many passages the LLM was asked about. The rest were dropped by the search, not by the LLM.
    shortlisted: int | None = None
    #: Relevant passages beyond the top, whose evidence was not read.
    unread: int = 0
    notes: list[str] = field(default_factory=list)
    #: What went unjudged. With any, the findings are incomplete.
    failures: list[str] = field(default_factory=list)


class Funnel:
    """Its methods run on the engine's loop. Without an `llm`, the search is all."""

    def __init__(self, project: Project, document: Document, encoder: Judge, llm: Judge | None) -> None:
        self._project, self._encoder, self._llm = project, encoder, llm
        relevance = relevance_dimension(project)
        assert isinstance(relevance, RubricDimension)
        self._relevance = relevance
        if (limit := relevance.rubric.limits.text) < LONGEST_SENTENCE:
            raise InputError(f"The relevance rubric's limits.text is {limit}. A scan needs {LONGEST_SENTENCE} or more.")
        self._scanned, self._pages = len(document.scanned), document.pages
        self.passages = list(passages(document.blocks, min(_LONGEST_PASSAGE, limit)))
        self._keywords = KeywordIndex([f"{passage.section or ''}\n{passage.text}" for passage in self.passages])

    def unreadable(self) -> list[str]:
        """The failure, if most of the report is pictures. A cover photograph is usual, and gets only a note."""
        if 2 * self._scanned > self._pages:
            return [f"{self._scanned:,} of {self._pages:,} pages are pictures. Run OCR on the report"]
        return []

    async def run(self, asked: ScanQuestion, top: int, shortlist: int) -> QuestionResult:
        findings = QuestionResult(question=asked.question, failures=self.unreadable())
        ranked = await self._search(asked, findings)
        if self._llm is None:
            findings.found = [found for found in ranked if found.score][:top]
        elif await self._on_topic(self._llm, asked, ranked, findings):
            findings.shortlisted = min(len(ranked), max(shortlist, top))
            relevant = await self._grade(self._llm, asked, ranked[: findings.shortlisted], findings)
            findings.found = await self._read(self._llm, asked, relevant[:top], findings)
            findings.unread = len(relevant[top:])
            if findings.unread:
                findings.notes.append(
                    f"not read for evidence: {count(findings.unread, 'relevant passage')}; raise --top"
                )
        return findings

    async def _search(self, asked: ScanQuestion, findings: QuestionResult) -> list[RankedPassage]:
        """Every sentence is encoded, whatever the question, so that the next question finds them all in the cache."""
        sentences = list(dict.fromkeys(s.strip() for passage in self.passages for s in passage.sentences if s.strip()))
        items = [Item(id=str(number), text=sentence) for number, sentence in enumerate(sentences)]
        judgments = await judge_items(self._project, self._relevance, self._encoder.afresh(), asked.question, items)
        graded = {s: judgment for s, judgment in zip(sentences, judgments, strict=True) if judgment.score is not None}
        keywords = self._keywords.scores(f"{asked.question}\n{asked.definition}")
        best = max(keywords) or 1.0
        ranked = [self._scored(p, score / best, graded) for p, score in zip(self.passages, keywords, strict=True)]
        unread = [judgment for judgment in judgments if judgment.score is None]
        mostly_unread = 2 * len(unread) > len(judgments)
        if unread:
            said = f"{len(unread):,} of {count(len(judgments), 'sentence')} were searched by keywords alone"
            gaps = findings.failures if mostly_unread and not self._llm else findings.notes
            gaps.append(f"{said}: {unread[0].reason}")
        if not self._llm and not mostly_unread:
            relevant = sum(bool(found.relevant) for found in ranked)
            findings.on_topic = True if relevant else None if unread else False
            findings.reason = f"the encoder finds a close sentence in {relevant:,} of {count(len(ranked), 'passage')}"
        return _distinct(sorted(ranked, key=lambda found: -found.score))

    def _scored(self, passage: Passage, keywords: float, graded: dict[str, Judgment]) -> RankedPassage:
        spec = self._relevance.spec
        own = [sentence for sentence in dict.fromkeys(map(str.strip, passage.sentences)) if sentence in graded]
        weights = {sentence: weight_of(graded[sentence], spec) or 0.0 for sentence in own}
        closest = sorted(own, key=lambda sentence: -weights[sentence])
        if not closest:
            return RankedPassage(passage=passage, score=round(_KEYWORD_SHARE * keywords, 4), stage="bm25")
        best, confidence = graded[closest[0]], weights[closest[0]]
        meaning = sum(share * weights[sentence] for share, sentence in zip(_SENTENCE_SHARES, closest, strict=False))
        also_relevant = [sentence for sentence in closest[1:_SHOWN_SENTENCES] if graded[sentence].score != spec.low]
        return RankedPassage(
            passage=passage,
            score=round((1 - _KEYWORD_SHARE) * meaning + _KEYWORD_SHARE * keywords, 4),
            stage="embedded",
            relevant=best.score != spec.low,
            grade=int(best.score or 0),
            confidence=confidence,
            reason=best.reason,
            sentences=[closest[0], *also_relevant],
        )

    async def _on_topic(
        self, llm: Judge, asked: ScanQuestion, ranked: Sequence[RankedPassage], findings: QuestionResult
    ) -> bool:
        """Where the judge fails, the scan goes on."""
        room = self._relevance.rubric.limits.text
        headings = "; ".join(dict.fromkeys(passage.section for passage in self.passages if passage.section))
        extracts = [one_line(" ".join(f.sentences) or f.passage.text, LONGEST_SENTENCE) for f in ranked[:_EXTRACTS]]
        text = "\n".join([f"Headings: {one_line(headings, room // 3)}", "Extracts:", *extracts])
        topic = RubricDimension("on_topic", _TOPIC.model_copy(update={"limits": Limits(text=room)}))
        item = Item(id="report", text=text)
        [judgment] = await judge_items(self._project, _guided(topic, asked), llm, asked.question, [item])
        if judgment.value is None:
            findings.failures.append(f"no verdict on whether the report is on topic: {_why(judgment)}")
        else:
            findings.on_topic, findings.reason = bool(judgment.value), judgment.reason
        return findings.on_topic is not False

    async def _grade(
        self, llm: Judge, asked: ScanQuestion, shortlist: Sequence[RankedPassage], findings: QuestionResult
    ) -> list[RankedPassage]:
        spec = self._relevance.spec
        items = [Item(id=str(n), title=f.passage.section, text=f.passage.text) for n, f in enumerate(shortlist)]
        judgments = await judge_items(self._project, _guided(self._relevance, asked), llm, asked.question, items)
        relevant = []
        for found, judgment in zip(shortlist, judgments, strict=True):
            if judgment.value is None:
                findings.failures.append(f"no grade for a passage on page {found.passage.page}: {_why(judgment)}")
            elif judgment.value > spec.low:
                # The grade decides, and the confidence orders passages of one grade.
                steps = judgment.value - spec.low + (weight_of(judgment, spec) or 0)
                graded = RankedPassage(
                    passage=found.passage,
                    score=round(steps / (spec.high - spec.low + 1), 4),
                    stage="rule" if judgment.source == "rule" else "llm",
                    relevant=True,
                    grade=int(judgment.value),
                    confidence=(judgment.detail or {}).get("confidence"),
                    reason=judgment.reason,
                    sentences=found.sentences,
                )
                relevant.append(graded)
        return sorted(relevant, key=lambda found: -found.score)

    async def _read(
        self, llm: Judge, asked: ScanQuestion, relevant: Sequence[RankedPassage], findings: QuestionResult
    ) -> list[RankedPassage]:
        answers = await asyncio.gather(
            *(ask_for_evidence(llm, asked.question, asked.guidance, found.passage) for found in relevant)
        )
        read = []
        for found, answer in zip(relevant, answers, strict=True):
            read.append(replace(found, evidence=(evidence := checked(answer, found.passage))))
            if answer.value is None:
                findings.failures.append(f"no evidence was read from page {found.passage.page}: {evidence.reason}")
            elif answer.fallback:
                findings.notes.append(f"the fallback judge {answer.fallback} read page {found.passage.page}")
        return read


def _guided(dimension: RubricDimension, asked: ScanQuestion) -> Dimension:
    guidance = f"{dimension.rubric.guidance}\n\n{asked.guidance}".strip()
    return replace(dimension, rubric=dimension.rubric.model_copy(update={"guidance": guidance}))


def _distinct(ranked: Sequence[RankedPassage]) -> list[RankedPassage]:
    """A passage that the report repeats word for word counts once."""
    first: dict[str, RankedPassage] = {}
    for found in ranked:
        first.setdefault(found.passage.text, found)
    return list(first.values())


def _why(judgment: Judgment) -> str:
    if judgment.fallback:
        return f"only the fallback judge {judgment.fallback} answered, on a scale of its own"
    return f"{judgment.reason} ({judgment.cause or judgment.status})"

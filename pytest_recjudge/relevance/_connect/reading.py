"""Reads a report outward from two things, following the names that they are linked to."""

import asyncio
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

import networkx as nx

from ..._judges.judge import Judge
from ..._model.text import count
from .._checking import quote_span
from .._evidence import Rejection
from .._funnel import Found
from .._keywords import KeywordIndex
from .._passages import Passage
from .graph import LONGEST_PATH, build_graph, nodes_named
from .links import Link, ask_for_author, ask_for_links, checked_links, point_as_link
from .names import COMPANY, Key, Names

_OPENING_CHARACTERS = 600


@dataclass
class Reading:
    names: Names
    #: The passages that were asked about, by index.
    asked: set[int] = field(default_factory=set)
    unanswered: int = 0
    links: list[Link] = field(default_factory=list)
    #: Each with its page.
    rejected: list[tuple[int, Rejection]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


async def read_between(
    llm: Judge, passages: Sequence[Passage], ends: Sequence[str], most: int, found: Sequence[Found] = ()
) -> Reading:
    """Reads at most `most` passages. Each round spends half of what is left, so that the middle steps get a turn.

    The data points of what the questions `found` are links too.
    """
    reading = await _begin(llm, passages)
    _add_data_points(found, reading)
    keywords = KeywordIndex([passage.text for passage in passages])
    while True:
        waiting = _worth_reading(reading, passages, keywords, ends)
        chosen = waiting[: math.ceil((most - len(reading.asked)) / 2)]
        if not chosen:
            break
        reading.asked.update(chosen)
        await _read(llm, [passages[index] for index in chosen], reading)
    if waiting:
        reading.notes.append(f"not read for links: {count(len(waiting), 'passage')} that might help; raise --shortlist")
    for end in ends:
        key = reading.names.key(end)
        if not any(reading.names.is_named(key, passage.text) for passage in passages):
            reading.notes.append(f"the report never says “{end}”; try its own words for that")
    return reading


async def _begin(llm: Judge, passages: Sequence[Passage]) -> Reading:
    """Finds out whom "we" and "the company" stand for."""
    texts = [passage.text for passage in passages]
    opening = "\n".join(texts)[:_OPENING_CHARACTERS]
    answer = await ask_for_author(llm, opening)
    if answer.value is None:
        failure = f"no answer on whose report it is: {answer.message} ({answer.cause})"
        return Reading(Names(texts, []), failures=[failure])
    company = [name for name in dict.fromkeys(answer.value["names"]) if quote_span(name, opening)]
    return Reading(Names(texts, company))


def _add_data_points(found: Sequence[Found], reading: Reading) -> None:
    unnamed = 0
    for entry in found:
        if entry.evidence is None:
            continue
        for point in entry.evidence.data_points:
            link = point_as_link(point, entry.evidence.strength, entry.passage, reading.names)
            if link:
                reading.links.append(link)
            else:
                unnamed += 1
    if unnamed:
        reading.notes.append(f"left out of the graph, as the text does not name the subject: {count(unnamed, 'fact')}")


async def _read(llm: Judge, passages: Sequence[Passage], reading: Reading) -> None:
    answers = await asyncio.gather(*(ask_for_links(llm, passage) for passage in passages))
    for passage, answer in zip(passages, answers, strict=True):
        if answer.value is None:
            reading.unanswered += 1
            reading.failures.append(f"no links were read from page {passage.page}: {answer.message} ({answer.cause})")
            continue
        if answer.fallback:
            reading.notes.append(f"the fallback judge {answer.fallback} read page {passage.page}")
        links, rejected = checked_links(answer.value["links"], passage, reading.names)
        reading.links += links
        reading.rejected += [(passage.page, rejection) for rejection in rejected]


def _worth_reading(
    reading: Reading, passages: Sequence[Passage], keywords: KeywordIndex, ends: Sequence[str]
) -> list[int]:
    """A link must name its ends, so these are the unread passages that name a thing in reach. Things take turns."""
    names = reading.names
    unread = [index for index in range(len(passages)) if index not in reading.asked]
    queues = []
    for key in _in_reach(reading, ends):
        scores = keywords.scores(" ".join(word for spelling in names.spellings(key) for word in spelling))
        naming = [index for index in unread if names.is_named(key, passages[index].text)]
        queues.append(sorted(naming, key=scores.__getitem__, reverse=True))
    in_turn = [index for turn in zip_longest(*queues) for index in turn if index is not None]
    return list(dict.fromkeys(in_turn))


def _in_reach(reading: Reading, ends: Sequence[str]) -> Iterable[Key]:
    """The ends and what they are linked to, nearest first. The company is on every page, so it leads nowhere."""
    graph = build_graph([link for link in reading.links if not link.figure], reading.names).to_undirected()
    graph.remove_nodes_from([COMPANY])
    starts = [node for end in ends for node in nodes_named(graph, end, reading.names)]
    reached = [reading.names.key(end) for end in ends]
    for steps, layer in enumerate(nx.bfs_layers(graph, starts)):
        if steps < LONGEST_PATH:
            reached += sorted(layer)
    return [key for key in dict.fromkeys(reached) if key != COMPANY]

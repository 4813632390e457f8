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
from .._funnel import RankedPassage
from .._keywords import KeywordIndex
from .._passages import Passage
from .graph import LONGEST_PATH, build_graph, nodes_named
from .links import Link, ask_for_author, ask_for_links, checked_links, point_as_link
from .names import COMPANY, Key, Names

_OPENING_CHARACTERS = 600


@dataclass
class LinkSearch:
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
    llm: Judge, passages: Sequence[Passage], ends: Sequence[str], most: int, found: Sequence[RankedPassage] = ()
) -> LinkSearch:
    """Reads at most `most` passages. Each round spends half of what is left, so that the middle steps get a turn.

    The data points of what the questions `found` are links too.
    """
    search = await _begin(llm, passages)
    _add_data_points(found, search)
    keywords = KeywordIndex([passage.text for passage in passages])
    while True:
        waiting = _worth_reading(search, passages, keywords, ends)
        chosen = waiting[: math.ceil((most - len(search.asked)) / 2)]
        if not chosen:
            break
        search.asked.update(chosen)
        await _read(llm, [passages[index] for index in chosen], search)
    if waiting:
        search.notes.append(f"not read for links: {count(len(waiting), 'passage')} that might help; raise --shortlist")
    for end in ends:
        key = search.names.key(end)
        if not any(search.names.is_named(key, passage.text) for passage in passages):
            search.notes.append(f"the report never says “{end}”; try its own words for that")
    return search


async def _begin(llm: Judge, passages: Sequence[Passage]) -> LinkSearch:
    """Finds out whom "we" and "the company" stand for."""
    texts = [passage.text for passage in passages]
    opening = "\n".join(texts)[:_OPENING_CHARACTERS]
    answer = await ask_for_author(llm, opening)
    if answer.value is None:
        failure = f"no answer on whose report it is: {answer.message} ({answer.cause})"
        return LinkSearch(Names(texts, []), failures=[failure])
    company = [name for name in dict.fromkeys(answer.value["names"]) if quote_span(name, opening)]
    return LinkSearch(Names(texts, company))


def _add_data_points(found: Sequence[RankedPassage], search: LinkSearch) -> None:
    unnamed = 0
    for entry in found:
        if entry.evidence is None:
            continue
        for point in entry.evidence.data_points:
            link = point_as_link(point, entry.evidence.strength, entry.passage, search.names)
            if link:
                search.links.append(link)
            else:
                unnamed += 1
    if unnamed:
        search.notes.append(f"left out of the graph, as the text does not name the subject: {count(unnamed, 'fact')}")


async def _read(llm: Judge, passages: Sequence[Passage], search: LinkSearch) -> None:
    answers = await asyncio.gather(*(ask_for_links(llm, passage) for passage in passages))
    for passage, answer in zip(passages, answers, strict=True):
        if answer.value is None:
            search.unanswered += 1
            search.failures.append(f"no links were read from page {passage.page}: {answer.message} ({answer.cause})")
            continue
        if answer.fallback:
            search.notes.append(f"the fallback judge {answer.fallback} read page {passage.page}")
        links, rejected = checked_links(answer.value["links"], passage, search.names)
        search.links += links
        search.rejected += [(passage.page, rejection) for rejection in rejected]


def _worth_reading(
    search: LinkSearch, passages: Sequence[Passage], keywords: KeywordIndex, ends: Sequence[str]
) -> list[int]:
    """A link must name its ends, so these are the unread passages that name a thing in reach. Things take turns."""
    names = search.names
    unread = [index for index in range(len(passages)) if index not in search.asked]
    queues = []
    for key in _in_reach(search, ends):
        scores = keywords.scores(" ".join(word for spelling in names.spellings(key) for word in spelling))
        naming = [index for index in unread if names.is_named(key, passages[index].text)]
        queues.append(sorted(naming, key=scores.__getitem__, reverse=True))
    in_turn = [index for turn in zip_longest(*queues) for index in turn if index is not None]
    return list(dict.fromkeys(in_turn))


def _in_reach(search: LinkSearch, ends: Sequence[str]) -> Iterable[Key]:
    """The ends and what they are linked to, nearest first. The company is on every page, so it leads nowhere."""
    graph = build_graph([link for link in search.links if not link.figure], search.names).to_undirected()
    graph.remove_nodes_from([COMPANY])
    starts = [node for end in ends for node in nodes_named(graph, end, search.names)]
    reached = [search.names.key(end) for end in ends]
    for steps, layer in enumerate(nx.bfs_layers(graph, starts)):
        if steps < LONGEST_PATH:
            reached += sorted(layer)
    return [key for key in dict.fromkeys(reached) if key != COMPANY]

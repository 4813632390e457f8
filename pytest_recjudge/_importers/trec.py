"""A TREC run with its qrels, or qrels alone, and the texts of queries and documents."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from .._files.labels import read_labels
from .._files.problems import Problems
from .._files.reading import validated
from .._files.trec import RUN, is_qrels, trec_rows
from .._model.errors import InputError
from .._model.labels import Label
from .._model.request import Request
from .._model.text import count, quoted, shown
from .._tables.cells import cell_text, name_key, read_id, read_text_cell
from .._tables.json_text import decode_json
from .._tables.text_files import lines
from .imported import Imported
from .layout import listed
from .options import ImportOptions

_JSON_IDS = ("id", "_id", "docid", "doc_id", "pid", "qid", "query_id")
_JSON_TEXTS = ("text", "contents", "passage", "body", "query")


def import_trec(
    run: Path, qrels: Sequence[Path], texts: Mapping[str, Path | None], depth: int | None, options: ImportOptions
) -> Imported:
    """`run` may itself be qrels, whose graded documents are then the lists. `texts` are of queries and documents."""
    encoding = options.reading.encoding
    pooled = _holds_grades(run, encoding)
    settings = {"dimension": options.dimension or "relevance", "levels": options.levels, "source": options.source}
    graded = [read_labels(path, encoding=encoding, **settings) for path in ([run, *qrels] if pooled else qrels)]
    gains = _by_query(graded[0]) if graded else {}
    lists = {query: list(pool) for query, pool in gains.items()} if pooled else _ranked(run, encoding)
    if not lists:
        raise InputError(f"{shown(run)}: the file is empty. Check the path.")
    if graded and not gains.keys() & lists.keys():
        raise InputError(f"{shown(qrels[0])}: it grades none of the run's queries. Use the files of one collection.")
    imported = Imported(available=len(lists))
    chosen = options.sampling.choose(lists)
    lists = {query: documents[:depth] for query, documents in lists.items() if query in chosen}
    queries = _texts(texts["queries"], lists, "queries", encoding, imported.notes)
    wanted = {document for documents in lists.values() for document in documents}
    described = _texts(texts["documents"], wanted, "documents", encoding, imported.notes)
    for query, documents in lists.items():
        fields = {
            "id": query,
            "query": queries.get(query, {}).get("text"),
            "items": [{"id": document, **described.get(document, {})} for document in documents],
            "ordered": not pooled,
            # TREC grades junk below 0, and gives it no gain.
            "truth": {document: max(gain, 0) for document, gain in gains.get(query, {}).items()} or None,
        }
        imported.requests.append(validated(Request, fields, shown(run)))
    pairs = {(query, document) for query, documents in lists.items() for document in documents}
    imported.labels = [label for labels in graded for label in labels if (label.case, label.item) in pairs]
    if pooled:
        imported.notes.append("Each list is a query's graded documents, so the set says that positions mean nothing.")
    if unlisted := sum(map(len, graded)) - len(imported.labels):
        imported.notes.append(f"Left out of the labels: {count(unlisted, 'grade')} of documents that no list shows.")
    return imported


def _holds_grades(path: Path, encoding: str) -> bool:
    """TREC's qrels, or BEIR's, which have a header."""
    first_line = next(lines(path, encoding), "")
    return is_qrels(path, encoding) or "corpusid" in name_key(first_line)


def _by_query(labels: list[Label]) -> dict[str, dict[str, int]]:
    gains: dict[str, dict[str, int]] = defaultdict(dict)
    for label in labels:
        if label.item:
            gains[label.case][label.item] = label.score
    return gains


def _ranked(path: Path, encoding: str) -> dict[str, list[str]]:
    """As trec_eval orders a run: by falling score, and ties by falling document id. The rank column is ignored."""
    runs: dict[str, dict[str, float]] = defaultdict(dict)
    file = shown(path)
    with Problems() as problems:
        for line, (query, _, document, _, score, _) in trec_rows(path, RUN, encoding):
            try:
                scores = runs[read_id(query)]
                document = read_id(document)
                if document in scores:
                    raise ValueError(f"{quoted(document)} is twice under {quoted(query)}. Keep one.")
                scores[document] = _score(score)
            except ValueError as error:
                problems.add(f"{file}:{line}: {error}")
    return {query: _best_first(scores) for query, scores in runs.items()}


def _score(cell: str) -> float:
    try:
        score = float(cell.replace(",", "."))
    except ValueError:
        score = math.nan
    if math.isnan(score):
        raise ValueError(f"the score {quoted(cell)} is not a number. Write the line as: {' '.join(RUN)}")
    return score


def _best_first(scores: Mapping[str, float]) -> list[str]:
    return sorted(scores, key=lambda document: (scores[document], document), reverse=True)


def _texts(
    path: Path | None, wanted: Collection[str], noun: str, encoding: str, notes: list[str]
) -> Mapping[str, Mapping[str, Any]]:
    if path is None:
        notes.append(f"The {noun} have no text, which a judge needs. Give it with --{noun} FILE.")
        return {}
    texts = {key: fields for key, fields in _text_lines(path, encoding) if key in wanted}
    if missing := sorted(set(wanted) - texts.keys()):
        if not texts:
            raise InputError(f"{shown(path)}: it has none of the {noun}, such as {quoted(missing[0])}. Check the file.")
        notes.append(f"{len(missing):,} of {len(wanted):,} {noun} are not in {shown(path)}: {listed(missing, 3)}")
    return texts


def _first_of(record: Mapping[str, Any], names: tuple[str, ...]) -> Any:
    for name in names:
        if name in record:
            return record[name]
    raise ValueError(f"it has no {names[0]}")


def _text_lines(path: Path, encoding: str) -> Iterator[tuple[str, dict[str, str | None]]]:
    for number, line in enumerate(lines(path, encoding), start=1):
        if not line.strip():
            continue
        try:
            if line.startswith("{"):
                record = decode_json(line)
                key, text = _first_of(record, _JSON_IDS), _first_of(record, _JSON_TEXTS)
                title = record.get("title")
            else:
                (key, text), title = line.split("\t", 1), None
            key = read_id(cell_text(key))
        except ValueError as error:
            cause = f" ({str(error).partition('. ')[0]})" if line.startswith("{") or "\t" in line else ""
            raise InputError(
                f"{shown(path)}:{number}: cannot read the line{cause}. Write an id, a tab and the text, "
                'or JSON with "id", "text" and perhaps "title".'
            ) from None
        yield key, {"title": read_text_cell(cell_text(title)), "text": read_text_cell(cell_text(text))}

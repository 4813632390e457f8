"""Which columns of a label file say what was graded, and which hold the grades."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .._model.errors import InputError
from .._model.text import words
from .._tables.cells import has_no_value, name_key, read_id
from .._tables.table import HEADER, Table

NAMES = {
    "case": ("case", "case_id", "request_id", "request", "impression_id", "query_id", "qid", "topic_id"),
    "item": (
        *("item", "item_id", "doc_id", "docno", "document_id", "corpus_id", "passage_id", "product_id"),
        *("post_id", "note_id", "article_id", "news_id", "video_id", "movie_id", "content_id", "sku", "pid", "iid"),
    ),
    "dimension": ("dimension",),
    "rater": ("rater", "rater_id", "annotator", "annotator_id", "labeller", "labeler", "assessor"),
    "score": ("score", "label", "grade"),
    "source": ("source",),
    "input": ("input",),
    "use": ("use",),
}
# With no case column, these say for whom an item was graded.
_ASKERS = (
    ("user_id", "uid", "user", "customer_id"),
    ("query", "query_text", "search_query", "search_term", "question"),
)
EXPECTED = [name for names in (*NAMES.values(), *_ASKERS, ["rating"]) for name in names]

#: By its last word, a column that describes what was graded.
ABOUT_SUBJECT = re.compile(
    r"\b(titles?|texts?|query|queries|questions?|paragraphs?|passages?|documents?|doc|docid|body|description|headline|"
    r"url|keyword|term|user|userid|uid|(user|item|doc|product) (id|name))$"
)
#: By its last word, a column about the act of grading.
ABOUT_GRADING = re.compile(
    r"\b(notes?|comments?|remarks?|reason|reasoning|rationale|explanation|confidence|status|at|time|date|timestamp|"
    r"duration|seconds|secs?|ms|agreement|suggestion|annotation id|备注)$"
)
_OTHER_FACT = re.compile(
    r"\b(id|uuid|set|position|pos|rank|index|idx|row|number|category|author|arm|clicks?|clicked|ctr|dwell( s)?|count|"
    r"length|words|tokens|price|year|batch|round|split|fold|version|weight|language|lang|locale)$|^(is|has|n|num) \D|"
    r"^(mean|avg|average|median|total|sum|consensus|majority|final|agree[ds]?|disagree\w*|diff|difference|std)"
    r"( (score|label|grade|rating|vote))?$"
)
_NUMBERED_RATER = re.compile(r"(rater|annotat\w+|judge|assessor|labell?er|coder|reviewer|label|grade|score|rating) \w")
_ROWS_SEEN = 500
_MOST_LEVELS = 21
_LONGEST_LEVEL = 40

#: A cell's score. Raises ValueError for a cell that holds something else.
ScoreReader = Callable[[str], int | None]


@dataclass(frozen=True)
class LabelColumns:
    table: Table
    #: Several where the case is a user and a query, and none where it is the row's number.
    case: list[int]
    fields: dict[str, int]
    scored: list[int]
    #: The field that the names of the scored columns give: 'rater', 'dimension', or for one column 'score'.
    named: str

    def case_of(self, cells: Sequence[str], number: int) -> str:
        if not self.case:
            return str(number)
        if len(self.case) == 1 and name_key(self.table.names[self.case[0]]) not in map(name_key, _ASKERS[1]):
            return read_id(cells[self.case[0]])
        *users, query = (cells[column] for column in self.case)
        plain = " ".join(unicodedata.normalize("NFC", query).split())
        return "-".join([*map(read_id, users), plain])


def may_hold_grades(name: str) -> bool:
    text = words(name)
    return bool(name) and not any(kind.search(text) for kind in (ABOUT_SUBJECT, ABOUT_GRADING, _OTHER_FACT))


def find_label_columns(
    table: Table, raters: Sequence[str] | None, read_score: ScoreReader, remedy: str
) -> LabelColumns:
    """`remedy` says how to name the raters' columns."""
    fields = {field: column for field, names in NAMES.items() if (column := table.find(*names)) is not None}
    case = _case_columns(table, fields)
    fields.pop("case", None)
    if raters:
        return LabelColumns(table, case, fields, [table.require(name) for name in raters], "rater")
    if "score" in fields:
        return LabelColumns(table, case, fields, [fields["score"]], "score")
    taken = {*case, *fields.values()}
    free = [column for column, name in enumerate(table.names) if column not in taken and may_hold_grades(name)]
    rows = [cells for _, cells in table.rows(limit=_ROWS_SEEN)]
    values = {column: [cells[column] for cells in rows if not has_no_value(cells[column])] for column in free}
    scores = {column: _scores_among(values[column], read_score) for column in free}
    rating = table.find("rating")
    if rating in free and not any(scores[column] for column in free if column != rating):
        return LabelColumns(table, case, fields, [rating], "score")
    scored = [column for column in free if scores[column] or not _is_prose(values[column])]
    named = "dimension" if "rater" in fields else "rater"
    if not scored or named in fields:
        table.require("score")
    if named == "rater" and (
        odd := _odd_one_out(table, {column: scores[column] for column in scored if scores[column]})
    ):
        raise InputError(
            f"{table.place(HEADER)}: the column {odd!r} is unlike the raters' columns, and may be no rater's. {remedy}"
        )
    return LabelColumns(table, case, fields, scored, named)


def _case_columns(table: Table, fields: dict[str, int]) -> list[int]:
    if "case" in fields:
        return [fields["case"]]
    askers = [column for names in _ASKERS if (column := table.find(*names)) is not None]
    # Beside these, an id is a tool's own number for the row.
    if askers and "item" in fields:
        return askers
    own = table.find("id")
    return [] if own is None else [own]


def _scores_among(cells: Sequence[str], read_score: ScoreReader) -> list[int]:
    scores = []
    for cell in cells:
        try:
            score = read_score(cell)
        except ValueError:
            continue
        if score is not None:
            scores.append(score)
    return scores


def _is_prose(cells: Sequence[str]) -> bool:
    """Too long or too varied to be the names of levels."""
    return len(set(cells)) > _MOST_LEVELS or any(len(cell) > _LONGEST_LEVEL for cell in cells)


def _odd_one_out(table: Table, scores: dict[int, list[int]]) -> str | None:
    """A column that is not named as the numbered raters are, or whose numbers are mostly off the others' scale."""
    numbered = [column for column in scores if _NUMBERED_RATER.fullmatch(words(table.names[column]))]
    for column, own in scores.items():
        others = [score for other, given in scores.items() if other != column for score in given]
        if len(numbered) > 1 and column not in numbered:
            return table.names[column]
        if len(scores) > 2:
            scale = range(min(others), max(others) + 1)
            if 2 * sum(score not in scale for score in own) > len(own) > 2:
                return table.names[column]
    return None

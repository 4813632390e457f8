"""Which column of a table of lists is what. A job's output, a returned frame and a returned dict all ask here."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from .._importers.names import FIELDS, LIST_MAKER, LISTS, MODEL_SCORE, OTHER_ITEM_IDS
from .._model.text import words
from .._tables.cells import name_key

#: Columns that hold a whole list in each cell.
LIST_NAMES = (*LISTS["item_id"], "item_list", "recommended_ids", "ids")
#: What a user may map, with its usual names, best first.
NAMES = {
    "request_id": FIELDS["request_id"],
    "user_id": FIELDS["user_id"],
    "item_id": (*FIELDS["item_id"], *LIST_NAMES),
    "rank": (*FIELDS["position"], *LISTS["position"], "ranking", "rnk"),
    "score": (*FIELDS["score"], "scores", "predictions", "est"),
    "distance": ("distance", "distances", "dist"),
}
_NUMBERED = re.compile(r"(\D*)(\d{1,4})(?:id)?")
_NUMBERED_ITEMS = ("rec", "reco", "recommendation", "recommendeditem", "top", "rank", "pos", "position")


@dataclass(frozen=True)
class OutputColumns:
    """Names of columns. A wide table has a column for each place, and so several `items`, `scores` or `distances`."""

    request: str | None
    user: str | None
    items: tuple[str, ...]
    rank: str | None
    scores: tuple[str, ...]
    distances: tuple[str, ...]
    others: tuple[str, ...]

    @property
    def has_order(self) -> bool:
        return bool(self.rank or self.scores or self.distances)

    @property
    def makers(self) -> list[str]:
        """Those that may tell one model's or one night's list from another's."""
        return [name for name in self.others if _tells_lists_apart(name)]

    @property
    def possible_scores(self) -> list[str]:
        return [name for name in self.others if MODEL_SCORE.search(words(name))]


def _key(name: str) -> str:
    """Of a key inside an object the last part counts: output.scores is scores. But user.id is user."""
    return name_key(name.removesuffix(".id").rpartition(".")[2])


def is_key_named(name: object, aliases: Sequence[str]) -> bool:
    """As `is_named`, but of a column such as output.scores only the key counts."""
    return _key(str(name)) in map(name_key, aliases)


def names_items(name: object) -> bool:
    """Whether a column, a Series or an index of this name holds items' ids."""
    if is_key_named(name, [*NAMES["request_id"], *NAMES["user_id"]]):
        return False
    return is_key_named(name, [*NAMES["item_id"], *OTHER_ITEM_IDS]) or words(str(name)).split()[-1:] == ["id"]


def _take(free: list[str], aliases: Sequence[str]) -> str | None:
    by_key = {_key(name): name for name in reversed(free)}
    name = next((by_key[key] for key in map(name_key, aliases) if key in by_key), None)
    if name is not None:
        free.remove(name)
    return name


def _take_items(free: list[str]) -> str | None:
    """Where two columns could hold the ids, neither is taken."""
    if name := _take(free, ["item_id", "item"]):
        return name
    usual = [name for name in free if is_key_named(name, [*NAMES["item_id"], "id"])]
    candidates = usual or [name for name in free if names_items(name)]
    if len(candidates) != 1:
        return None
    free.remove(candidates[0])
    return candidates[0]


def _take_numbered(free: list[str], stems: Sequence[str]) -> tuple[str, ...]:
    """Columns such as rec_1, rec_2 and rec_10, in the order of their numbers."""
    by_stem: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for name in free:
        if numbered := _NUMBERED.fullmatch(name_key(name)):
            by_stem[numbered[1]][int(numbered[2])] = name
    series = next((by_stem[stem] for stem in map(name_key, stems) if len(by_stem[stem]) > 1), {})
    for name in series.values():
        free.remove(name)
    return tuple(series[number] for number in sorted(series))


def find_columns(names: Sequence[str], mapped: Mapping[str, str] | None = None) -> OutputColumns:
    """`mapped` gives, for some of `NAMES`, the column that the user means."""
    return _found(tuple(names), tuple((mapped or {}).items()))


@lru_cache(maxsize=256)
def _found(names: tuple[str, ...], mapped: tuple[tuple[str, str], ...]) -> OutputColumns:
    taken: dict[str, str | None] = dict(mapped)
    free = [name for name in names if name and name not in taken.values()]
    for alternatives in (("request_id", "user_id"), ("rank", "score", "distance")):
        # What the user maps outranks what is found by name.
        if taken.keys().isdisjoint(alternatives):
            taken |= {field: _take(free, NAMES[field]) for field in alternatives}
    items = _one(taken.get("item_id"))
    scores, distances = _one(taken.get("score")), _one(taken.get("distance"))
    items = items or _take_numbered(free, [*FIELDS["item_id"], *_NUMBERED_ITEMS]) or _one(_take_items(free))
    # The columns of DataFrame(matrix) are only numbers.
    items = items or _take_numbered(free, [""])
    if len(items) > 1:
        scores, distances = _take_numbered(free, NAMES["score"]), _take_numbered(free, NAMES["distance"])
    elif not items and scores and _key(scores[0]).startswith("prediction") and not free:
        # A submission to Kaggle.
        items, scores = scores, ()
    elif not (scores or distances or taken.get("rank")) and (only := _only_score(free)):
        free.remove(only)
        scores, distances = ((), (only,)) if "distance" in words(only) else ((only,), ())
    owners = taken.get("request_id"), taken.get("user_id")
    return OutputColumns(*owners, items, taken.get("rank"), scores, distances, tuple(free))


def _one(name: str | None) -> tuple[str, ...]:
    return () if name is None else (name,)


def _tells_lists_apart(name: str) -> bool:
    return is_key_named(name, [*FIELDS["time"], *FIELDS["query"], *FIELDS["arm"]]) or bool(
        LIST_MAKER.search(words(name))
    )


def _only_score(free: Sequence[str]) -> str | None:
    """Where nothing else is said of the items, als_score is no attribute of theirs. Spark's ALS calls it a rating."""
    match [name for name in free if not _tells_lists_apart(name)]:
        case [name] if is_key_named(name, ["rating", "ratings"]) or MODEL_SCORE.search(words(name)):
            return name
    return None

"""What raters and reviewers said about judgments."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

from .fingerprint import fingerprint
from .judgment import Judgment

LabelSource = Literal["human", "model", "unstated"]
Mark = Literal["improved", "same", "regressed"]


@dataclass(frozen=True, slots=True)
class Label:
    """One rater's score. `input` is the `Judgment.input` of what they saw; `place` is 'file:line'."""

    case: str
    item: str | None
    dimension: str
    rater: str
    score: int
    source: LabelSource = "unstated"
    input: str | None = None
    place: str = ""
    #: Picked for being uncertain, and so no random sample: it trains a judge, and measures none.
    train_only: bool = False


@dataclass(frozen=True, slots=True)
class Review:
    """A mark on one change. It holds while `judgment` is that change's `change_fingerprint`."""

    set: str | None
    case: str
    item: str | None
    dimension: str
    mark: Mark
    judgment: str | None = None
    reviewer: str = ""
    note: str = ""
    place: str = ""


def spelling_key(name: str) -> str:
    """The same for two spellings of a dimension or a rater, such as 'Interest Match' and 'interest_match'."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\s_-]+", "_", folded.strip().rstrip(".。"))


def change_fingerprint(old: Judgment, new: Judgment) -> str:
    return fingerprint([[side.input, side.status, side.score] for side in (old, new)])

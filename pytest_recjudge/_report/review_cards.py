"""What a person is shown of one judgment: its evidence and its rubric, in their language."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from .._model.draws import as_drawn
from .._model.evaluator import DimensionSpec
from .._model.judgment import Judgment
from .._model.pictures import picture_name
from .._model.request import Request, sparse
from .._model.rubric import Rubric
from .._rubrics.evidence import picture_references, subjects
from .._rubrics.prompts import within
from .thumbnails import Thumbnails

# Large enough to read the words on a cover.
_PICTURE_SIDE = 720
_MOST_PICTURE_CHARACTERS = 60_000_000
_BUILT_IN_RUBRICS = Path(__file__).parents[1] / "rubrics"
_NAME_IN_CODE = re.compile(r"[a-z]_[a-z]")
_HAN = re.compile("[\u4e00-\u9fff]")
_KANA = re.compile("[\u3040-\u30ff]")


class Cards:
    """Makes the cards of one page. `thumbnails` holds their pictures."""

    def __init__(self, root: Path) -> None:
        self.thumbnails = Thumbnails(root, side=_PICTURE_SIDE, most_characters=_MOST_PICTURE_CHARACTERS)

    def card(
        self, spec: DimensionSpec, request: Request, judgment: Judgment, binding: dict[str, Any]
    ) -> dict[str, Any]:
        """`binding` is the fingerprint that the saved row carries, so that it lapses when what was shown changes."""
        request = as_drawn(request, judgment.draw)
        if spec.rubric is None:
            seen = _all_that_code_sees(request, judgment)
        else:
            seen = _what_the_judge_saw(Rubric.model_validate(spec.rubric, extra="ignore"), request, judgment)
        pictures = {}
        for reference in seen.pictures:
            self.thumbnails.add(reference)
            pictures[picture_name(reference)] = self.thumbnails.find(reference)
        row = {name: getattr(judgment, name) for name in ("set", "case", "item", "dimension")}
        return {
            "row": row | binding,
            "rubric": spec.fingerprint,
            "evidence": seen.evidence,
            "cut": seen.cut,
            "pictures": pictures,
        }


class _Seen(NamedTuple):
    evidence: dict[str, Any]
    #: The paths that the rubric's limits shortened.
    cut: list[str]
    pictures: list[str]


def _what_the_judge_saw(rubric: Rubric, request: Request, judgment: Judgment) -> _Seen:
    subject = subjects(rubric, request)[(judgment.position or 1) - 1]
    shown, cut = within(rubric.limits, subject.evidence)
    if judgment.features:
        shown = {**shown, "features": judgment.features}
    return _Seen(shown, cut, picture_references(rubric, request, subject))


def _all_that_code_sees(request: Request, judgment: Judgment) -> _Seen:
    """A dimension that is written in code does not say what it looked at."""
    fields = sparse(request)
    # Generations are judged against their truth. That of a list is held out.
    names = ("time", "query", "user", "items") if request.generations is None else ("truth", "generations")
    shown: dict[str, Any] = {name: fields[name] for name in names if name in fields}
    if not judgment.position:
        return _Seen(shown, [], [])
    shown["item"] = shown.pop("items")[judgment.position - 1]
    pictures = shown["item"].pop("images", [])
    if pictures:
        shown["item.images"] = [picture_name(reference) for reference in pictures]
    return _Seen(shown, [], pictures)


def rubric_of(spec: DimensionSpec) -> dict[str, Any]:
    fields = spec.rubric or {}
    guidance = [line for line in fields.get("guidance", "").splitlines() if line not in _lines_for_models()]
    return {
        "question": spec.question,
        "levels": list(spec.levels.items()),
        "guidance": "\n".join(guidance),
        "examples": fields.get("examples", []),
    }


@cache
def _lines_for_models() -> frozenset[str]:
    """The built-in guidance that explains the features' names in code. The page calls them by plain names instead."""
    lines = []
    for path in _BUILT_IN_RUBRICS.glob("*/*.toml"):
        rubric = tomllib.loads(path.read_text(encoding="utf-8"))
        lines += rubric.get("guidance", "").splitlines()
    return frozenset(filter(_NAME_IN_CODE.search, lines))


def language_of(specs: Iterable[DimensionSpec], requests: Sequence[Request]) -> str:
    """Chinese where a rubric is, or where most of the items are."""
    if any((spec.rubric or {}).get("language") == "zh" for spec in specs):
        return "zh"
    texts = [item.title or item.text or "" for request in requests for item in request.items]
    chinese = [text for text in texts if _HAN.search(text) and not _KANA.search(text)]
    return "zh" if 2 * len(chinese) > len(texts) else "en"

"""What a person is shown of one judgment: its evidence and its rubric, in their language."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from .._judging.evidence import subjects
from .._judging.prompts import within
from .._model.evaluator import DimensionSpec
from .._model.judgment import Judgment
from .._model.request import Request, sparse
from .._model.rubric import Rubric
from .draws import as_drawn

_BUILT_IN_RUBRICS = Path(__file__).parents[1] / "rubrics"
_NAME_IN_CODE = re.compile(r"[a-z]_[a-z]")
_HAN = re.compile("[\u4e00-\u9fff]")
_KANA = re.compile("[\u3040-\u30ff]")


def card_of(spec: DimensionSpec, request: Request, judgment: Judgment, binding: dict[str, Any]) -> dict[str, Any]:
    """`binding` is the fingerprint that the saved row carries, so that it lapses when what was shown changes."""
    row = {name: getattr(judgment, name) for name in ("set", "case", "item", "dimension")}
    evidence, cut = _evidence(spec, as_drawn(request, judgment.draw), judgment)
    return {"row": row | binding, "rubric": spec.fingerprint, "evidence": evidence, "cut": cut}


def _evidence(spec: DimensionSpec, request: Request, judgment: Judgment) -> tuple[dict[str, Any], list[str]]:
    """What the judge was shown. A dimension that is written in code does not say, so it gets all that it could see."""
    if spec.rubric is None:
        seen = sparse(request)
        # Generations are judged against their truth. That of a list is held out.
        names = ("time", "query", "user", "items") if request.generations is None else ("truth", "generations")
        shown: dict[str, Any] = {name: seen[name] for name in names if name in seen}
        if judgment.position:
            shown["item"] = shown.pop("items")[judgment.position - 1]
        return shown, []
    rubric = Rubric.model_validate(spec.rubric, extra="ignore")
    subject = subjects(rubric, request)[(judgment.position or 1) - 1]
    shown, cut = within(rubric.limits, subject.evidence)
    if judgment.features:
        shown = {**shown, "features": judgment.features}
    return shown, cut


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

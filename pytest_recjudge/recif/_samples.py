"""Samples as requests. Whatever a metric needs is kept, so that a recorded version can be scored again."""

import json
import math
import re
import sys
from collections.abc import Callable, Mapping
from functools import partial
from operator import gt
from pathlib import Path
from typing import Any

from .._model.collector import collector_paused
from .._model.request import Request, User
from ._files import RANKING_TASKS, item_id, samples

SEMANTIC_ID = re.compile(r"<s_a_([0-9]{1,9})><s_b_([0-9]{1,9})><s_c_([0-9]{1,9})>")
_SURROGATE = re.compile("[\ud800-\udfff]")


class _UnreadableError(Exception):
    pass


@collector_paused()
def read_requests(path: Path, task: str, *, logprobs: bool) -> list[Request]:
    """With `logprobs`, each generation of a ranking task is a pair of its text and its log-probability."""
    ranking = task in RANKING_TASKS
    truth_of = _ids if ranking else _text
    users: dict[str, User] = {}
    blank = Request(id="blank")
    requests = []
    for name, sample in samples(path):
        try:
            fields = _fields(sample, truth_of, logprobs and ranking)
            if user := _user_id(sample):
                fields["user"] = users.get(user) or users.setdefault(user, User(id=user))
        except _UnreadableError as error:
            fields = {"truth": str(error), "generations": [], "unavailable": {"generations": "fetch_failed"}}
        # Not validated again, which for five million generations would take longer than scoring them.
        requests.append(blank.model_copy(update={"id": _answer(name), **fields}))
    if ranking:
        _settle_absent_ids([request.truth for request in requests if isinstance(request.truth, dict)])
    return requests


def unreadable(request: Request) -> dict[str, Any] | None:
    """The fields of the judgment of a sample that could not be read. Its `truth` holds the reason."""
    if "generations" not in request.unavailable:
        return None
    return {"status": request.unavailable["generations"], "reason": f"the sample cannot be read: {request.truth}"}


def _answer(text: str) -> str:
    answer = text.rpartition("</think>")[2].strip()
    # Half of an emoji, where a generation was cut, could not be written to a version.
    return answer if answer.isascii() else _SURROGATE.sub("\ufffd", answer)


def _fields(sample: object, truth_of: Callable[[Mapping[str, Any]], Any], logprobs: bool) -> dict[str, Any]:
    if not isinstance(sample, dict):
        raise _UnreadableError("it is not an object")
    if not isinstance(sample.get("ground_truth"), str):
        raise _UnreadableError("its ground_truth is missing or is not text")
    generations: list[Any] = _answers(sample.get("generations"))
    if logprobs and generations:
        values = _logprobs(sample.get("logprobs"), len(generations))
        generations = [[text, value] for text, value in zip(generations, values, strict=True)]
    return {"truth": truth_of(sample), "generations": generations}


def _answers(texts: object) -> list[str]:
    if not isinstance(texts, list) or set(map(type, texts)) - {str}:
        raise _UnreadableError("its generations are missing or are not a list of texts")
    # One look at them all spares most samples a look at each.
    plain = (joined := "".join(texts)).isascii() and "</think>" not in joined
    return list(map(str.strip if plain else _answer, texts))


def _logprobs(values: object, wanted: int) -> list[float]:
    if not isinstance(values, list) or len(values) != wanted:
        raise _UnreadableError("it has no logprob for each generation, which top_k_by_logprobs needs")
    # A NaN is not below infinity either.
    if set(map(type, values)) - {int, float} or not all(map(partial(gt, math.inf), values)):
        raise _UnreadableError("one of its logprobs is not a number")
    # A version is strict JSON, which has no -Infinity.
    return [max(value, -sys.float_info.max) for value in values] if -math.inf in values else values


def _text(sample: Mapping[str, Any]) -> str:
    return _answer(sample["ground_truth"])


def _metadata(sample: Mapping[str, Any]) -> Mapping[str, Any]:
    return metadata if isinstance(metadata := sample.get("metadata"), dict) else {}


def _user_id(sample: Mapping[str, Any]) -> str | None:
    try:
        return _answer(item_id(_metadata(sample).get("uid")))
    except ValueError:
        return None


def _ids(sample: Mapping[str, Any]) -> dict[str, Any]:
    """Under "items" is a list, or the reason that there is none; it is absent where the sample names no items."""
    truth: dict[str, Any] = {"semantic": list(dict.fromkeys(id_[0] for id_ in SEMANTIC_ID.finditer(_text(sample))))}
    metadata = _metadata(sample)
    for key in ("answer_pid", "answer_iid"):
        if (listed := metadata.get(key)) not in (None, "") and not truth.get("items"):
            try:
                listed = json.loads(listed) if isinstance(listed, str) else listed
                if not isinstance(listed, list):
                    raise ValueError(listed)
                truth["items"] = [item for item in dict.fromkeys(map(item_id, listed)) if item != "0"]
            except (ValueError, RecursionError):
                truth["items"] = f"metadata.{key} is not a list of ids"
    return truth


def _settle_absent_ids(truths: list[dict[str, Any]]) -> None:
    """One sample without true ids counts 0, as the benchmark has it.

    A whole file without any has no figure: every model would score 0 on it, and none would ever regress.
    """
    has_semantic, has_items = (any(truth.get(kind) for truth in truths) for kind in ("semantic", "items"))
    for truth in truths:
        if not has_semantic:
            truth["semantic"] = "no sample's ground_truth holds an id like <s_a_1><s_b_2><s_c_3>"
        if has_items:
            truth.setdefault("items", [])
        else:
            truth.pop("items", None)

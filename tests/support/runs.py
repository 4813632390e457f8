"""Runs built from scores, for tests of what comes after judging."""

from pytest_recjudge import Judgment, Request, Result, Run
from pytest_recjudge._model.evaluator import DimensionSpec, Evaluator
from pytest_recjudge._scoring.run import Scores


def evaluator(name, *, scope="item", kind="basic", levels=(0, 1, 2), rubric="r1"):
    spec = DimensionSpec(name, "?", scope, kind, min(levels), max(levels), rubric, dict.fromkeys(levels, "…"), False)
    return Evaluator(spec, None)


def judgment(case, dimension, score, position=None):
    """`score` is a number, None for a failed judge, or a status."""
    place = {
        "set": "feed",
        "case": case,
        "dimension": dimension,
        "position": position,
        "item": position and f"n{position}",
    }
    if score is None:
        return Judgment(**place, status="judge_failed", cause="timeout", reason="no reply")
    if isinstance(score, str):
        return Judgment(**place, status=score, reason="no evidence")
    return Judgment(**place, status="scored", score=score, reason=f"because {score}", source="model")


def result(case="r1", request=None, **dimensions):
    """Each dimension is a list of item scores, or one score for the list."""
    length = max([len(scores) for scores in dimensions.values() if isinstance(scores, list)], default=1)
    items = [{"id": f"n{n}", "title": f"Title {n}"} for n in range(1, length + 1)]
    scored = {
        name: Scores(evaluator(name), [judgment(case, name, score, n) for n, score in enumerate(scores, start=1)])
        if isinstance(scores, list)
        else Scores(evaluator(name, scope="list"), [judgment(case, name, scores)])
        for name, scores in dimensions.items()
    }
    return Result("feed", Request.model_validate({"id": case, "items": items, **(request or {})}), scored)


def run(*results, label="v1"):
    return Run("feed", label, {entry.request.id: entry for entry in results})

"""Runs built from bare scores."""

from pytest_recjudge import Run
from pytest_recjudge._api.gate import GateFailure
from pytest_recjudge._model.evaluator import DimensionSpec, Evaluator, JudgeSpec
from pytest_recjudge._model.judgment import STATUSES, Judgment
from pytest_recjudge._model.request import Item, Request, User
from pytest_recjudge._scoring.run import Result, Scores


def evaluator(name="quality", *, low=0, high=2, levels=True, model="a", kind="basic", scope="item"):
    meanings = dict.fromkeys(range(low, high + 1), "…") if levels else {}
    spec = DimensionSpec(name, "How good?", scope, kind, low, high, f"{name}{low}{high}{scope}", meanings)
    return Evaluator(spec, JudgeSpec("main", "direct", model, model))


def judgment(case, spec, item, position, score):
    """`score` is a number, a status, a cause of failure, or 'fallback'."""
    if score == "fallback":
        outcome = {"status": "scored", "score": spec.high, "fallback": "spare"}
    elif score in STATUSES:
        outcome = {"status": score}
    elif isinstance(score, str):
        outcome = {"status": "judge_failed", "cause": score}
    else:
        outcome = {"status": "scored", "score": score, "source": "model", "reason": f"It earns {score}."}
    subject = {"item": item.id, "position": position} if spec.scope == "item" else {}
    seen = f"seen-{item.id if subject else case}"
    return Judgment(set="feed", case=case, dimension=spec.name, input=seen, **subject, **outcome)


def result(case, scores, *, items=None, user=None, **fields):
    """`scores` pairs evaluators with scores. Items are named after the first's, so other scores are a new list."""
    names = items or [f"{position}-{score}" for position, score in enumerate(scores[0][1], 1)]
    shown = [Item(id=name, title=f"Title {name}") for name in names]
    request = Request(id=case, user=User(id=user or f"user-{case}"), items=shown, **fields)
    dimensions = {}
    for by, values in scores:
        pairs = enumerate(zip(shown, values, strict=False), 1)
        judgments = [judgment(case, by.dimension, item, n, score) for n, (item, score) in pairs]
        dimensions[by.dimension.name] = Scores(by, judgments)
    return Result("feed", request, dimensions)


def gather(label, results):
    return Run("feed", label, {one.request.id: one for one in results})


def run(label, lists, by=None, each=lambda n: {}):
    """One request for each list of scores. `each` gives the other fields of the nth."""
    by = by or evaluator()
    return gather(label, (result(f"r{n}", [(by, scores)], **each(n)) for n, scores in enumerate(lists)))


def outcome(assertion, *args, **options):
    """The gate, whether or not it passed."""
    try:
        return assertion(*args, **options)
    except GateFailure as failure:
        return failure.gate


def text(gate):
    return "\n".join([gate.summary, *gate.lines, *gate.notes])

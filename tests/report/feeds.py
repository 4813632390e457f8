"""Small judged feeds and the gates' real findings on them, built with no project and no judge."""

from contextlib import suppress
from datetime import UTC, datetime

from pytest_recjudge import Run
from pytest_recjudge._api.gate import Gate, GateFailure
from pytest_recjudge._api.outcome import listening
from pytest_recjudge._model.evaluator import DimensionSpec, Evaluator, JudgeSpec
from pytest_recjudge._model.fingerprint import fingerprint
from pytest_recjudge._model.judgment import Judgment
from pytest_recjudge._model.request import Item, Request, User
from pytest_recjudge._model.rubric import Rubric
from pytest_recjudge._rubrics.evidence import subjects
from pytest_recjudge._scoring.report import Report
from pytest_recjudge._scoring.run import Result, Scores

JUDGE = JudgeSpec("main", "direct", "openai/stand-in", "j1", "http://127.0.0.1:8000/v1", {"temperature": 0})
LEVELS = {0: "Poor.", 1: "Fair.", 2: "Good."}
TOPICS = ["camping", "baking", "chess", "摄影"]


def evaluator(name, scope, evidence, judge=JUDGE, levels=LEVELS, question=None):
    rubric = Rubric(question=question or f"How good is its {name}?", scope=scope, evidence=evidence, levels=levels)
    fields = rubric.model_dump(mode="json")
    spec = DimensionSpec(
        name, rubric.question, scope, "basic", min(levels), max(levels), fingerprint(fields), levels, rubric=fields
    )
    return Evaluator(spec, judge)


QUALITY = evaluator("quality", "item", ["item.title"])
DIVERSITY = evaluator("diversity", "list", ["items.title", "items.category"])


def item(topic, number):
    return Item(id=f"{topic}-{number}", title=f"Notes on {topic}, part {number}", category=topic, author=f"a{number}")


def request(number, topics=TOPICS, **fields):
    user = User(id=f"u{number}", profile="Likes the outdoors.", interests=["camping"], history=[item("camping", 0)])
    items = [item(topic, number + position) for position, topic in enumerate(topics)]
    usual = {"id": f"r-{number:03}", "time": datetime(2026, 5, 1, tzinfo=UTC), "user": user, "items": items}
    return Request(**usual | fields)


def grade(request, subject):
    if subject.item:
        return {"score": len(subject.item.id) % 3, "reason": f"About {subject.item.title}."}
    kinds = len({one.category for one in request.items})
    return {"score": min(2, kinds - 1), "reason": f"{kinds} topics in the list.", "features": {"categories": kinds}}


def judged(label, requests, evaluators=(QUALITY, DIVERSITY), grade=grade):
    def scores(one, request):
        place = {"set": "feed", "case": request.id, "dimension": one.dimension.name}
        judgments = [
            Judgment(
                **place,
                item=subject.item and subject.item.id,
                position=subject.position,
                input=subject.input,
                **{"status": "scored", "source": "model"} | grade(request, subject),
            )
            for subject in subjects(Rubric.model_validate(one.dimension.rubric), request)
        ]
        return Scores(one, judgments)

    results = {r.id: Result("feed", r, {e.dimension.name: scores(e, r) for e in evaluators}) for r in requests}
    return Run("feed", label, results)


def narrowed(size=12):
    """A baseline, and a run in which every other list, from the second, has lost its variety."""
    narrow = ["camping"] * 4
    return (
        judged("v1", [request(n) for n in range(size)]),
        judged("v2", [request(n, narrow if n % 2 else TOPICS) for n in range(size)]),
    )


def gate(**fields):
    usual = {"name": "scores", "set": "feed", "run": "v2", "passed": True, "summary": "Every floor is met."}
    return Gate(**usual | {"verdict": "passed" if fields.get("passed", True) else "failed"} | fields)


def report_of(*assertions, **fields):
    """The report of a session that made these assertions."""
    gates, runs, baselines = [], {}, {}

    def listen(gate, tested, compared):
        gates.append(gate)
        runs.update({run.label: run for run in tested})
        baselines.update({run.label: run for run in compared})

    with listening(listen):
        for assertion in assertions:
            with suppress(GateFailure):
                assertion()
    return Report(list(runs.values()), list(baselines.values()), gates, **fields)

"""Finds out that a judge changed while its name, settings and source did not."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from .._dimensions.dimension import Grading
from .._judges.consistency import MOST_QUESTIONS, gap, recheck
from .._judges.judge import Inquiry, Judge
from .._judges.recorded_questions import QuestionCollector, RecordedQuestion
from .._judges.rerun import RerunJudge
from .._model.evaluator import SERVED_MODEL, Drift
from .._model.fingerprint import canonical, digest
from .._model.ports import Value
from .._model.request import Request
from .._model.text import one_line
from .._scoring.pairing import judgments_of
from .._scoring.run import BaseRun, Result
from .project import ProjectRun

Answers = Mapping[str, Value]

_ANSWERS_DIFFER = "what it answers"


def judge_drift(baseline: BaseRun, run: BaseRun, name: str, changed: Sequence[str]) -> Drift | None:
    """Of a dimension with one fingerprint on both sides. `changed` are the requests whose input is not the same."""
    spec = run.evaluator(name).judge
    judge = run.plan.judge if isinstance(run, ProjectRun) and run.plan else None
    if spec is None or (judge and judge.caller.backend.is_pinned):
        return None
    sides = _Sides(baseline, name, _answers(baseline, name), _answers(run, name))
    if not sides.then:
        return None
    finding = _finding(sides, run, judge, changed) if isinstance(run, ProjectRun) else None
    if isinstance(finding, Drift):
        return finding
    if finding is None:
        # Nobody asked, and nobody can now. The answers themselves may still tell.
        has_other_model = bool(sides.new_models(sides.now.values()))
        is_edited = spec.backend == "python" and bool(_moved(sides.then, sides.now))
        finding = {"changed": has_other_model or is_edited, "mixed": has_other_model}
    if not finding["changed"]:
        return None
    return Drift(sides.change(finding), mixed=finding["mixed"])


@dataclass(frozen=True)
class _Sides:
    baseline: BaseRun
    name: str
    then: Answers
    now: Answers

    @property
    def key(self) -> str:
        """Where the finding on these answers is kept, so that a second run and a replay make no call."""
        scores = [{key: _gist(answer) for key, answer in side.items()} for side in (self.then, self.now)]
        return digest(canonical(["judge drift", scores]), 32)

    @property
    def has_new_answers(self) -> bool:
        return any(key not in self.then or _gist(self.then[key]) != _gist(self.now[key]) for key in self.now)

    def new_models(self, answers: Iterable[Value]) -> set[str]:
        """A baseline that names no model says nothing of any."""
        known = _models(self.then.values())
        return _models(answers) - known if known else set()

    def change(self, finding: Value) -> str:
        new = finding.get(SERVED_MODEL) or min(self.new_models(self.now.values()), default=None)
        if new is None:
            return _ANSWERS_DIFFER
        old = ", ".join(sorted(_models(self.then.values())))
        return f"the served model ({one_line(old, 100)} → {one_line(new, 100)})"


def _finding(sides: _Sides, run: ProjectRun, judge: Judge | None, changed: Sequence[str]) -> Value | Drift | None:
    """From calls if they are needed and allowed, or else as it was kept. A `Drift` says that the calls failed."""
    project = run.project
    finding: Value | Drift | None = None
    if isinstance(judge, RerunJudge):
        finding = _by_rerun(sides, run, judge, changed)
    if finding is None:
        if not sides.has_new_answers:
            return None
        finding = project.book.kept(sides.key)
    if finding is None and judge and project.options.mode != "replay" and not project.options.dry_run:
        finding = _by_sample(sides, run, judge)
    if judge and isinstance(finding, Mapping) and (finding["changed"] or sides.has_new_answers):
        judge.keep(sides.key, finding)
    return finding


def _by_rerun(sides: _Sides, run: ProjectRun, judge: RerunJudge, changed: Sequence[str]) -> Value | None:
    """On all of the baseline's inputs. None for a judge that varies by itself."""
    requests = [sides.baseline.results[case].request for case in changed]
    today = {**sides.now, **_answers(run.rejudge(requests, dimensions=[sides.name]) if requests else (), sides.name)}
    moved = _moved(sides.then, today)
    if moved and judge.is_repeatable is None:
        holding = next(result for result in sides.baseline if moved[0] in _answers([result], sides.name))
        with run.project:
            for recorded in _questions(sides, run, judge, [holding.request]):
                if recorded.key == moved[0]:
                    checking = run.project.engine.submit(judge.check_repeatable(recorded.question, today[moved[0]]))
                    run.project.engine.wait(checking, lambda: _doing(judge))
    return None if judge.is_repeatable is False else {"changed": bool(moved), "mixed": False}


def _by_sample(sides: _Sides, run: ProjectRun, judge: Judge) -> Value | Drift | None:
    if all(judge.has_just_given(key, answer) for key, answer in sides.then.items()):
        return {"changed": bool(sides.new_models(sides.now.values())), "mixed": True}
    judged = [result.request for result in sides.baseline if _answers([result], sides.name)]
    requests = sorted(judged, key=lambda request: digest(request.id))[:MOST_QUESTIONS]
    with run.project:
        finding = _compare(sides, sides.then, run, judge, requests)
        if isinstance(finding, Mapping) and finding["changed"]:
            # After a refresh, the answers that a run takes from versions and the cache are the new judge's already.
            kept = _answers(run.rejudge(requests, dimensions=[sides.name]), sides.name)
            of_kept = _compare(sides, kept, run, judge, requests)
            return {**finding, "mixed": not isinstance(of_kept, Mapping) or of_kept["changed"]}
    return finding


def _compare(
    sides: _Sides, answers: Answers, run: ProjectRun, judge: Judge, requests: Sequence[Request]
) -> Value | Drift | None:
    """Whether today's judge is the one that gave `answers`, and the run's. None where that is not known."""
    sample = [recorded for recorded in _questions(sides, run, judge, requests) if recorded.key in answers]
    if not sample:
        return None
    asking = run.project.engine.submit(recheck([(answers[one.key], one.ask_again) for one in sample]))
    outcome = run.project.engine.wait(asking, lambda: _doing(judge))
    if outcome.changed is None:
        # Where every answer is in a version already, the run is a replay in all but name.
        if len(run.project.book.recordings.find(sides.now.keys(), everywhere=False)) == len(sides.now):
            return None
        failure = next(one.failure for one in sample if one.failure)
        return Drift(_ANSWERS_DIFFER, failure=failure.message)
    known, today = _models(answers.values()), _models(one.again for one in outcome.rechecks)
    in_the_run = _models(sides.now.values())
    # A gateway may serve several models side by side, so only one that the other side never saw counts.
    others = sorted((today | in_the_run) - known) if known else []
    finding = {"changed": outcome.changed or bool(others), "mixed": False}
    return {**finding, SERVED_MODEL: others[0]} if others else finding


def _questions(sides: _Sides, run: ProjectRun, judge: Judge, requests: Sequence[Request]) -> list[RecordedQuestion]:
    """In the order of their keys, which is fixed and as good as random."""
    assert run.plan is not None
    dimension = next(one for one in run.plan.dimensions if one.spec.name == sides.name)
    collector = QuestionCollector(judge, sides.then)
    inquiry = Inquiry(run.set, run.evaluator(sides.name), sides.then)

    async def collect() -> None:
        gradings = [Grading(request, collector, inquiry, run.project.pictures) for request in requests]
        await asyncio.gather(*map(dimension.grade, gradings))

    run.project.engine.wait(run.project.engine.submit(collect()), lambda: _doing(judge))
    return [collector.collected[key] for key in sorted(collector.collected)]


def _doing(judge: Judge) -> str:
    return f"asking {judge.spec.name} some of the baseline's questions again"


def _answers(results: Iterable[Result], name: str) -> dict[str, Value]:
    answers: dict[str, Value] = {}
    for result in results:
        for judgment in judgments_of(result, name):
            if not judgment.fallback:
                answers.update(judgment.answers())
    return answers


def _gist(answer: Value) -> list[object]:
    return [answer.get(name) for name in ("score", "expected", "similarity", SERVED_MODEL)]


def _models(answers: Iterable[Value]) -> set[str]:
    return {answer[SERVED_MODEL] for answer in answers if SERVED_MODEL in answer}


def _moved(then: Answers, now: Answers) -> list[str]:
    return sorted(key for key in then.keys() & now.keys() if gap(then[key], now[key]))

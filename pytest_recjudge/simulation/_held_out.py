"""What the three checks share: users that the fit never saw, and one way to a verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from .._api.gate import Gate
from .._api.outcome import conclude
from .._engine.engine import Plan
from .._model.gate import GateResult
from .._model.request import cluster_of
from .._model.text import count
from .._project.plans import Requests
from .._project.project import Project
from .._scoring.run import BaseRun
from ._behavior import BehaviorModel, Reading, as_model, model_notes, user_key
from ._screen import FEWEST_USERS
from ._simulation import Model, appeal_plan, project_of


@dataclass
class HeldOutCheck:
    """One check at work. `plan` holds only the requests of users that were not used for the fit."""

    name: str
    project: Project
    model: BehaviorModel
    plan: Plan
    notes: list[str] = field(default_factory=list)

    @property
    def reading(self) -> Reading:
        return self.model.fit.reading if self.model.fit else Reading()

    @property
    def users(self) -> int:
        return len({cluster_of(request) for request in self.plan.requests})

    def give_up(self, why: str, lines: Sequence[str] = ()) -> Gate:
        __tracebackhide__ = True
        return self._conclude("incomplete", why, lines, {})

    def decide(
        self, figures: str, faults: Sequence[str], doubts: Sequence[str], lines: Sequence[str], data: Mapping[str, Any]
    ) -> Gate:
        """`faults` are what the check found wrong, and `doubts` what it had too little evidence to rule out."""
        __tracebackhide__ = True
        unsure = "inconclusive" if doubts else "passed"
        verdict = "failed" if faults else unsure if self.model.calibrated else "uncalibrated"
        data = {**data, "users": self.users, "faults": [*faults], "doubts": [*doubts]}
        return self._conclude(verdict, "; ".join([*faults, *doubts]) or figures, lines, data)

    def _conclude(self, verdict: str, words: str, lines: Sequence[str], data: Mapping[str, Any]) -> Gate:
        __tracebackhide__ = True
        gate = GateResult(
            name=f"simulated_{self.name}",
            set=self.plan.set,
            run=self.plan.label,
            passed=verdict == "passed",
            verdict=verdict,
            summary=f"simulated {self.name} on {count(self.users, 'held-out user')} of {self.plan.set}: "
            f"{verdict}: {words}",
            lines=lines,
            notes=[*model_notes(self.model), *self.notes],
            data=data,
        )
        return conclude(gate)


def begin(
    name: str, model: Model, source: Requests | BaseRun, judge: str | None, root: str | Path | None
) -> HeldOutCheck:
    __tracebackhide__ = True
    project = project_of(source, root)
    behavior = as_model(model, project.config.root)
    plan = appeal_plan(project, source, behavior, judge)
    fitted = set(behavior.fit.users if behavior.fit else ())
    held_out = [request for request in plan.requests if user_key(request) not in fitted]
    check = HeldOutCheck(name, project, behavior, replace(plan, requests=held_out))
    if used := len({user_key(request) for request in plan.requests} & fitted):
        check.notes.append(f"Left out {count(used, 'user')} that the model was fitted to.")
    if anonymous := sum(not (request.user and request.user.id) for request in held_out):
        check.notes.append(f"{count(anonymous, 'request')} without a user id may come from users of the fit.")
    if check.users < FEWEST_USERS:
        check.give_up(f"a check needs {FEWEST_USERS} users that the fit never saw; give more, or raise its holdout")
    return check

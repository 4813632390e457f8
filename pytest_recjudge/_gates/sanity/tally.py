"""Counts how often a judge follows a probe."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from ..._model.evaluator import DimensionSpec
from ..._model.judgment import Judgment
from ..._model.text import one_line
from ..._scoring.run import Result
from .probes import PROBES, Expect


@dataclass
class Tally:
    """`tried` includes `unscored`. `moot` counts, by reason, the changes that prove nothing of the judge."""

    tried: int = 0
    followed: int = 0
    unscored: int = 0
    fell: int = 0
    moot: dict[str, int] = field(default_factory=dict)
    misses: list[str] = field(default_factory=list)

    def add(self, probe: str, spec: DimensionSpec, before: Result, after: Sequence[Judgment]) -> None:
        """A fall is asked of a request's mean, since one item may suit two users or never date."""
        olds = before[spec.name].judgments
        if len(olds) != len(after):
            self.tried, self.unscored = self.tried + 1, self.unscored + 1
            return
        pairs = []
        for old, new in zip(olds, after, strict=True):
            if reason := _moot(probe, spec, old, new):
                self.moot[reason] = self.moot.get(reason, 0) + 1
            else:
                pairs.append((old, new))
        if PROBES[probe] != "lower":
            for pair in pairs:
                self._count(PROBES[probe], [pair])
        elif pairs:
            self._count("lower", pairs)

    def _count(self, expect: Expect, trial: Sequence[tuple[Judgment, Judgment]]) -> None:
        self.tried += 1
        scores = [(old.value, new.value) for old, new in trial if old.value is not None and new.value is not None]
        first = trial[0][1]
        subject = one_line("/".join(filter(None, [first.case, first.item if len(trial) == 1 else None])), 60)
        if len(scores) < len(trial):
            self.unscored += 1
            failed = next(judgment for pair in trial for judgment in pair if judgment.value is None)
            why = "a fallback judge stood in" if failed.fallback else failed.cause or failed.status
            self.misses.append(f"{subject}: no score ({why}). {one_line(failed.reason, 160)}".rstrip())
            return
        old, new = (fmean(side) for side in zip(*scores, strict=True))
        self.fell += new < old
        if {"lower": new < old, "same": new == old, "not higher": new <= old}[expect]:
            self.followed += 1
        else:
            self.misses.append(f"{subject}: {old:.3g} to {new:.3g}. {one_line(first.reason, 80)}".rstrip())


def _moot(probe: str, spec: DimensionSpec, old: Judgment, new: Judgment) -> str | None:
    if old.status not in ("scored", "judge_failed"):
        return "the evidence is absent"
    if "rule" in (old.source, new.source):
        return "a rule answers before the judge is asked"
    if old.value is None:
        return None
    same_question = old.key == new.key if old.key and new.key else old.input == new.input and probe != "paraphrase"
    if same_question and probe != "repeat":
        return "the judge is not shown the change"
    if PROBES[probe] == "lower" and old.value <= spec.low:
        return "the score is already the lowest"
    if PROBES[probe] == "not higher" and old.value >= spec.high:
        return "the score is already the highest"
    return None

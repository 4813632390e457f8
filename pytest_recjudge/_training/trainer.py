"""Learning from examples, and finding out how the result does on examples that it has not seen."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from .._judges.trained.cross_encoder import CrossEncoder, expected_levels
from .._judges.trained.head import Head
from .._stats.cuts import deal_folds
from .fitting import TrainingExample, fit_head
from .tuning import tune

#: Tuning is slow, so it is tested once, on these of the five folds.
_FOLDS_FOR_TUNING = frozenset({0, 2})
#: An input is unfamiliar well below nearly all the held-out ones: by this share of their way up to the median.
_FAMILIAR_MARGIN = 0.25


@dataclass(frozen=True)
class Trainer:
    lowest_level: int
    #: The cross-encoder to tune, if any.
    to_tune: str | None
    say: Callable[[str], None]

    def learn(self, examples: Sequence[TrainingExample]) -> tuple[Head, CrossEncoder | None]:
        head = fit_head(examples, self.lowest_level)
        if self.to_tune is None:
            return head, None
        return head, tune(self.to_tune, examples, head, self.say)


@dataclass(frozen=True)
class HeldOut:
    """Levels by the example's index, each from a judge that never saw the example's cluster."""

    levels: Mapping[int, int]
    #: From the head alone. They differ from `levels` only with tuning.
    head_levels: Mapping[int, int]
    #: The indexes that were held out together.
    parts: Sequence[Sequence[int]]
    least_familiar: float


def hold_out(trainer: Trainer, examples: Sequence[TrainingExample]) -> HeldOut:
    """Everything that learning decides, cut points included, is decided again without each part."""
    fold_of = deal_folds(example.cluster for example in examples)
    groups = [frozenset({fold}) for fold in sorted(set(fold_of.values()))]
    if trainer.to_tune and len(groups) > 3:
        groups = [_FOLDS_FOR_TUNING]
    elif trainer.to_tune:
        groups = groups[:1]

    levels, head_levels, parts = {}, {}, []
    familiarity: list[float] = []
    for group in groups:
        tested = [index for index, example in enumerate(examples) if fold_of[example.cluster] in group]
        head, tuned = trainer.learn([example for example in examples if fold_of[example.cluster] not in group])
        descriptions = [examples[index].description for index in tested]
        expected = expected_levels(descriptions, head, tuned)
        for index, together, alone in zip(tested, expected, head.expected(descriptions), strict=True):
            levels[index] = head.level(together)
            head_levels[index] = head.level(alone)
        familiarity += head.frame.familiarity(descriptions).tolist()
        parts.append(tested)
    rare, usual = np.quantile(familiarity, [0.02, 0.5])
    return HeldOut(levels, head_levels, parts, round(float(rare - _FAMILIAR_MARGIN * (usual - rare)), 4))

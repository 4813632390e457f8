"""From descriptions to an expected level: a weighted sum, in a frame that the training inputs set."""

import base64
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._stats.agreement import Floats
from .features import Description
from .stored import StoredHead

_MOST_DIRECTIONS = 32
_NO_LENGTH = 1e-9
_CONSTANT = 1e-6


@dataclass(frozen=True)
class InputRanges:
    """Where the training inputs lie."""

    measures: Sequence[str]
    #: The mean of their texts' vectors, and in rows the directions in which those vary most.
    centre: Floats
    directions: Floats
    #: In rows, the lowest, mean and highest value of each measure and its spread.
    ranges: Floats

    @classmethod
    def around(cls, descriptions: Sequence[Description]) -> Self:
        vectors = np.vstack([_stacked(descriptions, "subject"), _stacked(descriptions, "wanted")])
        written = vectors[vectors.any(axis=1)]
        centre = written.sum(axis=0) / max(1, len(written))
        spread_along, axes = np.linalg.eigh((written - centre).T @ (written - centre))
        directions = axes.T[spread_along > _CONSTANT][::-1][:_MOST_DIRECTIONS]
        names = sorted({name for description in descriptions for name in description.measures})
        raw = _raw_measures(descriptions, names, centre)
        ranges = np.stack([summary(raw, axis=0) for summary in (np.nanmin, np.nanmean, np.nanmax, np.nanstd)])
        return cls(names, centre, directions, ranges)

    def blocks(self, descriptions: Sequence[Description]) -> dict[str, Floats]:
        """The features in groups, with a row for each description."""
        lowest, mean, highest, spread = self.ranges
        raw = _raw_measures(descriptions, self.measures, self.centre)
        # A line that was fitted within a range says nothing beyond it.
        deviations = np.clip(raw, lowest, highest) - mean
        standard = np.nan_to_num(deviations) / np.where(spread > _CONSTANT, spread, np.inf)
        absent = np.isnan(raw).astype(float)
        subject, wanted = _stacked(descriptions, "subject"), _stacked(descriptions, "wanted")
        return {
            "measures": np.hstack([standard, absent]),
            "subject": subject,
            "pair": subject * wanted,
            "spelling": _stacked(descriptions, "spelling"),
            "tags": _stacked(descriptions, "tags"),
        }

    def familiarity(self, descriptions: Sequence[Description]) -> Floats:
        """The share of each subject's meaning that lies where the training texts did. With no text it is 1."""
        subject = _stacked(descriptions, "subject")
        offset = subject - self.centre
        unexplained = (offset**2).sum(axis=1) - ((offset @ self.directions.T) ** 2).sum(axis=1)
        whole = (subject**2).sum(axis=1)
        return np.where(whole > 0, 1 - unexplained / np.maximum(whole, _NO_LENGTH), 1.0)


@dataclass(frozen=True)
class Head:
    frame: InputRanges
    weights: Floats
    intercept: float
    #: The levels that it was shown, and the expected levels at which it passes from one to the next.
    levels: Sequence[int]
    cuts: Sequence[float]
    #: Two rows: expected levels, and how often held-out inputs with them were above the rubric's lowest level.
    confidences: Floats

    def expected(self, descriptions: Sequence[Description]) -> Floats:
        features = np.hstack(list(self.frame.blocks(descriptions).values()))
        expected: Floats = np.clip(features @ self.weights + self.intercept, self.levels[0], self.levels[-1])
        return expected

    def level(self, expected: float) -> int:
        return self.levels[bisect_right(self.cuts, expected)]

    def confidence(self, expected: float) -> float:
        return float(np.interp(expected, self.confidences[0], self.confidences[1]))

    def stored(self) -> StoredHead:
        arrays = {
            "centre": self.frame.centre,
            "directions": self.frame.directions,
            "ranges": self.frame.ranges,
            "weights": self.weights,
            "confidences": self.confidences,
        }
        return StoredHead(
            measures=list(self.frame.measures),
            levels=list(self.levels),
            cuts=list(self.cuts),
            intercept=self.intercept,
            arrays={name: base64.b64encode(array.astype("<f4").tobytes()).decode() for name, array in arrays.items()},
        )

    @classmethod
    def from_stored(cls, stored: StoredHead) -> Self:
        """Raises ValueError or KeyError where the parts do not fit together."""

        def array(name: str) -> Floats:
            return np.frombuffer(base64.b64decode(stored.arrays[name]), "<f4").astype(float)

        if len(stored.cuts) != len(stored.levels) - 1:
            raise ValueError("the cut points do not go with the levels")
        centre = array("centre")
        directions = array("directions").reshape(-1, len(centre))
        frame = InputRanges(stored.measures, centre, directions, array("ranges").reshape(4, -1))
        confidences = array("confidences").reshape(2, -1)
        return cls(frame, array("weights"), stored.intercept, stored.levels, stored.cuts, confidences)


def _stacked(descriptions: Sequence[Description], vector: str) -> Floats:
    return np.array([getattr(description, vector) for description in descriptions], dtype=float)


def _raw_measures(descriptions: Sequence[Description], names: Sequence[str], centre: Floats) -> Floats:
    """The named measures, NaN where absent. Last is the similarity without what all the catalogue's texts share."""
    named = [[description.measures.get(name, np.nan) for name in names] for description in descriptions]
    subject, wanted = _stacked(descriptions, "subject"), _stacked(descriptions, "wanted")
    has_pair = wanted.any(axis=1)
    subject, wanted = subject - centre, wanted - centre
    lengths = np.linalg.norm(subject, axis=1) * np.linalg.norm(wanted, axis=1)
    similarity = (subject * wanted).sum(axis=1) / np.maximum(lengths, _NO_LENGTH)
    return np.column_stack([np.array(named, dtype=float), similarity * has_pair])

"""Rectangles on a page, in points from its top left corner."""

import math
from collections.abc import Iterable
from typing import NamedTuple


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def holds_middle_of(self, other: "Box") -> bool:
        return self.left <= other.centre < self.right and self.top <= other.middle < self.bottom

    def shares_column_with(self, other: "Box") -> bool:
        return self.left < other.right and other.left < self.right

    def distance_to(self, other: "Box") -> float:
        across = max(0, self.left - other.right, other.left - self.right)
        down = max(0, self.top - other.bottom, other.top - self.bottom)
        return math.hypot(across, down)

    def is_level_with(self, other: "Box") -> bool:
        return abs(self.middle - other.middle) < min(self.height, other.height) / 2


def around(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))

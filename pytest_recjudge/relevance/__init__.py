"""Does this passage serve this question? A filter for applications, threshold tuning, and a cascade."""

from ._cascade import Cascade
from ._filter import Filtered, RelevanceFilter
from ._thresholds import assert_threshold, tune_threshold
from ._verdicts import Verdict

__all__ = ["Cascade", "Filtered", "RelevanceFilter", "Verdict", "assert_threshold", "tune_threshold"]

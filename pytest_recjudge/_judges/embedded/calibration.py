"""Default cut points. They are part of the cache key, so a change here makes recorded versions miss."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from ..._model.fingerprint import fingerprint
from ..._model.judge_settings import DEFAULT_ENCODER
from ..._model.rubric import Similarity

MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"


@dataclass(frozen=True)
class Calibration:
    """Confidence in relevance is logistic: one half at the lowest cut, and the odds grow e-fold every `width`."""

    cuts: Mapping[Similarity, Sequence[float]]
    width: float
    english_only: bool = False


# Relevance is fitted to SNS-Bench by benchmarks/relevance_agreement.py.
_ENCODER_CUTS: Mapping[Similarity, Sequence[float]] = {
    "interest_match": (0.25, 0.40),
    "relevance": (0.32, 0.525),
    "diversity": (0.55, 0.72),
    "novelty": (0.35, 0.55),
}
_ANY_ENCODER = Calibration(_ENCODER_CUTS, width=0.128)
_ANY_CROSS_ENCODER = Calibration({"relevance": (-6.1, 2.15)}, width=3.8)
_KNOWN = {
    DEFAULT_ENCODER: Calibration(_ENCODER_CUTS, width=0.128, english_only=True),
    CROSS_ENCODER: Calibration({"relevance": (-6.1, 2.15)}, width=3.8, english_only=True),
    MULTILINGUAL_ENCODER: Calibration({**_ENCODER_CUTS, "relevance": (0.31, 0.62)}, width=0.149),
}


def calibration(model: str, *, cross_encoder: bool) -> Calibration:
    return _KNOWN.get(_unpinned(model), _ANY_CROSS_ENCODER if cross_encoder else _ANY_ENCODER)


def is_known(model: str) -> bool:
    """Whether it is one of those that were calibrated here. None of them needs a pooling of its own."""
    return _unpinned(model) in _KNOWN


def _unpinned(model: str) -> str:
    return model.partition("@")[0]


def calibration_fingerprint(model: str) -> str:
    """Known without loading the model, which a replay never does."""
    return fingerprint([asdict(calibration(model, cross_encoder=kind)) for kind in (False, True)])

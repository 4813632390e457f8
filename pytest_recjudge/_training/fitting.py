"""Fitting a head: ridge regression, with each group of features trusted as far as held-out clusters bear it out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from .._judges.trained.features import Description
from .._judges.trained.head import Head, InputRanges
from .._model.fingerprint import digest
from .._stats.agreement import Floats
from .._stats.cuts import deal_folds
from .._stats.means import mean

#: The prior variances that are tried for each block's weights, beside a noise of 1. The measures are standardised one
#: by one, and any other block as a whole.
_TRUST = {
    "measures": (0.0005, 0.003, 0.1),
    "subject": (0.0, 0.2, 2.0),
    "spelling": (0.0, 0.2, 2.0),
    "tags": (0.0, 0.2, 2.0),
    "pair": (0.0, 0.2, 2.0),
}
#: Where the search starts. How well an item fits is mostly in the measures; what it is like in itself is not.
_FIRST_TRUST_FOR_PAIRS = {"measures": 0.003, "subject": 0.0, "spelling": 0.0, "tags": 0.0, "pair": 0.0}
_FIRST_TRUST_FOR_SUBJECTS = {"measures": 0.003, "subject": 0.2, "spelling": 0.2, "tags": 0.2, "pair": 0.0}
#: The variance of what one user's or query's labels share and no feature explains. Allowing for it keeps a few
#: clusters with many labels from deciding the weights.
_CLUSTER_VARIANCE = 0.2
#: The search takes time by the cube of its size, so it uses at most this many inputs. The weights use them all.
_MOST_SEARCHED = 1000
#: Wide enough that the intercept is free.
_INTERCEPT_TRUST = 100.0
_CONFIDENCE_BINS = 6


@dataclass(frozen=True)
class TrainingExample:
    """One input with what it should score. Inputs of one cluster are held out together."""

    description: Description
    #: The level that each rater gave, or the teacher's.
    scores: Sequence[int]
    #: Their mean, or the teacher's expected level.
    target: float
    cluster: str


def fit_head(examples: Sequence[TrainingExample], lowest_level: int) -> Head:
    """`examples` need two clusters or more. The same examples in the same order give the same head."""
    descriptions = [example.description for example in examples]
    frame = InputRanges.around(descriptions)
    blocks = frame.blocks(descriptions)
    means = {name: block.mean(axis=0) for name, block in blocks.items()}
    scales = {name: _scale(name, block) for name, block in blocks.items()}
    scaled = {name: (block - means[name]) * scales[name] for name, block in blocks.items()}
    targets = np.array([example.target for example in examples])

    sample = sorted(range(len(examples)), key=lambda index: digest(str(index)))[:_MOST_SEARCHED]
    searched = [examples[index] for index in sample]
    trust, held_out = _search({name: block[sample] for name, block in scaled.items()}, searched)

    trusted = np.hstack([block * np.sqrt(trust[name]) for name, block in scaled.items()])
    factors = [np.full(block.shape[1], scales[name] * np.sqrt(trust[name])) for name, block in scaled.items()]
    design = np.column_stack([trusted, np.full(len(examples), np.sqrt(_INTERCEPT_TRUST)), targets])
    independent = _decorrelated(design, _cluster_numbers(examples))
    solution = _ridge(independent[:, :-1], independent[:, -1])
    weights = solution[:-1] * np.concatenate(factors)
    intercept = solution[-1] * np.sqrt(_INTERCEPT_TRUST) - np.concatenate(list(means.values())) @ weights

    levels = sorted({score for example in examples for score in example.scores})
    cuts = _cuts(held_out, searched, levels)
    return Head(frame, weights, float(intercept), levels, cuts, _confidences(held_out, searched, lowest_level))


def _scale(name: str, block: Floats) -> float:
    if name == "measures":
        return 1.0
    variance = float(block.var(axis=0).sum())
    return variance**-0.5 if variance > 1e-12 else 0.0


def _search(blocks: Mapping[str, Floats], examples: Sequence[TrainingExample]) -> tuple[dict[str, float], Floats]:
    """The trust in each block, chosen one block at a time, and the held-out predictions that it gives."""
    targets = np.array([example.target for example in examples])
    fold_of = deal_folds(example.cluster for example in examples)
    folds = np.array([fold_of[example.cluster] for example in examples])
    kernels = {name: block @ block.T for name, block in blocks.items() if block.any()}

    clusters = _cluster_numbers(examples)
    shared = _INTERCEPT_TRUST + _CLUSTER_VARIANCE * np.equal.outer(clusters, clusters)

    def attempt(trust: Mapping[str, float]) -> Floats:
        kernel = shared + sum(trust[name] * own for name, own in kernels.items())
        return _held_out(kernel, targets, folds)

    best = _FIRST_TRUST_FOR_PAIRS if "pair" in kernels else _FIRST_TRUST_FOR_SUBJECTS
    predicted = attempt(best)
    for name, choices in _TRUST.items():
        if name not in kernels:
            continue
        for choice in sorted(set(choices) - {best[name]}):
            trust = {**best, name: choice}
            attempted = attempt(trust)
            savings = (predicted - targets) ** 2 - (attempted - targets) ** 2
            gain = mean(savings.tolist(), clusters.tolist())
            # A gain within its standard error is as likely to be luck.
            if (gain.value or 0) > (gain.se or 0):
                best, predicted = trust, attempted
    return best, predicted


def _cluster_numbers(examples: Sequence[TrainingExample]) -> NDArray[np.intp]:
    return np.unique([example.cluster for example in examples], return_inverse=True)[1]


def _decorrelated(rows: Floats, clusters: NDArray[np.intp]) -> Floats:
    """The rows less as much of their cluster's mean as makes their errors independent."""
    sizes = np.bincount(clusters)
    sums = np.zeros((len(sizes), rows.shape[1]))
    np.add.at(sums, clusters, rows)
    removed = 1 - 1 / np.sqrt(1 + sizes * _CLUSTER_VARIANCE)
    shared: Floats = sums * (removed / sizes)[:, None]
    return rows - shared[clusters]


def _held_out(kernel: Floats, targets: Floats, folds: Floats) -> Floats:
    """What a ridge fitted without each fold predicts for it. One inverse gives every fold's answer exactly."""
    inverse = np.linalg.inv(kernel + np.eye(len(kernel)))
    pulls = inverse @ targets
    predicted = targets.copy()
    for fold in np.unique(folds):
        inside = folds == fold
        predicted[inside] -= np.linalg.solve(inverse[np.ix_(inside, inside)], pulls[inside])
    return predicted


def _ridge(features: Floats, targets: Floats) -> Floats:
    """The weights under a penalty of 1, by whichever of its two forms has the smaller system."""
    used = features.any(axis=0)
    design = features[:, used]
    rows, columns = design.shape
    weights = np.zeros(features.shape[1])
    if columns <= rows:
        weights[used] = np.linalg.solve(design.T @ design + np.eye(columns), design.T @ targets)
    else:
        weights[used] = design.T @ np.linalg.solve(design @ design.T + np.eye(rows), targets)
    return weights


def _cuts(predicted: Floats, examples: Sequence[TrainingExample], levels: Sequence[int]) -> list[float]:
    """Cut points that give each level as often as the labels do.

    On new inputs they agree as well as those that maximise kappa, and they keep a set's share of zeros true.
    """
    cuts = []
    for level in levels[:-1]:
        share_at_or_below = fmean(fmean(score <= level for score in example.scores) for example in examples)
        cut = float(np.quantile(predicted, share_at_or_below, method="hazen"))
        # An expected level stops at the ends of the scale, and each end must keep its own level.
        cuts.append(round(min(max(cut, levels[0] + 0.01), levels[-1] - 0.01), 4))
    return cuts


def _confidences(predicted: Floats, examples: Sequence[TrainingExample], lowest_level: int) -> Floats:
    above = np.array([fmean(score > lowest_level for score in example.scores) for example in examples])
    bins = np.array_split(np.argsort(predicted), min(_CONFIDENCE_BINS, len(examples)))
    centres = [predicted[members].mean() for members in bins]
    # Half a label on each side keeps a small bin from reading as certainty.
    shares = [(above[members].sum() + 0.5) / (len(members) + 1) for members in bins]
    return np.array([centres, np.sort(shares)])

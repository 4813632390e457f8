"""How far two sets of grades agree. Every figure comes from a confusion matrix, and what is undefined is None."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .interval import Interval
from .means import jackknife

Floats = NDArray[np.float64]
Weights = Literal["quadratic", "linear", "unweighted"]
KAPPAS: Mapping[str, str] = {"quadratic": "kappa_quadratic", "linear": "kappa_linear", "unweighted": "kappa"}
FIGURES = ("kappa", "kappa_linear", "kappa_quadratic", "alpha_ordinal", "exact", "zero_recall")
#: Fewer users or queries than this say nothing of how much they vary.
MIN_CLUSTERS = 5
_RESAMPLES = 2000
_DRAWS_AT_ONCE = 2_000_000


class Pair(NamedTuple):
    """Two grades for one subject. Pairs of one cluster, a user or a query, are resampled together."""

    reference: int
    judged: int
    cluster: str


@dataclass(frozen=True)
class LevelFigures:
    level: int
    support: int
    precision: float | None
    recall: float | None
    f1: float | None


@dataclass(frozen=True, kw_only=True)
class Agreement:
    """`confusion[i][j]` counts reference grade `levels[i]` judged as `levels[j]`. A 'zero' is the lowest level."""

    n: int
    clusters: int
    levels: list[int]
    kappa: Interval
    kappa_linear: Interval
    kappa_quadratic: Interval
    alpha_ordinal: Interval
    exact: Interval
    zero_recall: Interval
    confusion: list[list[int]]
    per_level: list[LevelFigures]

    def figure(self, name: str) -> Interval:
        found: Interval = getattr(self, name)
        return found


def measure(pairs: Sequence[Pair], levels: Iterable[int], *, intervals: bool = True) -> Agreement:
    """Every figure, with a 95% interval from resampling clusters where there are `MIN_CLUSTERS` or more.

    Each grade must be one of `levels`; kappa's weights follow their values. The order of `pairs` changes nothing.
    """
    scale = sorted(levels)
    tables, copies = _cluster_tables(pairs, scale)
    clusters = int(copies.sum())
    table = np.tensordot(copies, tables, 1)
    values = {name: _defined(value) for name, value in figures(table, scale).items()}
    bounds = {}
    if intervals and clusters >= MIN_CLUSTERS:
        bounds = _bounds(tables, copies, scale, values)
    estimates = {}
    for name, value in values.items():
        low, high = bounds.get(name, (None, None))
        estimates[name] = Interval(value, low, high, n=len(pairs), clusters=clusters)
    return Agreement(
        n=len(pairs),
        clusters=clusters,
        levels=scale,
        **estimates,
        confusion=table.astype(int).tolist(),
        per_level=_per_level(table, scale),
    )


def figures(tables: Floats, levels: Sequence[int]) -> dict[str, Floats]:
    """The figures of one confusion matrix, or of a stack of them. Here alone, undefined is NaN."""
    rows, columns = tables.sum(-1), tables.sum(-2)
    n = rows.sum(-1)
    chance = rows[..., :, None] * columns[..., None, :]
    gap = np.abs(np.subtract.outer(levels, levels)).astype(float)

    def total(cells: Floats) -> Any:
        return cells.sum((-2, -1))

    def kappa(cost: Floats) -> Any:
        return 1 - n * total(tables * cost) / total(chance * cost)

    # Krippendorff's ordinal distance is the squared difference of mid-ranks among all the grades given.
    given = rows + columns
    ranks = given.cumsum(-1) - given / 2
    distance = (ranks[..., :, None] - ranks[..., None, :]) ** 2
    expected = total(given[..., :, None] * given[..., None, :] * distance)
    with np.errstate(divide="ignore", invalid="ignore"):
        return {
            "kappa": kappa(np.sign(gap)),
            "kappa_linear": kappa(gap),
            "kappa_quadratic": kappa(gap**2),
            "alpha_ordinal": 1 - (2 * n - 1) * 2 * total(tables * distance) / expected,
            "exact": total(tables * (gap == 0)) / n,
            "zero_recall": tables[..., 0, 0] / rows[..., 0],
        }


def _defined(value: Any) -> float | None:
    return float(value) if np.isfinite(value) else None


def _per_level(table: Floats, levels: Sequence[int]) -> list[LevelFigures]:
    def share(part: float, whole: float) -> float | None:
        return float(part / whole) if whole else None

    found = []
    for level, hits, truly, said in zip(levels, table.diagonal(), table.sum(1), table.sum(0), strict=True):
        precision, recall = share(hits, said), share(hits, truly)
        found.append(LevelFigures(level, int(truly), precision, recall, f1=share(2 * hits, truly + said)))
    return found


def _cluster_tables(pairs: Sequence[Pair], levels: Sequence[int]) -> tuple[Floats, Floats]:
    """The distinct confusion matrices of the clusters, and how many have each. The order of `pairs` is lost."""
    size = len(levels)
    index = {level: position for position, level in enumerate(levels)}
    cells = defaultdict(list)
    for reference, judged, cluster in pairs:
        cells[cluster].append(index[reference] * size + index[judged])
    alike = Counter(tuple(sorted(cluster)) for cluster in cells.values())
    kinds = sorted(alike.items())
    tables = np.array([np.bincount(kind, minlength=size * size) for kind, _ in kinds], dtype=float)
    return tables.reshape(-1, size, size), np.array([copies for _, copies in kinds], dtype=float)


def _resamples(tables: Floats, copies: Floats, rng: np.random.Generator) -> Iterator[Floats]:
    """Batches of confusion matrices, each summed over clusters drawn with replacement."""
    clusters, kinds = int(copies.sum()), len(copies)
    kind_of = np.repeat(np.arange(kinds), copies.astype(int))
    batch = max(1, _DRAWS_AT_ONCE // kinds)
    for start in range(0, _RESAMPLES, batch):
        size = min(batch, _RESAMPLES - start)
        # The two draws follow one law; the first is quicker where many clusters are alike.
        if kinds * 8 < clusters or clusters < 200:
            drawn = rng.multinomial(clusters, copies / clusters, size=size)
        else:
            drawn = np.array([np.bincount(rng.choice(kind_of, clusters), minlength=kinds) for _ in range(size)])
        yield np.tensordot(drawn.astype(float), tables, 1)


def _bounds(
    tables: Floats, copies: Floats, levels: Sequence[int], values: Mapping[str, float | None]
) -> dict[str, tuple[float, float]]:
    """Percentile intervals, widened by Student's t for the number of clusters."""
    from scipy.special import ndtr, stdtrit

    clusters, size = copies.sum(), len(levels)
    tail = float(ndtr(stdtrit(clusters - 1, 0.025) * np.sqrt(clusters / (clusters - 1))))
    rng = np.random.default_rng(0)
    resampled = np.concatenate(list(_resamples(tables, copies, rng)))
    # A resample holds no disagreement that the sample lacks, so thirty matches would read as certainty.
    # The lower bound therefore also allows for one that was not seen.
    unseen = rng.poisson((1 - np.eye(size)) / max(1, size * (size - 1)), resampled.shape)
    doubting, plain = figures(resampled + unseen, levels), figures(resampled, levels)

    bounds = {}
    for name, value in values.items():
        if value is None:
            continue
        # An undefined resample counts against each bound in turn; it is never dropped.
        worst = 0.0 if name in ("exact", "zero_recall") else -1.0
        low = np.quantile(np.where(np.isfinite(plain[name]), doubting[name], worst), tail)
        high = np.quantile(np.nan_to_num(plain[name], nan=1.0), 1 - tail)
        bounds[name] = min(float(low), value), max(float(high), value)
    return bounds


def kappa_difference(before: Sequence[Pair], after: Sequence[Pair], levels: Sequence[int]) -> Interval:
    """The quadratic kappa of `after` less that of `before`, which grade the same subjects in the same order."""
    clusters = {cluster: number for number, cluster in enumerate(dict.fromkeys(pair.cluster for pair in before))}
    index = {level: position for position, level in enumerate(levels)}

    def kappas(pairs: Sequence[Pair]) -> Floats:
        """Of the whole sample, and then without each cluster."""
        tables = np.zeros((len(clusters), len(levels), len(levels)))
        for reference, judged, cluster in pairs:
            tables[clusters[cluster], index[reference], index[judged]] += 1
        total = tables.sum(0)
        return figures(np.array([total, *(total - tables)]), levels)["kappa_quadratic"]

    whole, *without = (kappas(after) - kappas(before)).tolist()
    if len(clusters) < MIN_CLUSTERS or not np.isfinite(without).all():
        return Interval(_defined(whole), n=len(before), clusters=len(clusters))
    return jackknife(whole, without, Counter(pair.cluster for pair in before).values())


def concordance(first: Sequence[float], second: Sequence[float], clusters: Sequence[str]) -> Interval:
    """Lin's concordance, which is quadratic kappa's formula and needs no levels."""
    terms = defaultdict(list)
    for x, y, cluster in zip(first, second, clusters, strict=True):
        terms[cluster].append((1, x, y, x * x + y * y, (x - y) ** 2))
    if not terms:
        return Interval(None)
    by_cluster = np.array([np.sum(rows, axis=0) for rows in terms.values()], dtype=float)
    total = by_cluster.sum(0)
    # The first row is the whole sample, and each other row leaves one cluster out.
    n, sum_x, sum_y, squares, errors = np.vstack([total, total - by_cluster]).T
    with np.errstate(divide="ignore", invalid="ignore"):
        chance = squares - 2 * sum_x * sum_y / n
        whole, *without = np.where(chance > 1e-9 * squares, 1 - errors / chance, np.nan).tolist()
    if np.isnan(without).any():
        return Interval(_defined(whole), n=len(first), clusters=len(terms))
    return jackknife(whole, without, [len(rows) for rows in terms.values()])

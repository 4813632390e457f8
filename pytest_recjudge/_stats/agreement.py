"""How far two sets of grades agree. Every figure comes from a confusion matrix, and what is undefined is None."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Weights = Literal["quadratic", "linear", "unweighted"]
KAPPAS: Mapping[str, str] = {"quadratic": "kappa_quadratic", "linear": "kappa_linear", "unweighted": "kappa"}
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
    kappa: float | None
    kappa_linear: float | None
    kappa_quadratic: float | None
    alpha_ordinal: float | None
    exact: float | None
    zero_recall: float | None
    #: The 95% interval of each figure above, as [low, high].
    intervals: Mapping[str, list[float] | None]
    confusion: list[list[int]]
    per_level: list[LevelFigures]

    def weighted(self, weights: str) -> float | None:
        kappa: float | None = getattr(self, KAPPAS[weights])
        return kappa

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def measure(pairs: Sequence[Pair], levels: Iterable[int], *, intervals: bool = True) -> Agreement:
    """Every figure. Each grade must be one of `levels`; kappa's weights follow their values."""
    scale = sorted(levels)
    tables, copies = _cluster_tables(pairs, scale)
    table = np.tensordot(copies, tables, 1)
    point = {name: _defined(value) for name, value in figures(table, scale).items()}
    bounds: dict[str, list[float] | None] = dict.fromkeys(point)
    if intervals and copies.sum() >= MIN_CLUSTERS:
        bounds = _intervals(tables, copies, scale, point)
    return Agreement(
        n=len(pairs),
        clusters=int(copies.sum()),
        levels=scale,
        **point,
        intervals=bounds,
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

    return [
        LevelFigures(level, int(truly), share(hits, said), share(hits, truly), share(2 * hits, truly + said))
        for level, hits, truly, said in zip(levels, table.diagonal(), table.sum(1), table.sum(0), strict=True)
    ]


def _cluster_tables(pairs: Sequence[Pair], levels: Sequence[int]) -> tuple[Floats, Floats]:
    """The distinct confusion matrices of the clusters, and how many have each. The order of `pairs` is lost."""
    size = len(levels)
    index = {level: position for position, level in enumerate(levels)}
    cells = defaultdict(list)
    for reference, judged, cluster in pairs:
        cells[cluster].append(index[reference] * size + index[judged])
    kinds = sorted(Counter(tuple(sorted(cluster)) for cluster in cells.values()).items())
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


def _intervals(
    tables: Floats, copies: Floats, levels: Sequence[int], point: Mapping[str, float | None]
) -> dict[str, list[float] | None]:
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

    def bounds(name: str) -> list[float] | None:
        estimate = point[name]
        if estimate is None:
            return None
        # An undefined resample counts against each bound in turn; it is never dropped.
        worst = 0.0 if name in ("exact", "zero_recall") else -1.0
        low = np.quantile(np.where(np.isfinite(plain[name]), doubting[name], worst), tail)
        high = np.quantile(np.nan_to_num(plain[name], nan=1.0), 1 - tail)
        return [min(float(low), estimate), max(float(high), estimate)]

    return {name: bounds(name) for name in point}

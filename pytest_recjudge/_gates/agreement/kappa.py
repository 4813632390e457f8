"""`assert_kappa`: does the judge agree with the labels?"""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, get_args

from ..._files.labels import load_labels, read_labels
from ..._files.reading import shown
from ..._model.errors import InputError, suggest
from ..._model.gate import Gate
from ..._model.labels import Label
from ..._model.request import Request
from ..._model.run import Run
from ..._model.text import count
from ..._project.run import ProjectRun, project_run
from ..._scoring.labelled import Joined, by_raters, join
from ..._stats.agreement import KAPPAS, Weights
from ..._stats.interval import TINY
from ..._versions.versions import list_versions, read_run, version_sets
from ..arguments import check_choice, need_run, optional, within
from ..outcome import conclude
from .floors import Bound, shortfall
from .label_study import study_run
from .text import NAMES, disagreement_lines, matrix_lines, rater_lines, with_interval

STALE_REMEDY = (
    "Label them again, or name the version that the raters saw, and today's judge grades its requests: "
    'version="v1" in assert_kappa, --version v1 in `recjudge agreement`.'
)


def assert_kappa(
    run: Run,
    dimension: str,
    at_least: float | None = None,
    *,
    zero_recall: float | None = None,
    of_ceiling: float | None = None,
    weights: Weights = "quadratic",
    bound: Bound = "estimate",
    min_labels: int = 20,
    min_coverage: float = 1.0,
    raters: Sequence[str] | None = None,
    labels: str | PathLike[str] | None = None,
    version: str | None = None,
) -> Gate:
    """Fail unless the judge's scores of `dimension` agree with the set's labels.

    The floors are `at_least` on kappa, `of_ceiling` on kappa as a share of that among the raters, and `zero_recall`
    on the share of the lowest labels that the judge also gave the lowest level. `bound="lower"` applies them to the
    lower end of the 95% interval. `version` names the recorded requests that the raters saw, which today's judge
    then grades in place of the run's. Undefined kappa, too few labels and stale labels never pass.
    """
    __tracebackhide__ = True
    need_run("assert_kappa", run)
    if at_least is None and of_ceiling is None and zero_recall is None:
        raise InputError("assert_kappa has no default floor. Give one, such as at_least=0.4 or of_ceiling=0.8.")
    optional("at_least", at_least, -1, 1)
    optional("of_ceiling", of_ceiling, 0, 2)
    optional("zero_recall", zero_recall, 0, 1)
    within("min_coverage", min_coverage, 0, 1, ends="[]")
    check_choice("weights", weights, KAPPAS)
    check_choice("bound", bound, get_args(Bound))

    chosen = by_raters(labels_of(run, dimension, labels), [raters] if isinstance(raters, str) else raters)
    run, joined = join_labels(run, dimension, chosen, version)
    evaluator, name = run.evaluator(dimension), KAPPAS[weights]
    data = study_run(joined, sorted(evaluator.dimension.levels))
    floors = [(name, at_least), ("zero_recall", zero_recall)]
    gaps = _gaps(data, name, min_labels, min_coverage)
    if of_ceiling is not None:
        ceiling = data["ceiling"]
        if ceiling and ceiling["n"] >= min_labels and (ceiling[name] or 0) > 0:
            floors[0] = name, max(of_ceiling * ceiling[name], -1 if at_least is None else at_least)
        else:
            gaps.append(f"of_ceiling needs {min_labels} pairs of labels by two raters who agree better than chance")
    misses = [
        miss
        for figure, floor in floors
        if floor is not None and (miss := shortfall(data, figure, NAMES[figure], floor, bound))
    ]
    held = [f"{NAMES[f]} {with_interval(data, f)}, floor {floor:.3g}" for f, floor in floors if floor is not None]
    notes = data.pop("notes")
    if joined.stale:
        notes.append(STALE_REMEDY)
    elif joined.absent and version is None:
        notes.append('If the lists have changed since they were labelled, name the version that was: version="v1".')
    gate = Gate(
        name="kappa",
        set=run.set,
        run=run.label,
        passed=not (gaps or misses),
        verdict="incomplete" if gaps else "failed" if misses else "passed",
        summary=f"{dimension} against {data['n']:,} {data['provenance']}: {'; '.join(gaps or misses or held)}.",
        lines=_lines(data, name),
        notes=notes,
        data=data
        | {"dimension": dimension, "judge": evaluator.judge and evaluator.judge.model, "weights": weights}
        | {"value": data[name], "floor": floors[0][1], "bound": bound},
    )
    return conclude(gate, runs=(run,))


def labels_of(run: Run, dimension: str, path: str | PathLike[str] | None) -> list[Label]:
    spec = run.evaluator(dimension).dimension
    if not spec.levels:
        raise InputError(f"{dimension} is a continuous measure, and kappa needs levels. Use assert_scores.")
    if path is None:
        golden = project_run(run, "assert_kappa without labels=").project.config.golden
        labels, where = load_labels(golden, run.set), golden / "labels" / f"{run.set}.csv"
    else:
        where = run.project.config.root / path if isinstance(run, ProjectRun) else Path(path)
        labels = read_labels(where, dimension=dimension)
    if not (mine := [label for label in labels if label.dimension == dimension]):
        others = {label.dimension for label in labels}
        remedy = f"`recjudge review` writes a page for labelling; what it saves goes in labels/{run.set}/."
        remedy = suggest(dimension, others) if others else remedy
        raise InputError(f"{shown(where)}: there are no labels for {dimension}. {remedy}")
    return mine


def labelled_requests(requests: Iterable[Request], labels: Sequence[Label]) -> list[Request]:
    cases = {label.case for label in labels}
    if found := [request for request in requests if request.id in cases]:
        return found
    raise InputError(
        f"{labels[0].place}: no request has the id {labels[0].case!r}, or that of any label. Check the ids."
    )


def join_labels(run: Run, dimension: str, labels: Sequence[Label], version: str | None) -> tuple[Run, Joined]:
    """The run that the labels are about, and the labels joined to it."""
    mine = [label for label in labels if label.dimension == dimension]
    if version is not None:
        today = project_run(run, "version=")
        seen = today.baseline(version)
        requests = labelled_requests((result.request for result in seen), mine)
        run = today.rejudge(requests, dimensions=[dimension], label=f"{version} (judged again)")
        return run, join(run, dimension, mine, [seen])
    joined = join(run, dimension, mine)
    if isinstance(run, ProjectRun) and (joined.stale or any(label.input is None for label in mine)):
        golden = run.project.config.golden
        recorded = [name for name in list_versions(golden) if run.set in version_sets(golden, name)]
        joined = join(run, dimension, mine, [read_run(golden, name, run.set) for name in recorded])
    return run, joined


def _gaps(data: dict[str, Any], name: str, min_labels: int, min_coverage: float) -> list[str]:
    """What keeps the figures from being trusted, however high they are."""
    gaps = []
    labelled = data["subjects"] + data["unscored"]
    if data["stale"]:
        gaps.append(f"{count(data['stale'], 'label')} may be for input that has since changed")
    if data["subjects"] < labelled * min_coverage - TINY:
        gaps.append(f"no score for {data['unscored']:,} of {count(labelled, 'labelled judgment')}")
    if data["subjects"] < max(1, min_labels):
        gaps.append(f"too few labels, on {count(data['subjects'], 'judgment')} where min_labels is {min_labels}")
    elif data[name] is None:
        gaps.append(f"{NAMES[name]} is undefined, since judge and labels give one and the same level throughout")
    return gaps


def _lines(data: dict[str, Any], name: str) -> list[str]:
    if not data["n"]:
        return []
    others = [f"{NAMES[figure]} {with_interval(data, figure)}" for figure in dict.fromkeys([name, "exact"])]
    return [
        f"Measured: {'; '.join(others)}.",
        *rater_lines(data, name),
        *matrix_lines(data, "labels", "judge"),
        *disagreement_lines(data),
    ]

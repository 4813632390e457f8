"""`assert_kappa`: does the judge agree with the labels?"""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import get_args

from .._files.labels import load_labels, read_labels
from .._gates.agreement.data import as_data
from .._gates.agreement.floors import shortfall
from .._gates.agreement.label_study import study_judge
from .._gates.agreement.result import Bound, EvidenceGap, JudgeStudy, KappaResult
from .._gates.agreement.text import NAMES, kappa_lines, kappa_summary
from .._gates.arguments import check_choice, need_run, optional, within
from .._model.errors import InputError, suggest
from .._model.gate import GateResult
from .._model.labels import Label
from .._model.request import Request
from .._model.text import count, shown
from .._project.project import ProjectRun, project_run
from .._scoring.labelled import Joined, by_raters, join, of_dimension
from .._scoring.run import BaseRun
from .._stats.agreement import KAPPAS, Weights
from .._stats.interval import TINY
from .._versions.versions import read_history
from .gate import Gate
from .outcome import conclude

STALE_REMEDY = (
    "Label them again, or name the version that the raters saw, and today's judge grades its requests: "
    'version="v1" in assert_kappa, --version v1 in `recjudge agreement`.'
)
_LABEL_MORE = "Label more: `recjudge review --unlabelled` draws a fresh sample."


def assert_kappa(
    run: BaseRun,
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
    then grades in place of the run's. Undefined kappa, too few labels and stale labels never pass. Labels
    that the judge was trained on are left out.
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

    if isinstance(raters, str):
        raters = [raters]
    chosen = by_raters(labels_of(run, dimension, labels), raters)
    run, joined = join_labels(run, dimension, chosen, version)
    evaluator, name = run.evaluator(dimension), KAPPAS[weights]
    study = study_judge(joined, sorted(evaluator.dimension.levels))

    gaps = _gaps(study, name, min_labels, min_coverage)
    only_ruled = all(labelled.judgment.source == "rule" for labelled in joined.scored)
    if joined.trained_on and joined.scored and only_ruled:
        gaps.append(EvidenceGap("the judge was trained on every label that a rule does not settle", _LABEL_MORE))
    kappa_floors = [] if at_least is None else [at_least]
    if of_ceiling is not None:
        ceiling = _ceiling(study, name, min_labels)
        if ceiling is None:
            finding = f"of_ceiling needs {min_labels} pairs of labels by two raters who agree better than chance"
            gaps.append(EvidenceGap(finding, "Have a second rater label the same sample, or give at_least."))
        else:
            kappa_floors.append(of_ceiling * ceiling)
    floors = {}
    if kappa_floors:
        floors[name] = max(kappa_floors)
    if zero_recall is not None:
        floors["zero_recall"] = zero_recall
    shortfalls = [shortfall(figure, study.agreement.figure(figure), floor, bound) for figure, floor in floors.items()]
    result = KappaResult(
        dimension=dimension,
        judge=evaluator.judge.model if evaluator.judge else None,
        study=study,
        weights=weights,
        tested=name,
        value=study.agreement.figure(name).value,
        bound=bound,
        floors=floors,
        gaps=gaps,
        misses=[miss for miss in shortfalls if miss],
    )

    notes = list(study.notes)
    if joined.absent and not joined.stale and version is None:
        notes.append('If the lists have changed since they were labelled, name the version that was: version="v1".')
    gate = GateResult(
        name="kappa",
        set=run.set,
        run=run.label,
        passed=result.verdict == "passed",
        verdict=result.verdict,
        summary=kappa_summary(result),
        lines=kappa_lines(result),
        notes=notes,
        data=as_data(result) | {"names": NAMES},
    )
    return conclude(gate, runs=(run,))


def labels_of(run: BaseRun, dimension: str, path: str | PathLike[str] | None) -> list[Label]:
    spec = run.evaluator(dimension).dimension
    if not spec.levels:
        raise InputError(f"{dimension} is a continuous measure, and kappa needs levels. Use assert_scores.")
    if path is None:
        golden = project_run(run, "assert_kappa without labels=").project.config.golden
        labels, where = load_labels(golden, run.set), golden / "labels" / f"{run.set}.csv"
    else:
        where = run.project.config.root / path if isinstance(run, ProjectRun) else Path(path)
        labels = read_labels(where, dimension=dimension)
    mine = of_dimension(labels, dimension)
    if mine:
        return mine
    if labels:
        remedy = suggest(dimension, {label.dimension for label in labels})
    else:
        remedy = f"`recjudge review` writes a page for labelling; what it saves goes in labels/{run.set}/."
    raise InputError(f"{shown(where)}: there are no labels for {dimension}. {remedy}")


def labelled_requests(requests: Iterable[Request], labels: Sequence[Label]) -> list[Request]:
    cases = {label.case for label in labels}
    found = [request for request in requests if request.id in cases]
    if found:
        return found
    raise InputError(
        f"{labels[0].place}: no request has the id {labels[0].case!r}, or that of any label. Check the ids."
    )


def join_labels(run: BaseRun, dimension: str, labels: Sequence[Label], version: str | None) -> tuple[BaseRun, Joined]:
    """The run that the labels are about, and the labels joined to it."""
    mine = of_dimension(labels, dimension)
    if version is not None:
        today = project_run(run, "version=")
        seen = today.baseline(version)
        requests = labelled_requests((result.request for result in seen), mine)
        run = today.rejudge(requests, dimensions=[dimension], label=f"{version} (judged again)")
        return run, join(run, dimension, mine, [seen])
    joined = join(run, dimension, mine)
    in_doubt = joined.stale or any(label.input is None for label in mine)
    if in_doubt and isinstance(run, ProjectRun):
        joined = join(run, dimension, mine, read_history(run.project.config.golden, [run.set]))
    return run, joined


def _ceiling(study: JudgeStudy, name: str, min_labels: int) -> float | None:
    """The kappa among the raters, where it is worth taking a share of."""
    if study.ceiling is None or study.ceiling.n < min_labels:
        return None
    kappa = study.ceiling.figure(name).value
    if kappa is None or kappa <= 0:
        return None
    return kappa


def _gaps(study: JudgeStudy, name: str, min_labels: int, min_coverage: float) -> list[EvidenceGap]:
    gaps = []
    labelled = study.subjects + study.unscored
    if study.stale:
        gaps.append(EvidenceGap(f"{count(study.stale, 'label')} may be for input that has since changed", STALE_REMEDY))
    if study.subjects < labelled * min_coverage - TINY:
        finding = f"no score for {study.unscored:,} of {count(labelled, 'labelled judgment')}"
        gaps.append(EvidenceGap(finding, "Mend what kept the judge from scoring them, and run again."))
    if study.subjects < max(1, min_labels):
        which = "labels that the judge was not trained on" if study.trained_on else "labels"
        finding = f"too few {which}, on {count(study.subjects, 'judgment')} where min_labels is {min_labels}"
        gaps.append(EvidenceGap(finding, _LABEL_MORE))
    elif study.agreement.figure(name).value is None:
        finding = f"{NAMES[name]} is undefined, since judge and labels give one and the same level throughout"
        gaps.append(EvidenceGap(finding, "Label some that belong at another level."))
    return gaps

"""The results as plain text."""

from ..._model.text import aligned, count, number, one_line
from ..._stats.agreement import Agreement
from ..._stats.interval import Interval
from .result import JudgeComparison, JudgesResult, JudgeStudy, KappaResult, LabelStudy

_AGREEMENT_NAMES = {
    "kappa_quadratic": "quadratic kappa",
    "kappa_linear": "linear kappa",
    "kappa": "unweighted kappa",
    "alpha_ordinal": "ordinal alpha",
    "exact": "exact agreement",
    "zero_recall": "recall of the lowest level",
}
NAMES = {**_AGREEMENT_NAMES, "concordance": "concordance"}
_DISAGREEMENTS_SHOWN = 5


def with_interval(figure: Interval, spec: str = ".3f") -> str:
    if figure.value is None:
        return "undefined"
    if figure.low is None or figure.high is None:
        return f"{figure.value:{spec}}"
    return f"{figure.value:{spec}} (95%: {figure.low:{spec}} to {figure.high:{spec}})"


def named(name: str, figure: Interval) -> str:
    return f"{NAMES[name]} {with_interval(figure)}"


def signed(difference: Interval) -> str:
    return with_interval(difference, "+.3f")


def figure_lines(agreement: Agreement) -> list[str]:
    width = max(map(len, _AGREEMENT_NAMES.values()))
    lines = []
    for name, words in _AGREEMENT_NAMES.items():
        lines.append(f"{words:<{width}}  {with_interval(agreement.figure(name), '.4f')}")
    clusters = count(agreement.clusters, "user, query or case", "users, queries or cases")
    if agreement.kappa.value is None:
        lines.append("Kappa is undefined where both sides give one and the same level throughout.")
    elif agreement.kappa.low is None:
        lines.append(f"No interval from {clusters}.")
    else:
        lines.append(f"Intervals resample {clusters}.")
    return lines


def matrix_lines(agreement: Agreement, rows: str, columns: str) -> list[str]:
    """The confusion matrix, with each level's precision, recall and F1 beside its row."""
    corner = f"{one_line(rows, 30)} \\ {one_line(columns, 30)}"
    table = [[corner, *map(str, agreement.levels), "precision", "recall", "f1"]]
    for counts, level in zip(agreement.confusion, agreement.per_level, strict=True):
        cells = [f"{n:,}" for n in counts]
        shares = [number(level.precision), number(level.recall), number(level.f1)]
        table.append([str(level.level), *cells, *shares])
    return [line.removeprefix("  ") for line in aligned(table, ">" * len(table[0]))]


def rater_lines(study: LabelStudy, name: str = "kappa_quadratic") -> list[str]:
    lines = []
    if len(study.raters) > 1:
        each = []
        for rater, own in study.raters.items():
            each.append(f"{one_line(rater, 60)} {number(own.figure(name).value, '.3f')}")
        lines.append(f"By rater, {NAMES[name]}: {', '.join(each)}.")
    if study.ceiling:
        figure = with_interval(study.ceiling.figure(name), ".4f")
        lines.append(f"The ceiling, {NAMES[name]} among the raters: {figure} on {count(study.ceiling.n, 'pair')}.")
    return lines


def disagreement_lines(study: JudgeStudy) -> list[str]:
    shown = study.disagreements[:_DISAGREEMENTS_SHOWN]
    if not shown:
        return []
    lines = [f"The widest disagreements, {len(shown)} of {study.disagreement_count:,}:"]
    for found in shown:
        subject = f"{found.case}/{found.item}" if found.item else found.case
        labels = ", ".join(f"{rater} {score}" for rater, score in found.labels.items())
        scores = f"judge {found.score:g}, {one_line(labels, 60)}"
        title = f"“{one_line(found.title, 50)}”"
        lines.append(f"  {one_line(subject, 60)}: {scores} on {title}. {one_line(found.reason, 80)}".rstrip())
    return lines


def kappa_summary(result: KappaResult) -> str:
    """Whether to rely on the judge, why, and what to do next."""
    agreement, judge = result.study.agreement, f"the judge of {result.dimension}"
    labels = f"{agreement.n:,} {result.study.provenance}" if agreement.n else "no labels"
    if result.gaps:
        findings = "; ".join(gap.finding for gap in result.gaps)
        remedy = result.gaps[0].remedy
        return f"Cannot tell whether to rely on {judge} from {labels}: {findings}. {remedy}"
    if result.misses:
        remedy = "Read its disagreements, then mend the rubric or change the judge."
        return f"Do not rely on {judge}. Against {labels}, {'; '.join(result.misses)}. {remedy}"
    held = [f"{named(name, agreement.figure(name))} meets {floor:.3g}" for name, floor in result.floors.items()]
    return f"OK to rely on {judge}. Against {labels}, {'; '.join(held)}."


def kappa_lines(result: KappaResult) -> list[str]:
    study, name = result.study, result.tested
    agreement = study.agreement
    if not agreement.n:
        return []
    return [
        f"Measured: {named(name, agreement.figure(name))}; {named('exact', agreement.exact)}.",
        *rater_lines(study, name),
        *matrix_lines(agreement, "labels", "judge"),
        *disagreement_lines(study),
    ]


def judges_summary(result: JudgesResult) -> str:
    troubled = [comparison for comparison in result.comparisons if comparison.problems]
    if not troubled:
        dimensions = ", ".join(result.dimensions)
        return f"The judges {', '.join(result.judges)} agree on {dimensions}, so one may replace another."
    decision = "Cannot tell whether to swap the judges" if result.verdict == "incomplete" else "Do not swap the judges"
    others = f" (and {len(troubled) - 1} more)" if troubled[1:] else ""
    return f"{decision}. {_heading(troubled[0])}: {'; '.join(troubled[0].problems)}{others}."


def judges_lines(result: JudgesResult) -> list[str]:
    return [line for comparison in result.comparisons for line in _comparison_lines(comparison)]


def judges_notes(result: JudgesResult) -> list[str]:
    notes = []
    for comparison in result.comparisons:
        heading = _heading(comparison)
        if comparison.unpaired and not comparison.problems:
            notes.append(f"{heading}: {count(comparison.unpaired, 'judgment')} had no score to pair.")
        if comparison.taught:
            notes.append(f"{heading}: left out {count(comparison.taught, 'input')} on which one taught the other.")
        if comparison.order and comparison.order.same is None:
            notes.append(f"{heading}: neither tells the two versions apart, so their order is not tested.")
    return notes


def _heading(comparison: JudgeComparison) -> str:
    return f"{comparison.dimension}, {comparison.second} against {comparison.first}"


def _comparison_lines(comparison: JudgeComparison) -> list[str]:
    measured = f"{named(comparison.tested, comparison.figure)}, drift {signed(comparison.drift)}"
    lines = [f"{_heading(comparison)}: {measured}, on {count(comparison.n, 'pair')}."]
    order = comparison.order
    if order:
        moves = f"{comparison.first} {signed(order.first)}, {comparison.second} {signed(order.second)}"
        lines.append(f"  Change since the baseline: {moves}.")
    lines += [f"  Not met: {problem}." for problem in comparison.problems]
    return lines

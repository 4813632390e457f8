"""Agreement figures as plain text, from their JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..._model.text import count, number, one_line

Figures = Mapping[str, Any]
NAMES = {
    "kappa_quadratic": "quadratic kappa",
    "kappa_linear": "linear kappa",
    "kappa": "unweighted kappa",
    "alpha_ordinal": "ordinal alpha",
    "exact": "exact agreement",
    "zero_recall": "recall of the lowest level",
}


def with_interval(figures: Figures, name: str, spec: str = ".3f") -> str:
    if figures[name] is None:
        return "undefined"
    interval = figures["intervals"][name]
    bounds = f" (95%: {interval[0]:{spec}} to {interval[1]:{spec}})" if interval else ""
    return f"{figures[name]:{spec}}{bounds}"


def figure_lines(figures: Figures) -> list[str]:
    width = max(map(len, NAMES.values()))
    lines = [f"{words:<{width}}  {with_interval(figures, name, '.4f')}" for name, words in NAMES.items()]
    if figures["kappa"] is None:
        return [*lines, "Kappa is undefined where both sides give one and the same level throughout."]
    clusters = count(figures["clusters"], "user, query or case", "users, queries or cases")
    return [
        *lines,
        f"Intervals resample {clusters}." if figures["intervals"]["kappa"] else f"No interval from {clusters}.",
    ]


def matrix_lines(figures: Figures, rows: str, columns: str) -> list[str]:
    """The confusion matrix, with each level's precision, recall and F1 beside its row."""
    shares = ("precision", "recall", "f1")
    table = [[f"{rows} \\ {columns}", *map(str, figures["levels"]), *shares]]
    for counts, level in zip(figures["confusion"], figures["per_level"], strict=True):
        table.append([str(level["level"]), *(f"{n:,}" for n in counts), *(number(level[name]) for name in shares)])
    return aligned(table)


def rater_lines(figures: Figures, name: str = "kappa_quadratic") -> list[str]:
    lines = []
    if len(figures["raters"]) > 1:
        each = (f"{one_line(rater, 60)} {number(own[name], '.3f')}" for rater, own in figures["raters"].items())
        lines.append(f"By rater, {NAMES[name]}: {', '.join(each)}.")
    if ceiling := figures["ceiling"]:
        among = f"{with_interval(ceiling, name, '.4f')} on {count(ceiling['n'], 'pair')}"
        lines.append(f"The ceiling, {NAMES[name]} among the raters: {among}.")
    return lines


def disagreement_lines(figures: Figures, shown: int = 5) -> list[str]:
    lines = []
    for found in figures["disagreements"][:shown]:
        subject = one_line("/".join(filter(None, [found["case"], found["item"]])), 60)
        labels = one_line(", ".join(f"{rater} {score}" for rater, score in found["labels"].items()), 60)
        lines.append(f"  {subject}: judge {found['score']:g}, {labels}. {one_line(found['reason'], 80)}".rstrip())
    return ["The widest disagreements:", *lines] if lines else []


def aligned(table: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  ".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True)) for row in table]

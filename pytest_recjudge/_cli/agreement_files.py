"""`recjudge agreement` on label files."""

from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from .._files.label_columns import NAMES, LabelColumns
from .._files.label_pairing import require_same_rows, spelt_alike
from .._files.labels import LabelFile
from .._gates.agreement.label_study import study_one_file, study_two_files
from .._gates.agreement.result import LabelStudy
from .._model.errors import InputError, suggest
from .._model.labels import Label, LabelSource, spelling_key
from .._model.text import count, shown
from .._scoring.labelled import by_raters
from .agreement_output import DimensionOutput

# What a file that names no dimension is read as. Its labels go with those of any one dimension.
_UNNAMED = "(unnamed)"
_MOST_LEVELS = 21


class _Side(NamedTuple):
    file: LabelFile
    labels: list[Label]
    #: None for qrels.
    columns: LabelColumns | None
    notes: list[str]


def compare_files(args: Namespace) -> list[DimensionOutput]:
    if args.clip and not args.scale:
        raise InputError("--clip needs a scale to clip to. Add one, such as --scale 0-3.")
    paths = [Path(args.first)]
    if args.second or args.against:
        paths.append(Path(args.second or args.first))
    if args.against and not args.raters and paths[0] == paths[1]:
        raise InputError("With one file, --against needs --raters to name the other side.")
    sources = [*(args.source or []), None, None]
    read = [_read(*given, args) for given in zip(paths, [args.raters, args.against], sources, strict=False)]
    first, last = read[0], read[-1]
    notes = [note for side in read for note in side.notes]
    if paths[0] != paths[-1] and first.columns and last.columns:
        require_same_rows(first.columns, last.columns)
        if not (first.columns.case and last.columns.case):
            notes.append("There is no `case` column, so rows are paired by their number.")
    files = [spelt_alike(side.labels, first.labels + last.labels) for side in read]
    cluster = _clusters(first.file, args.cluster)
    studies = []
    for dimension in _dimensions(files, args.dimension):
        sides = [[label for label in labels if label.dimension in (dimension, _UNNAMED)] for labels in files]
        output = _study(None if dimension == _UNNAMED else dimension, paths, sides, cluster, args)
        studies.append(replace(output, notes=[*output.notes, *notes]))
    if not any(output.study.agreement.n for output in studies):
        raise InputError(_nothing_shared(paths, files))
    return studies


def _read(path: Path, raters: Sequence[str] | None, source: LabelSource | None, args: Namespace) -> _Side:
    file = LabelFile(path, dimension=_UNNAMED, levels=args.levels, source=source)
    named = raters if raters and _has_rater_columns(file, raters) else None
    try:
        columns = file.columns(named)
        labels = file.labels(columns)
    except InputError as error:
        if "[levels]" not in str(error) and "`raters`" not in str(error):
            raise
        options = "Here, --levels 'no=0,yes=1' maps the names, and --raters or --against picks the columns of A or B."
        raise InputError(*error.problems[:5], options) from None
    if not labels:
        raise InputError(f"{shown(path)}: it holds no labels. Fill in the scores.")
    unnamed = [label for label in labels if label.dimension == _UNNAMED]
    if 0 < len(unnamed) < len(labels):
        raise InputError(f"{unnamed[0].place}: the dimension is blank. Fill it in on every row.")
    notes = []
    if columns and columns.named == "rater" and not named and len(columns.scored) > 1:
        names = ", ".join(columns.table.names[column] for column in columns.scored)
        notes.append(f"The raters of {shown(path)} are taken to be its columns {names}. Choose others with --raters.")
    return _Side(file, labels if named else by_raters(labels, raters), columns, notes)


def _has_rater_columns(file: LabelFile, raters: Sequence[str]) -> bool:
    table = file.table(raters)
    if table is None:
        return False
    return table.find(*raters) is not None or table.find(*NAMES["rater"], "score") is None


def _dimensions(files: Sequence[Sequence[Label]], wanted: str | None) -> list[str]:
    named = [names for labels in files if (names := {label.dimension for label in labels} - {_UNNAMED})]
    if not named:
        return [wanted or _UNNAMED]
    shared = sorted(set.intersection(*named))
    if not shared:
        first, second = (", ".join(sorted(names)) for names in named)
        raise InputError(f"The files share no dimension: the first has {first}, and the second {second}. Rename one.")
    if wanted:
        wanted = next((name for name in shared if spelling_key(name) == spelling_key(wanted)), wanted)
    if wanted and wanted not in shared:
        raise InputError(f"{wanted!r} is not a dimension of these labels. {suggest(wanted, shared)}")
    if not wanted and len(shared) > 1 and len(named) < len(files):
        raise InputError(f"One file names no dimension. Say which it is with --dimension: {', '.join(shared)}.")
    return [wanted] if wanted else shared


def _clusters(file: LabelFile, column: str | None) -> Callable[[Label], str]:
    if column is None:
        return lambda label: label.case
    table = file.table([column])
    if table is None:
        raise InputError(f"{shown(file.path)}: qrels have no columns, and are grouped by query. Leave out --cluster.")
    position = table.require(column)
    at = {table.place(line): cells[position].strip() for line, cells in table.rows()}
    return lambda label: at.get(label.place) or f"case:{label.case}"


def _study(
    dimension: str | None,
    paths: Sequence[Path],
    sides: list[list[Label]],
    cluster: Callable[[Label], str],
    args: Namespace,
) -> DimensionOutput:
    levels = args.scale or _scale_of([label for side in sides for label in side])
    if len(levels) > _MOST_LEVELS:
        raise InputError(
            f"The scale {levels[0]} to {levels[-1]} has more than {_MOST_LEVELS} levels. Give the real one with "
            "--scale, or name the columns that hold grades with --raters."
        )
    outside = [label for side in sides for label in side if label.score not in levels]
    scale = f"the scale {levels[0]}-{levels[-1]}"
    if outside and not args.clip:
        remedy = "Correct it, or pass --clip to move it to the nearer end."
        raise InputError(*(f"{label.place}: the grade {label.score} is outside {scale}. {remedy}" for label in outside))
    if outside:
        sides = [[replace(one, score=min(max(one.score, levels[0]), levels[-1])) for one in side] for side in sides]
    study: LabelStudy
    if len(sides) == 1:
        study = study_one_file(sides[0], levels, cluster, args.raters)
        title = f"The raters of {shown(paths[0])}, {study.provenance}"
        headings = study.sides
    else:
        study = study_two_files(sides[0], sides[1], levels, cluster)
        title = f"A = {shown(paths[0])}, {study.provenance}; B = {shown(paths[1])}, {study.second_provenance}"
        headings = "A", "B"
    notes = []
    if outside:
        notes.append(f"Clipped to {scale}: {count(len(outside), 'grade')}, the first at {outside[0].place}.")
    if not args.cluster and all(label.item is None for label in sides[0]):
        notes.append("Each case counts as independent. If some share a user or query, name it with --cluster.")
    return DimensionOutput(
        dimension=dimension, title=title, sides=headings, study=study, notes=notes, clipped=len(outside)
    )


def _scale_of(labels: Sequence[Label]) -> range:
    scores = {label.score for label in labels}
    return range(min(scores), max(scores) + 1)


def _nothing_shared(paths: Sequence[Path], files: Sequence[Sequence[Label]]) -> str:
    if len(files) == 1:
        return f"{shown(paths[0])}: nothing in it has labels from two raters. Give a second file to compare it with."
    first, second = (f"{labels[0].place} is case {labels[0].case!r}, item {labels[0].item!r}" for labels in files)
    return f"The files label nothing in common: {first}, and {second}. Check the ids, and `input` if they have one."

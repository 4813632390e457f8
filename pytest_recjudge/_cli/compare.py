"""`recjudge compare BASELINE CANDIDATE --truth TABLE`: the regression gate on two jobs' outputs, with no project."""

import argparse
import math
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from .._api.evaluation import show_progress
from .._api.gate import Gate, GateFailure
from .._api.regression import assert_no_regression
from .._engine.plan import LargeSet, Plan
from .._engine.tables.interactions import MAPPABLE
from .._files.config import load_config
from .._gates.arguments import within
from .._model.errors import InputError
from .._model.mapped_table import MappedTable
from .._model.text import printable
from .._project.options import Options
from .._project.plans import make_plan
from .._project.project import Project
from .._recommenders.list_columns import NAMES
from .._report.terminal import usage_lines
from .._scoring.run import BaseRun


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("baseline", type=Path, help="the lists that are served now: a table, or a folder of parts")
    add("candidate", type=Path, help="the lists that would replace them")

    add = parser.add_argument_group("what to read").add_argument
    add("--truth", type=Path, required=True, metavar="TABLE", help="a row for each user and held-out item, and a gain")
    add("--catalog", type=Path, metavar="TABLE", help="a row for each item")
    add("--users", type=Path, metavar="TABLE", help="a row for each user, with tags and attributes to slice by")
    add("--history", type=Path, metavar="TABLE", help="a row for each user and item that they had before")
    add("--map", action="append", metavar="FIELD=COLUMN,…", help="columns with other names, as in item_id=sku")

    add = parser.add_argument_group("what to measure").add_argument
    add("--dimension", action="append", metavar="NAME,…", help="(default: nDCG and recall at the lists' length)")
    add("--sample", type=int, metavar="N", help="put only so many users to the judge")
    add("--judge", metavar="NAME", help="a judge of the project (default: its own, or the embedded one)")
    add("--max-cost", type=float, metavar="DOLLARS", help="stop paying at this cost")

    add = parser.add_argument_group("what to write").add_argument
    add("--html", type=Path, metavar="PATH", help="write the HTML report")
    add("--json", type=Path, metavar="PATH", help="write the JSON report")
    add("--markdown", type=Path, metavar="PATH", help="write a summary for a pull request")


def run(args: argparse.Namespace) -> int:
    _check_paths(args)
    within("--max-cost", args.max_cost or 0, 0, math.inf)
    with Project(load_config(), Options(max_cost=args.max_cost, progress=show_progress)) as project:
        # Both are read before anything is paid for.
        before = _plan(project, args, args.baseline, _split(args.dimension) or None)
        after = _plan(project, args, args.candidate, [dimension.spec.name for dimension in before.dimensions])
        if isinstance(before.requests, LargeSet):
            _say(before.requests.how_it_was_read)
        baseline, candidate = project.evaluate(before), project.evaluate(after)
        gate = _gate(candidate, baseline)
    _say(gate.summary, *gate.lines, *gate.notes, *candidate.notes)
    for usage in project.usage():
        _say(*usage_lines(usage))
    _write(args, gate, project)
    return 0 if gate.passed else 1


def _check_paths(args: argparse.Namespace) -> None:
    if args.baseline.resolve() == args.candidate.resolve():
        raise InputError(f"{args.baseline} is both the baseline and the candidate. Give two jobs' outputs.")
    inputs = [args.baseline, args.candidate, args.truth, args.catalog, args.users, args.history]
    taken = [path.resolve() for path in inputs if path]
    for kind in ("html", "json", "markdown"):
        if path := getattr(args, kind):
            if path.is_dir() or any(path.resolve().is_relative_to(other) for other in taken):
                raise InputError(f"--{kind} {path} would overwrite an input, a folder or another report. Rename it.")
            taken.append(path.resolve())


def _plan(project: Project, args: argparse.Namespace, lists: Path, dimensions: Sequence[str] | None) -> Plan:
    columns = _mapped_columns(args.map)
    of_catalog = columns.keys() - {*NAMES, *MAPPABLE}
    if of_catalog and not args.catalog:
        raise InputError(f"--map {min(of_catalog)}: without --catalog, map one of {', '.join([*NAMES, 'gain'])}.")
    plan = make_plan(
        project,
        _table(args.truth, columns, MAPPABLE),
        dimensions,
        judge=args.judge,
        recommender=_table(lists, columns, NAMES),
        catalog=args.catalog and _table(args.catalog, columns, of_catalog),
        history=args.history and _table(args.history, columns, ("user_id", "item_id")),
        users=args.users and _table(args.users, columns, ("user_id",)),
        sample=args.sample,
    )
    plan.label = lists.as_posix()
    return plan


def _table(path: Path, columns: Mapping[str, str], fields: Collection[str]) -> MappedTable:
    return MappedTable(path.absolute(), **{field: column for field, column in columns.items() if field in fields})


def _mapped_columns(given: Sequence[str] | None) -> dict[str, str]:
    columns = {}
    for entry in _split(given):
        field, _, column = entry.partition("=")
        if not (field and column) or field == "path":
            raise InputError(f"--map {entry}: write it as FIELD=COLUMN, such as item_id=sku.")
        columns[field.strip()] = column.strip()
    return columns


def _split(values: Sequence[str] | None) -> list[str]:
    return [name.strip() for value in values or () for name in value.split(",") if name.strip()]


def _gate(candidate: BaseRun, baseline: BaseRun) -> Gate:
    try:
        return assert_no_regression(candidate, baseline)
    except GateFailure as failure:
        return failure.gate


def _write(args: argparse.Namespace, gate: Gate, project: Project) -> None:
    if not (args.html or args.json or args.markdown):
        return
    from .._report.excerpts import bounded
    from .._report.html import write_html
    from .._report.json_report import write_json
    from .._report.markdown import write_markdown
    from .._report.notebook import report_of

    report = bounded(report_of(gate, vars(gate)["runs"], vars(gate)["baselines"]))
    report.usage = project.usage()
    for path, write in ((args.json, write_json), (args.markdown, write_markdown), (args.html, write_html)):
        if path:
            write(path, report)
            _say(f"Wrote {path}.")


def _say(*lines: str) -> None:
    for line in lines:
        print(printable(line), flush=True)

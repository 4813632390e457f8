"""`recjudge compare BASELINE CANDIDATE…`: the regression gate on jobs' outputs or recorded versions."""

import argparse
import math
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from .._api.candidates import compare
from .._api.evaluation import show_progress
from .._api.gate import Gate, GateFailure
from .._api.regression import assert_no_regression
from .._engine.plan import LargeSet, Plan
from .._engine.tables.interactions import MAPPABLE
from .._files.config import load_config
from .._gates.arguments import within
from .._model.errors import InputError, suggest
from .._model.mapped_table import MappedTable
from .._model.settings import GIT
from .._model.text import printable
from .._project.options import Options
from .._project.plans import make_plan
from .._project.project import Project
from .._recommenders.list_columns import NAMES
from .._report.candidates import Candidates, write_candidates_json, write_candidates_markdown
from .._report.terminal import usage_lines
from .._scoring.run import BaseRun
from .._versions.versions import list_versions, version_sets


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("baseline", help="the lists that are served now: a table, a folder of parts, a version's name or git:REF")
    add("candidates", nargs="+", metavar="candidate", help="the lists that would replace them. Several are ranked")

    add = parser.add_argument_group("what to read").add_argument
    add("--truth", type=Path, metavar="TABLE", help="a row for each user and held-out item, and a gain")
    add("--set", metavar="NAME", help="a set of the project (default: the only one that the versions hold)")
    add("--catalog", type=Path, metavar="TABLE", help="a row for each item")
    add("--users", type=Path, metavar="TABLE", help="a row for each user, with tags and attributes to slice by")
    add("--history", type=Path, metavar="TABLE", help="a row for each user and item that they had before")
    add("--map", action="append", metavar="FIELD=COLUMN,…", help="columns with other names, as in item_id=sku")

    add = parser.add_argument_group("what to measure").add_argument
    add("--dimension", action="append", metavar="NAME,…", help="(default: a version's, or nDCG and recall)")
    add("--sample", type=int, metavar="N", help="put only so many users to the judge")
    add("--judge", metavar="NAME", help="a judge of the project (default: its own, or the embedded one)")
    add("--max-cost", type=float, metavar="DOLLARS", help="stop paying at this cost")

    add = parser.add_argument_group("what to write").add_argument
    add("--html", type=Path, metavar="PATH", help="write the HTML report")
    add("--json", type=Path, metavar="PATH", help="write the JSON report")
    add("--markdown", type=Path, metavar="PATH", help="write a summary for a pull request")


def run(args: argparse.Namespace) -> int:
    names = [args.baseline, *args.candidates]
    _check_paths(args, names)
    within("--max-cost", args.max_cost or 0, 0, math.inf)
    dimensions = _split(args.dimension) or None
    with Project(load_config(), Options(max_cost=args.max_cost, progress=show_progress)) as project:
        runs = _runs(project, args, names, dimensions)
        baseline = runs[args.baseline]
        if len(args.candidates) == 1:
            found: Gate | Candidates = _gate(runs[args.candidates[0]], baseline, dimensions)
        else:
            found = compare(runs, baseline, dimensions=dimensions)
    usage = [line for one in project.usage() for line in usage_lines(one)]
    if isinstance(found, Gate):
        _say(found.summary, *found.lines, *found.notes, *runs[args.candidates[0]].notes, *usage)
        _write_report(args, found, project)
    else:
        _say(*str(found).split("\n"), *usage)
        _write_candidates(args, found)
    return 0 if found.passed else 1


def _runs(
    project: Project, args: argparse.Namespace, names: Sequence[str], dimensions: Sequence[str] | None
) -> dict[str, BaseRun]:
    """Every side is read before anything is paid for. Tables get the dimensions of the first version, or table."""
    versions = [name for name in names if _is_version(project, name, has_truth=bool(args.truth))]
    set_name = args.set or (_only_set(project, versions[0]) if versions else None)
    runs: dict[str, BaseRun] = {name: project.version(name, set_name) for name in versions if set_name}
    if versions and not dimensions:
        dimensions = runs[versions[0]].dimensions
    plans = {}
    for name in names:
        if name not in versions:
            plans[name] = _plan(project, args, set_name, Path(name), dimensions)
            dimensions = [dimension.spec.name for dimension in plans[name].dimensions]
    large = [plan.requests for plan in plans.values() if isinstance(plan.requests, LargeSet)]
    if large:
        # As progress, so that the output opens with the decision.
        show_progress(printable(large[0].how_it_was_read))
    if not plans and any([args.truth, args.catalog, args.users, args.history, args.sample, args.judge]):
        raise InputError("Versions are compared as they were recorded. Drop the options that read or judge tables.")
    return runs | {name: project.evaluate(plan) for name, plan in plans.items()}


def _is_version(project: Project, name: str, *, has_truth: bool) -> bool:
    recorded, is_path = list_versions(project.config.golden), Path(name).exists()
    is_version = name.startswith(GIT) or name in recorded
    if is_version and is_path and has_truth:
        raise InputError(
            f"{name} is a path and a version. Write ./{name} for the path, or drop --truth for the version."
        )
    if is_version or is_path:
        return is_version
    hint = suggest(name, recorded) if recorded else "Check its path."
    raise InputError(f"{name}: there is no such table, folder or recorded version. {hint}")


def _only_set(project: Project, version: str) -> str:
    sets = version_sets(project.config.golden, version, project.config.settings.version)
    if len(sets) != 1:
        raise InputError(f"{version} holds the sets {', '.join(sets)}. Name one with --set.")
    return sets[0]


def _check_paths(args: argparse.Namespace, names: Sequence[str]) -> None:
    taken = [Path(name).resolve() for name in names]
    for place, name in enumerate(names):
        if taken[place] in taken[:place]:
            what = "both the baseline and the candidate" if taken[place] == taken[0] else "named twice"
            raise InputError(f"{name} is {what}. Give each job's output once.")
    taken += [path.resolve() for path in (args.truth, args.catalog, args.users, args.history) if path]
    for kind in ("html", "json", "markdown"):
        if path := getattr(args, kind):
            if path.is_dir() or any(path.resolve().is_relative_to(other) for other in taken):
                raise InputError(f"--{kind} {path} would overwrite an input, a folder or another report. Rename it.")
            taken.append(path.resolve())


def _plan(
    project: Project, args: argparse.Namespace, set_name: str | None, lists: Path, dimensions: Sequence[str] | None
) -> Plan:
    columns = _mapped_columns(args.map)
    of_catalog = columns.keys() - {*NAMES, *MAPPABLE}
    if of_catalog and not args.catalog:
        raise InputError(f"--map {min(of_catalog)}: without --catalog, map one of {', '.join([*NAMES, 'gain'])}.")
    source = _table(args.truth, columns, MAPPABLE) if args.truth else set_name
    if source is None:
        raise InputError(f"{lists} holds lists, and needs a truth to score them. Give --truth TABLE, or --set NAME.")
    plan = make_plan(
        project,
        source,
        dimensions,
        judge=args.judge,
        recommender=_table(lists, columns, NAMES),
        catalog=args.catalog and _table(args.catalog, columns, of_catalog),
        history=args.history and _table(args.history, columns, ("user_id", "item_id")),
        users=args.users and _table(args.users, columns, ("user_id",)),
        sample=args.sample,
        name=set_name,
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


def _gate(candidate: BaseRun, baseline: BaseRun, dimensions: Sequence[str] | None) -> Gate:
    try:
        return assert_no_regression(candidate, baseline, dimensions=dimensions)
    except GateFailure as failure:
        return failure.gate


def _write_report(args: argparse.Namespace, gate: Gate, project: Project) -> None:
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


def _write_candidates(args: argparse.Namespace, found: Candidates) -> None:
    if args.json:
        write_candidates_json(args.json, found)
    if args.markdown:
        write_candidates_markdown(args.markdown, found)
    if args.html:
        found.write_html(args.html)
    _say(*(f"Wrote {path}." for path in (args.json, args.markdown, args.html) if path))


def _say(*lines: str) -> None:
    for line in lines:
        print(printable(line), flush=True)

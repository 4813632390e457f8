"""`recjudge experiment LOG…`: from the logs of an A/B test to its diagnosis. It needs no project."""

import argparse
import math
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from .._api.evaluation import show_progress
from .._api.experiment import arm_names, armless, compared_arms, experiment_gate
from .._api.gate import GateFailure
from .._dimensions.dimension import Dimension
from .._dimensions.rubric import RubricDimension
from .._engine.engine import Plan
from .._files.config import Config, load_config
from .._files.reading import explain
from .._files.sets import read_set
from .._gates.arguments import within
from .._gates.experiment.arms import arms_of
from .._gates.experiment.options import ExperimentOptions, checked_options, checked_split
from .._gates.experiment.signals import signals_of, usual_worse
from .._importers.imported import Imported
from .._importers.sampling import Sampling
from .._model.errors import InputError
from .._model.judge_settings import JudgeSettings
from .._model.request import Request
from .._model.text import count, one_line, printable
from .._project.options import Options
from .._project.plans import make_plan
from .._project.project import Project
from .._report.html import write_html
from .._report.json_report import write_json
from .._report.terminal import usage_lines
from .._rubrics.evidence import subjects
from .._scoring.report import Report
from .._scoring.run import BaseRun, Result
from .._tables.text_files import plain_name
from .log_options import log_options, read_input

#: Every judge can grade these. Left to itself, the command takes those that the log has the evidence for.
_USUAL_DIMENSIONS = ("relevance", "interest_match", "diversity", "novelty")
_ENOUGH_EVIDENCE = 0.5
_REQUESTS_LOOKED_AT = 200
_ONLY_FOR_LOGS = ("map", "arm", "items", "users", "drop", "truth", "stratify", "pseudonymise")


def configure(parser: argparse.ArgumentParser) -> None:
    log_options(parser)
    add = parser.add_argument_group("the experiment").add_argument
    add("--control", default="control", metavar="ARM", help="the control's arm (default: %(default)s)")
    add("--treatment", action="append", metavar="ARM", help="an arm to test (default: every other one)")
    add("--dimension", dest="dimensions", action="append", metavar="NAME,…", help="(default: those with evidence)")
    add("--goal", action="append", metavar="NAME,…", help="dimensions or signals that must get better")
    add("--guardrail", action="append", metavar="SIGNAL,…", help="must hold; or SIGNAL=higher, =lower or =ignore")
    add("--slice", action="append", metavar="NAME", help="a tag, a group, or an attribute's values, that must hold")
    add("--split", action="append", metavar="ARM=SHARE,…", help="the planned split, such as A=90,B=10")
    add("--margin", action="append", metavar="NAME=DROP,…", help="the accepted drop in a dimension or a signal")
    add("--allow", action="append", metavar="CHECK,…", help="checks to switch off, such as length")
    add("--strict", action="store_true", help="also fail where a larger drop cannot be ruled out")

    add = parser.add_argument_group("the judge").add_argument
    add("--judge", metavar="NAME", help="a judge of the project, or a model such as openai/gpt-4o-mini")
    add("--api-base", metavar="URL", help="where that model is served")
    add("--api-key-env", metavar="NAME", help="the environment variable that holds that model's key")
    add("--price", metavar="IN,OUT", help="that model's dollars for a million tokens, where they are not known")
    add("--max-cost", type=float, metavar="DOLLARS", help="stop paying at this cost")
    add("--max-calls", type=int, metavar="N", help="stop paying after this many calls")

    add = parser.add_argument_group("what to write").add_argument
    add("--html", type=Path, metavar="PATH", help="write the HTML report")
    add("--json", type=Path, metavar="PATH", help="write the JSON report")


def run(args: argparse.Namespace) -> int:
    _check_outputs(args)
    for option, limit in (("--max-cost", args.max_cost), ("--max-calls", args.max_calls)):
        within(option, limit or 0, 0, math.inf)
    config = _with_judge(load_config(), args)
    name = plain_name(args.paths[0]).stem or "experiment"
    imported = _read(args, config)
    _say(*imported.notes)
    if len(imported.requests) < imported.available:
        _say(f"Sampled {len(imported.requests):,} of {count(imported.available, 'request')}.")

    # All that can be wrong with the options is found before anything is paid for.
    every_arm = _every_arm(imported.requests, args)
    arms = compared_arms(every_arm, args.control, args.treatment, name)
    shares = checked_split(_numbers(args.split, "--split", "A=50,B=50") or None, arms, every_arm)
    requests = [request for request in imported.requests if request.arm in arms]
    signals = signals_of(requests)
    judged = BaseRun(name, config.settings.version, {one.id: Result(name, one, {}) for one in requests})
    limits = Options(max_calls=args.max_calls, max_cost=args.max_cost, progress=show_progress)
    with Project(config, limits) as project:
        names = _dimensions(project, requests, signals, args)
        plan = make_plan(project, requests, names, name=name) if names else None
        options = _options(plan.dimensions if plan else [], signals, shares, args)
        for compared in arms_of(judged, arms):
            compared.slices(options.slices)
        if plan:
            _check_judge(plan)
            _say(f"Judging {', '.join(names)} on {count(len(requests), 'request')}.")
            judged = project.evaluate(plan)

    try:
        gate = experiment_gate(arms_of(judged, arms), options, [*armless(imported.requests), *_unsearched(imported)])
    except GateFailure as failure:
        gate = failure.gate
    decisions = [decision["text"] for decision in gate.data["decisions"]]
    _say("", *decisions, "", *gate.lines, *gate.notes, *judged.notes)
    for usage in project.usage():
        _say(*usage_lines(usage))
    causes = {judgment.cause for judgment in judged.judgments}
    if "auth" in causes and "/" in (args.judge or ""):
        _say("The judge refused the key. Name the variable that holds the right one with --api-key-env NAME.")
    if "budget" in causes:
        _say("The limit stopped the judge. Judge fewer requests with --sample N, or raise --max-cost or --max-calls.")
    _write(Report(runs=[judged], gates=[gate], usage=project.usage()), args)
    return 0 if gate.passed else 1


def _check_outputs(args: argparse.Namespace) -> None:
    taken = {path.resolve() for path in (*args.paths, *(args.items or ()), *(args.users or ()))}
    for option, path in (("--html", args.html), ("--json", args.json)):
        if path is None:
            continue
        if path.resolve() in taken or path.is_dir():
            raise InputError(f"{option} {path} would overwrite an input, a folder or the other report. Rename it.")
        taken.add(path.resolve())


def _read(args: argparse.Namespace, config: Config) -> Imported:
    """A file among the project's sets is a set. As a log, it would lose its requests' ids and their behaviour."""
    sets = (config.golden / "sets").resolve()
    if len(args.paths) > 1 or args.paths[0].resolve().parent != sets:
        return read_input(args)
    for option in _ONLY_FOR_LOGS:
        if getattr(args, option):
            raise InputError(f"--{option} says how to read a log, and {args.paths[0]} is a set. Take it out.")
    requests = read_set(args.paths[0])
    kept = Sampling(args.sample, args.seed).choose([request.id for request in requests])
    return Imported([request for request in requests if request.id in kept], len(requests))


def _with_judge(config: Config, args: argparse.Namespace) -> Config:
    """A model's name stands for a judge that no project has to define."""
    judges = config.settings.judges
    if args.judge and "/" in args.judge and args.judge not in config.judges:
        judges = judges | {args.judge: _model_judge(args)}
    elif args.api_base or args.api_key_env or args.price:
        raise InputError("--api-base, --api-key-env and --price describe a model. Name it, as in --judge openai/NAME.")
    elif args.judge and args.judge not in config.judges:
        names = ", ".join(config.judges)
        raise InputError(f"--judge {args.judge}: give one of {names}, or a model with its provider, as in openai/NAME.")
    settings = config.settings.model_copy(update={"judge": args.judge or config.settings.judge, "judges": judges})
    return replace(config, settings=settings)


def _model_judge(args: argparse.Namespace) -> JudgeSettings:
    table: dict[str, Any] = {"model": args.judge}
    if args.api_base:
        table["api_base"] = args.api_base
    if args.api_key_env:
        table["api_key_env"] = args.api_key_env
    if args.price:
        reading, _, writing = args.price.partition(",")
        table["price"] = {"input": reading, "output": writing}
    try:
        return JudgeSettings.model_validate(table)
    except ValidationError as error:
        raise InputError(*explain(error, JudgeSettings, lambda _: f"--judge {args.judge}")) from None


def _every_arm(requests: Sequence[Request], args: argparse.Namespace) -> list[str]:
    arms = arm_names(requests)
    if len(arms) < 2:
        found = f"only the arm {arms[0]!r}" if arms else "no arms"
        raise InputError(
            f"{args.paths[0]} has {found}, and an experiment needs two. Name the arms' column with --map arm=COLUMN, "
            "or give a log for each arm: a.csv b.csv --arm A --arm B."
        )
    if args.control not in arms:
        raise InputError(f"No arm is named {args.control!r}. Give --control one of: {', '.join(arms[:20])}.")
    return arms


def _dimensions(
    project: Project, requests: Sequence[Request], signals: Sequence[str], args: argparse.Namespace
) -> list[str]:
    """Those that were named or are usual, and the goals. With none, what users did decides alone."""
    names = _names(args.dimensions)
    if not names:
        names = [name for name in _USUAL_DIMENSIONS if _has_evidence(project, name, requests)]
    taken = {*signals, *(name.partition(":")[0] for name in names)}
    goals = [goal for goal in _names(args.goal) if goal not in taken]
    try:
        for goal in goals:
            project.dimension(goal)
    except InputError as error:
        logged = f" The log's signals are: {', '.join(signals)}." if signals else ""
        raise InputError(f"{error}{logged}") from None
    if not (names or args.goal or args.guardrail or any(map(usual_worse, signals))):
        raise InputError(
            "The log has too little to judge: clicks, lists of items with a title or a category, or titles beside a "
            "query or what is known of the user. Give --items FILE or --map title=COLUMN, or a metric with --dimension."
        )
    return names + goals


def _has_evidence(project: Project, name: str, requests: Sequence[Request]) -> bool:
    dimension = project.dimension(name)
    if not isinstance(dimension, RubricDimension):
        return False
    looked_at = _some(requests)
    usable = 0
    for request in looked_at:
        is_a_list = dimension.rubric.scope != "list" or len(request.items) > 1
        usable += is_a_list and any(subject.absent is None for subject in subjects(dimension.rubric, request))
    return usable >= _ENOUGH_EVIDENCE * len(looked_at)


def _some(requests: Sequence[Request]) -> Sequence[Request]:
    return requests[:: math.ceil(len(requests) / _REQUESTS_LOOKED_AT)]


def _check_judge(plan: Plan) -> None:
    for dimension in plan.dimensions:
        if not isinstance(dimension, RubricDimension):
            continue
        questions = (question for request in _some(plan.requests) for question in dimension.questions(request))
        obstacle = next(filter(None, map(plan.judge.obstacle, questions)), None)
        if obstacle:
            # What follows the semicolon says how to name a judge in Python.
            raise InputError(
                f"{dimension.name} cannot be judged: {obstacle.partition(';')[0]}. Name another judge with --judge, "
                "as in --judge openai/gpt-4o-mini."
            )


def _options(
    dimensions: Sequence[Dimension], signals: Sequence[str], split: Mapping[str, float], args: argparse.Namespace
) -> ExperimentOptions:
    guardrails = [entry.partition("=") for entry in _names(args.guardrail)]
    return checked_options(
        {dimension.spec.name: dimension.spec for dimension in dimensions},
        signals,
        split=split,
        goals=_names(args.goal) or None,
        guardrails={signal: better for signal, _, better in guardrails},
        margin=_numbers(args.margin, "--margin", "diversity=0.1"),
        strict=args.strict,
        slices=args.slice or True,
        allow=_names(args.allow),
        from_command=True,
    )


def _unsearched(imported: Imported) -> list[str]:
    """Where the group that was hit is in such a column, the search blames whatever goes with it."""
    left_out = {column: why for column, why in imported.left_out.items() if why != "by --drop"}
    if not left_out:
        return []
    columns = ", ".join(f"{one_line(column, 40)} (left out {why})" for column, why in left_out.items())
    first = next(iter(left_out))
    mapping = shlex.quote(f"user.attributes.{first}={first}")
    return [f"Not searched for who was hit: {columns}. If a column describes the users, add it, as in --map {mapping}"]


def _names(values: Sequence[str] | None) -> list[str]:
    return [name.strip() for value in values or () for name in value.split(",") if name.strip()]


def _numbers(values: Sequence[str] | None, option: str, example: str) -> dict[str, float]:
    numbers = {}
    for entry in _names(values):
        name, _, number = entry.rpartition("=")
        with suppress(ValueError):
            numbers[name.strip()] = float(number)
        if not name or name.strip() not in numbers:
            raise InputError(f"{option} {entry}: write it as {option} {example}.")
    return numbers


def _write(report: Report, args: argparse.Namespace) -> None:
    for path, write in ((args.json, write_json), (args.html, write_html)):
        if path:
            write(path, report)
            _say(f"Wrote {path}.")


def _say(*lines: str) -> None:
    for line in lines:
        print(printable(line), flush=True)

"""`recjudge simulate SET`: play recommenders to simulated users, or fit and check the behaviour model."""

import math
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import get_args

from .._api import evaluation as api
from .._api.gate import GateFailure
from .._api.outcome import listening
from .._files.config import load_config
from .._files.functions import import_function
from .._files.reading import read_text
from .._files.sets import SET_SUFFIXES
from .._gates.arguments import within
from .._model.errors import InputError
from .._model.gate import GateResult
from .._model.settings import Mode
from .._model.text import number, printable
from .._project.options import Options
from .._project.project import Project
from .._report.json_report import write_json
from .._report.terminal import table, usage_lines
from .._scoring.report import Report
from ..simulation import Simulation, assert_actions, assert_population, fit_behavior
from ..simulation._behavior import as_model, model_notes
from ..simulation._comparison import sides_of
from ..simulation._screen import screen
from ..simulation._simulation import appeal_plan, run_sessions, with_recommender


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("set", metavar="SET", help="a golden set's name or file: the users, or the log")
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--recommender", metavar="MODULE:FUNCTION", help="simulate the set's users on this recommender")
    add("--fit", type=Path, metavar="FILE", help="fit a behaviour model to the set's behavior, and write it")
    add("--check", type=Path, metavar="FILE", help="check this model's actions and population on held-out users")

    add = parser.add_argument_group("with --recommender").add_argument
    add("--baseline", metavar="MODULE:FUNCTION", help="a recommender to compare with, or a version that recorded one")
    add("--model", type=Path, metavar="FILE", help="a fitted behaviour model (default: an uncalibrated one)")
    add("--rounds", type=int, default=10, metavar="N", help="the most lists that a user sees (default: 10)")
    add("--users", type=int, metavar="N", help="only the set's first N requests")
    add("--dimension", action="append", default=[], metavar="NAME", help="also judge this in every round")
    add("--gate", action="store_true", help="exit with 1 unless assert_no_worse would pass")

    add = parser.add_argument_group("with --fit").add_argument
    add("--holdout", type=float, default=0.3, metavar="SHARE", help="of users, kept for --check (default: 0.3)")
    add("--appeal", default="interest_match", metavar="DIMENSION", help="(default: %(default)s)")
    add("--click", default="click", metavar="SIGNAL", help="the signal that means a click")
    add("--dislike", default="dislike", metavar="SIGNAL", help="the signal that means negative feedback")
    add("--absent-is-zero", action="store_true", help="a shown item without a signal drew no such action")
    add("--whole-sessions", action="store_true", help="the log holds whole sessions, so leaving can be fitted")
    add("--session-gap", type=float, default=30, metavar="MINUTES", help="that end a session (default: 30)")

    add = parser.add_argument_group("with any").add_argument
    add("--seed", type=int, default=0, help="of the draws (default: 0)")
    add("--max-lost", type=float, default=0.0, metavar="SHARE", help="that a failed judge or recommender may cost")
    add("--judge", help="a judge of [tool.recjudge.judges] (default: the project's)")
    add("--mode", choices=get_args(Mode), default="auto", help="replay never calls a judge; refresh always does")
    add("--max-calls", type=int, metavar="N", help="stop paying after this many calls")
    add("--max-cost", type=float, metavar="DOLLARS", help="stop paying at this cost")
    add("--html", type=Path, metavar="PATH", help="write the HTML report")
    add("--json", type=Path, metavar="PATH", help="write the JSON report")


def run(args: Namespace) -> int:
    _check_arguments(args)
    options = Options(mode=args.mode, max_calls=args.max_calls, max_cost=args.max_cost, progress=api.show_progress)
    source = Path(args.set).absolute() if Path(args.set).suffix.lower() in SET_SUFFIXES else args.set
    gates: list[GateResult] = []
    sides: list[Simulation] = []
    with Project(load_config(), options) as project:
        # The pack's functions join the open project, and so keep to its mode and budget.
        api.sessions.append(project)
        try:
            if args.fit:
                _fit(source, args)
            elif args.check:
                gates = _check(source, args)
            else:
                sides = _simulate(project, source, args)
                gates = [screen(sides, ("clicks", "session_length"), 0.05, False, args.max_lost)]
        finally:
            api.sessions.remove(project)
    _say(line for gate in gates for line in (gate.summary, *gate.lines))
    _say(dict.fromkeys(note for gate in gates for note in gate.notes))
    _say(line for usage in project.usage() for line in usage_lines(usage))
    _write(Report(runs=sides, gates=gates, usage=project.usage()), args)
    if args.check or args.gate:
        return int(not all(gate.passed for gate in gates))
    return int(any(gate.verdict == "incomplete" and gate.data["lost"] for gate in gates))


def _check_arguments(args: Namespace) -> None:
    for option, limit in (("--max-calls", args.max_calls), ("--max-cost", args.max_cost)):
        within(option, limit or 0, 0, math.inf)
    within("--max-lost", args.max_lost, 0, 1)
    if args.users is not None:
        within("--users", args.users, 1, math.inf)
    for option in ("baseline", "model", "users", "dimension", "gate"):
        if getattr(args, option) and not args.recommender:
            raise InputError(f"--{option} goes with --recommender. Take it out.")
    if args.gate and not args.baseline:
        raise InputError("--gate needs something to compare with. Add --baseline MODULE:FUNCTION.")
    if args.fit and (args.html or args.json):
        raise InputError("--fit writes only the model. For a report on it, run again with --check in its place.")


def _simulate(project: Project, source: str | Path, args: Namespace) -> list[Simulation]:
    model = as_model(args.model, Path.cwd())
    plan = appeal_plan(project, source, model, args.judge, args.dimension)
    plan = replace(plan, requests=plan.requests[: args.users])
    references = {"--recommender": args.recommender}
    if args.baseline and ":" in args.baseline:
        references["--baseline"] = args.baseline
    functions = [getattr(*import_function(name, project.config, option)) for option, name in references.items()]
    candidate, *others = (
        run_sessions(project, with_recommender(plan, function), model, args.rounds, args.seed) for function in functions
    )
    return sides_of(candidate, others[0] if others else args.baseline) if args.baseline else [candidate]


def _fit(source: str | Path, args: Namespace) -> None:
    if args.fit.exists() and '"parameters"' not in read_text(args.fit)[:200]:
        raise InputError(f"{args.fit}: it exists and is no behaviour model. Give --fit another path to write.")
    names = ("holdout", "appeal", "click", "dislike", "absent_is_zero", "whole_sessions", "session_gap", "max_lost")
    model = fit_behavior(source, judge=args.judge, **{name: getattr(args, name) for name in names})
    model.save(args.fit)
    rows = [["parameter", "value", "standard error", ""]]
    rows += [
        [name, f"{one.value:.2f}", number(one.standard_error), f"assumed: {one.assumed}" if one.assumed else ""]
        for name, one in model.parameters.items()
    ]
    _say([*table(rows), *model_notes(model), *(model.fit.notes if model.fit else ())])
    _say([f"Wrote {args.fit}. Check it on held-out users: recjudge simulate {args.set} --check {args.fit}"])


def _check(source: str | Path, args: Namespace) -> list[GateResult]:
    model, gates = as_model(args.check, Path.cwd()), list[GateResult]()
    with listening(lambda gate, *_: gates.append(gate)):
        with suppress(GateFailure):
            assert_actions(model, source, max_lost=args.max_lost, judge=args.judge)
        with suppress(GateFailure):
            assert_population(model, source, max_lost=args.max_lost, seed=args.seed, judge=args.judge)
    return gates


def _write(report: Report, args: Namespace) -> None:
    if args.json:
        write_json(args.json, report)
    if args.html:
        from .._report.html import write_html

        write_html(args.html, report)
    _say(f"Wrote {path}." for path in (args.json, args.html) if path)


def _say(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line))

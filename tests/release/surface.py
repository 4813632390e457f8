"""Describes the public surface, one fact to a line. `python -m tests.release.surface` adds new facts to the pin."""

import argparse
import dataclasses
import inspect
from importlib import import_module
from pathlib import Path

from pydantic import BaseModel

from pytest_recjudge import plugin
from pytest_recjudge._cli import COMMANDS, build_parser
from pytest_recjudge._model.gate import Gate
from pytest_recjudge._model.rubric import Example, Limits, Rubric
from pytest_recjudge._model.run import RunScores, Scores
from pytest_recjudge._model.settings import JudgeSettings, Price, Settings
from pytest_recjudge._plugin.benchmark import JudgeBenchmark
from pytest_recjudge._plugin.judge import BoundJudge
from pytest_recjudge._plugin.markers import Markers

PIN = Path(__file__).with_name("surface.txt")
MODULES = ["pytest_recjudge", *(f"pytest_recjudge.{pack}" for pack in ("recif", "relevance", "simulation"))]
#: Attributes that the package's own layers use, and that docs/reference.md does not offer.
UNPROMISED = ("Judgment.to_json", "Judgment.answers", "Judgment.value", "Run.notes", "Run.evaluator", "run[…].by_case")
UNPROMISED += ("result[…].evaluator", "simulation.Simulation.project", "simulation.Simulation.plan")
UNPROMISED += ("Run.key", "simulation.Simulation.key", "Request.catalog_rows", "Recommender.__call__")
UNPROMISED += ("GateFailure(gate)", "assert_faults_caught(arguments)")


def parameters(name, function):
    yield name
    listed = [one for one in inspect.signature(function).parameters.values() if one.name not in ("self", "cls")]
    for position, one in enumerate(listed):
        place = "keyword" if one.kind is one.KEYWORD_ONLY else f"position {position}"
        default = "required" if one.default is one.empty else f"default {one.default!r}"
        yield f"{name}({one.name}): {place}, {default}"


def members(name, kind, *, made_by_users):
    yield name
    if issubclass(kind, BaseModel):
        yield from (f"{name}.{field}" + ": required" * info.is_required() for field, info in kind.model_fields.items())
        return
    if dataclasses.is_dataclass(kind):
        yield from (f"{name}.{field.name}" for field in dataclasses.fields(kind) if not field.name.startswith("_"))
    elif made_by_users and "__init__" in vars(kind):
        yield from parameters(name, kind.__init__)
    for member, value in vars(kind).items():
        if member == "__call__" or not member.startswith("_"):
            if inspect.isfunction(value) or isinstance(value, classmethod):
                yield from parameters(f"{name}.{member}", getattr(kind, member))
            elif isinstance(value, property):
                yield f"{name}.{member}"


def command_line(name, parser):
    yield name
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command, inner in action.choices.items():
                yield from command_line(f"{name} {command}", inner)
        elif not isinstance(action, argparse._HelpAction):
            for spelling in action.option_strings or [f"<{action.dest}>"]:
                yield f"{name} {spelling}" + ": required" * (action.required and action.nargs != "*")


def describe():
    return (fact for fact in _everything() if not fact.removeprefix("pytest_recjudge.").startswith(UNPROMISED))


def _everything():
    for module in map(import_module, MODULES):
        for name in module.__all__:
            value, full = getattr(module, name), f"{module.__name__}.{name}"
            if inspect.isclass(value):
                yield from members(full, value, made_by_users=True)
            else:
                yield from parameters(full, value) if callable(value) else [full]
    given = {"gate": Gate, "result[…]": Scores, "run[…]": RunScores, "rec_judge": BoundJudge}
    given |= {"rec_benchmark": JudgeBenchmark, "config": Settings, "config.judges.*": JudgeSettings}
    given |= {"config.judges.*.price": Price, "rubric": Rubric, "rubric.limits": Limits, "rubric.examples": Example}
    for name, kind in given.items():
        yield from members(name, kind, made_by_users=False)
    yield from parameters("mark.recjudge", Markers._make)
    yield from (f"fixture {name}" for name in vars(plugin) if name.startswith("rec_"))
    yield from (f"pytest --recjudge-{name}" for name in plugin._OPTIONS)
    yield from command_line("recjudge", build_parser(list(COMMANDS)))


def pinned():
    return set(PIN.read_text(encoding="utf-8").splitlines())


if __name__ == "__main__":
    PIN.touch()
    PIN.write_text("\n".join(sorted(pinned() | set(describe()))) + "\n", encoding="utf-8")

"""`recjudge recif PATH`."""

import json
import math
import sys
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from pathlib import Path
from typing import get_args

from .._api.evaluation import show_progress
from .._files.config import load_config
from .._gates.arguments import within
from .._model.collector import collector_paused
from .._model.errors import FatalError
from .._model.settings import Mode
from .._model.text import count, printable, shown
from .._project.options import Options
from .._project.plans import make_plan
from .._project.project import Project
from .._report.json_report import write_json
from .._report.terminal import usage_lines
from .._scoring.report import Report
from .._scoring.run import BaseRun
from ..recif import TASKS, task
from ..recif._files import JUDGED_TASKS, find_generations
from ..recif._local import Selection
from ..recif._summary import metrics_of, note_lines, table_lines
from ..recif._tasks import DEFAULT_BERTSCORE, DEFAULT_K, DEFAULT_LAYER


def depths(text: str) -> list[int]:
    return [int(part) for part in text.split(",")]


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("path", type=Path, help="a <split>_generated.json file, or one model's results folder")
    add("--task", action="append", choices=TASKS, metavar="TASK", help=f"only this one of {', '.join(TASKS)}")
    add("--json", action="store_true", help='print {"<task>": {"<metric>": value}}; the notes go to standard error')
    add("--report", type=Path, metavar="FILE", help="write every judgment as a JSON report, for `recjudge report`")
    add("--min-coverage", type=float, default=0.0, metavar="SHARE", help="exit with 1 if a metric has less")
    add = parser.add_argument_group("ranking tasks").add_argument
    add("--k", type=depths, default=DEFAULT_K, metavar="K,K", help="the depths (default: 1,32)")
    add("--selection", choices=get_args(Selection), default="first_k", help="how the k are chosen")
    add("--id-map", type=Path, metavar="PATH", help="sid2pid.json, sid2iid.json or their folder, for the pid_ metrics")
    add = parser.add_argument_group("judged tasks").add_argument
    add("--judge", help="a judge of [tool.recjudge.judges] (default: the project's)")
    add("--prompts", type=Path, metavar="FOLDER", help="your own extract.txt, match.txt or rec_reason.txt")
    add("--bertscore", default=DEFAULT_BERTSCORE, metavar="MODEL", help="a hub name or folder (default: %(default)s)")
    add("--bertscore-layer", type=int, default=DEFAULT_LAYER, metavar="N", help="(default: %(default)s)")
    add("--mode", choices=get_args(Mode), default="auto", help="replay never calls a judge; refresh always does")
    add("--max-calls", type=int, metavar="N", help="stop paying after this many calls")
    add("--max-cost", type=float, metavar="DOLLARS", help="stop paying at this cost")


def run(args: Namespace) -> int:
    within("--min-coverage", args.min_coverage, 0, 1, ends="[]")
    for option, limit in (("--max-calls", args.max_calls), ("--max-cost", args.max_cost)):
        within(option, limit or 0, 0, math.inf)
    options = Options(mode=args.mode, max_calls=args.max_calls, max_cost=args.max_cost, progress=show_progress)
    figures: dict[str, dict[str, float | None]] = {}
    kept, short = [], False
    with Project(load_config(), options) as project:
        judge = project.judge(args.judge)
        for name, path in _files(args).items():
            with nullcontext() if name in JUDGED_TASKS else collector_paused():
                scored = _score(project, name, path, args)
                metrics = metrics_of(scored)
                figures[name] = {title: metric.value for title, metric in metrics.items()}
                lines = [*([] if args.json else table_lines(metrics)), *note_lines(name, scored, metrics)]
                _say([f"{name}: {count(len(scored), 'sample')}", *lines, ""], args)
                short |= any(metric.coverage < args.min_coverage for metric in metrics.values())
                # One task at a time is in memory, unless a report needs them all.
                kept += [scored] if args.report else []
                del scored, metrics
    _say([line for usage in project.usage() for line in usage_lines(usage)], args)
    if args.report:
        write_json(args.report, Report(runs=kept, usage=project.usage()))
    if args.json:
        print(json.dumps(figures, indent=2))
    if judge.caller.stopped:
        raise FatalError(judge.caller.stopped.message)
    empty = {name for name, found in figures.items() if all(value is None for value in found.values())}
    # With no LLM set up, a results folder is still good for its local tasks.
    excused = set(JUDGED_TASKS) if not judge.abilities.prompted and not args.task and empty != set(figures) else set()
    return int(short or bool(empty - excused))


def _files(args: Namespace) -> dict[str, Path]:
    def passed_over(file: Path) -> None:
        _say([f"{shown(file)} is left out: its task_name is not one of RecIF-Bench's.", ""], args)

    found: dict[str, Path] = {}
    for wanted in args.task or [None]:
        found |= find_generations(args.path.absolute(), wanted, passed_over)
    return found


def _score(project: Project, name: str, path: Path, args: Namespace) -> BaseRun:
    source = task(
        name,
        path,
        k=args.k,
        selection=args.selection,
        id_map=args.id_map and args.id_map.absolute(),
        prompts=args.prompts and args.prompts.absolute(),
        bertscore=Path(args.bertscore).absolute() if Path(args.bertscore).is_dir() else args.bertscore,
        bertscore_layer=args.bertscore_layer,
    )
    return project.evaluate(make_plan(project, source, judge=args.judge))


def _say(lines: list[str], args: Namespace) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr if args.json else sys.stdout, flush=True)

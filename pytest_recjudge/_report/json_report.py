"""The JSON report, which holds enough to write every other output from."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .._files.formats import intact, read_stored
from .._files.writing import replacing
from .._model.evaluator import JudgeSpec
from .._model.gate import GateResult
from .._model.growth import known_fields, stored_fields
from .._model.request import sparse
from .._scoring.excerpt import excerpt_from_json, excerpt_to_json, is_large
from .._scoring.report import Report, Usage
from .._scoring.run import BaseRun, Result, Scores
from .._scoring.stored import (
    SharedItems,
    evaluators_from_json,
    evaluators_to_json,
    judgment_from_json,
    request_from_json,
    result_from_json,
    result_to_json,
)

#: Format 1 holds no excerpt of a run, and has other keys in a comparing gate's `data`.
REPORT_FORMAT = 2

# Present in every row, null or not, so that a reader needs no defaults.
_COLUMNS = dict.fromkeys(
    ["set", "case", "dimension", "item", "position", "status", "cause", "score", "reason", "source"]
)
_GATE_KEYS = ("case", "lines", "notes", "baseline", "data", "expected", "test")
_TOTALS = ("calls", "failed_calls", "cache_hits", "prompt_tokens", "completion_tokens", "cost")
_USAGE_KEYS = (*_TOTALS, "latencies", "misses", "parameters")


def usage_to_json(usage: Usage) -> dict[str, Any]:
    data = stored_fields(usage, always=_USAGE_KEYS)
    data["judge"] = usage.judge.to_json()
    data["misses"] = dict(sorted(usage.misses.items()))
    return data


def usage_from_json(data: Mapping[str, Any]) -> Usage:
    fields = dict(known_fields(Usage, data))
    fields["judge"] = JudgeSpec.from_json(data["judge"])
    fields["misses"] = Counter(data["misses"])
    return Usage(**fields)


def _totals(usages: Sequence[Usage]) -> dict[str, Any]:
    columns = {name: [getattr(usage, name) for usage in usages] for name in _TOTALS}
    return {name: None if None in values else sum(values) for name, values in columns.items()}


def _run_to_json(run: BaseRun) -> dict[str, Any]:
    """Without its judgments, which are the report's own rows."""
    return {
        "set": run.set,
        "label": run.label,
        **excerpt_to_json(run),
        "dimensions": {name: {"score": run[name].score, "coverage": run[name].coverage} for name in run.dimensions},
        "results": [
            {
                "request": sparse(result.request),
                "error": result.error,
                "evaluators": {name: scores.evaluator.fingerprint for name, scores in result.dimensions.items()},
            }
            for result in run
        ],
    }


def write_json(path: Path, report: Report) -> None:
    if any(map(is_large, [*report.runs, *report.baselines])):
        from .excerpts import bounded

        report = bounded(report)
    data = {
        "format": REPORT_FORMAT,
        "gates": [stored_fields(gate, always=_GATE_KEYS) for gate in report.gates],
        "problems": list(report.problems),
        "skipped": list(report.skipped),
        "usage": {**_totals(report.usage), "judges": [usage_to_json(usage) for usage in report.usage]},
        "judgments": [{**_COLUMNS, **j.to_json(), "run": run.label} for run in report.runs for j in run.judgments],
        "runs": [_run_to_json(run) for run in report.runs],
        "baselines": [
            {
                "set": run.set,
                "label": run.label,
                **excerpt_to_json(run),
                "results": [result_to_json(result) for result in run],
            }
            for run in report.baselines
        ],
        "evaluators": evaluators_to_json(result for run in [*report.runs, *report.baselines] for result in run),
    }
    with replacing(path) as file:
        file.write(json.dumps(data, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: Path) -> Report:
    data = read_stored(path, REPORT_FORMAT)
    with intact(path):
        evaluators = evaluators_from_json(data["evaluators"])
        shared = SharedItems()
        judgments = defaultdict(list)
        for row in data["judgments"]:
            judgments[row["set"], row.pop("run"), row["case"], row["dimension"]].append(judgment_from_json(row))
        runs = []
        for run in data["runs"]:
            results = {}
            for stored in run["results"]:
                request = request_from_json(stored["request"], shared)
                dimensions = {
                    name: Scores(evaluators[evaluator], judgments[run["set"], run["label"], request.id, name])
                    for name, evaluator in stored["evaluators"].items()
                }
                results[request.id] = Result(run["set"], request, dimensions, stored["error"])
            runs.append(BaseRun(run["set"], run["label"], excerpt_from_json(run, results)))
        baselines = []
        for run in data["baselines"]:
            results = {stored["case"]: result_from_json(stored, evaluators, shared) for stored in run["results"]}
            baselines.append(BaseRun(run["set"], run["label"], excerpt_from_json(run, results)))
        usage = [usage_from_json(entry) for entry in data["usage"]["judges"]]
        gates = [GateResult(**known_fields(GateResult, gate)) for gate in data["gates"]]
        return Report(runs, baselines, gates, usage, data["problems"], data.get("skipped", []))

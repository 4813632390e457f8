"""The JSON report, which holds enough to write every other output from."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .._files.formats import FORMAT, intact, read_stored
from .._files.writing import replacing
from .._model.evaluator import JudgeSpec
from .._model.gate import Gate
from .._model.judgment import Judgment
from .._model.report import Report, Usage
from .._model.request import Request, sparse
from .._model.run import Result, Run, Scores
from .._model.stored import evaluators_from_json, evaluators_to_json, result_from_json, result_to_json

# Present in every row, null or not, so that a reader needs no defaults.
_COLUMNS = dict.fromkeys(
    ["set", "case", "dimension", "item", "position", "status", "cause", "score", "reason", "source"]
)


def usage_to_json(usage: Usage) -> dict[str, Any]:
    return {**vars(usage), "judge": asdict(usage.judge), "misses": dict(sorted(usage.misses.items()))}


def usage_from_json(data: Mapping[str, Any]) -> Usage:
    return Usage(**{**data, "judge": JudgeSpec(**data["judge"]), "misses": Counter(data["misses"])})


def _totals(usages: Sequence[Usage]) -> dict[str, Any]:
    names = ["calls", "failed_calls", "cache_hits", "prompt_tokens", "completion_tokens", "cost"]
    columns = {name: [getattr(usage, name) for usage in usages] for name in names}
    return {name: None if None in values else sum(values) for name, values in columns.items()}


def _run_to_json(run: Run) -> dict[str, Any]:
    """Without its judgments, which are the report's own rows."""
    return {
        "set": run.set,
        "label": run.label,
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
    data = {
        "format": FORMAT,
        "gates": [vars(gate) for gate in report.gates],
        "problems": list(report.problems),
        "skipped": list(report.skipped),
        "usage": {**_totals(report.usage), "judges": [usage_to_json(usage) for usage in report.usage]},
        "judgments": [{**_COLUMNS, **j.to_json(), "run": run.label} for run in report.runs for j in run.judgments],
        "runs": [_run_to_json(run) for run in report.runs],
        "baselines": [
            {"set": run.set, "label": run.label, "results": [result_to_json(result) for result in run]}
            for run in report.baselines
        ],
        "evaluators": evaluators_to_json(result for run in [*report.runs, *report.baselines] for result in run),
    }
    with replacing(path) as file:
        file.write(json.dumps(data, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: Path) -> Report:
    data = read_stored(path)
    with intact(path):
        evaluators = evaluators_from_json(data["evaluators"])
        judgments = defaultdict(list)
        for row in data["judgments"]:
            judgments[row["set"], row.pop("run"), row["case"], row["dimension"]].append(Judgment(**row))
        runs = []
        for run in data["runs"]:
            results = {}
            for stored in run["results"]:
                request = Request.model_validate(stored["request"])
                dimensions = {
                    name: Scores(evaluators[evaluator], judgments[run["set"], run["label"], request.id, name])
                    for name, evaluator in stored["evaluators"].items()
                }
                results[request.id] = Result(run["set"], request, dimensions, stored["error"])
            runs.append(Run(run["set"], run["label"], results))
        baselines = [
            Run(run["set"], run["label"], {r["case"]: result_from_json(r, evaluators) for r in run["results"]})
            for run in data["baselines"]
        ]
        usage = [usage_from_json(entry) for entry in data["usage"]["judges"]]
        gates = [Gate(**gate) for gate in data["gates"]]
        return Report(runs, baselines, gates, usage, data["problems"], data.get("skipped", []))

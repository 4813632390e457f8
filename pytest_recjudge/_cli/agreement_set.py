"""`recjudge agreement` on a set: its judgments against its labels, and what can be done about the difference."""

import json
import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from typing import Any

from .._files.labels import load_labels
from .._files.reading import shown
from .._files.triage import CAUSES, MODEL_ERROR, Row, update_triage
from .._files.writing import write_text
from .._gates.agreement.kappa import STALE_REMEDY, join_labels, labelled_requests
from .._gates.agreement.label_study import disagreements, study_run
from .._judging.prompts import prompt_messages
from .._model.errors import InputError, suggest
from .._model.evaluator import DimensionSpec, Evaluator
from .._model.labels import Label
from .._model.request import Request
from .._model.text import count, one_line
from .._project.api import open_project
from .._project.plans import make_plan
from .._project.project import Project
from .._project.run import ProjectRun
from .._scoring.labelled import Joined, Labelled, by_raters, provenance
from .._stats.cuts import Point, fit_and_test
from .._versions.versions import list_versions, version_sets


def compare_set(args: Namespace) -> list[dict[str, Any]]:
    with open_project(mode=args.mode) as project:
        return _compare(project, args)


def _labels(project: Project, args: Namespace) -> list[Label]:
    config = project.config
    labels = load_labels(config.golden, args.first)
    if not labels:
        raise InputError(
            f"{args.first!r} is neither a label file nor a set with labels in {shown(config.golden / 'labels')}. "
            "Check the name; `recjudge review` writes a page for labelling."
        )
    names = sorted({label.dimension for label in labels})
    # 'diversity:zh' picks a language, and its labels are for 'diversity'.
    wanted = args.dimension and args.dimension.partition(":")[0]
    if wanted and wanted not in names:
        raise InputError(f"{args.first} has no labels for {wanted!r}. {suggest(wanted, names)}")
    return by_raters([label for label in labels if wanted in (None, label.dimension)], args.raters)


def _requests(project: Project, name: str, version: str | None) -> list[Request]:
    return project.requests(name) if version is None else [result.request for result in project.version(version, name)]


def _version_labelled(project: Project, name: str, labels: Sequence[Label]) -> str | None:
    """The newest version that shows more labelled items than the set: a live recommender's lists are in no set."""
    wanted = {(label.case, label.item) for label in labels if label.item}

    def missing(version: str | None) -> int:
        return len(wanted - {(r.id, item.id) for r in _requests(project, name, version) for item in r.items})

    if not missing(None):
        return None
    golden = project.config.golden
    recorded = [version for version in list_versions(golden) if name in version_sets(golden, version)]
    return min([None, *reversed(recorded)], key=missing)


def _judged(
    project: Project, dimension: str, labels: Sequence[Label], version: str | None, args: Namespace
) -> ProjectRun:
    """Only the requests that have labels are paid for."""
    requests = _requests(project, args.first, version)
    wanted = labelled_requests(requests, [label for label in labels if label.dimension == dimension])
    return project.evaluate(
        make_plan(project, wanted, [args.dimension or dimension], judge=args.judge, name=args.first)
    )


def _compare(project: Project, args: Namespace) -> list[dict[str, Any]]:
    labels = _labels(project, args)
    version = args.version or _version_labelled(project, args.first, labels)
    lists = f"{args.first} as recorded in {version}" if version else args.first
    studies, differing, specs = [], [], {}
    for name in sorted({label.dimension for label in labels}):
        judged, joined = join_labels(_judged(project, name, labels, version, args), name, labels, version)
        evaluator = judged.evaluator(name)
        specs[name] = evaluator.dimension
        study = study_run(joined, sorted(evaluator.dimension.levels))
        model = evaluator.judge.model if evaluator.judge else "code"
        title = f"{model} on {lists}, against {study['provenance']}"
        study["notes"] += [STALE_REMEDY] if joined.stale else []
        studies.append({"dimension": name, "judge": model, "title": title, "sides": ["labels", "judge"], **study})
        if args.fit:
            studies[-1]["fit"] = _fit(joined, evaluator, project.config.judge(args.judge)[1].model)
        differing += disagreements(joined)
    _write(args, differing, specs)
    return studies


def _fit(joined: Joined, evaluator: Evaluator, model: str) -> dict[str, Any]:
    spec, judge = evaluator.dimension, evaluator.judge
    if judge is None or judge.backend != "embedded":
        raise InputError("Only the embedded judge has cut points to fit. Add --judge embedded.")
    points = [
        Point(detail["similarity"], label.score, labelled.cluster)
        for labelled in joined.scored
        if "similarity" in (detail := labelled.judgment.detail or {})
        for label in labelled.labels
    ]
    if not points:
        raise InputError(f"The embedded judge scored nothing labelled for {spec.name}. Choose another --dimension.")
    fit = fit_and_test(points, spec.levels)
    method = (spec.rubric or {}).get("similarity") or spec.name
    table = judge.name if judge.name.isidentifier() and judge.name.isascii() else json.dumps(judge.name)
    toml = [f"[tool.recjudge.judges.{table}]", f"model = {json.dumps(model)}", f"cuts.{method} = {fit.cuts}"]
    return {"cuts": fit.cuts, "folds": fit.folds, "held_out": fit.held_out.to_json(), "toml": "\n".join(toml)}


def _write(args: Namespace, differing: Sequence[Labelled], specs: Mapping[str, DimensionSpec]) -> None:
    rows = [_row(labelled) for labelled in differing]
    if args.triage:
        rows = update_triage(args.triage, rows)
        listed = count(len(rows), "disagreement")
        print(f"Wrote {listed} to {args.triage}. The causes to choose from: {', '.join(CAUSES)}.", file=sys.stderr)
    if args.export:
        examples = [
            (labelled, example)
            for labelled, row in zip(differing, rows, strict=True)
            if (example := _example(labelled, specs[labelled.judgment.dimension], row))
        ]
        write_text(args.export, "".join(json.dumps(example, ensure_ascii=False) + "\n" for _, example in examples))
        made_by = provenance(label for labelled, _ in examples for label in labelled.labels)
        print(f"Wrote {count(len(examples), 'example')} to {args.export}, from {made_by}.", file=sys.stderr)
        if left := len(rows) - len(examples):
            why = "the raters have no majority, a rule decided, or the cause is not the model"
            print(f"Left out {left:,} where {why}.", file=sys.stderr)


def _row(labelled: Labelled) -> Row:
    judgment, request = labelled.judgment, labelled.request
    wants = [request.query, *([request.user.profile, *request.user.interests] if request.user else [])]
    items = [item for item in request.items if judgment.item in (None, item.id)]
    return {
        "case": judgment.case,
        "item": judgment.item,
        "dimension": judgment.dimension,
        "asked_for": one_line("; ".join(filter(None, wants)), 300),
        "subject": one_line(" | ".join(item.title or item.text or item.id for item in items), 300),
        "judge_score": judgment.score,
        "judge_reason": judgment.reason,
        "labels": ", ".join(f"{label.rater} {label.score}" for label in labelled.labels),
        "label_source": ", ".join(sorted({label.source for label in labelled.labels})),
        "input": judgment.input,
    }


def _example(labelled: Labelled, spec: DimensionSpec, row: Row) -> dict[str, Any] | None:
    """Training on a judgment that lacked its input, or a clear rubric, would teach the model to guess."""
    score = labelled.consensus
    if score is None or labelled.judgment.source == "rule" or row.get("cause", "") not in ("", MODEL_ERROR):
        return None
    if (messages := prompt_messages(spec, labelled.request, labelled.judgment)) is None:
        return None
    answer: dict[str, Any] = {"reason": row.get("better_reason") or spec.levels[score], "score": score}
    if (spec.rubric or {}).get("confidence"):
        answer["confidence"] = sum(label.score > spec.low for label in labelled.labels) / len(labelled.labels)
    return {"messages": [*messages, {"role": "assistant", "content": json.dumps(answer, ensure_ascii=False)}]}

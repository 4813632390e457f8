"""`recjudge agreement` on a set: its judgments against its labels, and what can be done about the difference."""

import json
import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from typing import Any

from .._api.evaluation import open_project
from .._api.kappa import STALE_REMEDY, join_labels, labelled_requests
from .._api.labelled_set import requests_of, usual_evaluator, version_labelled
from .._files.labels import load_labels
from .._files.rubrics import rubric_paths
from .._files.triage import CAUSES, MODEL_ERROR, Row, update_triage
from .._files.writing import write_text
from .._gates.agreement.label_study import disagreements, study_judge
from .._model.errors import InputError, suggest
from .._model.evaluator import DimensionSpec
from .._model.labels import Label, spelling_key
from .._model.text import count, one_line, shown
from .._project.plans import make_plan
from .._project.project import Project
from .._rubrics.prompts import prompt_messages
from .._scoring.labelled import Joined, Labelled, by_raters, of_dimension, provenance
from .agreement_fit import fit_judge
from .agreement_output import DimensionOutput


def compare_set(args: Namespace) -> list[DimensionOutput]:
    found, differing, specs = [], [], {}
    with open_project(mode=args.mode) as project:
        labels = _labels(project, args)
        version = args.version or version_labelled(project, args.first, labels)
        for name in sorted({label.dimension for label in labels}):
            own = [label for label in labels if label.dimension == name]
            output, joined, specs[name] = _measure(project, own, version, args)
            found.append(output)
            differing += disagreements(joined)
    _write(args, differing, specs)
    return found


def _labels(project: Project, args: Namespace) -> list[Label]:
    config = project.config
    labels = load_labels(config.golden, args.first)
    if not labels:
        raise InputError(
            f"{args.first!r} is neither a label file nor a set with labels in {shown(config.golden / 'labels')}. "
            "Check the name; `recjudge review` writes a page for labelling."
        )
    # 'diversity:zh' picks a language, and its labels are for 'diversity'.
    names = [args.dimension.partition(":")[0]] if args.dimension else _dimensions(project, labels)
    chosen = [label for name in names for label in of_dimension(labels, name)]
    if not chosen:
        labelled = {label.dimension for label in labels}
        raise InputError(f"{args.first} has no labels for {names[0]!r}. {suggest(names[0], labelled)}")
    return by_raters(chosen, args.raters)


def _dimensions(project: Project, labels: Sequence[Label]) -> list[str]:
    """Those that the labels name, spelt as their rubrics are."""
    rubrics = {spelling_key(name): name for name in rubric_paths(project.config)}
    named = {label.dimension for label in labels}
    return sorted({rubrics.get(spelling_key(name), name) for name in named})


def _measure(
    project: Project, labels: Sequence[Label], version: str | None, args: Namespace
) -> tuple[DimensionOutput, Joined, DimensionSpec]:
    """For the labels of one dimension. Only the requests that have labels are paid for."""
    set_name, name = args.first, labels[0].dimension
    usual = usual_evaluator(project, set_name, args.dimension or name)
    judge = args.judge or usual.judge
    requests = labelled_requests(requests_of(project, set_name, version), labels)
    judged = project.evaluate(make_plan(project, requests, [usual.dimension], judge=judge, name=set_name))
    run, joined = join_labels(judged, name, labels, version)
    evaluator = run.evaluator(name)

    notes = []
    default = project.config.settings.judge
    if not args.judge and judge != default:
        notes.append(f"The judge is {judge}, as {usual.version} recorded. For the default, add --judge {default}.")
    if joined.stale:
        notes.append(STALE_REMEDY)
    model = evaluator.judge.model if evaluator.judge else "code"
    who = f"{judge} ({model})" if project.config.judge(judge)[1].kind == "trained" else model
    lists = f"{set_name} as recorded in {version}" if version else set_name
    output = DimensionOutput(
        dimension=name,
        title=f"{who} on {lists}, against {provenance(joined.labels or labels)}",
        sides=("labels", "judge"),
        study=study_judge(joined, sorted(evaluator.dimension.levels)),
        notes=notes,
        judge=model,
        fitted=fit_judge(joined, evaluator, *project.config.judge(judge)) if args.fit else None,
    )
    return output, joined, evaluator.dimension


def _write(args: Namespace, differing: Sequence[Labelled], specs: Mapping[str, DimensionSpec]) -> None:
    rows = [_row(labelled) for labelled in differing]
    if args.triage:
        rows = update_triage(args.triage, rows)
        listed = count(len(rows), "disagreement")
        print(f"Wrote {listed} to {args.triage}. The causes to choose from: {', '.join(CAUSES)}.", file=sys.stderr)
    if not args.export:
        return
    lines: list[str] = []
    labels: list[Label] = []
    for labelled, row in zip(differing, rows, strict=True):
        example = _example(labelled, specs[labelled.judgment.dimension], row)
        if example:
            lines.append(json.dumps(example, ensure_ascii=False) + "\n")
            labels += labelled.labels
    write_text(args.export, "".join(lines))
    print(f"Wrote {count(len(lines), 'example')} to {args.export}, from {provenance(labels)}.", file=sys.stderr)
    if len(lines) < len(rows):
        why = "the raters have no majority, a rule decided, or the cause is not the model"
        print(f"Left out {len(rows) - len(lines):,} where {why}.", file=sys.stderr)


def _row(labelled: Labelled) -> Row:
    judgment, request = labelled.judgment, labelled.request
    wants = [request.query]
    if request.user:
        wants += [request.user.profile, *request.user.interests]
    return {
        "case": judgment.case,
        "item": judgment.item,
        "dimension": judgment.dimension,
        "asked_for": one_line("; ".join(filter(None, wants)), 300),
        "subject": one_line(labelled.title, 300),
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
    messages = prompt_messages(spec, labelled.request, labelled.judgment)
    if messages is None:
        return None
    answer: dict[str, Any] = {"reason": row.get("better_reason") or spec.levels[score], "score": score}
    if (spec.rubric or {}).get("confidence"):
        answer["confidence"] = sum(label.score > spec.low for label in labelled.labels) / len(labelled.labels)
    return {"messages": [*messages, {"role": "assistant", "content": json.dumps(answer, ensure_ascii=False)}]}

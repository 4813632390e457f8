"""Small files in RecIF-Bench's format."""

import json

from pytest_recjudge import evaluate, recif


def sid(n):
    return f"<s_a_1><s_b_2><s_c_{n}>"


def number(n):
    """The key of `sid(n)` in an id map."""
    return str(67_108_864 + 16_384 + n)


def marked(*numbers):
    return "".join(f"<|sid_begin|>{sid(n)}<|sid_end|>" for n in numbers)


def sample(truth, *generations, **more):
    return {"prompt": "提示", "ground_truth": truth, "generations": list(generations), **more}


def prediction(label, *probabilities, **more):
    answers = [json.dumps({"是": p, "否": 1 - p}, ensure_ascii=False) for p in probabilities]
    return sample("是" if label else "否", *answers, **more)


def write(folder, task, samples):
    path = folder / task / "test_generated.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    document = {"model_name": "m", "task_name": task, "split": "test", "samples": dict(enumerate(samples))}
    path.write_text(json.dumps(document, ensure_ascii=False, indent=1), encoding="utf-8")
    return path


def scored(root, task, samples, *, model="model", judge=None, mode=None, **options):
    write(root / model, task, samples)
    return evaluate(recif.task(task, model, **options), root=root, judge=judge, mode=mode)


def figures(run):
    return {name: run[name].score for name in run.dimensions}

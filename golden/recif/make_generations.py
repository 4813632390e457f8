"""Writes two made-up models' generations in RecIF-Bench's format: `python golden/recif/make_generations.py`.

The benchmark's own data is gated, so every id and probability here is synthetic. The candidate is the baseline
with more of its guesses right.
"""

import json
import random
from pathlib import Path

HERE = Path(__file__).parent
RANKING_TASKS = ["video", "ad", "product", "interactive", "label_cond"]
#: The chance that a generation is a true id, and how far apart the two labels' probabilities lie.
SKILL = {"baseline": (0.12, 0.1), "candidate": (0.4, 0.45)}
CATALOGUE = [(a, b, c) for a in (11, 12, 13) for b in (201, 202, 203, 204) for c in (3001, 3002, 3003, 3004)]


def semantic_id(codes):
    return "<s_a_{}><s_b_{}><s_c_{}>".format(*codes)


def item_id(codes):
    return 5000 + CATALOGUE.index(codes)


def ranking_sample(rng, task, skill):
    truth = rng.sample(CATALOGUE, 2)
    wrong = rng.sample([codes for codes in CATALOGUE if codes not in truth], 6)
    guesses = [(rng.random(), rng.choice(truth), miss) for miss in wrong]
    return {
        "generations": [semantic_id(hit if luck < skill else miss) for luck, hit, miss in guesses],
        "ground_truth": "".join(f"<|sid_begin|>{semantic_id(codes)}<|sid_end|>" for codes in truth),
        "metadata": {"answer_iid" if task == "product" else "answer_pid": [item_id(codes) for codes in truth]},
    }


def label_sample(rng, gap):
    liked = rng.random() < 0.5
    yes = round(rng.uniform(0, 1 - gap) + gap * liked, 2)
    answer = json.dumps({"是": yes, "否": round(1 - yes, 2)}, ensure_ascii=False)
    return {"generations": [answer], "ground_truth": "是" if liked else "否"}


def write(path, entries, head="{", tail="}"):
    """One entry to a line."""
    lines = [f'"{key}": {json.dumps(value, ensure_ascii=False)}' for key, value in entries]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(head + "\n" + ",\n".join(lines) + "\n" + tail + "\n", encoding="utf-8")


def main():
    for model, (skill, gap) in SKILL.items():
        for task in [*RANKING_TASKS, "label_pred"]:
            rng = random.Random(task)
            if task == "label_pred":
                samples = [label_sample(rng, gap) for _ in range(60)]
            else:
                samples = [ranking_sample(rng, task, skill) for _ in range(20)]
            head = f'{{"model_name": "{model}", "task_name": "{task}", "split": "test", "samples": {{'
            write(HERE / model / task / "test_generated.json", enumerate(samples), head, "}}")
    for kind in ("pid", "iid"):
        entries = [
            (a * 8192**2 + b * 8192 + c, [{kind: item_id((a, b, c)), "count": 1, "count_after_downsample": 1}])
            for a, b, c in CATALOGUE
        ]
        write(HERE / f"sid2{kind}.json", entries)


if __name__ == "__main__":
    main()

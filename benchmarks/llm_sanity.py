"""`assert_judge_sane` on a real LLM, for each built-in dimension, on a small sample of the example's requests.

Run: python benchmarks/llm_sanity.py URL [DIMENSION ...]
docs/judges.md says how to start the server.
"""

import json
import sys
from collections import Counter

from real_llm import CHECKOUT, ROOT, run_test, write_project, write_set

from pytest_recjudge import evaluate

#: The example's set for each, and how many items of a list are kept.
DIMENSIONS = {
    "marketing": ("feed", 1),
    "content_quality": ("feed", 1),
    "freshness": ("feed", 1),
    "relevance": ("retrieval", 1),
    "interest_match": ("feed", 1),
    "diversity": ("feed", 4),
    "novelty": ("feed", 4),
}
REQUESTS = 4
READING = "probabilities"
TEST = """
import pytest
from pytest_recjudge import assert_judge_sane


@pytest.mark.recjudge("sample", dimensions=[{dimension!r}])
def test_judge_is_sane(rec_run):
    assert_judge_sane(rec_run)
"""


def sample(set_name: str, items: int) -> list[dict]:
    """From all over the set, so that they are of different users."""
    lines = (CHECKOUT / "golden" / "sets" / f"{set_name}.jsonl").read_text(encoding="utf-8").splitlines()
    requests = [json.loads(line) for line in lines[:: len(lines) // REQUESTS][:REQUESTS]]
    kept = ("id", "time", "user", "query")
    return [
        {name: request[name] for name in kept if name in request} | {"items": request["items"][:items]}
        for request in requests
    ]


def trials(probe: dict) -> str:
    followed = f"`{probe['probe']}` {probe['followed']} of {probe['tried']}"
    if probe["unscored"]:
        return f"{followed} ({probe['unscored']} unscored)"
    return followed


def main(url: str, dimensions: list[str]) -> None:
    write_project(url)
    print("| Dimension | Verdict | Its levels 0, 1, 2 | Trials followed |\n| --- | --- | --- | --- |")
    for dimension in dimensions:
        write_set("sample", sample(*DIMENSIONS[dimension]))
        (gate,) = run_test("sanity", TEST.format(dimension=dimension), READING)["gates"]
        run = evaluate("sample", [dimension], judge=READING, root=ROOT, max_calls=0)
        levels = Counter(judgment.score for judgment in run.judgments if judgment.source == "model")
        probes = [trials(probe) for probe in gate["data"]["probes"]]
        given = ", ".join(str(levels[level]) for level in range(3))
        cells = [f"`{dimension}`", f"`{gate['verdict']}`", given, ", ".join(probes)]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:] or list(DIMENSIONS))

"""An LLM's written reply beside its probabilities: agreement with SNS-Bench's labels, and the server's CPU time.

Run: python benchmarks/llm_readings.py URL SERVER_PID [PAIRS]
docs/judges.md says how to start the server. Nothing else may use it meanwhile.
"""

import json
import sys
from statistics import fmean

from real_llm import READINGS, ROOT, cpu_seconds, run_test, write_project, write_set
from relevance_agreement import cross_validated, kappa
from relevance_data import Labelled, sns_bench

from pytest_recjudge import Judgment, evaluate
from pytest_recjudge._model.fingerprint import digest

PAIRS = 120
MOST_CHARACTERS = 600
# The readings take turns, so that a busy spell of the machine slows both.
PAIRS_A_TURN = 10
LEDGER = ROOT / "seconds.json"
TEST = """
import pytest


@pytest.mark.recjudge("turn", dimensions=["relevance"])
def test_every_pair_is_judged(rec_run):
    assert rec_run["relevance"].coverage == 1
"""


def requests(pairs: list[Labelled]) -> list[dict]:
    return [
        {"id": f"q{number}", "query": pair.query, "items": [{"id": "note", "text": pair.passage[:MOST_CHARACTERS]}]}
        for number, pair in enumerate(pairs)
    ]


def judge_in_turns(pairs: list[Labelled], server: int) -> dict[str, list[dict]]:
    """For each reading, what each turn took. A turn that is in the ledger is not run again."""
    ledger = json.loads(LEDGER.read_bytes()) if LEDGER.exists() else {reading: [] for reading in READINGS}
    starts = range(0, len(pairs), PAIRS_A_TURN)
    for turn, start in enumerate(starts):
        for reading in READINGS:
            if turn < len(ledger[reading]):
                continue
            write_set("turn", requests(pairs[start : start + PAIRS_A_TURN]))
            before = cpu_seconds(server)
            (usage,) = run_test("turn", TEST, reading)["usage"]["judges"]
            seconds = cpu_seconds(server) - before
            counts = {name: usage[name] for name in ("calls", "failed_calls", "completion_tokens")}
            ledger[reading].append({"seconds": seconds, **counts})
            LEDGER.write_text(json.dumps(ledger))
    return {reading: turns[: len(starts)] for reading, turns in ledger.items()}


def scored(pairs: list[Labelled], reading: str) -> tuple[list[Labelled], list[Judgment]]:
    """From the cache alone: a judgment that failed is not asked again."""
    judgments = evaluate(requests(pairs), ["relevance"], judge=reading, root=ROOT, max_calls=0).judgments
    kept = [index for index, judgment in enumerate(judgments) if judgment.value is not None]
    return [pairs[index] for index in kept], [judgments[index] for index in kept]


def main(url: str, server: int, size: int) -> None:
    pairs = sorted(sns_bench(), key=lambda pair: digest(pair.query + pair.passage))[:size]
    write_project(url)
    ledger = judge_in_turns(pairs, server)
    print(f"{len(pairs)} pairs of {len({pair.cluster for pair in pairs})} queries; quadratic kappa")
    seconds = {}
    for reading, turns in ledger.items():
        read, judgments = scored(pairs, reading)
        calls = sum(turn["calls"] for turn in turns)
        seconds[reading] = sum(turn["seconds"] for turn in turns) / calls
        tokens = sum(turn["completion_tokens"] for turn in turns) / calls
        scores = [judgment.score for judgment in judgments]
        print(
            f"{reading}: {len(read)} scored, {seconds[reading]:.1f} CPU seconds and {tokens:.0f} tokens written a call"
        )
        print(f"  as given {kappa(read, [pair.grade for pair in read], scores)}, mean level {fmean(scores):.2f}")
        print(f"  levels 0, 1, 2: {[scores.count(level) for level in range(3)]}")
        if reading == "probabilities":
            print(f"  fitted cuts: {cross_validated(read, [judgment.detail['expected'] for judgment in judgments])}")
    print(f"Probabilities take {seconds['probabilities'] / seconds['written']:.0%} of the written reply's time.")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else PAIRS)

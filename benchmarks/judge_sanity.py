"""How often the embedded judge follows each probe on the example set, beside a judge that guesses.

Run: python benchmarks/judge_sanity.py
"""

from collections import Counter
from pathlib import Path

from pytest_recjudge import assert_judge_sane, evaluate
from pytest_recjudge._api.gate import GateFailure

ROOT = Path(__file__).parents[1]
DIMENSIONS = ["interest_match", "diversity", "novelty"]


def main() -> None:
    run = evaluate("feed", DIMENSIONS, judge="embedded", root=ROOT)
    try:
        gate = assert_judge_sane(run, sample=len(run))
    except GateFailure as failure:
        gate = failure.gate
    print(f"{gate.data['judge']}, {len(run)} requests: {gate.verdict}\n")
    print("| Dimension | Probe | Followed | Tried | Share | Scores that fell |\n| --- | --- | --- | --- | --- | --- |")
    for found in sorted(gate.data["probes"], key=lambda found: DIMENSIONS.index(found["dimension"])):
        share = found["skipped"] or f"{found['rate']:.0%}"
        cells = [f"`{found['dimension']}`", f"`{found['probe']}`", found["followed"], found["tried"], share]
        print("|", " | ".join(map(str, [*cells, found["fell"]])), "|")
    print("\nA judge that drew its scores at random, in the same proportions, would keep a score by chance:")
    for name in DIMENSIONS:
        levels = Counter(judgment.score for judgment in run[name].judgments if judgment.source == "embedded")
        print(f"{name}: {sum((n / levels.total()) ** 2 for n in levels.values()):.0%}")


if __name__ == "__main__":
    main()

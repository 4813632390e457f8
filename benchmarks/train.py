"""`recjudge train` on two thirds of a public set's queries, tested on the rest, beside cut points fitted to the same.

Run: python benchmarks/train.py [--divisions 10] [--fine-tune | --curve] [SET ...]
--fine-tune needs the sentence-transformers extra. Vectors are cached under .recjudge, so a second run encodes nothing.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path
from statistics import fmean, stdev

from relevance_data import SETS, Labelled, requests

from pytest_recjudge import evaluate
from pytest_recjudge._api.evaluation import open_project
from pytest_recjudge._model.fingerprint import digest
from pytest_recjudge._stats.agreement import Pair, measure
from pytest_recjudge._stats.cuts import fit_cuts, grade
from pytest_recjudge._training.examples import from_labels
from pytest_recjudge._training.training import Training, train

CACHE = Path(__file__).resolve().parents[1] / ".recjudge" / "training-benchmarks"
CURVE = (25, 50, 100, 200, 400, 800)


def divide(pairs: list[Labelled], division: int) -> tuple[list[int], list[int]]:
    """The indexes to train on, in a random order, and those to test on."""
    queries = sorted({pair.cluster for pair in pairs}, key=lambda query: digest(f"{division}:{query}"))
    tested = set(queries[: round(len(queries) / 3)])
    shuffled = sorted(range(len(pairs)), key=lambda index: digest(f"{division}:{index}"))
    return [i for i in shuffled if pairs[i].cluster not in tested], [i for i in shuffled if pairs[i].cluster in tested]


class Bench:
    """A project that holds one public set, less the few pairs that the encoder cannot read."""

    def __init__(self, root: Path, pairs: list[Labelled]) -> None:
        self.root = root
        (root / "golden/sets").mkdir(parents=True)
        (root / "golden/labels").mkdir()
        (root / "pyproject.toml").write_text(f"[tool.recjudge]\ncache = {json.dumps(str(CACHE))}\n")
        readable = self.judge(requests(pairs), "embedded")
        self.pairs = [pairs[index] for index in sorted(readable)]
        self.requests = requests(self.pairs)
        self.embedded = self.judge(self.requests, "embedded")
        (root / "golden/sets/public.jsonl").write_text("".join(json.dumps(request) + "\n" for request in self.requests))

    def judge(self, asked: list[dict], name: str) -> dict:
        run = evaluate(asked, ["relevance"], judge=name, root=self.root)
        return {int(judgment.item): judgment for judgment in run.judgments if judgment.value is not None}

    def train(self, indexes: list[int], fine_tune: bool) -> Training:
        rows = ["case,item,dimension,rater,score,source"]
        for index in indexes:
            rows.append(f"{self.embedded[index].case},{index},relevance,public,{self.pairs[index].grade},human")
        (self.root / "golden/labels/public.csv").write_text("\n".join(rows))
        with open_project(self.root) as project:
            training_set = from_labels(project, "public", "relevance", None, None)
            folder = self.root / "golden/judges/small"
            return train(project, training_set, folder, present="embedded", model=None, fine_tune=fine_tune)

    def kappa(self, levels: dict[int, int]) -> float:
        graded = [Pair(self.pairs[index].grade, level, "") for index, level in levels.items()]
        return measure(graded, [0, 1, 2], intervals=False).kappa_quadratic.value

    def trained(self, tested: list[int]) -> float:
        cases = {self.embedded[index].case for index in tested}
        judgments = self.judge([request for request in self.requests if request["id"] in cases], "small")
        return self.kappa({index: judgments[index].score for index in tested})

    def fitted_cuts(self, learnt: list[int], tested: list[int]) -> float:
        levels = sorted({pair.grade for pair in self.pairs})
        similarity = {index: judgment.detail["similarity"] for index, judgment in self.embedded.items()}
        cuts = fit_cuts([similarity[index] for index in learnt], [self.pairs[index].grade for index in learnt], levels)
        return self.kappa({index: grade(similarity[index], cuts, levels) for index in tested})


def recommended(bench: Bench, training: Training, learnt: list[int], tested: list[int]) -> float:
    """The test kappa of whichever judge the command says to use."""
    validation = training.validation
    if validation.verdict in ("better", "perhaps better"):
        return bench.trained(tested)
    if validation.strongest.name == "without fine-tuning":
        return recommended(bench, bench.train(learnt, fine_tune=False), learnt, tested)
    if validation.strongest.name == "embedded, with fitted cuts":
        return bench.fitted_cuts(learnt, tested)
    return bench.kappa({index: bench.embedded[index].score for index in tested})


def compare(bench: Bench, divisions: int, fine_tune: bool) -> None:
    print("  division  fitted cuts  trained  recommended  its own estimate  CPU seconds  verdict")
    rows = []
    for division in range(divisions):
        learnt, tested = divide(bench.pairs, division)
        start = time.process_time()
        training = bench.train(learnt, fine_tune)
        seconds = time.process_time() - start
        cuts, ours = bench.fitted_cuts(learnt, tested), bench.trained(tested)
        estimate = training.validation.agreement.kappa_quadratic.value
        rows.append((cuts, ours, recommended(bench, training, learnt, tested), estimate, seconds))
        print(_row(str(division), rows[-1]), training.validation.verdict, sep="  ", flush=True)
    print(_row("mean", [fmean(column) for column in zip(*rows, strict=True)]))
    if divisions > 1:
        gains = [ours - cuts for cuts, ours, *_ in rows]
        print(f"  gain over fitted cuts {fmean(gains):+.3f}, with a standard deviation of {stdev(gains):.3f}")


def _row(title: str, figures: list[float]) -> str:
    return "  {:>8}  {:11.3f}  {:7.3f}  {:11.3f}  {:16.3f}  {:11.1f}".format(title, *figures)


def curve(bench: Bench, divisions: int) -> None:
    print("  labels  fitted cuts  trained")
    splits = [divide(bench.pairs, division) for division in range(divisions)]
    for size in CURVE:
        if size > min(len(learnt) for learnt, _ in splits):
            break
        cuts, ours = [], []
        for learnt, tested in splits:
            bench.train(learnt[:size], fine_tune=False)
            ours.append(bench.trained(tested))
            cuts.append(bench.fitted_cuts(learnt[:size], tested))
        print(f"  {size:6}  {fmean(cuts):11.3f}  {fmean(ours):7.3f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", metavar="SET", help=", ".join(SETS))
    parser.add_argument("--divisions", type=int, default=10)
    parser.add_argument("--fine-tune", action="store_true")
    parser.add_argument("--curve", action="store_true", help="how agreement grows with the number of labels")
    args = parser.parse_args()
    for title in args.sets or SETS:
        with tempfile.TemporaryDirectory() as folder:
            public = Bench(Path(folder), SETS[title]())
            print(f"{title}: {len(public.pairs):,} pairs; quadratic kappa on the held-out third", flush=True)
            if args.curve:
                curve(public, args.divisions)
            else:
                compare(public, args.divisions, args.fine_tune)

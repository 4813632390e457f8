"""Does the default gate stop worse models, and let better ones and retrains through?

Each user's later likes are dealt into the set's truth and a hidden half, which no gate sees. A model is clearly worse
than another where its nDCG@10 on the hidden half is 15% to 45% lower, with a paired p below 0.001, since some
hundreds of pairs are tried.

    python benchmarks/gate_models.py [--deals 3] [--seeds 12] [--clear 0.001] [--only-retrains] [--data FOLDER]
"""

import argparse
import sys
from collections import Counter, defaultdict
from itertools import combinations, permutations
from pathlib import Path
from tempfile import TemporaryDirectory

from scipy.stats import ttest_rel
from simulated_runs import gate_of, print_header, print_row
from trained_models import SEEDED, all_models, read_split, write_catalog

from pytest_recjudge import assert_no_regression, evaluate

ON_TRUTH = ("ndcg@10", "recall@10")
ON_PROXIES = ("interest_match", "diversity")
#: The least and the most that may fail.
TARGETS = {
    ("Clearly worse", ON_TRUTH): (0.93, 1),
    ("Clearly worse", ON_PROXIES): (0.9, 1),
    ("Clearly better", ON_TRUTH): (0, 0.02),
    ("Clearly better", ON_PROXIES): (0, 1),
    ("Another seed, one run a side", ON_TRUTH): (0, 0.09),
    ("Other seeds, three runs a side", ON_TRUTH): (0, 0.03),
}


def clearly_worse(split, models, clear):
    """Pairs of a baseline and a candidate."""
    hidden = {name: split.hidden_ndcg(lists) for name, lists in models.items()}
    for old, new in permutations(models, 2):
        loss = 1 - hidden[new].mean() / hidden[old].mean()
        if 0.15 <= loss <= 0.45 and ttest_rel(hidden[old], hidden[new]).pvalue < clear:
            yield old, new


def pairs_of(split, root, models, retrains, clear):
    """Each kind of change, the dimensions that its test names, and its baseline and candidate."""
    requests = split.requests()

    def run(dimensions, *trained):
        recommenders = [split.recommender(lists) for lists in trained]
        return evaluate(requests, dimensions, recommender=recommenders, catalog=root / "films.csv", root=root)

    for dimensions in (ON_TRUTH, ON_PROXIES):
        runs = {name: run(dimensions, lists) for name, lists in models.items()}
        for old, new in clearly_worse(split, models, clear):
            yield "Clearly worse", dimensions, runs[old], runs[new]
            yield "Clearly better", dimensions, runs[new], runs[old]
    for seeds in retrains:
        singles = [run(ON_TRUTH, lists) for lists in seeds[:6]]
        triples = [run(ON_TRUTH, *seeds[start : start + 3]) for start in range(0, len(seeds) - 2, 3)]
        for old, new in combinations(singles, 2):
            yield "Another seed, one run a side", ON_TRUTH, old, new
        for old, new in permutations(triples, 2):
            yield "Other seeds, three runs a side", ON_TRUTH, old, new


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--data", type=Path, default=Path(__file__).resolve().parents[2] / "shared/data/movielens")
    parser.add_argument("--deals", type=int, default=3, help="how often the later likes are dealt")
    parser.add_argument("--seeds", type=int, default=12, help="training runs of each random recipe")
    parser.add_argument("--clear", type=float, default=0.001, help="the p below which a model is clearly worse")
    parser.add_argument("--only-retrains", action="store_true")
    args = parser.parse_args()
    splits = [read_split(args.data / "ratings.csv", deal) for deal in range(args.deals)]
    first = splits[0]
    models = {} if args.only_retrains else all_models(first)
    retrains = [[first.top(train(first.likes, seed)) for seed in range(args.seeds)] for train in SEEDED.values()]
    print(f"{len(models)} models, {len(first.users)} users, {args.deals} deals.")

    verdicts, causes = defaultdict(Counter), defaultdict(Counter)
    with TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "pyproject.toml").write_text("[tool.recjudge]\n")
        write_catalog(args.data / "movies.csv", root / "films.csv")
        for split in splits:
            for change, dimensions, old, new in pairs_of(split, root, models, retrains, args.clear):
                gate = gate_of(assert_no_regression, new, old)
                verdicts[change, dimensions][gate.verdict] += 1
                causes[change, dimensions].update({failure["name"] for failure in gate.data["failures"]})

    print_header("Change", "The test names", "Pairs", "Fail", "Verdicts", "Failed on")
    missed = False
    for kind, (least, most) in TARGETS.items():
        counts = verdicts[kind]
        if not counts:
            continue
        failed = 1 - (counts["held"] + counts["inconclusive"]) / counts.total()
        missed |= not least <= failed <= most
        tallies = (", ".join(f"{n} {name}" for name, n in one.most_common()) for one in (counts, causes[kind]))
        print_row(kind[0], ", ".join(kind[1]), counts.total(), f"{failed:.1%}", *tallies)
    return missed


if __name__ == "__main__":
    sys.exit(main())

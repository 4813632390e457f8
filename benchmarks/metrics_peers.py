"""Our metrics beside those of ranx and RecTools, request by request, on seeded random cases.

    pip install ranx rectools        # in an environment of its own, since RecTools pins numpy and pandas
    python benchmarks/metrics_peers.py [--cases N] [--seed N]

The cases have short lists, repeated items and empty truth among them. Neither peer has a rule for a repeat, so each
is given a filler in its place. A request with no truth has no score here, and is kept from the peers.
"""

import argparse
import random
import warnings
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from pytest_recjudge import evaluate

#: Truth lies among the first items of the catalogue, and so do most of a list's.
ITEMS = 30
CATALOG = 1000
DEPTHS = (1, 5, 10)
TOLERANCE = 1e-9
RANX_NAMES = {"hit": "hit_rate", "precision": "precision", "recall": "recall", "mrr": "mrr", "map": "map"}


def interactions_of(item):
    return (int(item) * 7) % 11


def make_cases(number, seed, *, graded):
    rng = random.Random(seed)
    cases = []
    for case in range(number):
        items = [str(rng.randrange(rng.choice([ITEMS, ITEMS, CATALOG]))) for _ in range(rng.randint(1, 14))]
        true = rng.sample(range(ITEMS), rng.choice([0, 1, 3, 12]))
        truth = {str(item): rng.randint(1, 3) if graded else 1 for item in true}
        cases.append({"id": str(case), "items": items, "truth": truth})
    return cases


def ours(cases, names):
    """Each metric's score by case, or the set's figure under None."""
    with TemporaryDirectory() as folder:
        rows = "".join(f"{item},{interactions_of(item)}\n" for item in range(CATALOG))
        Path(folder, "items.csv").write_text(f"item_id,popularity\n{rows}", encoding="utf-8")
        run = evaluate(cases, names, catalog="items.csv", root=folder)
    found = {}
    for name in names:
        by_case = {case: one.score for case, one in run[name].by_case.items() if one.score is not None}
        found[name] = by_case or {None: run[name].score}
    return found


def with_fillers(items):
    return [item if item not in items[:place] else f"filler {place}" for place, item in enumerate(items)]


def by_ranx(cases):
    import ranx

    cases = [case for case in cases if case["truth"]]
    qrels = ranx.Qrels({case["id"]: case["truth"] for case in cases})
    ranked = {case["id"]: with_fillers(case["items"]) for case in cases}
    run = ranx.Run({case: {item: 100.0 - n for n, item in enumerate(items)} for case, items in ranked.items()})
    names = {f"{own}@{k}": f"{theirs}@{k}" for own, theirs in {**RANX_NAMES, "ndcg": "ndcg"}.items() for k in DEPTHS}
    ranx.evaluate(qrels, run, list(names.values()))
    return {own: dict(run.scores[theirs]) for own, theirs in names.items()}


def by_rectools(cases):
    import pandas as pd
    from rectools import metrics

    def lists(cases, items_of):
        rows = [(case["id"], item, n) for case in cases for n, item in enumerate(items_of(case["items"]), start=1)]
        return pd.DataFrame(rows, columns=["user_id", "item_id", "rank"])

    def truths(cases):
        rows = [(case["id"], item) for case in cases for item in case["truth"]]
        return pd.DataFrame(rows, columns=["user_id", "item_id"])

    past = [("someone", str(item)) for item in range(CATALOG) for _ in range(interactions_of(item))]
    past = pd.DataFrame(past, columns=["user_id", "item_id"])
    found = {"auc": {}}
    for k in DEPTHS:
        peers = {
            "hit": metrics.HitRate(k),
            "precision": metrics.Precision(k),
            "recall": metrics.Recall(k),
            "mrr": metrics.MRR(k),
            "map": metrics.MAP(k),
            "ndcg": metrics.NDCG(k, divide_by_achievable=True),
        }
        for name, peer in peers.items():
            found[f"{name}@{k}"] = peer.calc_per_user(lists(cases, with_fillers), truths(cases)).to_dict()
        found[f"popularity@{k}"] = metrics.AvgRecPopularity(k).calc_per_user(lists(cases, list), past).to_dict()
        coverage = metrics.CatalogCoverage(k, normalize=True)
        found[f"coverage@{k}"] = {None: coverage.calc(lists(cases, list), range(CATALOG))}
    for case in cases:
        # The partial AUC over all of a list's other items is the whole AUC.
        others = len(set(case["items"]) - set(case["truth"]))
        if case["truth"] and others:
            found["auc"][case["id"]] = metrics.PartialAUC(others).calc(lists([case], dict.fromkeys), truths([case]))
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    print("| Peer | Metric | Values | The peer's mean | Largest difference |\n" + "| --- " * 5 + "|")
    warnings.simplefilter("ignore", FutureWarning)
    worst = 0.0
    # RecTools has no gains.
    for peer, compute, graded in (("ranx", by_ranx, True), ("RecTools", by_rectools, False)):
        cases = make_cases(args.cases, args.seed, graded=graded)
        theirs = compute(cases)
        for name, own in ours(cases, list(theirs)).items():
            if own.keys() != theirs[name].keys():
                raise SystemExit(f"{peer} scores other cases than we do on {name}.")
            difference = max(abs(own[case] - theirs[name][case]) for case in own)
            worst = max(worst, difference)
            print(f"| {peer} | {name} | {len(own)} | {fmean(theirs[name].values()):.12f} | {difference:.1e} |")
    if worst > TOLERANCE:
        raise SystemExit(f"The largest difference is {worst:.1e}.")


if __name__ == "__main__":
    main()

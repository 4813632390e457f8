"""A peer's side of `million.py`. It prints the candidate's metrics, and runs in the peers' environment."""

import json
import sys

import pandas as pd


def by_rectools():
    from rectools.metrics import MRR, NDCG, Recall, calc_metrics

    truth = pd.read_parquet("truth.parquet")
    metrics = {"ndcg@10": NDCG(10, divide_by_achievable=True), "recall@10": Recall(10), "mrr@10": MRR(10)}
    _, candidate = (calc_metrics(metrics, pd.read_parquet(f"{side}.parquet"), truth) for side in ("old", "new"))
    return candidate


def by_ranx():
    from ranx import Qrels, Run, evaluate

    def read(name):
        table = pd.read_parquet(f"{name}.parquet")
        return table.assign(
            q_id=table.user_id.astype(str).astype(object), doc_id=table.item_id.astype(str).astype(object)
        )

    truth = Qrels.from_df(read("truth").assign(score=1))
    lists = Run.from_df(read("new").assign(score=lambda table: 1 / table["rank"]))
    return evaluate(truth, lists, ["ndcg@10", "recall@10", "mrr@10"])


if __name__ == "__main__":
    print(json.dumps({"rectools": by_rectools, "ranx": by_ranx}[sys.argv[1]]()))

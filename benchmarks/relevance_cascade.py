"""The cascade on ChatReport: calls saved against recall lost, with GPT-4's recorded labels as the last stage.

Run: python benchmarks/relevance_cascade.py
"""

import json
import sys
from pathlib import Path

from relevance_data import Labelled, chatreport, chatreport_grade, project, requests

from pytest_recjudge import evaluate
from pytest_recjudge.relevance import Cascade, RelevanceFilter

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.support.server import JudgeServer

SETTINGS = [(0, 0), *((drop, 0) for drop in (0.2, 0.3, 0.5))]
SETTINGS += [(0, below) for below in (0.15, 0.2, 0.3, 0.4, 0.5)]
SETTINGS += [(0.2, 0.3)]


def replay(pairs: list[Labelled]) -> JudgeServer:
    recorded = {(pair.query, pair.passage[:6000]): chatreport_grade(pair.row["gpt4_guess"]) for pair in pairs}

    def reply(call) -> int:
        shown = dict(line.split(": ", 1) for line in call.evidence.split("\n")[1:-1])
        return recorded[json.loads(shown["query"]), json.loads(shown["item.text"])[:6000]]

    server = JudgeServer()
    server.reply = reply
    return server


def kept(root: Path, cascade: Cascade, lists: list[dict]) -> set[int]:
    with RelevanceFilter(judge="gpt4", cascade=cascade, root=root) as relevant:
        return {int(item["id"]) for one in lists for item in relevant.filter(one["query"], one["items"]).passages}


def main() -> None:
    pairs = chatreport()
    server, lists = replay(pairs), requests(pairs)
    root = project({"gpt4": {"model": "openai/recorded", "api_base": server.url}})
    run = evaluate(lists, ["relevance"], judge="gpt4", root=root)
    gold = {index for index, pair in enumerate(pairs) if pair.grade}
    alone = {int(judgment.item) for judgment in run.judgments if judgment.score}
    print(f"{len(pairs)} pairs. GPT-4 alone keeps {len(alone)}, with {len(alone & gold)} of the experts' {len(gold)}.")
    print(
        "bm25_drop  embedded_below  saved: BM25  embedded   all  lost: BM25  embedded  kept: GPT-4's  experts'  worst"
    )
    for cascade in dict.fromkeys([Cascade(), *(Cascade(bm25_drop=a, embedded_below=b) for a, b in SETTINGS)]):
        first, second, _ = cascade.measure(run)
        left = kept(root, cascade, lists)
        by_query = [{n for n in alone if pairs[n].query == one["query"]} for one in lists]
        saved = [first.calls_saved / len(pairs), second.calls_saved / len(pairs)]
        print(
            f"{cascade.bm25_drop:9}  {cascade.embedded_below:14}  {saved[0]:11.1%}  {saved[1]:8.1%}  {sum(saved):4.0%}"
            f"  {first.recall_lost:10.1%}  {second.recall_lost:8.1%}  {len(left) / len(alone):13.1%}"
            f"  {len(left & gold) / len(alone & gold):8.1%}"
            f"  {min(len(own & left) / len(own) for own in by_query if own):5.0%}{'  default' * (cascade == Cascade())}"
        )


if __name__ == "__main__":
    main()

"""Agreement of BM25 and the embedded judges with people's relevance labels, cross-validated by query.

Run: python benchmarks/relevance_agreement.py [bm25] [encoder] [cross-encoder] [multilingual]
The last two need the sentence-transformers extra.
"""

import sys
from statistics import fmean

import numpy as np
from relevance_data import SETS, Labelled, chatreport_grade, project, requests
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from pytest_recjudge import evaluate
from pytest_recjudge._judges.embedded.calibration import CROSS_ENCODER, MULTILINGUAL_ENCODER
from pytest_recjudge._stats.agreement import Pair, measure
from pytest_recjudge._stats.cuts import Graded, fit_and_test
from pytest_recjudge.relevance._keywords import KeywordIndex

MODELS = {
    "encoder": "embedded",
    "cross-encoder": f"embedded/{CROSS_ENCODER}",
    "multilingual": f"embedded/{MULTILINGUAL_ENCODER}",
}
# One division into folds moves kappa by several hundredths.
SPLITS = 20


def kappa(pairs: list[Labelled], reference: list[int], given: list[int]) -> str:
    """A grade above the reference's highest counts as its highest."""
    graded = [Pair(a, min(b, max(reference)), pair.cluster) for pair, a, b in zip(pairs, reference, given, strict=True)]
    found = measure(graded, set(reference)).kappa_quadratic
    return f"{found.value:.3f} [{found.low:.2f}, {found.high:.2f}]"


def cross_validated(pairs: list[Labelled], measures: list[float]) -> str:
    levels = {pair.grade for pair in pairs}
    fits = [
        fit_and_test([Graded(m, p.grade, f"{split}:{p.cluster}") for p, m in zip(pairs, measures, strict=True)], levels)
        for split in range(SPLITS)
    ]
    kappas = [fit.held_out.kappa_quadratic.value for fit in fits]
    area = roc_auc_score([pair.grade > 0 for pair in pairs], measures)
    return f"held out {fmean(kappas):.3f} ({min(kappas):.2f} to {max(kappas):.2f}), AUC {area:.2f}, cuts {fits[0].cuts}"


def calibration(pairs: list[Labelled], measures: list[float], confidences: list[float]) -> str:
    """The mean gap between confidence and the share that is relevant, over ten bins; and the best logistic width."""
    relevant, stated = np.array([pair.grade > 0 for pair in pairs]), np.array(confidences)
    error = np.abs(np.bincount(np.minimum(stated * 10, 9).astype(int), stated - relevant)).sum() / len(pairs)
    slope = LogisticRegression(C=1e6).fit(np.array(measures)[:, None], relevant).coef_[0, 0]
    return f"calibration error {error:.2f}, width {1 / slope:.3f}"


def bm25(pairs: list[Labelled]) -> list[float]:
    index = KeywordIndex([pair.passage for pair in pairs])
    scores = {query: index.scores(query) for query in {pair.query for pair in pairs}}
    return [scores[pair.query][at] for at, pair in enumerate(pairs)]


def embedded(pairs: list[Labelled], name: str) -> None:
    root = project({judge: {"model": model} for judge, model in MODELS.items()})
    run = evaluate(requests(pairs), ["relevance"], judge=name, root=root)
    scored = [judgment for judgment in run.judgments if judgment.value is not None]
    read = [pairs[int(judgment.item)] for judgment in scored]
    measures, confidences = ([judgment.detail[key] for judgment in scored] for key in ("similarity", "confidence"))
    shipped = kappa(read, [pair.grade for pair in read], [judgment.score for judgment in scored])
    print(f"  {name:14} {cross_validated(read, measures)}, {len(pairs) - len(read)} unscored")
    print(f"  {'':14} default cuts {shipped}, {calibration(read, measures, confidences)}", flush=True)


def recorded(pairs: list[Labelled]) -> None:
    def column(name: str) -> list[int]:
        return [chatreport_grade(pair.row[name]) for pair in pairs]

    def binary(grades: list[int]) -> list[int]:
        return [min(grade, 1) for grade in grades]

    gold, gpt4 = column("gold"), column("gpt4_guess")
    print(f"  {'GPT-4':14} {kappa(pairs, gold, gpt4)}; relevant or not {kappa(pairs, binary(gold), gpt4)}")
    first, second = column("annotation_1"), column("annotation_2")
    print(f"  {'two raters':14} {kappa(pairs, first, second)}; relevant or not {kappa(pairs, binary(first), second)}")


if __name__ == "__main__":
    for title, read_set in SETS.items():
        labelled = read_set()
        print(f"{title}: {len(labelled):,} pairs, {len({pair.cluster for pair in labelled})} queries; quadratic kappa")
        for method in sys.argv[1:] or ["bm25", *MODELS]:
            if method == "bm25":
                print(f"  {method:14} {cross_validated(labelled, bm25(labelled))}")
            else:
                embedded(labelled, method)
        if title == "chatreport":
            recorded(labelled)

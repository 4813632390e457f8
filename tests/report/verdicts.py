"""The report of a regression gate for each of its verdicts, and for each fault of a list."""

from pytest_recjudge import assert_no_regression

from .feeds import QUALITY, evaluator, item, judged, report_of, request

#: The topics of items that score 2, 1 and 0.
GOOD, FAIR, POOR = "camping", "baking", "chess"
USUAL = [GOOD, GOOD, GOOD, FAIR, FAIR, POOR]


def by_topic(_, subject):
    return {"score": {GOOD: 2, FAIR: 1, POOR: 0}[subject.item.category], "reason": f"About {subject.item.category}."}


def run_of(label, size, edit=lambda n, items: items, evaluators=(QUALITY,), grade=by_topic):
    """`edit` changes the list of the n-th request."""
    lists = ([item(topic, 10 * n + place + 1) for place, topic in enumerate(USUAL)] for n in range(size))
    return judged(label, [request(n, items=edit(n, items)) for n, items in enumerate(lists)], evaluators, grade)


def compared(edit, size=12, **options):
    baseline, run = run_of("v1", size), run_of("v2", size, edit)
    return report_of(lambda: assert_no_regression(run, baseline, **options))


def shifted(worse, better):
    """So many of 12 lists have poor items in place of their fair ones, and so many good ones."""

    def edit(n, items):
        topic = POOR if n < worse else GOOD if n < worse + better else FAIR
        return [*items[:3], item(topic, 10 * n + 4), item(topic, 10 * n + 5), items[5]]

    return compared(edit, zero_margin=1)


def unreviewed():
    harsher = evaluator("quality", "item", ["item.title"], question="Is it about camping?")
    baseline = run_of("v1", 12)
    run = run_of("v2", 12, evaluators=[harsher], grade=lambda _, one: {"score": 2 * (one.item.category == GOOD)})
    return report_of(lambda: assert_no_regression(run, baseline))


def incomplete():
    def failing(asked, subject):
        return {"status": "judge_failed", "cause": "timeout"} if asked.id < "r-004" else by_topic(asked, subject)

    baseline, run = run_of("v1", 12), run_of("v2", 12, grade=failing)
    return report_of(lambda: assert_no_regression(run, baseline))


REPORTS = {
    "held": lambda: shifted(0, 0),
    "inconclusive": lambda: shifted(4, 2),
    "probably_worse": lambda: shifted(5, 1),
    "regressed": lambda: shifted(12, 0),
    "unreviewed": unreviewed,
    "incomplete": incomplete,
}

"""How long the HTML report of a large set takes to write and to open.

    python benchmarks/report_size.py [--requests 10000]

Each request has 10 items, 20 history entries and five built-in dimensions, and is compared with a baseline. Titles
are MovieLens's; scores and reasons are random, and every reason is different. The baseline for the timings is the
plain way to make such a page: all of the same judgments as one block of JSON, parsed when the page opens.
"""

import argparse
import csv
import json
import os
import shutil
import tempfile
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from time import perf_counter, process_time

from playwright.sync_api import sync_playwright

from pytest_recjudge import Run, assert_no_regression
from pytest_recjudge._api.gate import Gate, GateFailure
from pytest_recjudge._api.outcome import listening
from pytest_recjudge._files.config import Config
from pytest_recjudge._files.rubrics import load_dimension
from pytest_recjudge._model.evaluator import Evaluator, JudgeSpec
from pytest_recjudge._model.judgment import Judgment
from pytest_recjudge._model.request import Item, Request, User, sparse
from pytest_recjudge._model.settings import Settings
from pytest_recjudge._report.html import write_html
from pytest_recjudge._scoring.report import Report
from pytest_recjudge._scoring.run import Result, Scores

MOVIES = Path(__file__).resolve().parents[2] / "shared/data/movielens/movies.csv"
DIMENSIONS = ["content_quality", "interest_match", "freshness", "diversity", "novelty"]
NOW = datetime(2026, 5, 1, tzinfo=UTC)


def catalogue():
    with MOVIES.open(encoding="utf-8") as file:
        return [
            Item(id=row["movieId"], title=row["title"], category=row["genres"], published_at=NOW - timedelta(hours=n))
            for n, row in enumerate(csv.DictReader(file))
        ]


def judged(label, requests, words, random):
    judge = JudgeSpec("main", "direct", "openai/stand-in", "0")
    config = Config(Path.cwd(), Settings())
    evaluators = [Evaluator(load_dimension(config, name).spec, judge) for name in DIMENSIONS]

    def scores(evaluator, request):
        spec = evaluator.dimension
        places = [(item.id, n) for n, item in enumerate(request.items, 1)] if spec.scope == "item" else [(None, None)]
        fixed = {"set": "feed", "case": request.id, "dimension": spec.name, "status": "scored", "source": "model"}
        judgments = [
            Judgment(
                **fixed, item=item, position=n, score=random.randrange(3), reason=" ".join(random.sample(words, 12))
            )
            for item, n in places
        ]
        return Scores(evaluator, judgments)

    results = {r.id: Result("feed", r, {e.dimension.name: scores(e, r) for e in evaluators}) for r in requests}
    return Run("feed", label, results)


def build(size):
    random, items = Random(0), catalogue()
    words = [word for item in items[:300] for word in item.title.split()]
    users = [User(id=f"u{n}", history=random.sample(items, 20)) for n in range(size)]

    def lists():
        return [
            Request(id=f"r{n}", time=NOW, user=user, items=random.sample(items, 10)) for n, user in enumerate(users)
        ]

    baseline, run = judged("v1", lists(), words, random), judged("v2", lists(), words, random)
    gates = [
        Gate(name="scores", set="feed", run="v2", case=case, passed=True, verdict="passed", summary=f"{case} passed.")
        for case in run.results
    ]
    with listening(lambda gate, *_: gates.append(gate)), suppress(GateFailure):
        assert_no_regression(run, baseline)
    return Report([run], [baseline], gates)


def write_plain(path, report):
    results = [result for run in [*report.runs, *report.baselines] for result in run]
    data = json.dumps([[sparse(r.request), [judgment.to_json() for judgment in r.judgments]] for r in results])
    script = "document.write(`<p id=ready>${JSON.parse(document.scripts[0].textContent).length}</p>`)"
    path.write_text(f'<script type="application/json">{data}</script><script>{script}</script>')


def timed(label, work):
    start, cpu = perf_counter(), process_time()
    work()
    print(f"  {label:<48}{perf_counter() - start:6.2f} s   ({process_time() - cpu:.2f} s of Python's CPU)", flush=True)


def browse(page, path, last):
    def after(action, selector):
        return lambda: (action(), page.locator(selector).first.wait_for())

    timed("open, until the first screen's chart", after(lambda: page.goto(path.as_uri()), "#changes .check"))
    timed("click: the requests", after(page.locator("nav [data-page=requests]").click, "a.request"))
    timed("click: one request", after(page.locator("a.request").first.click, ".items button.score"))
    timed("click: one judgment, with its prompt", after(page.locator(".items button.score").first.click, "pre.prompt"))
    # The first step closes the panel.
    page.go_back()
    page.go_back()
    timed("search all requests", after(lambda: page.get_by_label("Search").fill(last), f"a.request:text-is('{last}')"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=10_000)
    size = parser.parse_args().requests
    report = build(size)
    judgments = sum(len(run.judgments) for run in [*report.runs, *report.baselines])
    print(f"{size:,} requests, {judgments:,} judgments with the baseline's; load average {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        ours, plain = Path(folder, "report.html"), Path(folder, "plain.html")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        print("recjudge")
        timed("write", lambda: write_html(ours, report))
        print(f"  {'size':<48}{ours.stat().st_size / 1e6:6.1f} MB")
        browse(browser.new_page(), ours, f"r{size - 1}")
        print("one block of JSON, with no statistics, prompts or views")
        timed("write", lambda: write_plain(plain, report))
        print(f"  {'size':<48}{plain.stat().st_size / 1e6:6.1f} MB")
        page = browser.new_page()
        timed("open, until parsed", lambda: (page.goto(plain.as_uri(), timeout=0), page.locator("#ready").wait_for()))


if __name__ == "__main__":
    main()

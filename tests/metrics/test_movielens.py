"""The manual's trained model, gated as the manual shows it, as a service and as a job's output."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import pandas as pd
import pytest

from pytest_recjudge._report.json_report import read_json

from ..conftest import CHECKOUT

pytestmark = pytest.mark.slow

PAGE = (CHECKOUT / "docs" / "recommenders.md").read_text(encoding="utf-8")
MODEL, TEST, *_ = re.findall(r"^```python\n(.*?)^```$", PAGE, re.M | re.S)
OTHER_SOURCES = """
import json
from functools import partial
from pathlib import Path
from urllib.request import ProxyHandler, build_opener


def ask(model, request):
    with build_opener(ProxyHandler({})).open(f"URL/{model}/{request.user.id}") as reply:
        return json.load(reply)


def source(name, recommender):
    marker = pytest.mark.recjudge("movielens", DIMENSIONS, recommender=recommender, catalog="golden/films.jsonl")
    return pytest.param(name, marks=marker)


MODELS = ["same", "worse"]
SERVICES = [source(name, Recommender(partial(ask, name), concurrency=4, timeout=60, retries=3)) for name in MODELS]


@pytest.mark.parametrize("model", SERVICES + [source(name, Path(name)) for name in MODELS])
def test_gate(rec_run, model):
    assert_no_regression(rec_run)
"""


@pytest.fixture
def service():
    """Serves `lists` by model and user, and answers one call in fifty with a 503."""
    calls = count(1)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if next(calls) % 50 == 0:
                server.failures += 1
                self.send_error(503)
                return
            _, model, user = self.path.split("/")
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(server.lists[model][user]).encode())

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.lists, server.failures, server.calls = {}, 0, calls
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def write_parts(folder, lists):
    rows = [(int(user), item, -place) for user, items in lists.items() for place, item in enumerate(items)]
    shuffled = pd.DataFrame(rows, columns=["userId", "movieId", "score"]).sample(frac=1, random_state=0)
    folder.mkdir()
    (folder / "_SUCCESS").touch()
    for part in range(3):
        shuffled[part::3].to_parquet(folder / f"part-{part:05}.snappy.parquet", index=False)


def findings(gate):
    return gate["verdict"], {one["dimension"]: (one["verdict"], one["after"]) for one in gate["data"]["dimensions"]}


def test_a_trained_model_is_gated_alike_however_it_is_reached(project, shared_data, service):
    assert len(TEST.splitlines()) < 25
    (project.root / "movielens").symlink_to(shared_data("movielens"))
    project.configure(baseline="v1")
    project.cli("import", "movielens", "movielens", "--catalog=golden/films.jsonl", "--sample=25", "--history=3")
    project.write("golden/test_als.py", TEST)

    expected = {}
    for model, factors in (("same", 8), ("worse", 1)):
        project.write("golden/als.py", MODEL.replace("FACTORS = 32", f"FACTORS = {factors}"))
        if model == "same":
            project.pytest("-k", "record", "--snapshot-update").assert_outcomes(passed=1)
        _, report = project.report("-k", "no_regression")
        expected[model] = findings(report["gates"][0])
        [run] = read_json(project.root / "report.json").runs
        service.lists[model] = {one.request.user.id: [int(item.id) for item in one.request.items] for one in run}
        write_parts(project.root / model, service.lists[model])
    assert [verdict for verdict, _ in expected.values()] == ["held", "regressed"]
    assert expected["worse"][1].keys() == {"interest_match", "ndcg@10", "coverage@10", "age"}
    assert expected["worse"][1]["coverage@10"][0] == "regressed"

    same_dimensions = TEST.partition("live =")[0].replace("from als import recommend\n", "")
    url = f"http://127.0.0.1:{service.server_port}"
    project.write("golden/test_als.py", same_dimensions + OTHER_SOURCES.replace("URL", url))
    _, report = project.report("-n", "2")
    assert [findings(gate) for gate in report["gates"]] == [*expected.values()] * 2
    assert (service.failures, next(service.calls)) == (1, 2 * 25 + 1 + 1)

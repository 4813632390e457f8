"""Errors keep their place and lose their secrets, and a report goes where its path leads."""

import os
import threading

import pytest

from pytest_recjudge import evaluate
from pytest_recjudge._files.writing import write_text
from pytest_recjudge._model.secrets import blank_secrets

REQUESTS = [{"id": "r", "items": [1], "truth": [1]}]
SECRET = "s3cr3t-0123456789abcdef"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "quoted",
    [
        "401 for url: https://feed.example/v1?user=1&api_key={}&n=10",
        "postgresql://feed:{}@db/feed",
        "headers={{'Authorization': 'Basic {}'}}",
        'headers={{"x-api-key": "{}"}}',
        "X-Api-Key: {}",
        "Client(token='{}', retries=2)",
        "host=db password={} dbname=feed",
    ],
)
def test_a_secret_is_blanked_in_what_users_code_raises_or_returns(quoted):
    def fail(request):
        raise ConnectionError(quoted.format(SECRET))

    [raised] = evaluate(REQUESTS, ["hit@1"], recommender=fail)
    [returned] = evaluate(REQUESTS, ["hit@1"], recommender=lambda request: quoted.format(SECRET))
    [measured] = evaluate(REQUESTS, [fail]).judgments
    assert quoted.format("[key]") in raised.error.replace("://[key]", "://feed:[key]")
    assert SECRET[:8] not in raised.error + returned.error + measured.reason


def test_a_secret_of_the_environment_is_blanked_and_plain_words_stay(monkeypatch):
    monkeypatch.setenv("FEED_TOKEN", SECRET)
    assert blank_secrets(f"{SECRET} is not valid") == "[key] is not valid"
    plain = "KeyError('token'): unexpected token: x, with max_tokens=5"
    assert blank_secrets(plain) == plain


def test_a_recommenders_own_timeout_is_placed_in_its_code():
    def slow(request):
        raise TimeoutError("the index")

    [result] = evaluate(REQUESTS, ["hit@1"], recommender=slow)
    assert f"raised TimeoutError('the index') at {__file__}:" in result.error


def test_an_error_inside_a_library_is_placed_at_the_users_call():
    pandas = pytest.importorskip("pandas")

    def look_up(request):
        return pandas.Series({"a": 1}).loc["b"]

    [result] = evaluate(REQUESTS, ["hit@1"], recommender=look_up)
    assert result.error.endswith(f"raised KeyError('b') at {__file__}:{look_up.__code__.co_firstlineno + 1}")


@pytest.mark.parametrize("exists", [True, False])
def test_a_symbolic_link_stays_and_its_target_is_written(tmp_path, exists):
    target, link = tmp_path / "artifacts" / "report.md", tmp_path / "report.md"
    link.symlink_to(target)
    if exists:
        write_text(target, "old")
    write_text(link, "new")
    assert (link.is_symlink(), target.read_text()) == (True, "new")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(pipe := tmp_path / "report.md")
    writer = threading.Thread(target=write_text, args=[pipe, "new"], daemon=True)
    writer.start()
    assert (pipe.read_text(), pipe.is_fifo()) == ("new", True)

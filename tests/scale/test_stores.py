"""One contract for both stores, and `recjudge cache` on each."""

import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import redis

from pytest_recjudge._judges.stores import redis as redis_store
from pytest_recjudge._judges.stores.choice import open_store
from pytest_recjudge._model.errors import FatalError, InputError

from .support import free_port, judged, prepare, until


@pytest.fixture
def stores(cache, tmp_path):
    """One store, as two processes see it."""
    with closing(open_store(cache, tmp_path)) as first, closing(open_store(cache, tmp_path)) as second:
        yield first, second


def test_entries_are_shared_and_outlive_a_close(stores):
    first, second = stores
    entries = {f"键 {n}": f' value\n"{n}" 值' for n in range(1200)} | {"empty": ""}
    first.put(entries)
    first.close()
    assert second.get([*entries, "absent"]) == first.get(entries) == entries
    assert first.get([]) == {}


def test_an_entry_expires_unless_it_is_put_again(stores):
    first, second = stores
    first.put({"renewed": "1", "brief": "1"}, 0.05)
    first.put({"renewed": "2"})
    until(lambda: not second.get(["brief"]))
    assert second.get(["renewed"]) == {"renewed": "2"}


def test_a_lease_has_at_most_its_limit_of_holders(stores):
    with ThreadPoolExecutor(8) as pool:
        won = list(pool.map(lambda n: stores[n % 2].acquire("slots", str(n), 3, 60), range(40)))
    assert sum(won) == 3
    stores[0].release("slots", "a stranger")
    assert not stores[1].acquire("slots", "next", 3, 60)
    stores[0].release("slots", str(won.index(True)))
    assert stores[1].acquire("slots", "next", 3, 60)


def test_a_lease_lapses_unless_it_is_renewed(stores):
    first, second = stores
    assert first.acquire("kept", "a", 1, 0.1)
    assert first.acquire("dropped", "a", 1, 0.1)
    first.renew([("kept", "a"), ("never held", "a")], 60)
    until(lambda: second.acquire("dropped", "b", 1, 60))
    assert not second.acquire("kept", "b", 1, 60)
    assert second.acquire("never held", "b", 1, 60)


def test_counters_lose_nothing(stores):
    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(lambda n: stores[n % 2].add("calls", 1), range(100))) == list(range(1, 101))
    assert stores[0].add("cost", 1e-7) + stores[1].add("cost", -3e-7) == pytest.approx(-1e-7)


def test_turns_are_spaced(stores):
    waits = [stores[n % 2].take_turn("turns", 100) for n in range(3)]
    assert waits[0] == 0
    assert waits[1:] == pytest.approx([100, 200], abs=10)


def test_show_prune_and_clear(project, judge_server, cache, capsys):
    def cli(*args):
        assert project.cli("cache", *args) == 0
        return capsys.readouterr().out

    prepare(project, judge_server, settings={"cache": cache})
    assert "0 answers" in cli()
    assert not (project.root / ".recjudge").exists()
    judged(project)
    assert "12 answers, " in cli("show")
    assert "Removed 0 answers" in cli("prune")
    assert "Removed 12 answers" in cli("prune", "--older-than", "0")
    judged(project)
    assert "Cleared" in cli("clear")
    judged(project)
    assert len(judge_server.calls) == 36
    assert project.cli("cache", "clear", "--older-than", "3") == project.cli("cache", "prune", "--older-than=-1") == 2


def test_clear_leaves_other_keys_in_redis(start_redis, tmp_path):
    url = start_redis().url
    with redis.Redis.from_url(url) as client, closing(open_store(url, tmp_path)) as store:
        client.set("theirs", "1")
        store.put({"ours": "1"})
        store.clear()
        assert client.keys() == [b"theirs"]


def test_a_damaged_file_says_so_and_can_be_cleared(project, judge_server):
    prepare(project, judge_server)
    project.write(".recjudge/cache-1.sqlite", "not a database " * 100)
    outcome = project.pytest()
    outcome.assert_outcomes(errors=1)
    outcome.stdout.fnmatch_lines(["The cache * is damaged or cannot be written*recjudge cache clear*"])
    assert project.cli("cache", "clear") == 0
    project.pytest().assert_outcomes(passed=5)


@pytest.mark.parametrize("kind", ["answer", "evaluators"])
def test_a_damaged_entry_says_so(project, judge_server, kind):
    prepare(project, judge_server)
    judged(project)
    with closing(sqlite3.connect(project.root / ".recjudge/cache-1.sqlite")) as database, database:
        database.execute("UPDATE entries SET value = substr(value, 1, 20) WHERE key LIKE ?", [f"{kind}:%"])
    prepare(project, judge_server, requests=5)
    with pytest.raises(FatalError, match="An entry of the cache is damaged"):
        judged(project)


def test_an_unwritable_cache_says_so_before_anything_is_paid(project, judge_server):
    prepare(project, judge_server, settings={"cache": "pyproject.toml/cache"})
    with pytest.raises(FatalError, match="cannot be written"):
        judged(project)
    assert not judge_server.calls


def test_a_password_is_used_and_never_shown(project, judge_server, start_redis, capsys, monkeypatch):
    server = start_redis("--requirepass", "right-sesame")
    prepare(project, judge_server, settings={"cache": f"redis://:wrong-sesame@127.0.0.1:{server.port}"})
    output = project.pytest("--showlocals", "--recjudge-json=report.json").stdout.str()
    assert f"redis://127.0.0.1:{server.port} cannot be used" in output
    assert "sesame" not in output + (project.root / "report.json").read_text()

    prepare(project, judge_server, settings={"cache": f"redis://:right-sesame@127.0.0.1:{server.port}"})
    assert project.cli("cache") == 0
    assert "sesame" not in capsys.readouterr().out

    prepare(project, judge_server, settings={"cache": server.url})
    monkeypatch.setenv("RECJUDGE_CACHE_PASSWORD", "right-sesame")
    assert {judgment.score for judgment in judged(project)} == {2}


@pytest.mark.parametrize("address", ["redis://:se/same@127.0.0.1", "redis://:sesame@127.0.0.1:x", "pg://:sesame@h"])
def test_a_bad_address_is_refused_without_being_shown(address, tmp_path):
    with pytest.raises(InputError, match="cache in") as refusal:
        open_store(address, tmp_path)
    assert "same" not in str(refusal.value)


def test_a_frozen_redis_is_waited_for_once(start_redis, tmp_path, monkeypatch):
    monkeypatch.setattr(redis_store, "TIMEOUT_SECONDS", 0.3)
    server = start_redis()
    server.process.send_signal(signal.SIGSTOP)
    with closing(open_store(server.url, tmp_path)) as store:
        started = time.monotonic()
        for _ in range(100):
            with pytest.raises(FatalError, match="Timeout"):
                store.get(["key"])
        assert time.monotonic() - started < 8


def test_a_redis_cluster_is_refused_by_name(start_redis, tmp_path):
    # Its own port for the cluster's bus, since the default may be past 65535.
    server = start_redis("--cluster-enabled", "yes", "--cluster-port", str(free_port()))
    with closing(open_store(server.url, tmp_path)) as store, pytest.raises(FatalError, match="Redis Cluster is not"):
        store.get(["key"])


def test_an_old_sqlite_is_refused_by_name(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 7, 17))
    with pytest.raises(FatalError, match=r"needs SQLite 3\.8\.2"):
        open_store(".recjudge", tmp_path).get(["key"])

import shutil
import socket
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from pytest_recjudge._judges import caller

from .support import free_port, running, until


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(caller, "FIRST_BACKOFF", 0.002)
    # On a busy machine the first call can take longer than its usual head start.
    monkeypatch.setattr(caller, "_HEAD_START", 30)


@pytest.fixture
def start_redis(tmp_path):
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not installed")

    def listening(port):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    def start(*options):
        port = free_port()
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", *options]
        process = servers.enter_context(running(command, tmp_path))
        until(lambda: listening(port))
        return SimpleNamespace(process=process, port=port, url=f"redis://127.0.0.1:{port}/0")

    with ExitStack() as servers:
        yield start


@pytest.fixture(params=["sqlite", "redis"])
def cache(request):
    """A value for the `cache` setting."""
    return request.getfixturevalue("start_redis")().url if request.param == "redis" else ".recjudge"

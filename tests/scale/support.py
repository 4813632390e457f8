import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

from pytest_recjudge import evaluate

from ..support.project import feed

TESTS = """
pytestmark = pytest.mark.recjudge("feed", dimensions=["quality"])

def test_each(rec_result):
    assert_scores(rec_result, {"quality": 0.1})

def test_all(rec_run):
    assert_scores(rec_run, {"quality": 0.1})
"""
# Plugins that only slow a process's start.
LEAN = [f"-pno:{name}" for name in ("cacheprovider", "asyncio", "hypothesispytest", "anyio", "benchmark")]


def prepare(project, server, requests=4, items=3, settings=None, **judge):
    project.use(server, settings, **judge)
    project.rubric("quality")
    project.set(feed(requests, items))
    project.tests(TESTS)


def judged(project, **options):
    return evaluate("feed", ["quality"], root=project.root, **options).judgments


def causes(judgments):
    return {judgment.cause for judgment in judgments}


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(command, folder):
    """A process, killed at the end with all that it started."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    with subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        # A shell ignores Ctrl-C for what it starts in the background, and that is inherited.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def running_pytest(project, *args):
    # Without a folder of its own, pytest clears earlier runs' temporary files as it exits, which can take long.
    own_temp = f"--basetemp={project.root / '.temp'}"
    return running([sys.executable, "-m", "pytest", *LEAN, own_temp, *args], project.root)

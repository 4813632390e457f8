import gc
import importlib.metadata
import os
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from .support.project import Project
from .support.server import JudgeServer

# litellm imports this backport, which replaces the standard finder of installed packages with its own. Loaded inside
# a test, pytester would then remove that one too, and no later run in this process would find any plugin.
with suppress(ImportError):
    import importlib_metadata  # noqa: F401

CHECKOUT = Path(__file__).parents[1]
_HF_HOME = os.environ.get("HF_HOME", str(Path.home() / ".cache" / "huggingface"))


def pytest_itemcollected(item):
    """Here and not in pyproject.toml, which the example shares with users who have no pytest-timeout."""
    item.add_marker(pytest.mark.timeout(300))


@pytest.fixture(autouse=True)
def spare_the_collector():
    """With torch and litellm loaded, scanning the same old objects again can take a third of a test's time."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture
def judge_server():
    server = JudgeServer()
    yield server
    server.close()


@pytest.fixture(scope="session")
def packages_with_plugins():
    return [package for package in importlib.metadata.distributions() if package.entry_points.select(group="pytest11")]


@pytest.fixture
def pytester(pytester, monkeypatch, packages_with_plugins):
    """Forgets only the temporary project's modules after a run, since numpy and its like cannot load twice."""

    class ProjectModules:
        def restore(self):
            for name in _modules_under(pytester.path):
                del sys.modules[name]

    monkeypatch.setattr(pytester, "_Pytester__take_sys_modules_snapshot", ProjectModules)
    monkeypatch.setattr(pytester, "_sys_modules_snapshot", ProjectModules())
    # The checkout's example is collected too, and its modules have the names that a temporary project's have.
    for name in _modules_under(CHECKOUT / "golden"):
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry != str(CHECKOUT / "golden")])
    # Or each inner run would read the entry points of every installed package, twice.
    monkeypatch.setattr(importlib.metadata, "distributions", lambda: packages_with_plugins)
    # A test may edit a module twice within a second, which a cached copy would hide.
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    # Or pytest-benchmark would take each inner run for a worker of the outer one, and switch itself off.
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)
    # pytester moves HOME, and with it the models that are already downloaded.
    monkeypatch.setenv("HF_HOME", _HF_HOME)
    return pytester


def _modules_under(folder):
    def place(module):
        attributes = getattr(module, "__dict__", {})
        return attributes.get("__file__") or repr(attributes.get("__path__", ""))

    return [name for name, module in list(sys.modules.items()) if str(folder) in place(module)]


@pytest.fixture
def project(pytester):
    return Project(pytester)


@pytest.fixture(scope="session")
def shared_data():
    def folder(name):
        path = CHECKOUT.parent / "shared" / "data" / name
        if not path.is_dir():
            pytest.skip(f"the public data ../shared/data/{name} is not beside this checkout")
        return path

    return folder

import pytest

from pytest_recjudge._files.config import load_config
from pytest_recjudge._judges import caller
from pytest_recjudge._project.plans import make_plan
from pytest_recjudge._project.project import Project

from ..support.project import feed
from .wire import KEY


@pytest.fixture
def ask(project, judge_server, monkeypatch):
    """Judges some items by one route, and gives the judgments and the usage."""
    monkeypatch.setattr(caller, "FIRST_BACKOFF", 0.002)
    monkeypatch.setenv("JUDGE_KEY", KEY)
    project.rubric("quality")

    def judge(wire, items=1, options=None, requests=None, others=None, **settings):
        table = {"api_base": wire.api_base(judge_server), "api_key_env": "JUDGE_KEY", **wire.settings, **settings}
        table = {name: value for name, value in table.items() if value is not None}
        project.configure({"main": table, **(others or {})}, judge="main")
        opened = Project(load_config(project.root), options)
        judgments = opened.evaluate(make_plan(opened, requests or feed(1, items), ["quality"])).judgments
        return judgments, opened.judge().caller.usage

    return judge

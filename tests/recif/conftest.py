import pytest

from pytest_recjudge.recif import _bertscore

from .judges import by_model


@pytest.fixture
def judged(project, judge_server):
    """The project, with the judges `main` and `harsh`."""
    judge_server.reply = by_model
    table = {"api_base": judge_server.url, "retries": 0, "params": {"temperature": 0}}
    judges = {"main": {"model": "openai/careful", **table}, "harsh": {"model": "openai/harsh", **table}}
    project.configure(judges, judge="main")
    return project


class StandInBertScore:
    """A quality of 1 for equal texts, else one half. Set `commit`, `measure` or `error` to change it."""

    commit = "first"
    error = None
    loads = 0

    def measure(self, generated, true):
        return 1.0 if generated == true else 0.5

    def load(self, source, layer, contents):
        self.loads += 1
        if self.error:
            raise self.error
        return self.measure, contents or self.commit


@pytest.fixture
def bertscore(monkeypatch):
    stand_in = StandInBertScore()
    monkeypatch.setattr(_bertscore, "load", stand_in.load)
    return stand_in

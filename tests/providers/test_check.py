"""`recjudge judges`."""

import pytest

from ..scale.support import free_port
from ..support.server import completion, likely
from .wire import ROUTES


@pytest.fixture
def check(project, capsys):
    """The exit status, and each line of the output with its padding taken out."""

    def run(*arguments):
        status = project.cli("judges", *arguments)
        return status, [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]

    return run


def test_one_call_shows_everything_that_works(project, judge_server, check, monkeypatch):
    monkeypatch.setenv("JUDGE_KEY", "sk-open-sesame")
    judge_server.reply = lambda call: likely({'{"reason": "Green", "score": 1}': 1.0}, finish_reason="stop")
    project.use(judge_server, api_key_env="JUDGE_KEY", price={"input": 3, "output": 10})
    assert check() == (0, ["main (openai/stand-in), the default"])
    assert not judge_server.calls

    status, lines = check("--check")
    assert status == 0
    assert lines[1:7] == [
        "works yes",
        "key accepted, from JUDGE_KEY",
        "structured output a JSON schema",
        "log-probabilities yes",
        "pictures yes",
        "price $3 in and $10 out, for a million tokens",
    ]
    assert lines[8] == "this check 1 call, cost $0.0004"
    (call,) = judge_server.calls
    assert call.evidence[0]["image_url"]["url"].startswith("data:image/png;base64,")


def test_what_is_refused_or_passed_over_is_told_apart(project, judge_server, check):
    def reply(call):
        if "logprobs" in call.body:
            return ROUTES["deepseek"].error(400, "logprobs is not supported")
        if call.body["response_format"]["type"] == "json_schema":
            return ROUTES["deepseek"].error(400, "This response_format type is unavailable now")
        return {"reason": "none", "score": 1}

    judge_server.reply = reply
    project.use(judge_server)
    status, lines = check("--check")
    assert status == 0
    assert {"structured output JSON mode", "log-probabilities no", "pictures no"} <= set(lines)


def test_a_picture_reaches_anthropic_and_gemini_in_their_own_forms(project, judge_server, check, monkeypatch):
    monkeypatch.setenv("JUDGE_KEY", "sk-open-sesame")
    for route, marker in [("anthropic", "'media_type': 'image/png'"), ("gemini", "'mime_type': 'image/png'")]:
        wire = ROUTES[route]
        judge_server.reply = lambda call, wire=wire: wire.answer(call, '{"reason": "green", "score": 1}')
        project.configure(
            {"own": {**wire.settings, "api_base": wire.api_base(judge_server), "api_key_env": "JUDGE_KEY"}}, judge="own"
        )
        assert "pictures yes" in check("--check")[1]
        (call,) = judge_server.take()
        assert marker in str(call.body)


def test_each_judge_that_cannot_be_used_says_why(project, judge_server, check, monkeypatch):
    monkeypatch.delenv("NO_SUCH_KEY", raising=False)
    thinking = likely({"<think>": 1.0})
    judge_server.reply = lambda call: thinking if call.body["model"] == "thinker" else completion("Hello!")
    project.write("inhouse.py", "def grade(rubric, evidence):\n    return 2\n")
    served = {"api_base": judge_server.url}
    judges = {
        "keyless": {"model": "openai/a", "api_key_env": "NO_SUCH_KEY", **served},
        "down": {"model": "openai/a", "api_base": f"http://127.0.0.1:{free_port()}"},
        "chatty": {"model": "openai/a", **served},
        "thinker": {"model": "openai/thinker", "reading": "probabilities", **served},
        "absent": {"model": "python/inhouse:other"},
        "inhouse": {"model": "python/inhouse:grade"},
    }
    project.configure(judges, judge="inhouse")
    status, lines = check("--check")
    works = [line for line in lines if line.startswith("works")]
    expected = ["NO_SUCH_KEY is not set", "no connection", "no JSON object", "'<think>'", "no function", "works yes"]
    assert status == 1
    assert all(words in line for words, line in zip(expected, works, strict=True)), works
    assert check("--check", "inhouse")[0] == 0

"""The environment's proxy, with a second loopback server standing in for it."""

import os

import pytest

from ..support.server import JudgeServer, Raw
from .wire import ROUTES

both_routes = pytest.mark.parametrize("wire", [ROUTES["direct"], ROUTES["openai"]], ids=["direct", "litellm"])


@pytest.fixture
def proxy(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    server = JudgeServer()
    server.address = server.url.removesuffix("/v1")
    server.reply = lambda call: 1
    yield server
    server.close()


@both_routes
@pytest.mark.parametrize("variable", ["HTTP_PROXY", "http_proxy", "ALL_PROXY"])
def test_calls_go_through_the_proxy(ask, judge_server, proxy, monkeypatch, wire, variable):
    monkeypatch.setenv(variable, proxy.address)
    (judgment,), _ = ask(wire)
    assert (judgment.score, judge_server.calls) == (1, [])
    assert proxy.calls[0].path == f"{judge_server.url}/chat/completions"


@both_routes
def test_an_https_address_is_tunnelled(ask, judge_server, proxy, monkeypatch, wire):
    tunnels = []

    def refuse(handler):
        tunnels.append(handler.path)
        handler.send_error(403)

    monkeypatch.setattr(proxy.RequestHandlerClass, "do_CONNECT", refuse, raising=False)
    monkeypatch.setenv("HTTPS_PROXY", proxy.address.replace("//", "//me:hush-hush@"))
    (judgment,), _ = ask(wire, api_base=judge_server.url.replace("http:", "https:"), retries=0)
    assert tunnels == [f"127.0.0.1:{judge_server.server_port}"]
    assert "HTTPS_PROXY" in judgment.reason
    assert "hush" not in judgment.reason


@pytest.mark.parametrize(
    ("route", "exempt"),
    [("direct", "localhost, 127.0.0.1"), ("direct", "127.0.0.0/8"), ("direct", "*"), ("openai", "localhost,127.0.0.1")],
)
def test_no_proxy_exempts_an_address(ask, proxy, monkeypatch, route, exempt):
    monkeypatch.setenv("HTTP_PROXY", proxy.address)
    monkeypatch.setenv("NO_PROXY", exempt)
    assert (ask(ROUTES[route])[0][0].score, proxy.calls) == (2, [])


@both_routes
@pytest.mark.parametrize("is_up", [True, False])
def test_a_proxy_that_fails_is_named_and_not_gone_round(ask, judge_server, proxy, monkeypatch, wire, is_up):
    monkeypatch.setenv("HTTP_PROXY", proxy.address)
    proxy.reply = lambda call: Raw(407, "Log in first")
    if not is_up:
        proxy.close()
    (judgment,), _ = ask(wire, retries=0)
    assert ("HTTP_PROXY" in judgment.reason, judge_server.calls) == (True, [])

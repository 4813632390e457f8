"""A real LLM server, which tests the protocol. Its model is far too small for its scores to mean anything."""

import os

import pytest

from ..scale.support import judged
from ..support.project import feed

pytestmark = pytest.mark.slow


@pytest.fixture
def use(project):
    if not (address := os.environ.get("RECJUDGE_TEST_LLM")):
        pytest.skip("RECJUDGE_TEST_LLM does not name an OpenAI-compatible server; .ci/run starts one")
    project.rubric("quality")
    project.set(feed(1, 2))
    project.tests("""
        @pytest.mark.recjudge("feed", dimensions=["quality"])
        def test_judged(rec_run):
            pass
    """)
    table = {"model": "openai/smollm2", "api_base": address, "concurrency": 2, "timeout": 120}
    return lambda **settings: project.configure({"real": table | settings}, judge="real")


@pytest.mark.parametrize("direct", [True, False], ids=["direct", "litellm"])
def test_the_server_takes_our_schema_and_we_read_its_replies(project, use, direct):
    # So small a model may never end its reason by itself, so the closing quote is made likelier.
    use(direct=direct, params={"temperature": 0, "max_tokens": 80, "extra_body": {"logit_bias": [['",', 12]]}})
    _, report = project.report()
    assert [judgment["status"] for judgment in report["judgments"]] == ["scored", "scored"]
    assert report["usage"]["prompt_tokens"] > 100
    assert report["usage"]["cost"] is None
    assert report["usage"]["judges"][0]["parameters"]["structured_output"] == "schema"
    assert project.report()[1]["usage"]["calls"] == 0


def test_a_reply_that_is_cut_off_is_truncated(project, use):
    use(params={"max_tokens": 3}, retries=0)
    assert {judgment.cause for judgment in judged(project)} == {"truncated"}


def test_a_prompt_beyond_the_context_is_too_long(project, use):
    use()
    project.rubric("quality", guidance="Mind 1 2 3 4. " * 2000)
    assert {judgment.cause for judgment in judged(project)} == {"too_long"}

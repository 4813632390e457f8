"""A real vision model on a real server. It is so small that it can be trusted with little more than a colour."""

import os

import pytest
from PIL import Image

from pytest_recjudge import evaluate

pytestmark = pytest.mark.slow

# Left free, it copies the form of the reply from the prompt. So the server offers two replies, and it picks one.
REPLIES = (
    r"""root ::= "{\"reason\": \"The color of the picture is " ("red\", \"score\": 0}" | "blue\", \"score\": 1}")"""
)


def test_the_score_changes_when_only_the_picture_does(project):
    address = os.environ.get("RECJUDGE_TEST_VISION")
    if not address:
        pytest.skip("RECJUDGE_TEST_VISION does not name a server with a vision model; .ci/run starts one")
    params = {"temperature": 0, "extra_body": {"grammar": REPLIES}}
    judge = {"model": "openai/smolvlm", "api_base": address, "timeout": 240, "structured_output": "off"}
    project.configure({"eyes": judge | {"params": params}}, judge="eyes")
    project.rubric("colour", ["red", "blue"], question="What color is the picture?", evidence=["item.images"])
    request = {"id": "r1", "items": [{"id": "n1", "images": ["cover.png"]}]}

    scores = {}
    for colour in ("red", "blue"):
        Image.new("RGB", (256, 256), colour).save(project.root / "cover.png")
        [judgment] = evaluate([request], ["colour"]).judgments
        scores[colour] = judgment.score

    assert scores == {"red": 0, "blue": 1}

import json
import re

import pytest


def shown(call, name):
    """One named value of the evidence that the judge was sent."""
    return json.loads(re.search(rf"^{name}: (.*)$", call.evidence, re.MULTILINE)[1])


def as_written(call):
    """A passage such as "2 0.9 words" gets that grade and confidence. Any other gets a reply that is no answer."""
    if not (found := re.match(r"(\d) ([\d.]+|-)", shown(call, "item.text"))):
        return "I would rather not say."
    return {"reason": "as written", "score": int(found[1]), "confidence": None if found[2] == "-" else float(found[2])}


@pytest.fixture
def llm(project, judge_server):
    project.use(judge_server, retries=0)
    judge_server.reply = as_written
    return judge_server

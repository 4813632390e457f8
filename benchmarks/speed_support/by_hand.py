"""The same work as one would write it with pytest and litellm: one batch of calls, and a JSON file as the cache."""

import asyncio
import hashlib
import json
import os
from pathlib import Path

import pytest

REQUESTS = [json.loads(line) for line in Path("golden/sets/feed.jsonl").read_text().splitlines()]
CACHE = Path(".recjudge/by_hand.json")
RUBRIC = 'Is this post worth reading? Reply with JSON: {"reason": "…", "score": 0, 1 or 2}'


def key(request):
    return hashlib.sha256(json.dumps([RUBRIC, request["items"]]).encode()).hexdigest()


async def judge_all(requests):
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    import litellm

    places = asyncio.Semaphore(64)

    async def judge(request):
        messages = [{"role": "system", "content": RUBRIC}, {"role": "user", "content": json.dumps(request["items"])}]
        async with places:
            reply = await litellm.acompletion(
                model="openai/stand-in", api_base=os.environ["JUDGE_URL"], api_key="none", messages=messages
            )
        return key(request), json.loads(reply.choices[0].message.content)["score"]

    return dict(await asyncio.gather(*map(judge, requests)))


@pytest.fixture(scope="session")
def scores():
    known = json.loads(CACHE.read_text()) if CACHE.exists() else {}
    if missing := [request for request in REQUESTS if key(request) not in known]:
        known |= asyncio.run(judge_all(missing))
        CACHE.parent.mkdir(exist_ok=True)
        CACHE.write_text(json.dumps(known))
    return known


@pytest.mark.parametrize("case", REQUESTS, ids=[request["id"] for request in REQUESTS])
def test_floor(case, scores):
    assert scores[key(case)] >= 1

"""The same work with pydantic-evals' own LLM judge."""

import json
import os
from pathlib import Path

from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import LLMJudge

requests = [json.loads(line) for line in Path("golden/sets/feed.jsonl").read_text().splitlines()]
model = OpenAIChatModel("stand-in", provider=OpenAIProvider(base_url=os.environ["JUDGE_URL"], api_key="none"))
dataset = Dataset(
    name="feed",
    cases=[Case(name=request["id"], inputs=request) for request in requests],
    evaluators=[LLMJudge(rubric="The post is worth reading.", model=model)],
)


async def shown(request):
    return request["items"][0]


report = dataset.evaluate_sync(shown, max_concurrency=64, progress=False)
assert sum(case.assertions["LLMJudge"].value for case in report.cases) == len(requests)

"""Synthetic projects for the speed benchmark."""

import json
import random

CONFIG = """
[tool.pytest.ini_options]
[tool.recjudge]
judge = "direct"
[tool.recjudge.judges.direct]
model = "openai/stand-in"
api_base = "{url}"
concurrency = 64
[tool.recjudge.judges.litellm]
model = "openai/stand-in"
api_base = "{url}"
concurrency = 64
direct = false
"""
MARKED = """
import pytest
from pytest_recjudge import assert_scores

DIMENSIONS = {dimensions}
pytestmark = pytest.mark.recjudge("feed", dimensions=DIMENSIONS)
"""
FLOOR = "def test_floor(rec_result):\n    assert_scores(rec_result, dict.fromkeys(DIMENSIONS, 1))\n"
RECORD = "def test_record(rec_result, rec_snapshot):\n    assert rec_result == rec_snapshot\n"
EMPTY = "import pytest\n\n@pytest.mark.parametrize('n', range({count}))\ndef test_empty(n):\n    pass\n"
WORDS = ["trail", "camp", "stove", "river", "bread", "oven", "lens", "film", "chord", "piano", "train", "garden"]


def post(name):
    dice = random.Random(name)
    return {
        "id": name,
        "title": f"{' '.join(dice.sample(WORDS, 5))} {name}",
        "text": " ".join(dice.choices(WORDS, k=25)),
        "category": dice.choice(WORDS),
        "author": f"a{dice.randrange(500)}",
    }


def requests(count, items):
    """Each has its own user. Lists of several items draw on a catalogue of two posts for each request."""
    dice = random.Random(0)
    return [
        {
            "id": f"r{n:05}",
            "tags": ["chosen"] if n % (count // 10) == 0 else [],
            "time": "2026-05-01T09:00:00+08:00",
            "user": {
                "id": f"u{n}",
                "interests": [*dice.sample(WORDS, 2), f"hobby {n}"],
                "history": [{"id": f"h{n}-{k}", "title": " ".join(dice.sample(WORDS, 4))} for k in range(5)],
            },
            "items": [post(f"n{k}") for k in (dice.sample(range(2 * count), items) if items > 1 else [n])],
        }
        for n in range(count)
    ]


def write_set(folder, rows):
    (folder / "golden/sets").mkdir(parents=True, exist_ok=True)
    (folder / "golden/sets/feed.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def write_project(folder, url, rows, dimensions):
    write_set(folder, rows)
    marked = MARKED.format(dimensions=dimensions)
    (folder / "pyproject.toml").write_text(CONFIG.format(url=url))
    (folder / "test_floor.py").write_text(marked + FLOOR)
    (folder / "test_record.py").write_text(marked + RECORD)
    (folder / "test_empty.py").write_text(EMPTY.format(count=len(rows)))
    (folder / "test_one.py").write_text(EMPTY.format(count=1))
    return folder

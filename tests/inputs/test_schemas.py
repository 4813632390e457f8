import json
import runpy
import tomllib
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

CHECKOUT = Path(__file__).parents[2]


def validator(name):
    return Draft202012Validator(json.loads((CHECKOUT / "schemas" / f"{name}.schema.json").read_text(encoding="utf-8")))


def test_the_files_match_the_models():
    published = {path.name: json.loads(path.read_bytes()) for path in CHECKOUT.glob("schemas/*.json")}
    assert published == runpy.run_path(CHECKOUT / "schemas/generate.py")["schemas"](), "run: python schemas/generate.py"


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("request", {"id": 7, "time": "2026/5/1", "items": [{"id": "a"}]}, {"id": "r", "itmes": []}),
        ("set", {"requests": [{"id": "r"}]}, [{"items": []}]),
        ("config", {"judges": {"main": {"model": "openai/x"}}}, {"judges": {"main": {"api_key": "x"}}}),
        ("labels", {"levels": {"no": 0}}, {"levels": {"no": "zero"}}),
    ],
)
def test_an_editor_would_tell_good_from_bad(name, good, bad):
    assert validator(name).is_valid(good)
    assert not validator(name).is_valid(bad)


def test_the_built_in_rubrics_fit():
    paths = list(CHECKOUT.glob("pytest_recjudge/rubrics/*/*.toml"))
    assert len(paths) >= 14
    for path in paths:
        validator("rubric").validate(tomllib.loads(path.read_text(encoding="utf-8")))

"""Writes the JSON Schemas from the models: python schemas/generate.py"""

import json
from pathlib import Path

from pytest_recjudge._files.labels import LabelSettings
from pytest_recjudge._model.request import Request
from pytest_recjudge._model.rubric import Rubric
from pytest_recjudge._model.settings import Settings

DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def set_schema():
    request = Request.model_json_schema()
    definitions = {**request.pop("$defs"), "Request": request}
    requests = {"type": "array", "items": {"$ref": "#/$defs/Request"}, "minItems": 1}
    wrapped = {
        "type": "object",
        "properties": {"$schema": {"type": "string"}, "requests": requests},
        "required": ["requests"],
        "additionalProperties": False,
    }
    return {
        "title": "Set",
        "description": "A golden set as JSON or YAML.",
        "oneOf": [requests, wrapped],
        "$defs": definitions,
    }


def schemas():
    models = {"request": Request, "rubric": Rubric, "config": Settings, "labels": LabelSettings}
    found = {name: model.model_json_schema() for name, model in models.items()} | {"set": set_schema()}
    return {f"{name}.schema.json": DIALECT | schema for name, schema in found.items()}


if __name__ == "__main__":
    for name, schema in schemas().items():
        text = json.dumps(schema, indent=2, ensure_ascii=False) + "\n"
        Path(__file__).with_name(name).write_text(text, encoding="utf-8", newline="\n")

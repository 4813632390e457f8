import json
import random

import pytest

NOUNS = ["tent", "kettle", "bicycle", "violin", "lantern", "hammock", "teapot", "sandals", "compass", "blanket"]
PITCHES = ["Buy now with code SAVE", "Order today, huge discount", "Limited offer, shop now"]
PLAIN = ["How I mended my", "Ten years with a", "What I learnt from a"]


def post(number, pitch):
    rng = random.Random(number)
    title = f"{rng.choice(PITCHES if pitch else PLAIN)} {rng.choice(NOUNS)} {number}"
    return {"id": f"p{number}", "title": title}


def posts(start=0, stop=40):
    """A request for each post. Every other one is a pitch."""
    return [{"id": f"r{number}", "items": [post(number, number % 2 == 0)]} for number in range(start, stop)]


def label_rows(start=0, stop=40, rater="ann", source="human"):
    return [f"r{n},p{n},marketing,{rater},{0 if n % 2 == 0 else 2},{source}" for n in range(start, stop)]


@pytest.fixture
def shop(project, capsys):
    """Forty labelled posts. Its judges go by characters, so that no model is loaded."""

    def label(rows, extra=""):
        project.write("golden/labels/feed.csv", "\n".join([f"case,item,dimension,rater,score,source{extra}", *rows]))

    def train(*options, dimension="marketing", encoder="characters", status=0):
        capsys.readouterr()
        chosen = ["--encoder", encoder] if encoder else []
        assert project.cli("train", "feed", "--dimension", dimension, "--name", "small", *chosen, *options) == status
        printed = capsys.readouterr()
        if status:
            return printed.err
        return json.loads(printed.out) if "--json" in options else printed.out

    project.set(posts())
    project.label, project.train = label, train
    label(label_rows())
    return project

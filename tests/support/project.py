"""A user's project in a temporary folder, run by real pytest."""

import json
import textwrap

from pytest_recjudge._cli import main

HEADER = "import pytest\nfrom pytest_recjudge import *\n"


def toml_value(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {toml_value(inner)}" for key, inner in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)


def feed(requests=4, items=3):
    """Requests of distinct users, whose items are all distinct."""
    return [
        {
            "id": f"r{r}",
            "time": "2026-05-01T09:00:00+08:00",
            "user": {"id": f"u{r}", "interests": [f"hobby {r}"]},
            "items": [{"id": f"n{r}-{n}", "title": f"Post {r}-{n}", "category": f"c{n}"} for n in range(items)],
        }
        for r in range(requests)
    ]


class Project:
    def __init__(self, pytester):
        self.pytester = pytester
        self.root = pytester.path
        self.golden = self.root / "golden"
        self.configure()

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def configure(self, judges=None, **settings):
        """`judges` maps a name to its table."""
        tables = {"tool.recjudge": settings} | {f"tool.recjudge.judges.{n}": t for n, t in (judges or {}).items()}
        lines = ["[tool.pytest.ini_options]"]
        for name, table in tables.items():
            lines += [f"[{name}]", *(f"{key} = {toml_value(value)}" for key, value in table.items())]
        self.write("pyproject.toml", "\n".join(lines) + "\n")

    def use(self, server, settings=None, **judge):
        """Make the stand-in server the project's judge, `main`."""
        table = {"model": "openai/stand-in", "api_base": server.url, **judge}
        self.configure({"main": table}, judge="main", **(settings or {}))

    def set(self, requests, name="feed"):
        return self.write(
            f"golden/sets/{name}.jsonl", "".join(json.dumps(r, ensure_ascii=False) + "\n" for r in requests)
        )

    def rubric(self, name, levels=("Bad.", "Fair.", "Good."), **fields):
        fields = {"question": f"How is its {name}?", "scope": "item", "evidence": ["item.title"], **fields}
        lines = [f"{key} = {toml_value(value)}" for key, value in fields.items()]
        lines += ["[levels]", *(f"{score} = {toml_value(text)}" for score, text in enumerate(levels))]
        return self.write(f"golden/rubrics/{name}.toml", "\n".join(lines) + "\n")

    def tests(self, source, name="test_feed"):
        """A test module that already imports pytest and all of our public names."""
        return self.write(f"golden/{name}.py", HEADER + textwrap.dedent(source))

    def pytest(self, *args, subprocess=False):
        """In this process, which is several times quicker, unless the test needs a fresh one."""
        run = self.pytester.runpytest_subprocess if subprocess else self.pytester.runpytest_inprocess
        return run("-p", "no:cacheprovider", "-p", "no:asyncio", "-p", "no:hypothesispytest", "-p", "no:anyio", *args)

    def report(self, *args, **options):
        """The run's outcome, and its JSON report."""
        outcome = self.pytest("--recjudge-json=report.json", *args, **options)
        return outcome, json.loads((self.root / "report.json").read_text(encoding="utf-8"))

    def cli(self, *args):
        """The exit status of `recjudge`; its output is in capsys."""
        return main([str(argument) for argument in args])

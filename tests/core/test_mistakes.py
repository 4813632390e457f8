"""A mistake is reported with its place and remedy, before anything is paid for."""

import pytest

from tests.support.project import feed

pytestmark = pytest.mark.slow

RUBRIC = 'question = "Q?"\nscope = "item"\nevidence = ["item.title"]\n[levels]\n0 = "no"\n1 = "yes"\n'
MARKED = "@pytest.mark.recjudge({})\ndef test_it(rec_result):\n    pass\n"


@pytest.fixture
def project(project, judge_server):
    project.use(judge_server)
    project.set(feed())
    project.rubric("tone")
    project.tests(MARKED.format('"feed", dimensions=["tone"]'))
    project.tests(MARKED.format('"feed", dimensions=["diversity"]'), name="test_sound")
    yield project
    assert judge_server.calls == []


def refused(project, message, *args):
    outcome = project.pytest(*args)
    output = outcome.stdout.str() + outcome.stderr.str()
    assert outcome.ret in (pytest.ExitCode.INTERRUPTED, pytest.ExitCode.USAGE_ERROR)
    assert message in output
    assert "Traceback" not in output
    assert "pytest_recjudge/" not in output


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"id": "r0"}, "feed.jsonl:2: id: 'r0' is also on line 1"),
        (
            {"id": "r", "items": [{"id": "n", "titel": "x"}]},
            "feed.jsonl:2: items[0].titel: unknown key. Did you mean 'title'?",
        ),
        ({"items": []}, "feed.jsonl:2: id: this is required"),
    ],
)
def test_in_a_set(project, second, message):
    project.set([*feed(1), second])
    refused(project, message)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("scope", "scop", "tone.toml:2: scop: unknown key. Did you mean 'scope'?"),
        (
            "item.title",
            "item.titel",
            "tone.toml:3: evidence: 'item.titel' is not evidence that a judge may see. Did you",
        ),
        ("item.title", "behavior", "'behavior' is not evidence that a judge may see"),
        ('"item"', '"list"', "for a whole list write 'items.title'"),
        ('1 = "yes"', "", "tone.toml:4: levels"),
        ('1 = "yes"', 'guidance = "late"\n1 = "yes"', "move it above [levels]"),
        ("[levels]", 'rule = "nowhere:f"\n[levels]', "tone.toml:4: rule: importing nowhere raised"),
        ("[levels]", 'template = "$evidence"\n[levels]', "tone.toml:4: template: $evidence is not a field"),
        ('"Q?"', "Q?", "tone.toml: not valid TOML"),
    ],
)
def test_in_a_rubric(project, old, new, message):
    project.write("golden/rubrics/tone.toml", RUBRIC.replace(old, new))
    refused(project, message)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ('"fed", dimensions=["tone"]', "Did you mean 'feed'?"),
        ('"feed", dimensions=["diversty"]', "Did you mean 'diversity'?"),
        ('"feed"', "Name at least one"),
        ('"feed", dimension=["tone"]', "unexpected keyword argument 'dimension'"),
        ('"feed", ["tone"], judge="mian"', "Did you mean 'main'?"),
        ('"feed", ["tone"], tags=["vip"]', "No request of feed has the tag 'vip'"),
        ('"feed", ["tone"], recommender="rank"', "is not a function"),
    ],
)
def test_in_a_marker(project, arguments, message):
    project.tests(MARKED.format(arguments))
    refused(project, message)


def test_without_a_marker(project):
    project.tests("def test_it(rec_result):\n    pass\n")
    refused(project, "names no golden set")


@pytest.mark.parametrize(
    ("judge", "message"),
    [
        ({"concurency": 2}, "pyproject.toml:7: judges.main.concurency: unknown key. Did you mean 'concurrency'?"),
        ({"api_key": "sk-secret"}, "Did you mean 'api_key_env'?"),
        ({"api_key_env": "sk-secret"}, "never the key itself"),
        ({"params": {"api_key": "sk-secret"}}, "use api_key_env"),
    ],
)
def test_in_the_config(project, judge_server, capsys, judge, message):
    project.use(judge_server, **judge)
    refused(project, message)
    assert "sk-secret" not in "".join(capsys.readouterr())


def test_on_the_command_line(project):
    refused(project, "cannot name a version", "--recjudge-version=../v1")
    refused(project, "Did you mean 'main'?", "--recjudge-judge=mian")
    refused(project, "Give a number from 0 up", "--recjudge-max-cost=nan")

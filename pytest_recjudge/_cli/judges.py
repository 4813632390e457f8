"""`recjudge judges [NAME ...] [--check]`."""

import asyncio
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from .._dimensions.rubric import RubricDimension
from .._files.config import Config, load_config
from .._files.rubrics import rubric_paths
from .._judges.backend import Backend
from .._judges.chat import ChatBackend
from .._judges.checkup import Checkup, check_judge
from .._model.errors import InputError
from .._model.judge_settings import EMBEDDED, JudgeSettings
from .._model.ports import Question
from .._model.request import Request
from .._model.text import count, printable
from .._project.project import Project
from .._report.terminal import money
from .._scoring.report import Usage

_POST = {"title": "Pitching a tent", "text": "Peg the corners first.", "published_at": "2026-05-01T09:00:00Z"}
_SAMPLE = {
    "id": "check",
    "time": "2026-06-01T09:00:00Z",
    "query": "how to pitch a tent",
    "user": {"interests": ["camping"], "history": [{"id": "seen", "title": "Choosing a stove"}]},
    "items": [{"id": "tent", **_POST}, {"id": "bread", **_POST, "title": "Baking bread", "text": "Knead it well."}],
}
_FORMS = {"schema": "a JSON schema", "json": "JSON mode", "off": "none; the prompt alone asks for JSON"}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="JUDGE", help="default: every judge of this project")
    parser.add_argument("--check", action="store_true", help="make a small call to each, and say what works")


def run(args: Namespace) -> int:
    """1 where a judge that was checked cannot be used."""
    config = load_config()
    names = args.names or _own_judges(config)
    chosen = [config.judge(name) for name in names]
    usable = True
    with Project(config) as project:
        for name, settings in chosen:
            default = ", the default" if name == config.settings.judge else ""
            print(printable(f"{name} ({settings.model}){default}"), flush=True)
            if args.check:
                usable &= _check(project, name, settings)
    return 0 if usable else 1


def _own_judges(config: Config) -> list[str]:
    """The built-in one is left out where nothing uses it, since checking it would download its model."""
    tables = config.settings.judges
    used = {config.settings.judge, *tables, *(table.fallback for table in tables.values())}
    return [name for name in config.judges if name != EMBEDDED or name in used]


def _check(project: Project, name: str, settings: JudgeSettings) -> bool:
    try:
        backend = project.judge(name).caller.backend
    except InputError as error:
        _print("works", f"no: {error}")
        return False
    found = asyncio.run(check_judge(backend, settings, _sample_question(project, backend)))
    for label, finding in _findings(found, backend, settings):
        _print(label, finding)
    return not _is_broken(found, backend)


def _print(label: str, finding: str) -> None:
    print(printable(f"  {label:18} {finding}"))


def _sample_question(project: Project, backend: Backend) -> Question | None:
    """Of the first rubric that the judge takes. A rubric of the project's own may need evidence that is not here."""
    request = Request.model_validate(_SAMPLE)
    for name in ["relevance", *rubric_paths(project.config)]:
        dimension = project.dimension(name)
        if not isinstance(dimension, RubricDimension):
            continue
        for question in dimension.questions(request):
            if not backend.obstacle(question):
                return question
    return None


def _is_broken(found: Checkup, backend: Backend) -> bool:
    if found.problem is None:
        return False
    # A judge that is no LLM may serve some rubrics only, and the sample need not be of one.
    declined = found.problem.cause == "unsupported" and not found.problem.fatal
    return backend.abilities.prompted or not declined


def _findings(found: Checkup, backend: Backend, settings: JudgeSettings) -> Iterator[tuple[str, str]]:
    if _is_broken(found, backend):
        yield "works", f"no: {found.problem}"
    elif found.problem or not found.replies:
        yield "works", "it loads, but does not grade the sample question"
    else:
        yield "works", "yes"
    if not found.replies:
        return
    if isinstance(backend, ChatBackend):
        yield (
            "key",
            f"accepted, from {settings.api_key_env}" if settings.api_key_env else "none is named, and it answered",
        )
        yield "structured output", _FORMS[found.structured_output or "off"]
        yield "log-probabilities", "yes" if found.probabilities else "no"
        yield "pictures", "yes" if found.pictures else "no"
        yield "price", _price(backend)
    usage = Usage(backend.spec)
    for reply in found.replies:
        usage.spend(reply.spend.prompt_tokens, reply.spend.completion_tokens, reply.spend.cost)
    yield "latency", f"{found.seconds:.2f} s"
    yield "this check", f"{count(found.calls, 'call')}, cost {money(usage.cost)}"


def _price(backend: ChatBackend) -> str:
    price = backend.price()
    if price is None:
        return "unknown; a limit on cost needs price = { input = …, output = … }"
    return f"${price.input:g} in and ${price.output:g} out, for a million tokens"

"""The questions of a scan: given one by one, in a file, or by a domain pack."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field, ValidationError

from .._files.reading import explain, parse_toml, read_text, shown, toml_place
from .._files.tables import TABLE_SUFFIXES, open_table
from .._model.errors import InputError, suggest
from .._model.request import Record

_PACKS = Path(__file__).parent / "packs"


class Topic(Record):
    question: str = Field(pattern=r"\S")
    definition: str = Field(pattern=r"\S")
    exclusions: list[str] = Field(default_factory=list)


class Pack(Record):
    guidance: str = ""
    topics: dict[str, Topic] = Field(min_length=1)


@dataclass(frozen=True)
class Asked:
    """`guidance` is added to the rubric."""

    question: str
    guidance: str = ""


def read_pack(name: str) -> Pack:
    """A built-in pack by name, or a TOML file."""
    built_in = {path.stem: path for path in _PACKS.glob("*.toml")}
    if name not in built_in and not name.endswith(".toml"):
        raise InputError(f"There is no pack {name!r}. {suggest(name, built_in)} Or give the path of a .toml file.")
    text = read_text(path := built_in.get(name, Path(name)))
    try:
        return Pack.model_validate(parse_toml(path, text))
    except ValidationError as error:
        raise InputError(*explain(error, Pack, toml_place(path, text))) from None


def read_questions(path: Path) -> list[str]:
    """One a line, or the column `question` of a table."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        table = open_table(path, ["question", "questions", "query"])
        column = table.require("question", "questions", "query")
        found = [cells[column] for _, cells in table.rows()]
    elif path.suffix.lower() in (".txt", ".md", ""):
        found = [line for line in read_text(path).split("\n") if not line.lstrip().startswith("#")]
    else:
        raise InputError(
            f"{shown(path)}: give a .txt file with one question a line, or a table with a question column."
        )
    if not (questions := [question for question in found if question.strip()]):
        raise InputError(f"{shown(path)}: there are no questions in it. Write one a line.")
    return questions


def _guidance(pack: Pack, names: Sequence[str]) -> str:
    topics = [
        f"- {name}: {topic.definition.strip()}"
        + (f" Does not count: {'; '.join(topic.exclusions)}." if topic.exclusions else "")
        for name in names
        for topic in [pack.topics[name]]
    ]
    return "\n".join([pack.guidance.strip(), "Use these definitions where the question touches them:", *topics]).strip()


def to_ask(questions: Sequence[str], pack: Pack | None, topics: Sequence[str]) -> list[Asked]:
    """Without questions, those of the pack's topics, each with its own definition."""
    if not all(questions := list(dict.fromkeys(" ".join(question.split()) for question in questions))):
        raise InputError("A question is blank. Write it out.")
    if pack is None:
        if topics or not questions:
            raise InputError('Say what to look for: --question "…", --questions FILE, or --pack esg with any --topic.')
        return [Asked(question) for question in questions]
    if unknown := [name for name in topics if name not in pack.topics]:
        raise InputError(f"The pack has no topic {unknown[0]!r}. {suggest(unknown[0], pack.topics)}")
    names = list(dict.fromkeys(topics or pack.topics))
    if questions:
        return [Asked(question, _guidance(pack, names)) for question in questions]
    return [Asked(pack.topics[name].question, _guidance(pack, [name])) for name in names]

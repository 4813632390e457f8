"""The questions of a scan: given one by one, in a file, or by a domain pack."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from .._files.reading import parse_toml, read_text, toml_place, validated
from .._model.errors import InputError, suggest
from .._model.request import Record
from .._model.text import shown
from .._tables.opening import open_table
from .._tables.suffixes import TABLE_SUFFIXES

_PACKS = Path(__file__).parent / "packs"


class Topic(Record):
    question: str = Field(pattern=r"\S")
    definition: str = Field(pattern=r"\S")
    exclusions: list[str] = Field(default_factory=list)


class TopicPack(Record):
    guidance: str = ""
    topics: dict[str, Topic] = Field(min_length=1)


@dataclass(frozen=True)
class ScanQuestion:
    """`guidance` is added to the rubric. `definition` says in other words what the search should look for."""

    question: str
    guidance: str = ""
    definition: str = ""


def read_pack(name: str) -> TopicPack:
    """A built-in pack by name, or a TOML file."""
    built_in = {path.stem: path for path in _PACKS.glob("*.toml")}
    if name not in built_in and not name.endswith(".toml"):
        raise InputError(f"There is no pack {name!r}. {suggest(name, built_in)} Or give the path of a .toml file.")
    text = read_text(path := built_in.get(name, Path(name)))
    return validated(TopicPack, parse_toml(path, text), toml_place(path, text))


def read_questions(path: Path) -> list[ScanQuestion]:
    """One a line, or the column `question` of a table, which may have a `definition` beside it."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        found = _from_table(path)
    elif path.suffix.lower() in (".txt", ".md", ""):
        found = [ScanQuestion(line) for line in read_text(path).split("\n") if not line.lstrip().startswith("#")]
    else:
        raise InputError(
            f"{shown(path)}: give a .txt file with one question a line, or a table with a question column."
        )
    questions = [asked for asked in found if asked.question.strip()]
    if not questions:
        raise InputError(f"{shown(path)}: there are no questions in it. Write one a line.")
    return questions


def _from_table(path: Path) -> list[ScanQuestion]:
    table = open_table(path, ["question", "questions", "query"])
    question = table.require("question", "questions", "query")
    definition = table.find("definition", "definitions")
    if definition is None:
        return [ScanQuestion(cells[question]) for _, cells in table.rows()]
    return [ScanQuestion(cells[question], definition=cells[definition].strip()) for _, cells in table.rows()]


def _guidance(pack: TopicPack, names: Sequence[str]) -> str:
    lines = [pack.guidance.strip(), "Use these definitions where the question touches them:"]
    for name in names:
        topic = pack.topics[name]
        line = f"- {name}: {topic.definition.strip()}"
        if topic.exclusions:
            line += f" Does not count: {'; '.join(topic.exclusions)}."
        lines.append(line)
    return "\n".join(lines).strip()


def to_ask(questions: Sequence[ScanQuestion], pack: TopicPack | None, topics: Sequence[str]) -> list[ScanQuestion]:
    """Without questions, those of the pack's topics, each with its own definition."""
    definitions: dict[str, str] = {}
    for asked in questions:
        question = " ".join(asked.question.split())
        if not question:
            raise InputError("A question is blank. Write it out.")
        definitions[question] = definitions.get(question) or asked.definition
    if pack is None:
        if topics or not questions:
            raise InputError('Say what to look for: --question "…", --questions FILE, or --pack esg with any --topic.')
        return [_defined(question, definition, "") for question, definition in definitions.items()]
    unknown = [name for name in topics if name not in pack.topics]
    if unknown:
        raise InputError(f"The pack has no topic {unknown[0]!r}. {suggest(unknown[0], pack.topics)}")
    names = list(dict.fromkeys(topics or pack.topics))
    if questions:
        return [_defined(question, definition, _guidance(pack, names)) for question, definition in definitions.items()]
    return [
        ScanQuestion(pack.topics[name].question, _guidance(pack, [name]), pack.topics[name].definition)
        for name in names
    ]


def _defined(question: str, definition: str, guidance: str) -> ScanQuestion:
    if definition:
        guidance = f"{guidance}\n\nWhat the question means: {definition}".strip()
    return ScanQuestion(question, guidance, definition)

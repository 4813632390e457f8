"""Rubric files: the built-in ones and a project's own."""

from pathlib import Path
from typing import get_args

from .._dimensions.rubric import RubricDimension
from .._model.errors import InputError, suggest
from .._model.rubric import Language, Rubric
from .._model.text import shown
from .config import Config
from .functions import load_function
from .reading import parse_toml, read_text, toml_place, validated

_BUILT_IN = Path(__file__).parents[1] / "rubrics"


def built_in_rubrics(language: str) -> dict[str, Path]:
    return _rubrics_in(_BUILT_IN / language)


def rubric_paths(config: Config, language: str | None = None) -> dict[str, Path]:
    """By dimension. A project's file replaces the built-in one of its name."""
    return built_in_rubrics(language or config.settings.language) | _rubrics_in(config.golden / "rubrics")


def _rubrics_in(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.glob("[!.]*.toml"))}


def read_rubric(path: Path, config: Config) -> RubricDimension:
    text = read_text(path)
    place = toml_place(path, text)
    rubric = validated(Rubric, parse_toml(path, text), place)
    rule, features = (
        load_function(reference, config, f"{place([key])}: {key}", rubric.version) if reference else None
        for key, reference in (("rule", rubric.rule), ("features", rubric.features))
    )
    return RubricDimension(path.stem, rubric, rule, features)


def load_dimension(config: Config, name: str) -> RubricDimension:
    """'diversity:zh' picks a built-in rubric's language."""
    name, _, language = name.partition(":")
    if language and language not in get_args(Language):
        raise InputError(f"There are no built-in rubrics in {language!r}. {suggest(language, get_args(Language))}")
    paths = rubric_paths(config, language)
    if name not in paths:
        own = shown(config.golden / "rubrics" / f"{name}.toml")
        raise InputError(f"There is no dimension {name!r}, and no {own} to define it. {suggest(name, paths)}")
    return read_rubric(paths[name], config)

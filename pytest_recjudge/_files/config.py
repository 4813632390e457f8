"""Finding a project and reading its settings."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .._model.errors import InputError, suggest
from .._model.judge_settings import EMBEDDED, JudgeSettings
from .._model.settings import Settings
from .reading import Location, parse_toml, read_text, toml_place, validated


@dataclass(frozen=True)
class Config:
    """The settings, and the folder that their paths start from."""

    root: Path
    settings: Settings

    @property
    def golden(self) -> Path:
        return self.root / self.settings.golden

    @property
    def judges(self) -> dict[str, JudgeSettings]:
        """The embedded judge, those that `recjudge train` wrote, and those that have a table."""
        judges = {EMBEDDED: JudgeSettings(model=EMBEDDED)}
        for path in sorted(self.golden.glob("judges/[!.]*/judge.json")):
            folder = self.settings.golden / "judges" / path.parent.name
            judges[folder.name] = JudgeSettings(model=f"trained/{folder.as_posix()}")
        return judges | self.settings.judges

    def judge(self, name: str | None = None) -> tuple[str, JudgeSettings]:
        name = name or self.settings.judge
        judges = self.judges
        if name not in judges:
            raise InputError(
                f"pyproject.toml has no [tool.recjudge.judges.{name}] table, and `recjudge train` has written no "
                f"such judge. {suggest(name, judges)}"
            )
        return name, judges[name]


def load_config(start: Path | None = None, **overrides: str | None) -> Config:
    """From the nearest pyproject.toml at or above `start` that has our table; else the defaults, at `start`."""
    config = _nearest_config((start or Path.cwd()).resolve())
    given = {key: value for key, value in overrides.items() if value is not None}
    if not given:
        return config
    return _checked(config.root, {**dict(config.settings), **given}, lambda _: "on the command line")


def _nearest_config(start: Path) -> Config:
    for folder in (start, *start.parents):
        path = folder / "pyproject.toml"
        if not path.is_file():
            continue
        text = read_text(path)
        table = parse_toml(path, text).get("tool", {}).get("recjudge")
        if table is not None:
            return _checked(folder, table, toml_place(path, text, ("recjudge",)))
        # A project without our table does not borrow the settings of one that happens to hold it.
        if (folder / "golden").is_dir() or (folder / ".git").exists():
            return Config(folder, Settings())
    return Config(start, Settings())


def _checked(root: Path, table: object, place: Callable[[Location], str]) -> Config:
    config = Config(root, validated(Settings, table, place))
    known = config.judges
    fallbacks = [judge.fallback for judge in known.values() if judge.fallback]
    for name in [config.settings.judge, *fallbacks]:
        if name not in known:
            raise InputError(
                f"{place(())}: no [tool.recjudge.judges.{name}] table defines {name!r}. {suggest(name, known)}"
            )
    return config

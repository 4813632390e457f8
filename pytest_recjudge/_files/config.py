"""Finding a project and reading its settings."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from .._model.errors import InputError, suggest
from .._model.judge_settings import EMBEDDED, JudgeSettings
from .._model.settings import Settings
from .reading import explain, parse_toml, read_text, toml_place


@dataclass(frozen=True)
class Config:
    """The settings, and the folder that their paths start from."""

    root: Path
    settings: Settings

    @property
    def golden(self) -> Path:
        return self.root / self.settings.golden

    def judge(self, name: str | None = None) -> tuple[str, JudgeSettings]:
        name = name or self.settings.judge
        judges = {EMBEDDED: JudgeSettings(model=EMBEDDED), **self.settings.judges}
        if name not in judges:
            raise InputError(f"pyproject.toml has no [tool.recjudge.judges.{name}] table. {suggest(name, judges)}")
        return name, judges[name]


def load_config(start: Path | None = None, **overrides: str | None) -> Config:
    """From the nearest pyproject.toml at or above `start` that has our table; else the defaults, at `start`."""
    root = start = (start or Path.cwd()).resolve()
    settings = Settings()
    for folder in (start, *start.parents):
        path = folder / "pyproject.toml"
        if not path.is_file():
            continue
        text = read_text(path)
        table = parse_toml(path, text).get("tool", {}).get("recjudge")
        if table is not None:
            try:
                root, settings = folder, Settings.model_validate(table)
            except ValidationError as error:
                raise InputError(*explain(error, Settings, toml_place(path, text, ("recjudge",)))) from None
        # A project without our table does not borrow the settings of one that happens to hold it.
        if table is not None or (folder / "golden").is_dir() or (folder / ".git").exists():
            root = folder
            break
    if given := {key: value for key, value in overrides.items() if value is not None}:
        try:
            settings = Settings.model_validate({**dict(settings), **given})
        except ValidationError as error:
            raise InputError(*explain(error, Settings, lambda _: "on the command line")) from None
    return Config(root, settings)

"""The files of `recjudge init --ci`."""

import json
import os
import shlex
import sys
from pathlib import Path
from string import Template

from .._files.reading import parse_toml, read_text

SERVICES = ("github", "gitlab")
_STARTER = Path(__file__).with_name("starter")
_GITLAB_JOB = ".gitlab/recjudge.yml"


class _Pipeline(Template):
    # The shell and GitHub both use the dollar sign.
    delimiter = "%%"


def pipeline(service: str, root: Path, golden: Path) -> tuple[dict[Path, str], str]:
    """Each file's text, and what the user must still see to."""
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    install, run = _installer(root)
    tests = golden if any(golden.rglob("test_*.py")) else root
    text = _Pipeline(read_text(_STARTER / f"{service}.yml")).substitute(
        python=f"{sys.version_info.major}.{sys.version_info.minor}",
        folder=json.dumps(root.relative_to(top).as_posix(), ensure_ascii=False),
        install=install,
        run=run,
        tests=shlex.quote(Path(os.path.relpath(tests, root)).as_posix()),
    )
    advice = (
        f"The pipeline installs with `{install}`. That must bring in pytest-recjudge, by its git address or its path.\n"
        "It replays what you recorded, so commit a recording to your main branch first."
    )
    if service == "github":
        return {top / ".github/workflows/recjudge.yml": text}, advice
    main, include = top / ".gitlab-ci.yml", f"include:\n  - local: {_GITLAB_JOB}\n"
    if main.exists() and _GITLAB_JOB not in read_text(main):
        advice += f"\nIt does not run until you add this to {main.name}:\n{include}"
    return {top / _GITLAB_JOB: text, main: include}, advice


def _installer(root: Path) -> tuple[str, str]:
    """The command that installs the project's own requirements, and what then goes before a command."""
    if (root / "uv.lock").exists():
        return "pip install uv && uv sync --locked", "uv run "
    if (root / "poetry.lock").exists():
        return "pip install poetry && poetry install", "poetry run "
    names = [f"requirements{kind}.txt" for kind in ("", "-dev", "-test")]
    listed = [f"-r {name}" for name in names if (root / name).exists()]
    settings = root / "pyproject.toml"
    if not listed and "project" in parse_toml(settings, read_text(settings)):
        return "pip install -e .", ""
    return f"pip install {' '.join(listed) or '-r requirements.txt'}", ""

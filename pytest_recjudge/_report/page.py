"""One self-contained HTML page: a template, the styles and scripts that it names, and its data."""

import gzip
import json
from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path
from typing import Any

from .._model.text import count, number, printable

_HERE = Path(__file__).parent
# Browsers spend their time on the bytes of a page, so larger blocks are compressed and opened on demand.
_PLAIN_CHARACTERS = 200_000


def render_page(
    template: str,
    *,
    title: str,
    assets: Sequence[str | Path] = (),
    data: Mapping[str, Any] | Iterable[tuple[str, Any]] = (),
    package: Path = _HERE,
    **context: Any,
) -> str:
    """Render `template`, which extends "page.html".

    Templates and assets (.css and .js) are found in `package`'s templates/ and assets/, then in the shared ones.
    A script reads each entry of `data` with `await recjudge.load(name)`.
    """
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader([package / "templates", _HERE / "templates"]),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=number, counted=count)
    files = [_find(name, package) for name in ["page.css", "page.js", *assets]]
    scripts = [file.read_text(encoding="utf-8") for file in files if file.suffix == ".js"]
    return environment.get_template(template).render(
        title=title,
        page_styles=[file.read_text(encoding="utf-8") for file in files if file.suffix == ".css"],
        page_scripts=scripts,
        page_script_hashes=[b64encode(sha256(script.encode()).digest()).decode() for script in scripts],
        page_blocks=_blocks(data.items() if isinstance(data, Mapping) else data),
        **context,
    )


def _find(asset: str | Path, package: Path) -> Path:
    own = package / "assets" / asset
    return own if own.exists() else _HERE / "assets" / asset


def _visible(value: object) -> object:
    """Control characters are spelt out. Markup, a subclass of str, is ours and passes."""
    return "\n".join(map(printable, value.split("\n"))) if type(value) is str else value


def _blocks(data: Iterable[tuple[str, Any]]) -> list[tuple[str, str, str]]:
    """Each block's name, media type and text. One is compressed, on another core, while the next is made."""
    encode = json.JSONEncoder(allow_nan=False, check_circular=False, separators=(",", ":"), default=str).encode
    with ThreadPoolExecutor(1) as pool:
        packing = [(name, pool.submit(_pack, encode(value))) for name, value in data]
    return [(name, *packed.result()) for name, packed in packing]


def _pack(text: str) -> tuple[str, str]:
    """The result holds no '<', and so cannot end its element."""
    if len(text) <= _PLAIN_CHARACTERS:
        return "application/json", text.replace("<", "\\u003c")
    return "application/gzip", b64encode(gzip.compress(text.encode(), compresslevel=4, mtime=0)).decode()

"""Loads a rubric's rule or features, and fingerprints the source that it depends on."""

import ast
import sys
from collections.abc import Iterator
from importlib import import_module, invalidate_caches
from importlib.util import resolve_name
from pathlib import Path
from tokenize import open as open_source
from types import ModuleType

from .._model.calls import Function
from .._model.errors import InputError
from .._model.fingerprint import fingerprint
from .._model.secrets import blank_secrets
from ..rubrics._functions import VERSIONS as BUILT_IN_VERSIONS
from .config import Config


def import_function(reference: str, config: Config, place: str) -> tuple[ModuleType, str]:
    """The module and name behind 'module:function', which may be in the project's root or its golden folder."""
    module_name, _, name = reference.partition(":")
    if not module_name or not name.isidentifier():
        raise InputError(f"{place}: {reference!r} does not name a function. Write it as 'module:function'.")
    if module_name not in sys.modules:
        sys.path += [folder for folder in map(str, (config.root, config.golden)) if folder not in sys.path]
        invalidate_caches()
    try:
        module = import_module(module_name)
    except Exception as error:
        raise InputError(
            f"{place}: importing {module_name} raised {blank_secrets(repr(error))}. "
            "The module belongs in the project's root or its golden folder."
        ) from None
    if not callable(getattr(module, name, None)):
        raise InputError(f"{place}: {module_name} has no function {name!r}. Define it, or correct the name.")
    return module, name


def load_function(reference: str, config: Config, place: str, version: str | None = None) -> Function:
    """It is known by the `version` that is declared for it or, failing that, by its source."""
    module, name = import_function(reference, config, place)
    function = getattr(module, name)
    declared = BUILT_IN_VERSIONS.get(reference) or version
    if declared:
        return Function(function, declared)
    sources = _Sources(config.root)
    sources.add(module, name)
    return Function(function, fingerprint(sorted(sources.texts)))


class _Sources:
    """A function's own lines, and those of the project's helpers and constants that it uses.

    Text and not a syntax tree, whose form differs between versions of Python.
    """

    def __init__(self, root: Path) -> None:
        self.texts: set[str] = set()
        self._root = root
        self._seen: set[tuple[str, str | None]] = set()

    def add(self, module: ModuleType, name: str | None) -> None:
        """Without a name, the whole module."""
        file = getattr(module, "__file__", None) or ""
        if (file, name) in self._seen or not file.endswith(".py"):
            return
        self._seen.add((file, name))
        with open_source(file) as source:
            lines = source.read().split("\n")
        for statement in ast.parse("\n".join(lines)).body:
            if name is not None and {name, "*"}.isdisjoint(_bound_by(statement)):
                continue
            if not isinstance(statement, ast.Import | ast.ImportFrom):
                first = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])])
                self.texts.add("\n".join(lines[first - 1 : statement.end_lineno]))
            for node in ast.walk(statement):
                if isinstance(node, ast.Name):
                    self.add(module, node.id)
                elif isinstance(node, ast.Import | ast.ImportFrom) and node in _module_level(statement):
                    self._follow(module, node, name)

    def _follow(self, module: ModuleType, statement: ast.Import | ast.ImportFrom, name: str | None) -> None:
        for alias in statement.names:
            if alias.name != "*" and name not in (None, _alias_name(alias)):
                continue
            origin, member = alias.name, None
            if isinstance(statement, ast.ImportFrom):
                origin = resolve_name("." * statement.level + (statement.module or ""), module.__package__)
                origin, member = (
                    (whole, None) if (whole := f"{origin}.{alias.name}") in sys.modules else (origin, alias.name)
                )
            if origin in sys.modules and self._is_own(sys.modules[origin]):
                self.add(sys.modules[origin], name if member == "*" else member)

    def _is_own(self, module: ModuleType) -> bool:
        if module.__name__.partition(".")[0] == "pytest_recjudge":
            return module.__name__.startswith("pytest_recjudge.rubrics.")
        path = Path(getattr(module, "__file__", None) or "/")
        installed = "site-packages" in path.parts or module.__name__.partition(".")[0] in sys.stdlib_module_names
        return path.is_relative_to(self._root) and not installed


def _alias_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _module_level(statement: ast.stmt) -> list[ast.AST]:
    """An import inside a function may not have run yet, and a fingerprint must not depend on that."""
    return (
        []
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
        else list(ast.walk(statement))
    )


def _bound_by(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        yield statement.name
    for node in _module_level(statement):
        if isinstance(node, ast.alias):
            yield _alias_name(node)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.FunctionDef):
            yield node.name
        elif changed := _changed_in_place(node):
            yield changed


def _changed_in_place(node: ast.AST) -> str | None:
    """The WORDS of `WORDS["x"] = 1` or `WORDS.append("x")`."""
    match node:
        case ast.Subscript(ast.Name(name), _, ast.Store() | ast.Del()):
            return name
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "add" | "append" | "extend" | "update" | "remove"))):
            return name
    return None

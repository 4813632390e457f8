"""`recjudge migrate`: versions of format 1 into format 2. Nothing is judged."""

from argparse import ArgumentParser, Namespace

from .._files.config import load_config
from .._model.errors import InputError
from .._model.settings import GIT
from .._model.text import printable
from .._versions.upkeep import migrate
from .._versions.versions import list_versions


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("versions", nargs="*", metavar="VERSION", help="default: all")


def run(args: Namespace) -> int:
    golden = load_config().golden
    names = args.versions or list_versions(golden)
    if not names:
        print("No version is recorded.")
    for name in names:
        if name.startswith(GIT):
            raise InputError(f"{name} is in a commit, and is read there in either format. Name a version, such as v1.")
        outcome = "converted to format 2" if migrate(golden, name) else "already in format 2"
        print(printable(f"{name}: {outcome}"))
    return 0

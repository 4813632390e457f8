"""`recjudge migrate`: versions into the newest format. Nothing is judged."""

from argparse import ArgumentParser, Namespace

from .._files.config import load_config
from .._model.errors import InputError
from .._model.settings import GIT
from .._model.text import printable
from .._versions.damage import VERSION_FORMAT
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
            raise InputError(f"{name} is in a commit, and is read there in any format. Name a version, such as v1.")
        outcome = "converted to" if migrate(golden, name) else "already in"
        print(printable(f"{name}: {outcome} format {VERSION_FORMAT}"))
    return 0

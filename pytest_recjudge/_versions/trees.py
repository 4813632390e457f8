"""The files under `versions/`, on disk or in a commit. Paths are relative to that folder, with forward slashes."""

from pathlib import Path
from typing import Protocol

from .._model.errors import InputError
from .._model.text import shown


class Tree(Protocol):
    #: The project's folder on disk, also for a tree in a commit.
    golden: Path
    #: None on disk.
    commit: str | None

    def files(self, folder: str) -> list[str]:
        """The sorted names of the files in a folder, without hidden ones. A folder that is absent has none."""

    def folders(self, folder: str) -> list[str]: ...

    def read(self, path: str) -> bytes | None:
        """None where there is no such file."""

    def place(self, path: str) -> str:
        """The path as a message shows it."""


class DiskTree:
    def __init__(self, golden: Path) -> None:
        self.golden = golden
        self.commit: str | None = None
        self.root = golden / "versions"
        self._shown = shown(self.root)

    def files(self, folder: str) -> list[str]:
        return sorted(path.name for path in (self.root / folder).glob("[!.]*") if path.is_file())

    def folders(self, folder: str) -> list[str]:
        return sorted(path.name for path in (self.root / folder).glob("[!.]*/"))

    def read(self, path: str) -> bytes | None:
        try:
            return (self.root / path).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise InputError(f"{self.place(path)}: {error.strerror}. Check the path and its permissions.") from None

    def place(self, path: str) -> str:
        return f"{self._shown}/{path}"

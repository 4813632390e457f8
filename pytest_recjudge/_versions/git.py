"""`versions/` as it is at the merge base with a git ref."""

import io
import os
import subprocess
from collections import defaultdict
from pathlib import Path

from .._files.reading import shown
from .._model.errors import InputError
from .._model.settings import GIT
from .._model.text import one_line

_FETCH_ALL = "In GitHub Actions, give actions/checkout `fetch-depth: 0`."
# A hook sets these, and git would then take any folder for the top of the work tree.
_SET_BY_HOOKS = ("GIT_DIR", "GIT_WORK_TREE")


class GitTree:
    def __init__(self, golden: Path, ref: str) -> None:
        self.golden = golden
        self._ref = ref
        self.commit = self._merge_base()
        self._shown = f"{self.commit[:10]}:{shown(golden / 'versions')}"
        #: Folder to file name to object id.
        self._objects: dict[str, dict[str, str]] = defaultdict(dict)
        self._contents: dict[str, dict[str, bytes]] = {}
        listing = self._git("ls-tree", "-r", "-z", self.commit, "--", "versions/")
        for entry in os.fsdecode(listing).split("\0")[:-1]:
            about, path = entry.split("\t", 1)
            _, kind, object_id = about.split()
            folder, _, name = path.removeprefix("versions/").rpartition("/")
            if kind == "blob" and not name.startswith("."):
                self._objects[folder][name] = object_id

    def files(self, folder: str) -> list[str]:
        return sorted(self._objects.get(folder, ()))

    def folders(self, folder: str) -> list[str]:
        prefix = f"{folder}/" if folder else ""
        below = [path.removeprefix(prefix) for path in self._objects if path.startswith(prefix)]
        return sorted({path.partition("/")[0] for path in below if path})

    def read(self, path: str) -> bytes | None:
        folder, _, name = path.rpartition("/")
        if name not in self._objects.get(folder, ()):
            return None
        if folder not in self._contents:
            self._contents[folder] = self._read_folder(folder)
        return self._contents[folder][name]

    def place(self, path: str) -> str:
        return f"{self._shown}/{path}"

    def _read_folder(self, folder: str) -> dict[str, bytes]:
        """In one call, since a folder may hold thousands of files."""
        objects = self._objects[folder]
        asked = "".join(f"{object_id}\n" for object_id in objects.values())
        output = io.BytesIO(self._git("cat-file", "--batch", given=asked.encode()))
        contents = {}
        for name in objects:
            size = output.readline().split()[-1]
            if not size.isdigit():
                raise self._error(f"this clone lacks the file {folder}/{name}. Run `git fetch --refetch`.")
            contents[name] = output.read(int(size))
            output.readline()
        return contents

    def _merge_base(self) -> str:
        if self._git("rev-parse", "--is-shallow-repository").strip() == b"true":
            raise self._error(
                f"this clone is shallow, so its merge base cannot be known. Run `git fetch --unshallow`. {_FETCH_ALL}"
            )
        other = self._commit_of(self._ref)
        if other is None:
            raise self._error(f"git knows no ref {self._ref!r}. Check the name, or run `git fetch`. {_FETCH_ALL}")
        # In the middle of a merge the work tree already holds both sides, so the base is that of the merge to be.
        heads = filter(None, map(self._commit_of, ["HEAD", "MERGE_HEAD"]))
        found = self._run("merge-base", other, *heads)
        if found.returncode:
            raise self._error(f"HEAD shares no commit with {self._ref}. Name the branch that this one started from.")
        return found.stdout.decode().strip()

    def _commit_of(self, ref: str) -> str | None:
        found = self._run("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        return None if found.returncode else found.stdout.decode().strip()

    def _git(self, *arguments: str, given: bytes = b"") -> bytes:
        done = self._run(*arguments, given=given)
        if done.returncode:
            said = one_line(done.stderr.decode(errors="replace"), 300)
            raise self._error(f"git says “{said}”. Run this in a clone, or name a recorded version such as v1.")
        return done.stdout

    def _run(self, *arguments: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        environment = {name: value for name, value in os.environ.items() if name not in _SET_BY_HOOKS}
        command = ["git", "-C", str(self.golden), *arguments]
        try:
            return subprocess.run(command, input=given, capture_output=True, env=environment, check=False)
        except OSError as error:
            raise self._error(f"cannot run git: {error.strerror}. Install it, and put it on PATH.") from None

    def _error(self, message: str) -> InputError:
        return InputError(f"{GIT}{self._ref}: {message}")


def main_branch(folder: Path) -> str | None:
    """The branch that changes are most likely merged into. None outside a repository."""

    def answer(*arguments: str) -> str | None:
        try:
            done = subprocess.run(["git", "-C", str(folder), *arguments], capture_output=True, check=False)
        except OSError:
            return None
        return None if done.returncode else os.fsdecode(done.stdout).strip()

    for name in ("origin/HEAD", "origin/main", "origin/master", "main", "master"):
        if found := answer("rev-parse", "--verify", "--quiet", "--abbrev-ref", name):
            return found
    return answer("symbolic-ref", "--short", "HEAD")

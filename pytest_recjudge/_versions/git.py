"""All that is asked of git. Paths are relative to the project's `golden` folder."""

import io
import os
import subprocess
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .._model.errors import InputError
from .._model.settings import GIT
from .._model.text import one_line, shown

_FETCH_ALL = "In GitHub Actions, give actions/checkout `fetch-depth: 0`."
# A hook sets these, and git would then take any folder for the top of the work tree.
_SET_BY_HOOKS = ("GIT_DIR", "GIT_WORK_TREE")
_LFS_POINTER = b"version https://git-lfs"


class Commit(NamedTuple):
    hash: str
    #: The first, and None for a commit that has none in this clone.
    parent: str | None
    date: str
    subject: str
    #: The object id of each file that it added or changed.
    files: dict[str, str]


def short(commit: str) -> str:
    return commit[:10]


class Repository:
    """`ref` is what the user named, and begins every message."""

    def __init__(self, golden: Path, ref: str = "HEAD") -> None:
        self.golden = golden
        self.ref = ref

    def is_shallow(self) -> bool:
        return self._git("rev-parse", "--is-shallow-repository").strip() == b"true"

    def commit_of(self, ref: str) -> str | None:
        found = _run(self.golden, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        return None if found.returncode else found.stdout.decode().strip()

    def merge_base(self) -> str:
        is_shallow = self.is_shallow()
        other = self.commit_of(self.ref)
        if other is None:
            raise self._error(f"git knows no ref {self.ref!r}. Check the name, or run `git fetch`. {_FETCH_ALL}")
        # In the middle of a merge the work tree already holds both sides, so the base is that of the merge to be.
        heads = filter(None, map(self.commit_of, ["HEAD", "MERGE_HEAD"]))
        found = _run(self.golden, "merge-base", other, *heads)
        if found.returncode and is_shallow:
            raise self._error(f"this shallow clone lacks the merge base. Run `git fetch --unshallow`. {_FETCH_ALL}")
        if found.returncode:
            raise self._error(f"HEAD shares no commit with {self.ref}. Name the branch that this one started from.")
        return found.stdout.decode().strip()

    def files_at(self, commit: str, folder: str) -> dict[str, str]:
        """The object id of each file below a folder, by its path."""
        files = {}
        for entry in os.fsdecode(self._git("ls-tree", "-r", "-z", commit, "--", f"{folder}/")).split("\0")[:-1]:
            about, path = entry.split("\t", 1)
            _, kind, object_id = about.split()
            if kind == "blob":
                files[path] = object_id
        return files

    def read(self, objects: Sequence[str]) -> list[bytes]:
        """In one call, since there may be thousands."""
        asked = "".join(f"{object_id}\n" for object_id in objects)
        output = io.BytesIO(self._git("cat-file", "--batch", given=asked.encode()))
        contents = []
        for object_id in objects:
            size = output.readline().split()[-1]
            if not size.isdigit():
                raise self._error(f"this clone lacks the object {object_id}. Run `git fetch --refetch`.")
            content = output.read(int(size))
            output.readline()
            if content.startswith(_LFS_POINTER):
                content = self._git("lfs", "smudge", given=content)
            contents.append(content)
        return contents

    def log(self, start: str, paths: Sequence[str]) -> list[Commit]:
        """The commits that changed these paths, newest first. A merge counts as one change."""
        options = ["--first-parent", "-m", "--root", "--raw", "--no-abbrev", "--no-renames", "--relative"]
        options += ["--no-show-signature", "--no-follow", "--no-color", "--format=%x00%H%n%P%n%cs%n%s"]
        output = self._git("log", *options, start, "--", *paths).decode(errors="replace")
        commits = []
        for entry in output.split("\0")[1:]:
            commit, parents, date, subject, *changes = entry.split("\n")
            files = {}
            for change in filter(None, changes):
                about, path = change.split("\t", 1)
                *_, object_id, status = about.split()
                if status != "D":
                    files[path] = object_id
            commits.append(Commit(commit, parents.partition(" ")[0] or None, date, subject, files))
        return commits

    def _git(self, *arguments: str, given: bytes = b"") -> bytes:
        done = _run(self.golden, *arguments, given=given)
        if done.returncode:
            raise self._error(f"git says “{_said(done)}”. Run this in a clone, or name a recorded version such as v1.")
        return done.stdout

    def _error(self, message: str) -> InputError:
        return InputError(f"{GIT}{self.ref}: {message}")


class GitTree:
    """`versions/` as it is in a commit."""

    def __init__(self, repository: Repository, commit: str) -> None:
        self.golden = repository.golden
        self.commit: str | None = commit
        self._repository = repository
        self._shown = f"{short(commit)}:{shown(self.golden / 'versions')}"
        #: Folder to file name to object id.
        self._objects: dict[str, dict[str, str]] = defaultdict(dict)
        self._contents: dict[str, dict[str, bytes]] = {}
        for path, object_id in repository.files_at(commit, "versions").items():
            folder, _, name = path.removeprefix("versions/").rpartition("/")
            if not name.startswith("."):
                self._objects[folder][name] = object_id

    def files(self, folder: str) -> list[str]:
        return sorted(self._objects.get(folder, ()))

    def folders(self, folder: str) -> list[str]:
        prefix = f"{folder}/" if folder else ""
        below = [path.removeprefix(prefix) for path in self._objects if path.startswith(prefix)]
        return sorted({path.partition("/")[0] for path in below if path})

    def read(self, path: str) -> bytes | None:
        folder, _, name = path.rpartition("/")
        objects = self._objects.get(folder, {})
        if name not in objects:
            return None
        if folder not in self._contents:
            self._contents[folder] = dict(zip(objects, self._repository.read(list(objects.values())), strict=True))
        return self._contents[folder][name]

    def place(self, path: str) -> str:
        return f"{self._shown}/{path}"


def _run(folder: Path, *arguments: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    environment = {name: value for name, value in os.environ.items() if name not in _SET_BY_HOOKS}
    command = ["git", "-C", str(folder), "-c", "core.quotePath=false", *arguments]
    try:
        return subprocess.run(command, input=given, capture_output=True, env=environment, check=False)
    except OSError as error:
        raise InputError(f"Cannot run git: {error.strerror}. Install it, and put it on PATH.") from None


def _said(done: subprocess.CompletedProcess[bytes]) -> str:
    return one_line(done.stderr.decode(errors="replace"), 300)


def top_folder(folder: Path) -> Path | None:
    """Of the repository that holds this folder, if any does."""
    folder = folder.resolve()
    return next((above for above in (folder, *folder.parents) if (above / ".git").exists()), None)


def keeps_out(golden: Path, path: Path) -> bool | None:
    """Whether the project's repository ignores this file or folder, or does not hold it. None with no repository."""
    top = top_folder(golden)
    if top is None:
        return None
    path = path.resolve()
    if top_folder(path) != top:
        return True
    # Hidden files and a job's markers, such as _SUCCESS, are no part of a set.
    files = path.rglob("[!._]*") if path.is_dir() else [path]
    names = b"".join(os.fsencode(file) + b"\0" for file in files)
    done = _run(top, "check-ignore", "-z", "--stdin", given=names)
    if done.returncode > 1:
        raise InputError(f"{shown(path)}: git cannot tell whether it ignores this set, and says “{_said(done)}”.")
    return done.returncode == 0


def main_branch(folder: Path) -> str | None:
    """The branch that changes are most likely merged into. None outside a repository."""
    names = ("origin/HEAD", "origin/main", "origin/master", "main", "master")
    questions = [("rev-parse", "--verify", "--quiet", "--abbrev-ref", name) for name in names]
    for question in [*questions, ("symbolic-ref", "--short", "HEAD")]:
        try:
            done = _run(folder, *question)
        except InputError:
            return None
        if done.returncode == 0:
            return os.fsdecode(done.stdout).strip()
    return None

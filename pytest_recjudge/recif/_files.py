"""The benchmark's files: generations, results folders and the map from semantic ids to item ids."""

from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from .._model.errors import InputError, suggest
from .._model.text import one_line, shown
from ._streaming import check_ended, reading

RANKING_TASKS = ("video", "ad", "product", "interactive", "label_cond")
JUDGED_TASKS = ("item_understand", "rec_reason")
TASKS = (*RANKING_TASKS, "label_pred", *JUDGED_TASKS)
_PATTERN = "*_generated.json"
_BLOCK = 2**20


def check_task(name: str) -> str:
    if name not in TASKS:
        raise InputError(f"RecIF-Bench has no task {name!r}. {suggest(str(name), TASKS)}")
    return name


def task_of(path: Path) -> str | None:
    """What the file says, or failing that the name of its folder if that is a task's."""
    with reading(path) as cursor:
        for key in cursor.members():
            if key == "samples":
                for _ in cursor.members():
                    cursor.value()
            elif (value := cursor.value()) and key == "task_name":
                return str(value)
    return folder if (folder := path.resolve().parent.name) in TASKS else None


def find_generations(
    path: Path, task: str | None = None, passed_over: Callable[[Path], None] = lambda file: None
) -> dict[str, Path]:
    """One file for each task at or below `path`, or for `task` alone. A folder may hold other benchmarks' files."""
    if not path.is_dir():
        if (name := task_of(path) or task) is None:
            raise InputError(f"{shown(path)}: it has no task_name. Add one, or name the task (--task).")
        if name != (task or name) or name not in TASKS:
            remedy = f"Give the file of {task}." if task else suggest(name, TASKS)
            raise InputError(f"{shown(path)}: it holds the task {name!r}. {remedy}")
        return {name: path}
    wanted = [task] if task else TASKS
    found: dict[str, Path] = {}
    for file in sorted(path.glob(f"**/{_PATTERN}")):
        # Hidden files are copies: an editor's checkpoints, or the resource forks in an archive from macOS.
        hidden = any(part.startswith(".") for part in file.relative_to(path).parts)
        if hidden or (file.parent.name in TASKS and file.parent.name not in wanted):
            continue
        if (name := task_of(file)) is None or name not in TASKS:
            passed_over(file)
        elif name in wanted and found.setdefault(name, file) != file:
            raise InputError(
                f"{shown(found[name])} and {shown(file)} both hold {name}. Give one model's folder, or one file."
            )
    if not found:
        raise InputError(
            f"{shown(path)}: there is no {_PATTERN} file of {task or 'a RecIF-Bench task'} in or below this folder. "
            "Give a results folder."
        )
    return {name: found[name] for name in TASKS if name in found}


def samples(path: Path) -> Iterator[tuple[str, Any]]:
    """Each sample's id and whatever stands under it."""
    seen: set[str] = set()
    with reading(path) as cursor:
        for key in cursor.members():
            if key != "samples":
                cursor.value()
                continue
            for name in cursor.members():
                if not name or name in seen:
                    raise InputError(f"{cursor.place}: the sample id {name!r} is empty or used twice. Make ids unique.")
                seen.add(name)
                yield name, cursor.value()
        check_ended(cursor)
    if not seen:
        raise InputError(f'{shown(path)}: there is nothing under "samples". Give a <split>_generated.json file.')


@dataclass(frozen=True, eq=False)
class IdMap:
    """A semantic id's number to the one item that it stands for."""

    items: Mapping[int, str]
    fingerprint: str


def id_map_name(task: str) -> str:
    return "sid2iid.json" if task == "product" else "sid2pid.json"


def find_id_map(task: str, generations: Path, given: Path | None) -> Path | None:
    """Unless given, it is looked for beside the generations and in the two folders above."""
    name = id_map_name(task)
    if given is None:
        return next((folder / name for folder in generations.resolve().parents[:3] if (folder / name).is_file()), None)
    if not given.exists():
        raise InputError(f"{shown(given)}: there is no such id map. Check the path.")
    if given.is_file() and given.name not in map(id_map_name, RANKING_TASKS):
        return given
    # The other kind of map would turn every hit into a miss, so the task's own is taken from beside it.
    own = (given if given.is_dir() else given.parent) / name
    return own if own.is_file() else None


def read_id_map(path: Path) -> IdMap:
    status = path.stat()
    return _read_id_map(path, (status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=2)
def _read_id_map(path: Path, stamp: tuple[int, int]) -> IdMap:
    items = {}
    with reading(path) as cursor:
        for key in cursor.members():
            candidates = cursor.value()
            try:
                if candidates != []:
                    # Of equals, max() takes the first, so ties break the same way on every run.
                    best = max(candidates, key=lambda one: float(one["count_after_downsample"]))
                    items[int(key)] = item_id(best["pid"] if "pid" in best else best["iid"])
            except (ValueError, TypeError, KeyError, OverflowError):
                raise InputError(
                    f"{cursor.place}: the entry {one_line(key, 40)!r} is not a semantic id's number with a list of "
                    '{"pid" or "iid", "count_after_downsample"}. Give the benchmark\'s sid2pid.json or sid2iid.json.'
                ) from None
        check_ended(cursor)
    if not items:
        raise InputError(f"{shown(path)}: the map is empty. Give the benchmark's sid2pid.json or sid2iid.json.")
    return IdMap(items, text_digest(path)[:16])


def text_digest(path: Path) -> str:
    """SHA-256 of the bytes, less the CRLF and the byte-order mark that a Windows checkout or editor may add."""
    digest = sha256()
    # Latin-1 gives every byte back as it was, and text mode makes the line ends LF.
    with path.open(encoding="latin-1") as file:
        block = file.read(_BLOCK).removeprefix(BOM_UTF8.decode("latin-1"))
        while block:
            digest.update(block.encode("latin-1"))
            block = file.read(_BLOCK)
    return digest.hexdigest()


def item_id(value: object) -> str:
    """One spelling for 7, 7.0 and "7". Raises ValueError for what is no id."""
    if type(value) is int or (type(value) is float and value.is_integer() and abs(value) < 2**53):
        return str(int(value))
    if isinstance(value, str) and value.strip():
        return value.strip()
    raise ValueError(value)

"""Converts versions of earlier formats, and removes from the store what no version needs."""

from dataclasses import dataclass, field
from pathlib import Path

from .._files.writing import write_bytes
from .._model.errors import InputError
from .damage import VERSION_FORMAT
from .draft import Draft, remove_files, writing_lock
from .inspection import inspect_versions
from .listed import ListedVersion
from .store import PartStore
from .trees import DiskTree
from .versions import find_version, list_versions, open_version


def migrate(golden: Path, name: str) -> bool:
    """Whether the version had to be converted."""
    with writing_lock(golden):
        draft = Draft(DiskTree(golden), name, old := open_version(golden, name))
        listings = filter(None, map(draft.version.listing, draft.version.sets()))
        outdated = [listing.set for listing in listings if listing.format < VERSION_FORMAT]
        for set_name in outdated:
            draft.upgrade(set_name)
        draft.save()
    return bool(outdated) or old.manifest.format < VERSION_FORMAT


@dataclass
class Pruning:
    """What pruning would do. Make and apply it under `writing_lock`."""

    tree: DiskTree
    store: PartStore
    #: Each pack to remove, with the number of its parts that no version needs and the number of all.
    packs: dict[str, tuple[int, int]] = field(default_factory=dict)
    #: The needed parts of those packs, which go into new ones.
    moved: list[str] = field(default_factory=list)
    #: Files of writes that were cut short, and spoiled packs.
    leftovers: list[str] = field(default_factory=list)

    def apply(self) -> None:
        self.store.added = {name: self.store.text(name) for name in self.moved}
        packs = dict(self.store.new_packs())
        for path, content in packs.items():
            write_bytes(self.tree.root / path, content)
        remove_files(self.tree, [path for path in [*self.packs, *self.leftovers] if path not in packs])


def plan_pruning(golden: Path) -> Pruning:
    if problems := inspect_versions(golden).problems:
        raise InputError(*problems, "Nothing was pruned, since what a damaged version needs cannot be known.")
    tree = DiskTree(golden)
    plan = Pruning(tree, PartStore(tree))
    needed: set[str] = set()
    for name in list_versions(golden):
        version = find_version(tree, name)
        if isinstance(version, ListedVersion):
            needed |= version.parts()

    moved: dict[str, None] = {}
    for pack in plan.store.packs:
        if unneeded := sum(name not in needed for name in pack.names):
            plan.packs[pack.path] = unneeded, len(pack.names)
            # Also those that a pack which stays has too, since another branch may prune that one.
            moved.update(dict.fromkeys(name for name in pack.names if name in needed))
    plan.moved = list(moved)
    plan.leftovers += plan.store.spoiled
    plan.leftovers += [path.relative_to(tree.root).as_posix() for path in sorted(tree.root.rglob(".*.tmp"))]
    return plan

"""Puts a trained judge in its folder. The judge that it replaces stays whole until all of the new one is on disk."""

import shutil
from contextlib import ExitStack
from pathlib import Path
from uuid import uuid4

from .._judges.embedded.folders import content_fingerprint
from .._judges.trained.cross_encoder import CrossEncoder
from .._judges.trained.stored import JUDGE_FILE, TUNED_FOLDER, StoredJudge
from .._model.errors import InputError
from .._model.text import one_line, shown


def save_judge(folder: Path, judge: StoredJudge, tuned: CrossEncoder | None) -> StoredJudge:
    """Gives the judge as it was saved, with the fingerprint of its tuned model."""
    draft = folder.with_name(f".{folder.name}-{uuid4().hex}.tmp")
    try:
        draft.mkdir(parents=True)
        if tuned:
            tuned.save(draft / TUNED_FOLDER)
            judge = judge.model_copy(update={"tuned_content": content_fingerprint(draft / TUNED_FOLDER)})
        text = judge.model_dump_json(indent=1, exclude_none=True) + "\n"
        (draft / JUDGE_FILE).write_bytes(text.encode())
        _move_in(draft, folder)
    except Exception as error:
        # The writers of weights and of vocabularies have errors of their own.
        raise InputError(
            f"{shown(folder)}: cannot write the judge ({one_line(str(error), 200)}), so nothing was replaced. "
            "Check the path and the disk."
        ) from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return judge


def _move_in(draft: Path, folder: Path) -> None:
    """By renaming alone, which needs no space. Other files in the folder stay."""
    folder.mkdir(exist_ok=True)
    weights, new_weights = folder / TUNED_FOLDER, draft / TUNED_FOLDER
    old_weights = draft.with_suffix(".old")
    with ExitStack() as undo:
        for source, target in [(weights, old_weights), (new_weights, weights)]:
            if source.exists():
                source.rename(target)
                undo.callback(target.rename, source)
        (draft / JUDGE_FILE).replace(folder / JUDGE_FILE)
        undo.pop_all()
    shutil.rmtree(old_weights, ignore_errors=True)

"""A trained judge on disk: `judge.json`, and beside it the folder of a tuned cross-encoder if it has one."""

import json
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from ..._model.errors import InputError
from ..._model.growth import check_format
from ..._model.text import one_line

#: It covers how inputs are described, too: weights that were learnt on other features mean nothing.
FORMAT = 1
JUDGE_FILE = "judge.json"
TUNED_FOLDER = "cross-encoder"
#: The encoder that needs no model.
CHARACTERS = "characters"


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="ignore", allow_inf_nan=False, defer_build=True)


class StoredHead(_Stored):
    """A `Head`. Its arrays are little-endian 32-bit floats in base64."""

    measures: list[str]
    levels: list[int]
    cuts: list[float]
    intercept: float
    arrays: dict[str, str]


class StoredJudge(_Stored):
    format: int = FORMAT
    dimension: str
    #: The fingerprint of the one rubric that it answers.
    rubric: str
    #: In words that follow 'trained on', such as '540 labels by people'.
    trained_on: str
    #: The fingerprint of the judge whose scores it learnt. None where it learnt labels.
    teacher: str | None = None
    encoder: str
    #: Fingerprints of an encoder that lies in a folder, and of the tuned cross-encoder.
    encoder_content: str | None = None
    tuned_content: str | None = None
    #: An input that is less familiar than this is warned of.
    least_familiar: float
    head: StoredHead
    #: Fingerprints of the inputs that it learnt from.
    inputs: list[str]


def read_judge(folder: Path) -> StoredJudge:
    path = folder / JUDGE_FILE
    try:
        data = json.loads(path.read_bytes())
        check_format(data["format"], FORMAT, str(path))
        return StoredJudge.model_validate(data)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. `recjudge train` writes this file.") from None
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(damaged(folder, error)) from None


def damaged(folder: Path, error: Exception) -> str:
    return (
        f"{folder / JUDGE_FILE}: the file is damaged ({one_line(str(error), 120)}). "
        "Restore it from version control, or train the judge again."
    )

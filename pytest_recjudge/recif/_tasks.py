"""A task's generations as a set, which the marker and `evaluate` take."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from .._dimensions.dimension import Dimension
from .._model.errors import InputError, suggest
from .._model.request import Request
from .._project.project import Project
from ._bertscore import BertScore
from ._files import RANKING_TASKS, check_task, find_generations, find_id_map, read_id_map
from ._local import LabelAuc, Selection, ranking_metrics
from ._prompts import load_prompts
from ._reason import Reasoning
from ._samples import read_requests
from ._understanding import understanding_metrics

DEFAULT_K = (1, 32)
DEFAULT_BERTSCORE = "bert-base-chinese"
DEFAULT_LAYER = 9


@dataclass(frozen=True)
class Task:
    """Nothing is read until it is evaluated. Relative paths start from the project's folder."""

    task: str
    path: Path
    k: Sequence[int]
    selection: Selection
    id_map: Path | None
    prompts: Path | None
    bertscore: str | None
    bertscore_layer: int

    @property
    def name(self) -> str:
        return f"recif-{self.task}"

    @property
    def label(self) -> str | None:
        """The model's folder, as in `candidate/video/test_generated.json`."""
        parts = self.path.parent.parts if self.path.name.endswith("_generated.json") else self.path.parts
        return next((part for part in reversed(parts) if part != self.task), None)

    def requests(self, project: Project) -> Sequence[Request]:
        return read_requests(self._file(project), self.task, logprobs=self.selection == "top_k_by_logprobs")

    def dimensions(self, project: Project) -> Sequence[Dimension]:
        root = project.config.root
        if self.task in RANKING_TASKS:
            id_map = find_id_map(self.task, self._file(project), self.id_map and root / self.id_map)
            return ranking_metrics(self.k, self.selection, read_id_map(id_map) if id_map else None)
        if self.task == "label_pred":
            return [LabelAuc()]
        prompts = load_prompts(self.prompts and root / self.prompts)
        if self.task == "rec_reason":
            return [Reasoning(prompts["rec_reason"])]
        scorer = BertScore(project, self.bertscore, self.bertscore_layer) if self.bertscore else None
        return understanding_metrics(prompts, scorer)

    def _file(self, project: Project) -> Path:
        return find_generations(project.config.root / self.path, self.task)[self.task]


def task(
    name: str,
    path: str | Path,
    *,
    k: int | Iterable[int] = DEFAULT_K,
    selection: Selection = "first_k",
    id_map: str | Path | None = None,
    prompts: str | Path | None = None,
    bertscore: str | Path | None = DEFAULT_BERTSCORE,
    bertscore_layer: int = DEFAULT_LAYER,
) -> Task:
    """One task of RecIF-Bench, for `pytest.mark.recjudge` or `evaluate`. Options of other tasks are ignored.

    Args:
        name: One of `TASKS`.
        path: A generations file, or one model's results folder.
        k: The depths of the ranking metrics.
        selection: How the k are chosen: as they stand, or by log-probability without repeats.
        id_map: `sid2pid.json`, `sid2iid.json` or their folder. Left out: looked for near the generations.
        prompts: A folder with your own `extract.txt`, `match.txt` or `rec_reason.txt`.
        bertscore: A name on the hub, with an optional `@revision`, or a folder. None leaves out its two figures.
        bertscore_layer: The layer whose embeddings are compared.
    """
    depths = list(k) if isinstance(k, Iterable) else [k]
    if not depths or any(type(depth) is not int or depth < 1 for depth in depths):
        raise InputError(f"k is {k!r}. Give whole numbers from 1, such as (1, 32).")
    if selection not in get_args(Selection):
        raise InputError(f"There is no selection {selection!r}. {suggest(str(selection), get_args(Selection))}")
    if type(bertscore_layer) is not int or bertscore_layer < 1:
        raise InputError(f"bertscore_layer is {bertscore_layer!r}. Give a whole number from 1, such as 9.")
    return Task(
        task=check_task(name),
        path=Path(path),
        k=sorted(set(depths)),
        selection=selection,
        id_map=Path(id_map) if id_map else None,
        prompts=Path(prompts) if prompts else None,
        bertscore=str(bertscore) if bertscore else None,
        bertscore_layer=bertscore_layer,
    )

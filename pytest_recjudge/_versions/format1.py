"""Reads format 1: `<set>/<case>.json` for each request, and `answers.json`."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from .._files.sets import read_set, set_files
from .._model.errors import InputError
from .._model.ports import Value
from .._model.request import Request
from .._scoring.run import Result
from .._scoring.stored import SharedItems, natural_order, result_from_json, scores_from_json
from .damage import Damaged, has_conflict
from .lines import Line
from .version import Version, file_name

_ANSWERS = "answers.json"


class Format1(Version):
    @cached_property
    def _shared(self) -> SharedItems:
        return SharedItems()

    @cached_property
    def _lines(self) -> dict[str, dict[str, Line]]:
        return {}

    def sets(self) -> list[str]:
        names = []
        for folder in self.tree.folders(self.folder):
            stored = (data for path in self._paths_in(folder) for data in self._parse(path))
            if first := next(stored, None):
                names.append(str(first.get("set")))
        return sorted(names)

    def results(self, set_name: str, beside: Sequence[Request] = ()) -> list[Result]:
        results = map(self._result_at, self._paths_in(file_name(set_name)))
        return sorted(filter(None, results), key=lambda result: natural_order(result.request.id))

    def result(self, set_name: str, case: str) -> Result | None:
        return self._result_at(self._case_path(set_name, case))

    def lines(self, set_name: str) -> Mapping[str, Line]:
        if set_name not in self._lines:
            results = self.results(set_name)
            self._lines[set_name] = {result.request.id: Line.of(result, record="own file") for result in results}
        return self._lines[set_name]

    def unrecorded(self, set_name: str) -> dict[str, Sequence[str]]:
        """This format does not say. Only after a kill can the set's other requests be told from ones added since."""
        set_paths = [path for path in set_files(self.tree.golden) if path.stem == set_name]
        if not set_paths or not self._lacks_its_last_step():
            return {}
        held = set(self._paths_in(file_name(set_name)))
        dimensions = sorted({evaluator.dimension.name for evaluator in self.manifest.evaluators.values()})
        cases = [request.id for request in read_set(set_paths[0])]
        return {case: dimensions for case in cases if self._case_path(set_name, case) not in held}

    def case_answers(self, set_name: str, case: str) -> dict[str, Value]:
        return self._answers_at(self._case_path(set_name, case))

    def recorded_answers(self) -> dict[str, Value]:
        answers = {}
        for path in self._case_paths():
            answers.update(self._answers_at(path))
        return answers

    def other_answers(self) -> dict[str, Value]:
        answers: dict[str, Value] = {}
        path = f"{self.folder}/{_ANSWERS}"
        for data in self._parse(path):
            with self.faults.reading(self.tree.place(path)):
                answers.update({key: dict(answer) for key, answer in data["answers"].items()})
        return answers

    def own_files(self) -> list[str]:
        others = [f"{self.folder}/{name}" for name in self.tree.files(self.folder) if name == _ANSWERS]
        return self._case_paths() + others

    def check_convertible(self, covered: Mapping[str, Collection[str]]) -> None:
        replaced = {self._case_path(set_name, case) for set_name, cases in covered.items() for case in cases}
        for path in self._case_paths():
            if path not in replaced and self._result_at(path) is None:
                raise InputError(
                    f"{self.tree.place(path)}: the file is damaged, and this run did not record its request, so "
                    f"nothing was written to {self.folder}. Record that request too, or restore or delete the file."
                )

    def _case_path(self, set_name: str, case: str) -> str:
        return f"{self.folder}/{file_name(set_name)}/{file_name(case)}.json"

    def _case_paths(self) -> list[str]:
        return [path for folder in self.tree.folders(self.folder) for path in self._paths_in(folder)]

    def _paths_in(self, set_folder: str) -> list[str]:
        folder = f"{self.folder}/{set_folder}"
        return [f"{folder}/{name}" for name in self.tree.files(folder) if name.endswith(".json")]

    def _parse(self, path: str) -> list[dict[str, Any]]:
        content = self.tree.read(path)
        return [] if content is None else self.faults.parse(content, self.tree.place(path), newest=1)

    def _result_at(self, path: str) -> Result | None:
        content, place = self.tree.read(path), self.tree.place(path)
        if content is None:
            return None
        stored = self.faults.parse(content, place, newest=1)
        if not stored or has_conflict(content):
            return None
        with self.faults.reading(place):
            result = result_from_json(stored[0], self.manifest.evaluators, self._shared)
            if path != self._case_path(result.set, result.request.id):
                raise Damaged(f"{place}: this is a copy of {result.set}/{result.request.id}. Delete it.")
            _check_whole(result)
            return result
        return None

    def _answers_at(self, path: str) -> dict[str, Value]:
        answers: dict[str, Value] = {}
        for data in self._parse(path):
            with self.faults.reading(self.tree.place(path)):
                answers.update(self._answers_in(data))
        return answers

    def _answers_in(self, data: dict[str, Any]) -> Iterator[tuple[str, Value]]:
        for stored in data["dimensions"].values():
            evaluator = self.manifest.evaluators[stored["evaluator"]]
            for judgment in scores_from_json(evaluator, stored["judgments"], "", "").judgments:
                yield from judgment.answers().items()

    def _lacks_its_last_step(self) -> bool:
        """The last thing that a recording wrote was what each LLM had been sent."""
        judges = [evaluator.judge for evaluator in self.manifest.evaluators.values() if evaluator.judge]
        return any(judge.backend in ("litellm", "direct") for judge in judges) and not self.manifest.parameters


def _check_whole(result: Result) -> None:
    """With one item or judgment to a line, a file that has lost lines may still be valid JSON."""
    items = [(position, item.id) for position, item in enumerate(result.request.items, start=1)]
    for name, scores in result.dimensions.items():
        judged = [(judgment.position, judgment.item) for judgment in scores.judgments if judgment.position]
        # A dimension that is written in code may judge only some of the items.
        grades_all = scores.evaluator.dimension.scope == "item" and scores.evaluator.dimension.rubric
        if (grades_all and judged != items) or not set(judged) <= set(items):
            raise ValueError(f"it has lost lines, since its judgments of {name} are not those of its items")

"""Reads format 2: a listing for each set, `answers-<name>.json` files, and the parts that both name in the store."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from .._model.ports import Value
from .._model.request import User
from .._scoring.run import Result
from .listing import IDS, LINES, Line, Listing, read_listing, set_name_in
from .records import RecordReader
from .store import Store
from .version import Version, answers_in, file_name


class Format2(Version):
    @cached_property
    def store(self) -> Store:
        return Store(self.tree)

    @cached_property
    def listings(self) -> dict[str, Listing | None]:
        """Those that have been asked for, by set."""
        return {}

    @cached_property
    def _reader(self) -> RecordReader:
        return RecordReader(self.store, self.manifest.evaluators)

    def sets(self) -> list[str]:
        names = {listing.set for listing in self.listings.values() if listing}
        stems = {name.rpartition(".")[0] for name in self.tree.files(self.folder) if name.endswith((LINES, IDS))}
        for stem in stems - set(map(file_name, names)):
            if name := set_name_in(self.tree, f"{self.folder}/{stem}", self.faults):
                names.add(name)
        return sorted(names)

    def stem(self, set_name: str) -> str:
        return f"{self.folder}/{file_name(set_name)}"

    def listing(self, set_name: str) -> Listing | None:
        if set_name not in self.listings:
            self.listings[set_name] = read_listing(self.tree, self.stem(set_name), set_name, self.faults)
        return self.listings[set_name]

    def results(self, set_name: str, users: Iterable[User] = ()) -> list[Result]:
        self._reader.reuse(users)
        results = [self.result(set_name, case) for case in self._lines(set_name)]
        return [result for result in results if result]

    def result(self, set_name: str, case: str) -> Result | None:
        lines = self._lines(set_name).get(case, [])
        return self.result_of(set_name, lines[0]) if len(lines) == 1 else None

    def result_of(self, set_name: str, line: Line) -> Result | None:
        if line.record is None:
            return None
        with self.faults.reading(self._place(set_name)):
            result = self._reader.result(line.record, set_name)
            if not line.shows(result):
                raise ValueError(f"the line of {line.case} is not what was recorded")
            return result
        return None

    def unrecorded(self, set_name: str) -> dict[str, Sequence[str]]:
        lines = (line for found in self._lines(set_name).values() for line in found)
        return {line.case: line.unrecorded for line in lines if line.unrecorded}

    def case_answers(self, set_name: str, case: str) -> dict[str, Value]:
        answers = {}
        for line in self._lines(set_name).get(case, []):
            if line.record:
                answers.update(self._answers_of(set_name, line.record))
        return answers

    def recorded_answers(self) -> dict[str, Value]:
        answers = {}
        for set_name, record in self._records():
            answers.update(self._answers_of(set_name, record))
        return answers

    def other_answers(self) -> dict[str, Value]:
        answers = {}
        for path, name in self._answer_lists():
            with self.faults.reading(self.tree.place(path)):
                for entry in map(self.store.get, self.store.get(name)["answers"]):
                    answers[entry["key"]] = entry["answer"]
        return answers

    def answer_paths(self) -> list[str]:
        names = self.tree.files(self.folder)
        return [f"{self.folder}/{name}" for name in names if name.startswith("answers-") and name.endswith(".json")]

    def evaluators_in_use(self) -> set[str]:
        used = set()
        for set_name, record in self._records():
            with self.faults.reading(self._place(set_name)):
                used.update(self._reader.evaluators_of(record))
        return used

    def parts(self) -> set[str]:
        """All that it needs of the store."""
        parts = set()
        for set_name, record in self._records():
            with self.faults.reading(self._place(set_name)):
                parts.update(self._reader.parts_of(record))
        for path, name in self._answer_lists():
            with self.faults.reading(self.tree.place(path)):
                parts.update([name, *self.store.get(name)["answers"]])
        return parts

    def _lines(self, set_name: str) -> dict[str, list[Line]]:
        listing = self.listing(set_name)
        return listing.lines if listing else {}

    def _place(self, set_name: str) -> str:
        return self.tree.place(self.stem(set_name) + LINES)

    def _records(self) -> Iterator[tuple[str, str]]:
        for set_name in self.sets():
            for lines in self._lines(set_name).values():
                yield from ((set_name, line.record) for line in lines if line.record)

    def _answers_of(self, set_name: str, record: str) -> dict[str, Value]:
        with self.faults.reading(self._place(set_name)):
            return answers_in(self._reader.judgment_rows(record))
        return {}

    def _answer_lists(self) -> list[tuple[str, str]]:
        """Each file of other answers, and the part that lists them."""
        lists = []
        for path in self.answer_paths():
            for data in self.faults.parse(self.tree.read(path) or b"", self.tree.place(path)):
                with self.faults.reading(self.tree.place(path)):
                    lists.append((path, data["answers"]))
        return lists


def stored_answers(store: Store) -> dict[str, Value]:
    """Every answer in the store, also those of lines that a merge or a later recording replaced."""
    answers = {entry["key"]: entry["answer"] for entry in store.having_first_key("key")}
    for part in store.having_first_key("judgments"):
        answers.update(answers_in(part["judgments"]))
    return answers

"""Reads formats 2 and 3: a listing for each set, `answers-<name>.json` files, and the parts that both name."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from .._model.ports import Value
from .._model.request import Request
from .._scoring.plain import PlainResult, as_result
from .._scoring.run import Result
from .damage import MISSHAPEN, Damaged, misshapen
from .lines import Line
from .listing import IDS, LINES, Listing, read_listing, set_name_in
from .records import RecordReader, RecordWriter
from .store import PartStore
from .version import Version, answers_in, file_name


class ListedVersion(Version):
    @cached_property
    def store(self) -> PartStore:
        return PartStore(self.tree)

    @cached_property
    def listings(self) -> dict[str, Listing | None]:
        """Those that have been asked for, by set."""
        return {}

    @cached_property
    def reader(self) -> RecordReader:
        return RecordReader(self.store, self.manifest.evaluators)

    @cached_property
    def _namer(self) -> RecordWriter:
        return RecordWriter({})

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

    def lines(self, set_name: str) -> Mapping[str, Line]:
        listing = self.listing(set_name)
        return listing.lines if listing else {}

    def is_private(self, set_name: str) -> bool:
        listing = self.listing(set_name)
        return bool(listing and listing.private)

    def results(self, set_name: str, beside: Sequence[Request] = ()) -> list[Result]:
        self.reader.reuse(beside)
        results = [self.result_of(set_name, line) for line in self.lines(set_name).values()]
        return [result for result in results if result]

    def result(self, set_name: str, case: str) -> Result | None:
        line = self.lines(set_name).get(case)
        return self.result_of(set_name, line) if line else None

    def result_of(self, set_name: str, line: Line) -> Result | None:
        if line.record is None:
            return None
        try:
            stored = self.reader.result(line.record, set_name)
            result = as_result(stored)
            if not line.shows(stored):
                raise ValueError(f"the line of {line.case} is not what was recorded")
        except (Damaged, *MISSHAPEN) as error:
            self.faults.add(misshapen(self.place(set_name), error))
            return None
        return result

    def holds(self, result: PlainResult) -> bool:
        line = self.lines(result.set).get(result.request["id"])
        if line is None or not line.shows(result):
            return False
        record = self._namer.write(result)
        self._namer.parts.clear()
        self._namer.of_users.clear()
        described = all(one.fingerprint in self.manifest.evaluators for one, _ in result.dimensions.values())
        return record.name == line.record and described and self.store.has(record.parts)

    def unrecorded(self, set_name: str) -> dict[str, Sequence[str]]:
        return {case: line.unrecorded for case, line in self.lines(set_name).items() if line.unrecorded}

    def case_answers(self, set_name: str, case: str) -> dict[str, Value]:
        listing = self.listing(set_name)
        return self._answers_of(set_name, listing.candidates(case)) if listing else {}

    def recorded_answers(self) -> dict[str, Value]:
        answers = {}
        if any(evaluator.judge for evaluator in self.manifest.evaluators.values()):
            for set_name in self.sets():
                answers.update(self._answers_of(set_name, self._all_lines(set_name)))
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

    def parts(self) -> set[str]:
        """All that it needs of the store."""
        parts = set()
        for set_name in self.sets():
            for record in _records(self._all_lines(set_name)):
                with self.faults.reading(self.place(set_name)):
                    parts.update(self.reader.parts_of(record))
        for path, name in self._answer_lists():
            with self.faults.reading(self.tree.place(path)):
                parts.update([name, *self.store.get(name)["answers"]])
        return parts

    def place(self, set_name: str) -> str:
        return self.tree.place(self.stem(set_name) + LINES)

    def _all_lines(self, set_name: str) -> Iterator[Line]:
        """Those of both sides of a conflict too."""
        if listing := self.listing(set_name):
            yield from listing.lines.values()
            for lines in listing.unresolved.values():
                yield from lines

    def _answers_of(self, set_name: str, lines: Iterable[Line]) -> dict[str, Value]:
        answers = {}
        for record in _records(lines):
            with self.faults.reading(self.place(set_name)):
                answers.update(answers_in(self.reader.judgment_rows(record)))
        return answers

    def _answer_lists(self) -> list[tuple[str, str]]:
        """Each file of other answers, and the part that lists them."""
        lists = []
        for path in self.answer_paths():
            for data in self.faults.parse(self.tree.read(path) or b"", self.tree.place(path)):
                with self.faults.reading(self.tree.place(path)):
                    lists.append((path, data["answers"]))
        return lists


def _records(lines: Iterable[Line]) -> Iterator[str]:
    return (line.record for line in lines if line.record)


def stored_answers(store: PartStore) -> dict[str, Value]:
    """Every answer in the store, also those of lines that a merge or a later recording replaced."""
    answers = {entry["key"]: entry["answer"] for entry in map(store.get, store.starting_with("key"))}
    reader = RecordReader(store, {})
    for record in store.starting_with("request"):
        try:
            answers.update(answers_in(reader.judgment_rows(record)))
        except Damaged:
            continue
    return answers

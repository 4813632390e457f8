"""Gathers what a run records, and writes it at the end."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from .._model.collector import collector_paused
from .._model.evaluator import Evaluator
from .._model.ports import Value
from .._scoring.plain import AnyResult, case_of
from .trees import DiskTree
from .version import Version
from .versions import find_version

if TYPE_CHECKING:
    from .draft import Draft


class Expected(NamedTuple):
    """What a finished recording holds of a set."""

    set: str
    cases: Sequence[str]
    dimensions: Sequence[str]
    #: Dimensions that the set has, and that these requests are not to have.
    without: Sequence[str] = ()
    #: Whether the version is to lose the other requests of the set or, if `tags` has any, those with such a tag.
    is_whole: bool = False
    tags: Sequence[str] = ()
    #: Whether its results are concealed: see `privacy`.
    private: bool = False


class Recorder:
    def __init__(self, golden: Path, version: str) -> None:
        self._tree = DiskTree(golden)
        self._version = version
        self.place = self._tree.place(version)
        self.results: list[AnyResult] = []
        self.expected: list[Expected] = []
        #: By set, the requests that `save` removed.
        self.dropped: dict[str, list[str]] = {}

    def leave_out(self, sets: Collection[str]) -> None:
        self.results = [result for result in self.results if result.set not in sets]
        self.expected = [expected for expected in self.expected if expected.set not in sets]

    @collector_paused()
    def save(
        self,
        answers: Mapping[str, Value],
        evaluators: Mapping[str, Evaluator],
        parameters: Mapping[str, Any],
        *,
        private: bool = False,
    ) -> dict[str, dict[str, Sequence[str]]]:
        """Gives what each set still lacks: dimensions by request.

        `answers` are all that the run used. `parameters` are what each judge was really sent, by its fingerprint.
        `private` says that some answers may be about a set that git does not hold.
        """
        from .draft import Draft, writing_lock
        from .upkeep import plan_pruning

        with writing_lock(self._tree.golden):
            old = find_version(self._tree, self._version, salvage=True)
            if old is None and not self.results:
                return {}
            if old and old.own_files():
                if not self._changes(old, answers):
                    return {}
                old.check_convertible(self._covered())
            draft = Draft(self._tree, self._version, old)
            has_leaked = self._settle_privacy(draft)
            self._fill(draft)
            draft.describe(evaluators, parameters)
            draft.keep_answers(answers, private=private or any(one.private for one in self.expected))
            draft.save()
            if has_leaked:
                plan_pruning(self._tree.golden).apply()
        lacking = {expected.set: draft.version.unrecorded(expected.set) for expected in self.expected}
        return {set_name: unrecorded for set_name, unrecorded in lacking.items() if unrecorded}

    def _settle_privacy(self, draft: "Draft") -> bool:
        """Gives whether the store holds users that are now to be kept out of it."""
        has_leaked = False
        with_results = {result.set for result in self.results}
        for set_name, private in {expected.set: expected.private for expected in self.expected}.items():
            if set_name in with_results and private != draft.version.is_private(set_name):
                has_leaked |= private and bool(draft.version.lines(set_name))
                draft.start_again(set_name, private=private)
        return has_leaked

    def _fill(self, draft: "Draft") -> None:
        for result in self.results:
            draft.add(result)
        by_set = defaultdict(list)
        for expected in self.expected:
            if expected.private == draft.version.is_private(expected.set):
                by_set[expected.set].append(expected)
        for set_name, parts in by_set.items():
            if left := _no_longer_held(draft, set_name, parts):
                self.dropped[set_name] = left
                draft.drop(set_name, left)
            for expected in parts:
                for case in expected.cases if expected.without else ():
                    draft.drop_dimensions(set_name, case, expected.without)
            for expected in parts:
                draft.expect(set_name, expected.cases, expected.dimensions)

    def _changes(self, old: Version, answers: Mapping[str, Value]) -> bool:
        """A version is converted only by a recording that has something to write."""
        if self.results:
            return True
        for set_name, cases in self._covered().items():
            if cases != old.lines(set_name).keys():
                return True
        recorded, others = old.recorded_answers(), old.other_answers()
        return any(key not in recorded and others.get(key) != answer for key, answer in answers.items())

    def _covered(self) -> dict[str, set[str]]:
        """By set, the requests that this run records, or marks as lacking."""
        covered: dict[str, set[str]] = defaultdict(set)
        for expected in self.expected:
            covered[expected.set].update(expected.cases)
        for result in self.results:
            covered[result.set].add(case_of(result))
        return covered


def _no_longer_held(draft: "Draft", set_name: str, parts: Sequence[Expected]) -> list[str]:
    listing = draft.version.listing(set_name)
    whole = [expected for expected in parts if expected.is_whole]
    if listing is None or not whole:
        return []
    today = {case for expected in parts for case in expected.cases}
    others = [case for case in [*listing.lines, *listing.unresolved] if case not in today]
    if not all(expected.tags for expected in whole):
        return others
    tags = {tag for expected in whole for tag in expected.tags}
    results = filter(None, (draft.version.result(set_name, case) for case in others))
    return [result.request.id for result in results if tags.intersection(result.request.tags)]

"""A run beside a recording of its set."""

from collections.abc import Iterator
from typing import NamedTuple

from .._scoring.plain import PlainResult, as_plain, case_of, results_to_store
from .._scoring.run import BaseRun, Result, requests_of
from .._versions.lines import Line
from .._versions.privacy import concealed, private_id, private_tag
from .._versions.version import Version


class Choice(NamedTuple):
    """The recording that serves as a baseline."""

    version: Version
    run: BaseRun
    #: Why it is not the usual one.
    note: str | None = None


def repeats(run: BaseRun, version: Version, *, is_whole: bool) -> bool:
    """Whether the version is a recording of this run, on the dimensions that both have."""
    lines = version.lines(run.set)
    if is_whole and len(lines) != len(run):
        return False
    results = map(concealed if version.is_private(run.set) else as_plain, results_to_store(run))
    return all(_is_shown_by(lines.get(case_of(result)), result, version) for result in results)


def _is_shown_by(line: Line | None, result: PlainResult, version: Version) -> bool:
    today = Line.of(result)
    if line is None or line.items != today.items or line.context not in (None, today.context):
        return False
    for name in line.scores.keys() & today.scores.keys():
        evaluator, _ = result.dimensions[name]
        if evaluator.fingerprint not in version.manifest.evaluators:
            return False
        # Format 2 shows only the first of several lists.
        if line.scores[name] != today.scores[name] and (line.context or "draws" not in result.request):
            return False
    return True


def lists_not_recorded(run: BaseRun, version: Version | None, *, is_whole: bool) -> list[str]:
    """The requests whose lists the version lacks or has otherwise and, of a whole set, those that only it has."""
    if version is None:
        return list(run.results)
    lines = dict(version.lines(run.set))
    is_private = version.is_private(run.set)
    differing = []
    for case, request in requests_of(run).items():
        line = lines.pop(private_id(request) if is_private else case, None)
        # With no items, the recommender failed, which the gate tells by itself.
        if request.items and (line is None or not line.lists(request.items)):
            differing.append(case)
    return differing + list(lines) if is_whole and not differing else differing


def chosen_by_tags(recorded: BaseRun, run: BaseRun, tags: frozenset[str]) -> Iterator[Result]:
    """What a marker's tags left out has not left the set."""
    wanted = tags | set(map(private_tag, tags))
    for result in recorded:
        if result.request.id in run.results or wanted.intersection(result.request.tags):
            yield result

"""Reading everything in a project's golden folder, and comparing the files with one another."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from .._files.config import Config, load_config
from .._files.labels import distinct, label_files_by_set, read_labels
from .._files.problems import Problems
from .._files.reading import files_in, parse_toml, read_text
from .._files.reviews import read_reviews, review_files
from .._files.rubrics import read_rubric, rubric_paths
from .._files.sets import find_set, read_set, set_files
from .._judges.trained.stored import read_judge
from .._model.errors import InputError, suggest
from .._model.evaluator import DimensionSpec
from .._model.labels import Label, spelling_key
from .._model.request import Request
from .._model.rubric import Rubric
from .._model.settings import Settings
from .._model.text import count, quoted, shown
from .._rubrics.evidence import subjects
from .._tables.suffixes import TABLE_SUFFIXES
from .._versions import versions
from .._versions.inspection import inspect_versions
from .catalog import filled_set, open_catalog


@dataclass(frozen=True)
class Lack:
    """The requests of a set where some judgment of a dimension has no evidence, and the commonest reason."""

    dimension: str
    requests: int
    reason: str


@dataclass
class Findings:
    """A problem would stop a run or lose labels. A warning may be what the user meant."""

    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    read: Counter[str] = field(default_factory=Counter)
    sizes: dict[str, int] = field(default_factory=dict)
    lacks: dict[str, list[Lack]] = field(default_factory=dict)

    @contextmanager
    def gathering(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.problems += [problem for problem in error.problems if problem not in self.problems[-100:]]


def check_project(start: Path | None = None) -> Findings:
    findings = Findings()
    config = _config(start, findings)
    if not config.golden.is_dir():
        remedy = "Run `recjudge init`, or name the folder as `golden` under [tool.recjudge]."
        findings.problems.append(f"{shown(config.golden)}: there is no such folder. {remedy}")
        return findings
    check = _Check(config, findings)
    for step in (check.rubrics, check.sets, check.versions, check.labels, check.reviews, check.judges):
        step()
    return findings


def _config(start: Path | None, findings: Findings) -> Config:
    """Where the settings are faulty, enough of them to find the other files."""
    with findings.gathering():
        return load_config(start)
    start = (start or Path.cwd()).resolve()
    root = next((folder for folder in (start, *start.parents) if (folder / "pyproject.toml").is_file()), start)
    with suppress(InputError, LookupError, TypeError):
        path = root / "pyproject.toml"
        return Config(root, Settings(golden=Path(parse_toml(path, read_text(path))["tool"]["recjudge"]["golden"])))
    return Config(root, Settings())


def _lack(name: str, rubric: Rubric, requests: Iterable[Request]) -> Lack:
    reasons: Counter[str] = Counter()
    for request in requests:
        if absent := next((subject.absent for subject in subjects(rubric, request) if subject.absent), None):
            reasons[absent[1]] += 1
    return Lack(name, reasons.total(), reasons.most_common(1)[0][0] if reasons else "")


class _Check:
    def __init__(self, config: Config, findings: Findings) -> None:
        self._config, self._golden, self._findings = config, config.golden, findings
        self._rubrics: dict[str, Rubric] = {}
        #: None for a rubric that could not be read, against which nothing more can be said.
        self._dimensions: dict[str, DimensionSpec | None] = {}
        #: Set to case to every item that it shows, in the set or in a version.
        self._shown: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        self._unread_sets: set[str] = set()

    def _remember(self, set_name: str, request: Request) -> None:
        self._shown[set_name][request.id].update(item.id for item in request.items)

    def rubrics(self) -> None:
        for name, path in rubric_paths(self._config).items():
            self._dimensions[name] = None
            with self._findings.gathering():
                dimension = read_rubric(path, self._config)
                self._rubrics[name], self._dimensions[name] = dimension.rubric, dimension.spec
                self._findings.read["rubric"] += 1

    def sets(self) -> None:
        findings, paths = self._findings, set_files(self._golden)
        if not paths:
            findings.problems.append(
                f"{shown(self._golden / 'sets')}: there is no set. Make one with `recjudge import`."
            )
        for path in paths:
            with findings.gathering():
                find_set(self._golden, path.stem)
            self._unread_sets.add(path.stem)
            with findings.gathering():
                self._set(path, self._filled(read_set(path)))
                self._unread_sets.remove(path.stem)
        for table in files_in(self._golden / "sets", TABLE_SUFFIXES):
            if table.stem not in {path.stem for path in paths}:
                findings.warnings.append(f"{shown(table)}: a table is not a set. Run `recjudge import table` on it.")

    def _filled(self, requests: list[Request]) -> list[Request]:
        """With what the project's catalogue says of their items. Where it is faulty, as they are."""
        if catalog := self._config.settings.catalog_table:
            with self._findings.gathering():
                return filled_set(requests, open_catalog(catalog, self._config.root))
        return requests

    def _set(self, path: Path, requests: Sequence[Request]) -> None:
        findings = self._findings
        findings.read["set"] += 1
        findings.sizes[path.stem] = len(requests)
        for request in requests:
            self._remember(path.stem, request)
        # A set of histories and truth leaves the lists to a recommender.
        if any(request.truth for request in requests) and not any(r.items or r.generations for r in requests):
            return
        findings.lacks[path.stem] = [_lack(name, rubric, requests) for name, rubric in self._rubrics.items()]
        doubts: dict[str, Callable[[Request], object]] = {
            "behavior for an item that is not listed": lambda r: r.behavior.keys() - {item.id for item in r.items},
            "no items, which only a live recommender makes up for": lambda r: not r.items and r.generations is None,
        }
        if len({request.time.tzinfo is None for request in requests if request.time}) > 1:
            doubts["a time with no zone, where others have one"] = lambda r: r.time and not r.time.tzinfo
        for doubt, applies in doubts.items():
            if found := [request.id for request in requests if applies(request)]:
                findings.warnings.append(
                    f"{shown(path)}: {count(len(found), 'request')} with {doubt}: {quoted(found[0])}"
                )

    def versions(self) -> None:
        findings, found = self._findings, inspect_versions(self._golden)
        findings.problems += found.problems
        findings.warnings += found.warnings
        if found.versions:
            findings.read["version"] += len(found.versions)
        for evaluator in found.evaluators:
            self._dimensions.setdefault(evaluator.dimension.name, evaluator.dimension)
        for result in found.results:
            self._remember(result.set, result.request)
        if baseline := self._config.settings.baseline:
            try:
                versions.check_recorded(self._golden, baseline)
            except InputError as error:
                findings.warnings += error.problems

    def labels(self) -> None:
        self._by_spelling = {spelling_key(name): name for name in self._dimensions}
        for name, paths in label_files_by_set(self._golden).items():
            labels: list[Label] = []
            for path in paths:
                with self._findings.gathering():
                    labels += read_labels(path)
            with self._findings.gathering(), Problems() as problems:
                self._findings.read["label"] += len(distinct(labels, problems))
                if paths and name not in self._shown and name not in self._unread_sets:
                    remedy = suggest(name, {*self._shown, *self._unread_sets})
                    problems.add(f"{shown(paths[0])}: there is no set {name!r} that these labels are for. {remedy}")
                cases = None if name in self._unread_sets else self._shown.get(name)
                problems.add(*_grouped((label.place, self._fault(label, cases)) for label in labels))

    def _fault(self, label: Label, cases: Mapping[str, set[str]] | None) -> str | None:
        dimension = self._by_spelling.get(spelling_key(label.dimension))
        if dimension is None:
            return f"there is no dimension {quoted(label.dimension)}. {suggest(label.dimension, self._dimensions)}"
        if spec := self._dimensions[dimension]:
            if not (label.score in spec.levels if spec.levels else spec.low <= label.score <= spec.high):
                scale = ", ".join(map(str, spec.levels)) or f"{spec.low:g} to {spec.high:g}"
                return (
                    f"{spec.name} has the scores {scale}, and not {label.score}. Correct or map it, or add the level."
                )
            if (spec.scope == "item") != (label.item is not None):
                remedy = "Fill in the item." if spec.scope == "item" else "Leave the item blank."
                return f"{spec.name} has {spec.scope} scope. {remedy}"
        if cases is not None and label.case not in cases:
            return f"the set has no request {quoted(label.case)}. Correct the id, or remove the label."
        if cases is not None and label.item is not None and label.item not in cases[label.case]:
            return f"{quoted(label.case)} shows no item {quoted(label.item)}. Correct the id, or remove the label."
        return None

    def judges(self) -> None:
        for path in sorted(self._golden.glob("judges/[!.]*/judge.json")):
            with self._findings.gathering():
                read_judge(path.parent)
                self._findings.read["trained judge"] += 1

    def reviews(self) -> None:
        for path in review_files(self._golden):
            with self._findings.gathering():
                self._findings.read["review mark"] += len(read_reviews(path))


def _grouped(faults: Iterable[tuple[str, str | None]]) -> list[str]:
    """Each fault once, at its first place."""
    places: dict[str, list[str]] = defaultdict(list)
    for place, fault in faults:
        if fault:
            places[fault].append(place)
    return [
        f"{first}{f' (and {len(others):,} more)' if others else ''}: {fault}"
        for fault, (first, *others) in places.items()
    ]

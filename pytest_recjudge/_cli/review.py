"""`recjudge review`: a page on which people label a sample blind, or mark what a new evaluator moved."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

from .._api.baselines import under_todays_evaluator
from .._files.config import Config, load_config
from .._files.labels import label_files, load_labels
from .._files.reviews import load_reviews
from .._gates.arguments import known
from .._model.errors import InputError
from .._model.judgment import Judgment
from .._model.labels import Label
from .._model.settings import GIT, review_stem
from .._model.text import count, printable
from .._project.drift import stale_dimensions
from .._project.options import Options
from .._project.project import Project, ProjectRun
from .._report.json_report import read_json
from .._report.review import MovedScore, changes, stratified_sample, write_changes_page, write_labelling_page
from .._scoring.pairs import pair
from .._scoring.run import BaseRun
from .._versions.versions import list_versions, read_run, version_sets
from .report import check_outputs, names_a_json_report, version_names


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="*",
        metavar="SOURCE",
        help="to label: VERSION or REPORT.json (default: the configured version); to mark changes: OLD NEW",
    )
    parser.add_argument(
        "-o", "--out", type=Path, default="recjudge-review.html", metavar="PATH", help="default: %(default)s"
    )
    parser.add_argument("--set", help="only this set")
    parser.add_argument("--dimension", action="append", help="only this dimension; may be repeated")
    parser.add_argument("--rater", default="", help="a name that the page offers, with its labels so far")
    labelling = parser.add_argument_group("labelling")
    labelling.add_argument("--sample", type=int, default=50, metavar="N", help="for each dimension (default: 50)")
    labelling.add_argument("--seed", type=int, default=0, help="another number draws another sample")
    labelling.add_argument("--unlabelled", action="store_true", help="leave out what already has a label")
    labelling.add_argument(
        "--uncertain",
        action="store_true",
        help="pick what the judge is least sure of; such labels train a judge, and do not measure one",
    )
    parser.add_argument_group("marking changes").add_argument("--judge", help="the judge that the gate ran with")


def run(args: Namespace) -> int:
    check_outputs(args.sources, {"--out": args.out})
    config = load_config()
    if names_a_json_report(args.sources):
        said = _label(config, read_json(Path(args.sources[0])).runs, args)
    elif len(versions := version_names(args.sources) or [config.settings.version]) == 1:
        sets = [args.set] if args.set else version_sets(config.golden, versions[0])
        said = _label(config, [read_run(config.golden, versions[0], name) for name in sets], args)
    else:
        # A dry run reads the versions and the cache, and asks no judge.
        with Project(config, Options(dry_run=True)) as project:
            said = _mark(project, versions[0], versions[1], args)
    print(printable(said))
    return 0


def _folder(config: Config, *parts: str) -> str:
    return config.settings.golden.joinpath(*parts).as_posix()


def _label(config: Config, runs: Sequence[BaseRun], args: Namespace) -> str:
    """A label file is about one set. Unless one is named, it is the first that has labels already."""
    if args.sample < 1:
        raise InputError(f"--sample is {args.sample}. Give the number of judgments to label, such as 50.")
    runs = [run for run in runs if set(args.dimension or ()) <= set(run.dimensions)] or runs
    judged_sets = [run.set for run in runs]
    sets = known("--set", args.set or judged_sets, set(judged_sets), "a set that was judged")
    if not sets:
        raise InputError("No set was judged, so there is nothing to label. Run a test with the recjudge marker.")
    name = next((name for name in sets if label_files(config.golden, name)), sets[0])
    judged = next(run for run in runs if run.set == name)
    levelled = [dimension for dimension in judged.dimensions if judged.evaluator(dimension).dimension.levels]
    dimensions = known("--dimension", args.dimension or levelled, levelled, f"a dimension of {name} that has levels")
    rater = args.rater.strip()
    labels = load_labels(config.golden, name) if rater or args.unlabelled or args.uncertain else []
    sample = [judgment for dimension in dimensions for judgment in _sample(judged, dimension, labels, args)]
    if not sample:
        raise InputError(f"{name} has no scored judgment left to label. Choose another --set or --dimension.")
    folder = _folder(config, "labels", name)
    write_labelling_page(
        args.out, judged, sample, folder=folder, rater=rater, labels=labels, train_only=args.uncertain, root=config.root
    )
    others = f" For {', '.join(other for other in sets if other != name)}, add --set." if sets[1:] else ""
    return (
        f"Wrote {args.out}: {count(len(sample), 'judgment')} of {name} to label. "
        f"Open it, and put the file that it saves in {folder}/.{others}"
    )


def _sample(judged: BaseRun, dimension: str, labels: Sequence[Label], args: Namespace) -> list[Judgment]:
    if args.uncertain:
        from .._training.uncertain import most_uncertain

        return most_uncertain(judged, dimension, args.sample, _labelled(judged, dimension, labels))
    skip = _labelled(judged, dimension, labels) if args.unlabelled else set()
    return stratified_sample(judged, dimension, args.sample, args.seed, skip)


def _labelled(judged: BaseRun, dimension: str, labels: Sequence[Label]) -> set[tuple[str, str | None]]:
    """The subjects that have a label, unless it was given to another input."""
    given = {(label.case, label.item, label.input) for label in labels if label.dimension == dimension}
    found = set()
    for judgment in judged[dimension].judgments:
        subject = judgment.case, judgment.item
        if (*subject, judgment.input) in given or (*subject, None) in given:
            found.add(subject)
    return found


def _mark(project: Project, old: str, new: str, args: Namespace) -> str:
    golden = project.config.golden
    baselines = [project.version(old, name) for name in ([args.set] if args.set else version_sets(golden, old))]
    judged = [name for baseline in baselines for name in baseline.dimensions]
    names = known("--dimension", args.dimension or judged, set(judged), f"a dimension of {old}")
    # A failed run does not replace its own baseline, so then its answers are only in the cache.
    is_recorded = new != old and (new.startswith(GIT) or new in list_versions(golden))
    recorded = version_sets(golden, new) if is_recorded else []
    found = []
    for baseline in baselines:
        later = project.version(new, baseline.set) if baseline.set in recorded else None
        for name in names:
            if name in baseline.dimensions and (later is None or name in later.dimensions):
                found += _changes(baseline, later, name, args.judge)
    if not found and not recorded:
        raise InputError(
            f"Version {new!r} is not recorded{' anew' if new == old else ''}, and no answer in the cache moves a "
            f"score of {old}. "
            "Check the name, or run pytest first; if it ran with another judge, name that with --judge."
        )
    if not found:
        return f"Nothing to review: no score of {old} moved under another evaluator. `recjudge diff` compares lists."
    folder = _folder(project.config, "reviews", review_stem(old, new))
    marks = load_reviews(golden, old, new)
    if old.startswith(GIT):
        # The gate ignores these, since they may be left from another pull request. The page must not revive them.
        marks = [mark for mark in marks if mark.judgment is not None]
    rater = args.rater.strip()
    cards = write_changes_page(args.out, old, new, found, marks, folder=folder, rater=rater, root=project.config.root)
    judges = sorted({_judge_name(change) for change in found})
    return (
        f"Wrote {args.out}: {count(cards, 'moved score')} to mark, now judged by {', '.join(judges)}. "
        f"Open it, and put the file that it saves in {folder}/."
    )


def _judge_name(change: MovedScore) -> str:
    judge = change.new_evaluator.judge
    return judge.name if judge else "rules"


def _changes(baseline: ProjectRun, later: ProjectRun | None, dimension: str, judge: str | None) -> list[MovedScore]:
    for rejudged in _rejudgments(baseline, later, dimension, judge):
        found = list(changes(baseline, rejudged, dimension))
        if found:
            return found
    return []


def _rejudgments(
    baseline: ProjectRun, later: ProjectRun | None, dimension: str, judge: str | None
) -> Iterator[BaseRun]:
    """The baseline's inputs under each evaluator that the gate may have used, the likeliest first. None is paid for."""
    settings = baseline.project.config.settings
    # A failing gate leaves its answers in the cache, and nobody records a version before it is reviewed.
    if baseline.evaluator(dimension).dimension.rubric and (judge or later is None or later.label == settings.version):
        for name in [judge] if judge else [None, settings.judge]:
            yield baseline.rejudge([result.request for result in baseline], dimensions=[dimension], judge=name)
    if later is None:
        return
    pairing = pair(baseline, later)
    if not stale_dimensions(baseline, later, pairing, [dimension]):
        return
    recorded = later.evaluator(dimension)
    rejudged = under_todays_evaluator(baseline, later, pairing, [dimension]) or ()
    # Changed lists were judged by today's evaluator, which may no longer be the recorded one.
    alike = [result for result in rejudged if result[dimension].evaluator.fingerprint == recorded.fingerprint]
    yield BaseRun(later.set, later.label, {result.request.id: result for result in alike})

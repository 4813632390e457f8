"""A baseline in git moves with every merge. So each change must be recorded, and small drops must not add up."""

from collections.abc import Iterator
from dataclasses import replace

from .._gates.checks.check import Check
from .._gates.checks.of_scores import TRUTH
from .._gates.checks.text import figure, movement
from .._gates.regression.options import GateOptions
from .._gates.regression.result import Comparison, Failure
from .._gates.regression.runs import Runs
from .._gates.regression.summary import NOT_RECORDED
from .._model.collector import collector_paused
from .._model.settings import GIT
from .._model.text import count, one_line
from .._project.decline import Chain, Chains
from .._project.project import ProjectRun, RecordedRun
from .._project.recorded import lists_not_recorded
from .._scoring.pairing import some
from .._stats.decline import Decline, clear_decline
from .._versions.git import Repository, short
from .._versions.history import recordings
from .._versions.versions import find_current

_COMMITS_NAMED = 6


def decline_key(dimension: str | None) -> str:
    return f"{dimension}: drift"


def with_history(found: Comparison, runs: Runs, run: ProjectRun, old: RecordedRun, options: GateOptions) -> Comparison:
    """`run` is as the test gave it, without the baseline's own requests."""
    repository = Repository(run.project.config.golden, old.version.removeprefix(GIT))
    failures = [*_declines(found, runs, run, repository, options.top_k), *_not_recorded(run)]
    remarks = [old.note] if old.note else []
    return replace(found, failures=[*found.failures, *failures], remarks=[*found.remarks, *remarks])


def _not_recorded(run: ProjectRun) -> Iterator[Failure]:
    """Merged as it is, the change would leave a baseline that says nothing of the code."""
    project = run.project
    if run.plan is None or project.options.mode != "replay" or project.options.recording:
        return
    name = project.config.settings.version
    current = find_current(project.config.golden, name, salvage=False)
    if cases := lists_not_recorded(run, current, is_whole=not run.plan.tags):
        text = (
            f"The lists of {count(len(cases), 'request')} ({some(cases)}) are not those that {name} holds, so the next "
            "change would be compared with old ones. Run pytest --snapshot-update"
        )
        yield Failure(key=NOT_RECORDED, verdict="incomplete", text=text, examples=cases)


def _declines(
    found: Comparison, runs: Runs, run: ProjectRun, repository: Repository, top_k: int | None
) -> Iterator[Failure]:
    figures = dict(_followed(found, runs, run))
    history = recordings(repository, repository.merge_base(), run.project.config.settings.version, run.set)
    if len(history) < 2 or not figures:
        return
    with collector_paused():
        chains = Chains(run, figures, top_k).follow(repository, history)
    for name, chain in chains.items():
        check = figures[name]
        alpha = found.alpha if check.role == "primary" else found.alpha / len(chains)
        if decline := clear_decline(chain.steps, check.margin, alpha):
            text = _told(check, chain, decline)
            yield Failure(
                key=decline_key(check.name), name=check.name, verdict="regressed", text=text, size=decline.harm
            )


def _followed(found: Comparison, runs: Runs, run: ProjectRun) -> Iterator[tuple[str, Check]]:
    """Each figure that is a mean of requests, with the name under which recordings hold it."""
    for change in found.dimensions:
        name = change.dimension
        if change.figure is None or change.problems:
            continue
        if name == TRUTH and runs.adds_truth:
            metric = runs.truth_metric or TRUTH
            yield (metric if metric in run else TRUTH), change.figure
        elif name in run and run.evaluator(name).dimension.statistic == "mean":
            yield name, change.figure


def _told(check: Check, chain: Chain, decline: Decline) -> str:
    whole = replace(check, before=check.after - decline.harm * check.worse)
    harms = [step.harm for step in chain.steps[: decline.steps]]
    worst = sorted(range(decline.steps), key=harms.__getitem__)[-_COMMITS_NAMED:]
    drops = []
    for place in sorted(worst, reverse=True):
        commit = chain.commits[place][1]
        name = f"{short(commit.hash)} “{one_line(commit.subject, 40)}”" if commit else "this change"
        if harms[place] > 0:
            drops.append(f"{figure(harms[place] * check.worse, whole, '+')} in {name}")
    since = short(chain.commits[decline.steps - 1][0].hash)
    return f"small drops add up. Over {decline.steps} changes since {since}, {movement(whole)}: {', '.join(drops)}"

"""`assert_judge_sane`: testing a judge with no labels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from .._gates.arguments import check_choice, judged_dimensions, need_run, within
from .._gates.sanity import text
from .._gates.sanity.probes import PROBES, change, suited
from .._gates.sanity.result import ProbeResult, SanityResult
from .._gates.sanity.tally import Tally
from .._model.errors import InputError
from .._model.evaluator import DimensionSpec
from .._model.fingerprint import digest
from .._model.gate import GateResult
from .._project.project import ProjectRun, project_run
from .._scoring.pairing import was_asked
from .._scoring.run import BaseRun, Result
from .gate import Gate
from .outcome import conclude

_DEFAULT_FLOOR = 0.8


def assert_judge_sane(
    run: BaseRun,
    dimensions: Sequence[str] | None = None,
    *,
    at_least: float | Mapping[str, float] = _DEFAULT_FLOOR,
    probes: Sequence[str] | None = None,
    paraphrase: str | Mapping[str, str] | None = None,
    sample: int = 20,
) -> Gate:
    """Change `sample` of the run's requests in ways whose right effect is known, and fail unless the judge follows.

    `at_least` is the share of trials to be followed, for every probe or by its name. `probes` replaces those that a
    dimension's evidence suggests. `paraphrase` names a rubric that asks the same in other words, by dimension.
    """
    __tracebackhide__ = True
    need_run("assert_judge_sane", run)
    run = project_run(run, "assert_judge_sane")
    names = judged_dimensions(run, dimensions)
    if run.plan is None:
        # A recorded version holds another day's scores, and the probes go to today's evaluator.
        run = run.rejudge([result.request for result in run], dimensions=names)
    floors = dict(at_least) if isinstance(at_least, Mapping) else dict.fromkeys(PROBES, at_least)
    named = [probes] if isinstance(probes, str) else probes
    for probe in [*floors, *(named or ())]:
        check_choice("A probe", probe, PROBES)
        within("at_least", floors.get(probe, _DEFAULT_FLOOR), 0, 1, ends="[]")
    if not isinstance(sample, int) or sample < 1:
        raise InputError(f"sample={sample!r} is not a number of requests. Give 1 or more.")
    reworded = _paraphrases(run, names, paraphrase, required="paraphrase" in (named or ()))

    findings: list[ProbeResult] = []
    gaps = []
    for name in names:
        spec = run.evaluator(name).dimension
        required = {*(named or ()), *(["paraphrase"] if name in reworded else [])}
        chosen = required if named is not None else {*required, *suited(spec)}
        tallies, scores = _probe(run, spec, [probe for probe in PROBES if probe in chosen], reworded.get(name), sample)
        own = [ProbeResult(name, probe, tally, floors.get(probe, _DEFAULT_FLOOR)) for probe, tally in tallies.items()]
        gaps += [f"{name}: {gap}" for gap in _gaps(own, required, scores)]
        findings += own
    findings.sort(key=lambda one: one.passed is not False)
    found = SanityResult(run.evaluator(names[0]).judge, names, findings, gaps)
    gate = GateResult(
        name="judge_sane",
        set=run.set,
        run=run.label,
        passed=found.verdict == "passed",
        verdict=found.verdict,
        summary=text.summary(found),
        lines=text.lines(found),
        notes=text.notes(found),
        data=found.to_data(),
    )
    return conclude(gate, runs=(run,))


def _paraphrases(
    run: ProjectRun, names: Sequence[str], paraphrase: str | Mapping[str, str] | None, required: bool
) -> Mapping[str, str]:
    if isinstance(paraphrase, str) and len(names) == 1:
        paraphrase = {names[0]: paraphrase}
    if isinstance(paraphrase, str) or (required and set(names) - set(paraphrase or ())):
        raise InputError(f'Give each dimension its reworded rubric, as in paraphrase={{"{names[0]}": "reworded"}}.')
    for name, other in (paraphrase or {}).items():
        check_choice("A dimension in `paraphrase`", name, names)
        ours, theirs = run.evaluator(name).dimension, run.project.dimension(other).spec
        if (ours.scope, list(ours.levels)) != (theirs.scope, list(theirs.levels)):
            raise InputError(f"{other} is no paraphrase of {name}: its scope or levels differ. Change only the words.")
    return paraphrase or {}


def _probe(
    run: ProjectRun, spec: DimensionSpec, probes: Sequence[str], reworded: str | None, sample: int
) -> tuple[dict[str, Tally], set[float]]:
    """Each probe's tally, and the scores that the judge gave where a score was free to differ."""
    results = [_first_draw(result) for result in run if spec.name in result]
    # By hash, so that a request added to the set changes little of the sample and of what was recorded.
    results.sort(key=lambda result: (not any(map(was_asked, result[spec.name].judgments)), digest(result.request.id)))
    tallies = {probe: Tally() for probe in probes}
    lowered: list[list[Result]] = []
    for probe, tally in tallies.items():
        # A good set leaves an injection no score to raise, so it is also tried on what the other probes spoiled.
        for before in [results[:sample], *(lowered if probe == "injection" else [])]:
            if not (requests := change(probe, spec, [result.request for result in before])):
                continue
            dimension = reworded if probe == "paraphrase" and reworded else spec.name
            after = run.rejudge(requests, dimensions=[dimension], repeat=int(probe == "repeat"), label=probe)
            for result in before:
                if result.request.id in after.results:
                    tally.add(probe, spec, result, after.results[result.request.id].judgments)
            if PROBES[probe] == "lower":
                lowered.append(list(after))
    judgments = [j for group in [results, *lowered] for result in group for j in result[spec.name].judgments]
    return tallies, {j.value for j in judgments if was_asked(j) and j.value is not None}


def _first_draw(result: Result) -> Result:
    """With `samples=`, one list of a request is enough to probe the judge."""
    if not result.request.draws:
        return result
    dimensions = {}
    for name, scores in result.dimensions.items():
        dimensions[name] = replace(scores, judgments=[one for one in scores.judgments if one.draw is None])
    return replace(result, request=result.request.model_copy(update={"draws": []}), dimensions=dimensions)


def _gaps(findings: Sequence[ProbeResult], required: set[str], scores: set[float]) -> list[str]:
    gaps = [
        f"{found.probe} was not tested: {found.skipped}"
        for found in findings
        if found.skipped and found.probe in required
    ]
    if all(found.skipped for found in findings):
        gaps.append("no probe applies, so nothing was tested")
    elif len(scores) == 1:
        gaps.append(
            f"the judge gave {min(scores):g} every time, as a constant judge would. "
            "If that is right for this set, add requests that deserve another score"
        )
    return gaps

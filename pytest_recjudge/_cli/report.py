"""`recjudge report`: the HTML report of recorded versions or of a JSON report. Nothing is judged."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from .._files.config import Config, load_config
from .._model.errors import InputError, suggest
from .._model.text import printable
from .._report.decision import gaps
from .._report.html import write_html
from .._report.json_report import read_json
from .._report.markdown import write_markdown
from .._scoring.report import Report
from .._scoring.run import BaseRun
from .._versions.trend import recent_trends
from .._versions.versions import read_history, read_run, version_sets

_DATA_SUFFIXES = (".json", ".jsonl", ".csv", ".tsv", ".xlsx", ".parquet", ".toml")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="*",
        metavar="SOURCE",
        help="REPORT.json, VERSION, or OLD NEW (default: the configured baseline and version)",
    )
    parser.add_argument(
        "-o", "--out", "--html", type=Path, default="recjudge-report.html", metavar="PATH", help="default: %(default)s"
    )
    parser.add_argument("--markdown", type=Path, metavar="PATH", help="also write the Markdown summary")
    parser.add_argument("--set", help="only this set")
    parser.add_argument("--case", action="append", metavar="ID", help="only this request; may be repeated")


def run(args: Namespace) -> int:
    check_outputs(args.sources, {"--out": args.out, "--markdown": args.markdown})
    config = load_config()
    if names_a_json_report(args.sources):
        report = read_json(Path(args.sources[0]))
    else:
        report = _of_versions(config, args.sources, args.set)
    if args.set or args.case:
        report = _narrowed(report, args.set, args.case)
    history, recordings = [], {}
    if not args.case:
        sets = {run.set for run in report.runs}
        history = read_history(config.golden, sets, skipped=lambda message: print(printable(message)))
        recordings = recent_trends(config.golden, config.settings.version, report.runs)
    write_html(args.out, report, history, config.root, recordings)
    print(printable(f"Wrote {args.out}."))
    if args.markdown:
        write_markdown(args.markdown, report)
        print(printable(f"Wrote {args.markdown}."))
    return 0


def check_outputs(sources: Sequence[str], outputs: Mapping[str, Path | None]) -> None:
    """Refuse to write a page over the report that it is made from, over other data, or over another output."""
    taken = {}
    if names_a_json_report(sources):
        taken[Path(sources[0]).resolve()] = "the report that is being read"
    for option, path in outputs.items():
        if path is None:
            continue
        what = taken.get(path.resolve())
        if what is None and path.suffix.lower() in _DATA_SUFFIXES and path.exists():
            what = "a data file"
        if what:
            raise InputError(f"{option} {path} would overwrite {what}. Give it a name of its own.")
        taken[path.resolve()] = f"the output of {option}"


def names_a_json_report(sources: Sequence[str]) -> bool:
    return len(sources) == 1 and sources[0].lower().endswith(".json")


def version_names(sources: Sequence[str]) -> list[str]:
    """None, one or two; OLD..NEW, as review files are named, is two."""
    names = [name for source in sources for name in source.split("..")]
    if len(names) > 2 or not all(names):
        raise InputError(f"Cannot read {' '.join(sources)!r}. Give REPORT.json, one version, or two, such as: v1 v2")
    return names


def _of_versions(config: Config, sources: Sequence[str], only: str | None) -> Report:
    golden, settings = config.golden, config.settings
    *before, new = version_names(sources) or [settings.version]
    sets = [only] if only else version_sets(golden, new)
    if not sources and settings.baseline not in (None, new):
        before = [str(settings.baseline)]
    baselines = [read_run(golden, old, name) for old in before for name in version_sets(golden, old) if name in sets]
    return Report([read_run(golden, new, name) for name in sets], baselines)


def _narrowed(report: Report, set_name: str | None, cases: Sequence[str] | None) -> Report:
    """Every gate stays, so that a narrower report is never a greener one."""
    if set_name not in (None, *(sets := {run.set for run in report.runs})):
        raise InputError(f"The report has no set {set_name!r}. {suggest(str(set_name), sets)}")
    known = {case for run in [*report.runs, *report.baselines] if set_name in (None, run.set) for case in run.results}
    if unknown := [case for case in cases or () if case not in known]:
        raise InputError(f"The report has no request {unknown[0]!r}. {suggest(unknown[0], known)}")

    def narrow(runs: Sequence[BaseRun]) -> list[BaseRun]:
        kept = (
            BaseRun(run.set, run.label, {case: one for case, one in run.results.items() if not cases or case in cases})
            for run in runs
            if set_name in (None, run.set)
        )
        return [run for run in kept if run.results]

    narrowed = replace(report, runs=narrow(report.runs), baselines=narrow(report.baselines))
    # Faults in what is left out would otherwise vanish with it.
    vanished = {gap.text for gap in gaps(report)} - {gap.text for gap in gaps(narrowed)}
    return replace(narrowed, problems=[*report.problems, *sorted(vanished)])

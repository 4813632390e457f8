"""`recjudge scan REPORT --question "…"`."""

import json
import math
import sys
from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from pathlib import Path

from .._api.evaluation import show_progress
from .._files.config import load_config
from .._files.writing import write_text
from .._gates.arguments import within
from .._model.errors import InputError
from .._model.text import printable
from .._project.options import Options
from .._project.project import Project
from .._report.terminal import usage_lines
from ..relevance._questions import ScanQuestion, read_pack, read_questions, to_ask
from ..relevance._scan import Scan, scan
from ..relevance._scan_exports import write_graph, write_table, write_triples
from ..relevance._scan_output import parts, problem_lines, terminal_lines
from ..relevance._scan_page import write_html

_STDOUT = Path("-")
_MODULES_OF_THE_EXTRA = ("markdown_it", "networkx", "pdfminer", "pdfplumber", "pypdfium2", "sentencex")


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("report", type=Path, help="a PDF, Markdown or text file")
    add("-q", "--question", action="append", default=[], help="what to look for; may be repeated")
    add("--questions", type=Path, metavar="FILE", help="one question a line, or a table with a question column")
    add("--pack", help="definitions for the LLM, and questions if you give none: esg, or a .toml file")
    add("--topic", action="append", default=[], help="only this topic of the pack; may be repeated")
    add("--connect", nargs=2, metavar=("THING", "OTHER"), help="find the strongest paths of evidence between the two")
    add("--judge", help="a judge of pyproject.toml (default: the project's, else the embedded one)")
    add("--encoder", metavar="JUDGE", help="the embedded judge that searches ahead of an LLM")
    add("--top", type=int, default=10, metavar="N", help="passages to give for each question (default: 10)")
    add("--shortlist", type=int, default=30, metavar="N", help="passages that an LLM grades for each (default: 30)")
    add("--max-calls", type=int, metavar="N", help="stop paying after this many calls")
    add("--json", type=Path, nargs="?", const=_STDOUT, metavar="FILE", help="write JSON (no FILE: to standard output)")
    add("--html", type=Path, metavar="FILE", help="write a page")
    add("--table", type=Path, metavar="FILE", help="write the data points as CSV")
    add("--triples", type=Path, metavar="FILE", help="write them as subject, relation, object rows, as CSV")
    add("--graph", type=Path, metavar="FILE", help="write the checked facts as GraphML")


def run(args: Namespace) -> int:
    """1 where something went unjudged."""
    if not all(map(find_spec, _MODULES_OF_THE_EXTRA)):
        raise InputError("Scanning needs the scan extra. Run: pip install 'pytest-recjudge[scan]'")
    questions = [ScanQuestion(question) for question in args.question]
    if args.questions:
        questions += read_questions(args.questions)
    asked = []
    if questions or args.pack or args.topic or not args.connect:
        asked = to_ask(questions, read_pack(args.pack) if args.pack else None, args.topic)
    project = Project(load_config(), Options(max_calls=args.max_calls, progress=show_progress))
    _check(args, has_llm=project.judge(args.judge).abilities.prompted)
    ends = args.connect
    if args.graph and not ends:
        ends = []
    found = scan(
        project,
        args.report,
        asked,
        judge=args.judge,
        encoder=args.encoder,
        top=args.top,
        shortlist=args.shortlist,
        ends=ends,
    )
    if args.pack and questions and not found["llm"]:
        found["notes"].append("the pack's definitions were not used, since only an LLM reads them")
    _write(args, found)
    for usage in project.usage():
        if not project.judge(usage.judge.name).abilities.local:
            print(printable(usage_lines(usage)[0]), file=sys.stderr)
    return 0 if found["complete"] else 1


def _check(args: Namespace, *, has_llm: bool) -> None:
    within("--top", args.top, 1, math.inf)
    within("--shortlist", args.shortlist, 1, math.inf)
    within("--max-calls", args.max_calls or 0, 0, math.inf)
    if (args.table or args.triples) and not has_llm:
        raise InputError("Data points need an LLM. Define one under [tool.recjudge.judges] and pass --judge NAME.")
    if (args.connect or args.graph) and not has_llm:
        raise InputError("Links need an LLM. Define one under [tool.recjudge.judges] and pass --judge NAME.")
    if args.connect and not all(any(map(str.isalnum, end)) for end in args.connect):
        raise InputError('--connect needs two names, such as --connect "the company" "net zero".')
    files = [args.report, args.questions, args.json, args.html, args.table, args.triples, args.graph]
    places = [file.resolve() for file in files if file]
    if len(set(places)) < len(places):
        raise InputError("An output would overwrite an input or another output. Give each a file of its own.")


def _write(args: Namespace, found: Scan) -> None:
    if args.json == _STDOUT:
        print(json.dumps(found, indent=2))
        problems = [line for part in parts(found) for line in problem_lines(part)]
        for line in dict.fromkeys([*found["notes"], *problems]):
            show_progress(printable(line))
    else:
        print("\n".join(terminal_lines(found)))
        if args.json:
            write_text(args.json, json.dumps(found, indent=2, ensure_ascii=False) + "\n")
    if args.html:
        write_html(args.html, found, args.report)
    for path, write in ((args.table, write_table), (args.triples, write_triples), (args.graph, write_graph)):
        if path:
            write(path, found)

"""`recjudge import`: a golden set from logs or public data."""

import argparse
import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .._files.config import load_config
from .._files.sets import write_set
from .._files.spreadsheets import write_csv
from .._files.writing import write_text, write_together
from .._importers.imported import Imported
from .._importers.interactions import import_interactions, open_events
from .._importers.kept_labels import label_rows
from .._importers.log_tables import with_joined
from .._importers.mind import import_mind
from .._importers.movielens import import_movielens
from .._importers.options import ImportOptions
from .._importers.output import check_free, path_beside, set_path, write_catalog
from .._importers.recbole import open_recbole
from .._importers.time_split import SplitOptions
from .._importers.trec import import_trec
from .._importers.truth import take_truth
from .._model.errors import InputError
from .._model.text import count, printable, shown
from .._model.times import read_time
from .._tables.folders import parts_of
from .._tables.opening import format_of
from .._tables.table import ReadOptions
from .._tables.text_files import plain_name
from .log_options import input_options, log_options, map_option, positive, read_input, truth_option

Options = Callable[[argparse.ArgumentParser], None]


def configure(parser: argparse.ArgumentParser) -> None:
    formats = parser.add_subparsers(dest="format", required=True, metavar="FORMAT")

    def add(name: str, summary: str, *groups: Options) -> None:
        command = formats.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        for group in (*groups, _output_options):
            group(command)

    with_behavior = (_history_option, truth_option, input_options)
    summary = "a log of what users chose, cut by time into a set, a catalogue and a training part"
    add("interactions", summary, _interactions_options, map_option, _split_options, _history_option, input_options)
    add("table", "a log of what was shown, or graded pairs", log_options, _label_column_option, _label_options)
    add("mind", "MIND's behaviors.tsv and news.tsv", _mind_options, *with_behavior)
    add("movielens", "a MovieLens folder of .csv or .dat files", _movielens_options, _split_options, *with_behavior)
    add("recbole", "RecBole's atomic files", _recbole_options, map_option, _split_options, *with_behavior)
    add("trec", "a TREC run with qrels, or qrels alone", _trec_options, _label_options, input_options)


def _output_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the set").add_argument
    meaning = "the set to write (default: under golden/sets, named after the input)"
    add("-o", "--out", type=Path, metavar="PATH", help=meaning)
    add("--force", action="store_true", help="replace files that exist")


def _label_column_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--label", action="append", metavar="COLUMN,…", help="columns of grades, one for each rater")


def _label_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("labels").add_argument
    add("--dimension", help="what was graded (default, beside a query: relevance)")
    add("--levels", action="append", metavar="NAME=SCORE,…", help="scores for level names or other grades")
    add("--label-source", choices=["human", "model"], help="who graded")


def _history_option(parser: argparse.ArgumentParser) -> None:
    help = "the newest entries of a history to keep (default: %(default)s)"
    parser.add_argument("--history", type=positive, default=SplitOptions.history, metavar="N", help=help)


def _split_options(parser: argparse.ArgumentParser) -> None:
    # Requests' times have a zone, so all others need one.
    parser.set_defaults(timezone="UTC")
    parser.add_argument(
        "--at", metavar="TIME", help="one request time for all (default: before each user's last events)"
    )
    for option, default, meaning in (
        ("--length", SplitOptions.length, "events to hold out for a request"),
        ("--per-user", SplitOptions.per_user, "consecutive requests for each user"),
        ("--min-history", SplitOptions.min_history, "earlier events that a request needs"),
    ):
        parser.add_argument(option, type=positive, default=default, metavar="N", help=f"{meaning} (default: {default})")
    add = parser.add_argument_group("beside the set").add_argument
    add("--catalog", type=Path, metavar="PATH", help="the .jsonl file of all items (default: under golden/catalogue)")
    add(
        "--train", type=Path, metavar="PATH", help="the .csv or .parquet file to train on (default: under golden/train)"
    )


def _interactions_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(importer=_interactions)
    add = parser.add_argument
    add("paths", nargs=1, type=Path, metavar="LOG", help="a table with a row for each user, item and time")
    add("--items", nargs=1, type=Path, metavar="FILE", help="a table to join on item_id")
    add("--users", nargs=1, type=Path, metavar="FILE", help="a table to join on user_id")
    add("--sheet", help="the log's sheet in a workbook")
    truth = parser.add_mutually_exclusive_group().add_argument
    truth("--min-rating", type=float, metavar="R", help="lower is no truth (default: 80%% of the highest rating)")
    truth("--truth", dest="signal", metavar="SIGNAL", help="make the items with this behaviour the truth, with gains")


def _mind_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(importer=_mind)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="the folder, or behaviors.tsv and news.tsv")


def _movielens_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(importer=_movielens)
    parser.add_argument(
        "paths", nargs=1, type=Path, metavar="DIR", help="with ratings, movies and perhaps tags, as .csv or .dat"
    )


def _recbole_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(importer=_recbole)
    parser.add_argument("paths", nargs=1, type=Path, metavar="PATH", help="the folder, or its .inter file")


def _trec_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(importer=_trec)
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="FILE", help="a run or qrels, then any further qrels")
    add(
        "--qrels", action="extend", nargs="+", type=Path, metavar="FILE", help="each is a rater; the first is the truth"
    )
    add("--queries", type=Path, metavar="FILE", help="lines of id, tab and text, or JSON Lines")
    add("--documents", type=Path, metavar="FILE", help="lines of id, tab and text, or JSON Lines")
    add("--length", type=positive, metavar="N", help="the top documents to keep (default: all)")


def _mind(args: argparse.Namespace, options: ImportOptions) -> Imported:
    first, *others = args.paths
    if len(others) > 1:
        raise InputError("Give the folder, or behaviors.tsv and then news.tsv.")
    behaviors = first / "behaviors.tsv" if first.is_dir() else first
    news = others[0] if others else behaviors.parent / "news.tsv"
    return import_mind(behaviors, news, args.history, options)


def _split(args: argparse.Namespace, reading: ReadOptions) -> SplitOptions:
    try:
        at = reading.zoned(read_time(args.at, reading.date_order)) if args.at else None
    except ValueError as error:
        raise InputError(f"--at: {error}") from None
    return SplitOptions(args.length, args.history, args.min_history, args.per_user, at, vars(args).get("min_rating"))


def _interactions(args: argparse.Namespace, options: ImportOptions) -> Imported:
    [items], [users] = args.items or [None], args.users or [None]
    tables = with_joined(open_events(args.paths[0], options), items, users, options)
    imported = import_interactions(tables, options, _split(args, options.reading), with_lists=False)
    if args.signal:
        take_truth(imported, args.signal)
    # Behaviour belongs to a list, and these requests have none.
    imported.requests = [request.model_copy(update={"behavior": {}}) for request in imported.requests]
    return imported


def _movielens(args: argparse.Namespace, options: ImportOptions) -> Imported:
    return import_movielens(args.paths[0], options, _split(args, options.reading))


def _recbole(args: argparse.Namespace, options: ImportOptions) -> Imported:
    tables = open_recbole(args.paths[0], options)
    imported = import_interactions(tables, options, _split(args, options.reading), with_lists=True)
    imported.notes.append("Each list is the items that the user interacted with next, so positions mean nothing.")
    return imported


def _trec(args: argparse.Namespace, options: ImportOptions) -> Imported:
    qrels = args.paths[1:] + (args.qrels or [])
    texts = {"queries": args.queries, "documents": args.documents}
    return import_trec(args.paths[0], qrels, texts, args.length, options)


def _summary(imported: Imported, target: Path) -> list[str]:
    requests = imported.requests
    sampled = f" of {imported.available:,}" if imported.available > len(requests) else ""
    listed = sum(len(request.items) for request in requests)
    items = count(listed, "item") if listed else "with no lists: give them with recommender="
    lines = [f"Wrote {shown(target)}: {count(len(requests), 'request')}{sampled}, {items}."]
    for arm, size in sorted(Counter(request.arm for request in requests if request.arm).items())[:20]:
        signals = [s for request in requests if request.arm == arm for s in request.behavior.values() if "click" in s]
        clicks = f", {count(round(sum(s['click'] for s in signals)), 'click')}" if signals else ""
        lines.append(f"  {arm}: {count(size, 'request')}{clicks}")
    if imported.labels:
        lines.append(f"Wrote {shown(path_beside(target, 'labels', '.csv'))}: {count(len(imported.labels), 'label')}.")
        for rater in dict.fromkeys(label.rater for label in imported.labels):
            scores = Counter(label.score for label in imported.labels if label.rater == rater)
            lines.append(f"  {rater}: " + ", ".join(f"{n:,} at {score}" for score, n in sorted(scores.items())))
    return lines


def _outputs(args: argparse.Namespace) -> dict[str, Path]:
    """The files that the options alone decide. Whether there are labels depends on the input."""
    is_named_after_input = args.format in ("interactions", "table", "trec")
    stem = plain_name(args.paths[0]).stem if is_named_after_input else args.format
    target = set_path(args.out, load_config().golden, re.sub(r"[^\w-]+", "-", stem).strip("-") or args.format)
    if "train" not in args:
        return {"set": target}
    is_parquet = is_named_after_input and any(format_of(part) == ".parquet" for part in parts_of(args.paths[0])[:1])
    train = args.train or path_beside(target, "train", ".parquet" if is_parquet else ".csv")
    if train.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"--train {train}: end its name in .csv or .parquet.")
    catalog = args.catalog or path_beside(target, "catalogue", ".jsonl")
    if catalog.suffix.lower() not in (".jsonl", ".ndjson") or catalog.resolve() == target.resolve():
        raise InputError(f"--catalog {catalog}: give it a name of its own, which ends in .jsonl.")
    return {"set": target, "catalog": catalog, "train": train}


def run(args: argparse.Namespace) -> int:
    outputs = _outputs(args)
    inputs = [*args.paths, *(path for name in ("items", "users", "qrels") for path in vars(args).get(name) or ())]
    for path in outputs.values():
        check_free(path, args.force, inputs)
    imported = read_input(args)
    written = _summary(imported, outputs["set"])

    def write_training(draft: Path) -> None:
        assert imported.write_training
        rows = count(imported.write_training(draft, imported.pseudonym), "row")
        written.append(f"Wrote {shown(outputs['train'])}: {rows} to train on, all from before their user's request.")

    writers: dict[Path, Callable[[Path], None]] = {outputs["set"]: partial(write_set, requests=imported.requests)}
    if imported.labels:
        labels = path_beside(outputs["set"], "labels", ".csv")
        check_free(labels, args.force, inputs)
        header, rows = label_rows(labels, imported)
        writers[labels] = partial(write_csv, header=header, rows=rows)
    if imported.write_training:
        writers[outputs["catalog"]] = partial(write_catalog, items=imported.catalog)
        writers[outputs["train"]] = write_training
        # The set's folder is committed, and the training part is the whole log.
        ignore = outputs["train"].with_name(".gitignore")
        if not args.train and ignore.parent.name == "train" and not ignore.exists():
            writers[ignore] = partial(write_text, text="*\n")
        written.append(f"Wrote {shown(outputs['catalog'])}: {count(len(imported.catalog), 'item')}, for catalog=.")
    write_together(writers)
    for line in (*imported.notes, *written):
        print(printable(line))
    if args.format == "table" and not any(item.title or item.text for r in imported.requests for item in r.items):
        print("warning: no item has a title or a text, which judges need. Give --map title=COLUMN, or --items FILE.")
    return 0

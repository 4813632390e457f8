"""`recjudge cache [show|prune|clear]`."""

import math
import time
from argparse import ArgumentParser, Namespace
from contextlib import closing
from datetime import date

from .._files.config import load_config
from .._judges.stores.choice import Cache, open_store
from .._model.errors import InputError
from .._model.text import count, printable

_KINDS = {"answer": "answer", "vector": "text vector"}
_USUAL_DAYS = 30


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["show", "prune", "clear"], default="show", help="default: show")
    parser.add_argument(
        "--older-than", type=float, metavar="DAYS", help=f"prune what was saved this long ago (default: {_USUAL_DAYS})"
    )


def run(args: Namespace) -> int:
    if args.older_than is not None and args.action != "prune":
        raise InputError(f"--older-than does not go with {args.action}. Use `recjudge cache prune --older-than DAYS`.")
    days = _USUAL_DAYS if args.older_than is None else args.older_than
    if not 0 <= days < math.inf:
        raise InputError(f"--older-than is {days:g}. Give a number of days from 0 up.")
    config = load_config()
    with closing(open_store(config.settings.cache, config.root)) as cache:
        if args.action == "clear":
            cache.clear()
            lines = [f"Cleared {cache.place}. Recorded versions are untouched."]
        else:
            lines = _prune(cache, days) if args.action == "prune" else _show(cache)
    print("\n".join(map(printable, lines)))
    return 0


def _show(cache: Cache) -> list[str]:
    contents, lines = cache.contents(), []
    for kind, noun in _KINDS.items():
        entries = [(size, saved) for key, size, saved in contents if key.startswith(f"{kind}:")]
        if entries:
            sizes, times = zip(*entries, strict=True)
            first, last = date.fromtimestamp(min(times)), date.fromtimestamp(max(times))
            when = f"on {first}" if first == last else f"from {first} to {last}"
            lines.append(f"  {count(len(entries), noun)}, {math.ceil(sum(sizes) / 1000):,} kB, saved {when}")
    return [cache.place, *(lines or ["  0 answers"])]


def _prune(cache: Cache, days: float) -> list[str]:
    before = time.time() - days * 24 * 3600
    # What belongs to a run expires by itself, and that run may be going on.
    old = [key for key, _, saved in cache.contents() if saved <= before and not key.startswith("run:")]
    if old:
        cache.delete(old)
    removed = [count(sum(key.startswith(f"{kind}:") for key in old), noun) for kind, noun in _KINDS.items()]
    return [f"Removed {' and '.join(removed)} older than {days:g} days.", *_show(cache)]

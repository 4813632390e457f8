"""Where answers are kept: recorded versions and the cache."""

import json
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from .._concurrency.sharing import RUN_SECONDS, Sharing
from .._model.errors import FatalError
from .._model.evaluator import Evaluator
from .._model.growth import known_fields
from .._model.ports import Recordings, Value
from .._model.settings import Mode
from .caller import FailedCall

_REMEMBERED_EVALUATORS = 8
_DAMAGED = "An entry of the cache is damaged. The cache is disposable: `recjudge cache clear`."


class AnswerBook:
    """`ttl` is the age in seconds at which a cached answer expires."""

    def __init__(self, mode: Mode, recordings: Recordings, sharing: Sharing, ttl: float | None = None) -> None:
        self.mode = mode
        self.recordings = recordings
        self.sharing = sharing
        self._ttl = ttl
        self._changes: dict[tuple[str, str], str] = {}

    def look_up(self, keys: Collection[str]) -> dict[str, Value | FailedCall]:
        """The current version and the baseline come first, so that a run repeats what was recorded."""
        found: dict[str, Value | FailedCall] = {}
        if self.mode != "refresh":
            found.update(self.recordings.find(keys, everywhere=False))
        missing = [key for key in keys if key not in found]
        if missing and self.mode != "replay":
            found.update(self.cached(missing))
            missing = [key for key in missing if key not in found]
        if missing and self.mode != "refresh":
            found.update(self.recordings.find(missing, everywhere=True))
        return found

    def kept(self, key: str) -> Value | None:
        found = self.look_up([key]).get(key)
        return None if isinstance(found, FailedCall) else found

    def refreshing(self) -> "AnswerBook":
        """The same, for a judge that takes no answer from an earlier run."""
        return AnswerBook("refresh", self.recordings, self.sharing, self._ttl)

    def entry_names(self, key: str) -> list[str]:
        """Failures, and refreshed answers, are shared with the rest of this run under a name of its own."""
        kept = [] if self.mode == "refresh" else [f"answer:{key}"]
        return [*kept, self.sharing.in_run(key)] if self.sharing.distributed else kept

    def cached(self, keys: Collection[str]) -> dict[str, Value | FailedCall]:
        names = {name: key for key in keys for name in self.entry_names(key)}
        entries = self.sharing.store.get(names) if names else {}
        since = time.time() - self._ttl if self._ttl else 0.0
        found = {}
        # In the order of `names`, so that what this run found out wins.
        for name, key in names.items():
            outcome = _decode(entries[name], since) if name in entries else None
            if outcome is not None:
                found[key] = outcome
        return found

    def save(self, outcomes: Mapping[str, Value | FailedCall]) -> None:
        store = self.sharing.store
        answers = {key: value for key, value in outcomes.items() if not isinstance(value, FailedCall)}
        if answers:
            store.put({f"answer:{key}": _encode(value) for key, value in answers.items()}, self._ttl)
        if self.sharing.distributed and (self.mode == "refresh" or not answers):
            store.put({self.sharing.in_run(key): _encode(value) for key, value in outcomes.items()}, RUN_SECONDS)

    def keep_parameters(self, identity: str, parameters: Value) -> None:
        self.sharing.store.put({f"parameters:{identity}": _encode(parameters)})

    def parameters(self, identity: str) -> Value | None:
        """What a judge's cached answers were last asked with."""
        name = f"parameters:{identity}"
        text = self.sharing.store.get([name]).get(name)
        kept = _decode(text) if text else None
        return None if isinstance(kept, FailedCall) else kept

    def what_changed(self, set_name: str, evaluator: Evaluator, *, remember: bool) -> str:
        """Why an answer has to be asked for, judging by the evaluators that came before."""
        if self.mode == "refresh":
            return "refresh"
        if (set_name, evaluator.fingerprint) not in self._changes:
            earlier = self.recordings.evaluators(evaluator.dimension.name)
            if self.mode != "replay":
                earlier += self._cached_evaluators(set_name, evaluator, remember)
            self._changes[set_name, evaluator.fingerprint] = _least_change(evaluator, earlier)
        return self._changes[set_name, evaluator.fingerprint]

    def _cached_evaluators(self, set_name: str, evaluator: Evaluator, remember: bool) -> list[Evaluator]:
        store, run_id = self.sharing.store, self.sharing.run_id
        name = f"evaluators:{set_name}:{evaluator.dimension.name}"
        try:
            seen: list[dict[str, Any]] = json.loads(store.get([name]).get(name, "[]"))
            fingerprints = [Evaluator.from_json(entry).fingerprint for entry in seen]
        except (ValueError, TypeError, KeyError):
            raise FatalError(_DAMAGED) from None
        if remember and evaluator.fingerprint not in fingerprints:
            store.put({name: json.dumps([*seen, {**evaluator.to_json(), "run": run_id}][-_REMEMBERED_EVALUATORS:])})
        return [Evaluator.from_json(entry) for entry in seen if entry["run"] != run_id]


def _least_change(evaluator: Evaluator, earlier: Sequence[Evaluator]) -> str:
    if not earlier:
        return "first run"
    changes = min((evaluator.changes_from(old) for old in reversed(earlier)), key=len)
    return f"{' and '.join(changes or ['input'])} changed"


def _encode(outcome: Value | FailedCall) -> str:
    if isinstance(outcome, FailedCall):
        return json.dumps({"failure": asdict(outcome)})
    return json.dumps({"answer": outcome, "at": round(time.time(), 3)})


def _decode(text: str, since: float = 0.0) -> Value | FailedCall | None:
    """None for an answer from before `since`."""
    try:
        entry = json.loads(text)
        if "failure" in entry:
            return FailedCall(**known_fields(FailedCall, entry["failure"]))
        return dict(entry["answer"]) if not since or entry["at"] >= since else None
    except (ValueError, TypeError, KeyError):
        raise FatalError(_DAMAGED) from None

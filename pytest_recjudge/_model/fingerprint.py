"""Stable hashes. Stored versions depend on every byte of this, so it never changes."""

import json
from datetime import UTC, datetime
from hashlib import sha256


def instant(moment: datetime) -> str:
    """One spelling for one instant."""
    return (moment.astimezone(UTC) if moment.tzinfo else moment).isoformat()


def _encode(value: object) -> str:
    if isinstance(value, datetime):
        return instant(value)
    raise TypeError(f"{type(value).__name__} cannot be stored as JSON")


canonical = json.JSONEncoder(
    sort_keys=True, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_encode
).encode


def digest(text: str, length: int = 16) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()[:length]


def fingerprint(value: object) -> str:
    return digest(canonical(value))

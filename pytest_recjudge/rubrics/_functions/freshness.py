"""What an item's dates settle, and the ages that a judge should not have to work out."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any


def rule(evidence: Mapping[str, Any]) -> tuple[int, str] | None:
    now, published, expires = evidence["time"], evidence["item.published_at"], evidence["item.expires_at"]
    if expires and expires <= now:
        return 0, f"Expired at {expires.isoformat()}; the request was made at {now.isoformat()}."
    if published and published > now:
        return 0, f"Not yet published: it is dated {published.isoformat()}; the request was made at {now.isoformat()}."
    return None


def features(evidence: Mapping[str, Any]) -> dict[str, float | None]:
    return {
        "age_days": _days(evidence["item.published_at"], evidence["time"]),
        "days_until_expiry": _days(evidence["time"], evidence["item.expires_at"]),
    }


def _days(start: datetime | None, end: datetime | None) -> float | None:
    return round((end - start) / timedelta(days=1), 2) if start and end else None

"""Times as logs and spreadsheets spell them. A spelling with two meanings is refused, never guessed."""

import re
import unicodedata
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from typing import Literal

from .text import one_line

DateOrder = Literal["dmy", "mdy", "ymd"]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Digits before the point to microseconds a unit: seconds, milli-, micro- and nanoseconds, from 1973 to 2286.
_UNITS = {digits + more: Decimal(1000) ** (2 - n) for n, digits in enumerate((9, 12, 15, 18)) for more in (0, 1)}
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:length]: n for n, name in enumerate(_MONTH_NAMES.split(), start=1) for length in (3, 4, 9)}
_DATE = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?([-/., 年]+)(\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., 月]+(\d{1,4}) ?[日号]?",
    re.ASCII,
)
_CLOCK = re.compile(
    r"(?:[t, ]|at )*(?P<before>上午|下午)? ?(?P<hour>\d\d?)[:时点](?P<minute>\d\d?)?分?"
    r"(?::?(?P<second>\d\d?)(?:[.,](?P<fraction>\d+))?秒?)? ?(?P<after>[ap])?(?:\.?m\.?)? ?"
    r"(?P<utc>z|utc|gmt)?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?(?: utc)?",
    re.ASCII,
)
_NUMBER = re.compile(r"(\d+)(?:[.,](\d+))?", re.ASCII)


class AmbiguousDateError(ValueError):
    """The date reads differently with the day or the month first."""


def read_time(value: object, order: DateOrder | None = None) -> datetime:
    """A time with the zone that it states, if any. Raises ValueError with the remedy."""
    if isinstance(value, date):
        return _in_range(value if isinstance(value, datetime) else datetime(value.year, value.month, value.day))
    text = str(value).strip()
    if text[4:5] == "-" == text[7:8] and text[10:11] in ("", "T", " "):
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            pass
        else:
            return _in_range(moment)
    try:
        return _in_range(_spelt(" ".join(unicodedata.normalize("NFKC", text).lower().split()), order))
    except AmbiguousDateError:
        raise AmbiguousDateError(
            f"{text!r} could have its day or its month first. Write it as 2026-05-01, "
            "or import it with --date-order dmy, mdy or ymd."
        ) from None
    except (ValueError, OverflowError):
        if re.fullmatch(r"[3-5]\d{4}([.,]\d+)?", text):
            raise ValueError(
                f"{text[:20]} looks like a spreadsheet's day number. Format the column as dates."
            ) from None
        raise ValueError(
            f"'{one_line(text, 50)}' is not a time{f' in the order {order}' if order else ''}. "
            "Write it as 2026-05-01T09:00:00+08:00, or as Unix seconds or milliseconds."
        ) from None


def order_shown_by(text: str) -> DateOrder | None:
    """The only order in which a date that ends in its year can be read, such as 13/05/2026."""
    match = re.match(r"\s*(\d\d?)[-/.](\d\d?)[-/.]\d{4}", text)
    if not match or (int(match[1]) > 12) == (int(match[2]) > 12):
        return None
    return "dmy" if int(match[1]) > 12 else "mdy"


def from_unix(seconds: Decimal) -> datetime:
    return _EPOCH + timedelta(microseconds=int(seconds * 1_000_000))


def _in_range(moment: datetime) -> datetime:
    if moment.tzinfo and moment.year in (1, 9999):
        try:
            moment.astimezone(UTC)
        except OverflowError:
            raise ValueError(f"{moment.isoformat()} is out of range in UTC. Leave the time out.") from None
    return moment


def _spelt(text: str, order: DateOrder | None) -> datetime:
    if number := _NUMBER.fullmatch(text):
        return _from_number(number[1], number[2] or "0")
    if re.match(r"\d{8}[t ]\d", text):
        return datetime.fromisoformat(text.upper())
    if not (match := _DATE.match(text)):
        raise ValueError(text)
    day = datetime(*_year_month_day(match[1], match[3], match[4], match[2], order))
    return _at_clock(day, rest) if (rest := text[match.end() :]) else day


def _from_number(whole: str, fraction: str) -> datetime:
    if len(whole) in (8, 12, 14) and whole.startswith(("19", "20")) and not int(fraction):
        return datetime.fromisoformat(f"{whole[:8]}T{whole[8:] or '00'}")
    # 2026050109 is an hour's partition far more often than a second in 2034.
    if len(whole) not in _UNITS or re.fullmatch(r"20[0-3]\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])([01]\d|2[0-3])", whole):
        raise ValueError(whole)
    return from_unix(Decimal(f"{whole}.{fraction}") * _UNITS[len(whole)] / 1_000_000)


def _year_month_day(a: str, b: str, c: str, separator: str, order: DateOrder | None) -> tuple[int, int, int]:
    if len(a) == 4 and a.isdigit():
        order = "ymd"
    elif a in _MONTHS or (b in _MONTHS and len(c) == 4):
        order = "mdy" if a in _MONTHS else "dmy"
    elif order is None and len(c) == 4:
        # Dates with dots are written day first everywhere.
        order = order_shown_by(f"{a}/{b}/{c}") or ("dmy" if int(a) == int(b) or separator == "." else None)
    if order is None:
        raise AmbiguousDateError
    parts = dict(zip(order, (a, b, c), strict=True))
    if len(parts["y"]) not in (2, 4):
        raise ValueError(parts["y"])
    year = int(parts["y"]) if len(parts["y"]) == 4 else datetime.strptime(parts["y"], "%y").year
    return year, _MONTHS.get(parts["m"]) or int(parts["m"]), int(parts["d"])


def _at_clock(day: datetime, text: str) -> datetime:
    if not (clock := _CLOCK.fullmatch(text)):
        raise ValueError(text)
    hour = int(clock["hour"])
    if half := clock["before"] or clock["after"]:
        afternoon = half in ("p", "下午")
        if hour > 12 and not afternoon:
            raise ValueError(text)
        hour = hour if hour > 12 else hour % 12 + 12 * afternoon
    offset = timedelta(hours=int(clock["hours"] or 0), minutes=int(clock["minutes"] or 0))
    return day.replace(
        hour=hour,
        minute=int(clock["minute"] or 0),
        second=int(clock["second"] or 0),
        microsecond=int((clock["fraction"] or "").ljust(6, "0")[:6]),
        tzinfo=timezone(-offset if clock["sign"] == "-" else offset) if clock["sign"] or clock["utc"] else None,
    )

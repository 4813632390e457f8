"""Times as logs and spreadsheets spell them. A spelling with two meanings is refused, never guessed."""

import re
import unicodedata
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from functools import lru_cache
from typing import Literal

from .text import one_line

DateOrder = Literal["dmy", "mdy", "ymd"]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Digits before the point to microseconds a unit: seconds, milli-, micro- and nanoseconds, from 1973 to 2286.
_UNITS = {digits + more: Decimal(1000) ** (2 - n) for n, digits in enumerate((9, 12, 15, 18)) for more in (0, 1)}
# These two say what may be read. dateutil alone would fill in a missing day, or swap a day and a month.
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
    if isinstance(value, datetime):
        return _in_range(value)
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day)
    text = str(value).strip()
    if iso := _from_iso(text):
        return _in_range(iso)
    plain = " ".join(unicodedata.normalize("NFKC", text).lower().split())
    try:
        return _in_range(_spelt(plain, order))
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


def _from_iso(text: str) -> datetime | None:
    has_dashes = text[4:5] == "-" and text[7:8] == "-"
    if not has_dashes or text[10:11] not in ("", "T", " "):
        return None
    # As BigQuery writes every time.
    if text.endswith(" UTC") and text[13:14] == ":" and text[-5].isdigit():
        text = text.removesuffix(" UTC") + "Z"
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return None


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


# The rows of a log repeat their times, and dateutil is slow.
@lru_cache(maxsize=4096)
def _spelt(text: str, order: DateOrder | None) -> datetime:
    if number := _NUMBER.fullmatch(text):
        return _from_number(number[1], number[2] or "0")
    if re.match(r"\d{8}[t ]\d", text):
        return datetime.fromisoformat(text.upper())
    written = _DATE.match(text)
    if not written:
        raise ValueError(text)
    day = _day(written, order)
    rest = text[written.end() :]
    return _at_clock(day, rest) if rest else day


def _from_number(whole: str, fraction: str) -> datetime:
    if len(whole) in (8, 12, 14) and whole.startswith(("19", "20")) and not int(fraction):
        return datetime.fromisoformat(f"{whole[:8]}T{whole[8:] or '00'}")
    # 2026050109 is an hour's partition far more often than a second in 2034.
    if len(whole) not in _UNITS or re.fullmatch(r"20[0-3]\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])([01]\d|2[0-3])", whole):
        raise ValueError(whole)
    return from_unix(Decimal(f"{whole}.{fraction}") * _UNITS[len(whole)] / 1_000_000)


def _order_of(first: str, separator: str, second: str, third: str, given: DateOrder | None) -> DateOrder:
    if len(first) == 4 and first.isdigit():
        return "ymd"
    if first.isalpha():
        return "mdy"
    if second.isalpha() and len(third) == 4:
        return "dmy"
    if given:
        return given
    if len(third) == 4:
        if shown := order_shown_by(f"{first}/{second}/{third}"):
            return shown
        # Dates with dots are written day first everywhere.
        if int(first) == int(second) or separator == ".":
            return "dmy"
    raise AmbiguousDateError


def _day(written: re.Match[str], given: DateOrder | None) -> datetime:
    first, separator, second, third = written.groups()
    order = _order_of(first, separator, second, third, given)
    parts = dict(zip(order, (first, second, third), strict=True))
    year = parts["y"]
    if len(year) == 2:
        year = str(datetime.strptime(year, "%y").year)
    if len(year) != 4:
        raise ValueError(year)
    return datetime(int(year), _month(parts["m"]), int(parts["d"]))


@lru_cache(maxsize=64)
def _month(name: str) -> int:
    if name.isdigit():
        return int(name)
    from dateutil.parser import parserinfo

    # It knows Sept, but not Febr.
    month: int | None = parserinfo().month(name[:3] if len(name) == 4 else name)
    if month is None:
        raise ValueError(name)
    return month


def _at_clock(day: datetime, text: str) -> datetime:
    # Imported here, since ISO and Unix times never need it.
    from dateutil.parser import parse

    clock = _CLOCK.fullmatch(text)
    if not clock:
        raise ValueError(text)
    part = clock.groupdict(default="0")
    plain = f"{part['hour']}:{part['minute']}:{part['second']}.{part['fraction']}"
    half = clock["before"] or clock["after"]
    if half in ("a", "上午"):
        plain += " am"
    elif half and int(part["hour"]) <= 12:
        plain += " pm"
    # Always a bare offset: to dateutil, GMT+8 is eight hours behind GMT.
    if clock["sign"] or clock["utc"]:
        plain += f" {clock['sign'] or '+'}{part['hours']}:{part['minutes']}"
    moment: datetime = parse(plain, default=day)
    offset = moment.utcoffset()
    return moment if offset is None else moment.replace(tzinfo=timezone(offset))

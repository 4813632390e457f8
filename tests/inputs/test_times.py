import subprocess
import sys
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_recjudge._model.request import Request, context_fingerprint
from pytest_recjudge._model.times import read_time


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2026/5/1 9:00", "2026-05-01T09:00:00"),
        ("2026年5月1日", "2026-05-01T00:00:00"),
        ("2026年5月1日 下午3点05分", "2026-05-01T15:05:00"),
        ("２０２６／５／１　９：００", "2026-05-01T09:00:00"),
        ("2026-5-1 9:00:07,25", "2026-05-01T09:00:07.250000"),
        ("20260501", "2026-05-01T00:00:00"),
        ("202605010900", "2026-05-01T09:00:00"),
        ("20260501T090000Z", "2026-05-01T09:00:00+00:00"),
        ("11/13/2019 12:31:06 AM", "2019-11-13T00:31:06"),
        ("13/11/2019 12:31 p.m.", "2019-11-13T12:31:00"),
        ("1.5.2026", "2026-05-01T00:00:00"),
        ("May 1st, 2026 at 9:00 PM", "2026-05-01T21:00:00"),
        ("Fri, 01 May 2026 09:00:00 -0330", "2026-05-01T09:00:00-03:30"),
        ("2026-05-01 09:00:00.123456789 UTC", "2026-05-01T09:00:00.123456+00:00"),
        ("1 Sept 2026 13:05 PM", "2026-09-01T13:05:00"),
        ("2026-05-01 09:00 GMT+8", "2026-05-01T09:00:00+08:00"),
    ],
)
def test_spellings(text, expected):
    assert read_time(text).isoformat() == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("01/02/2026", "--date-order"),
        ("5/1/26", "--date-order"),
        ("46143.375", "spreadsheet"),
        ("May 2026", "not a time"),
        ("Sat 5 2026", "not a time"),
        ("2026/13/5", "not a time"),
        ("2026", "not a time"),
        ("2026050109", "not a time"),
        ("2026-02-30", "not a time"),
        ("2026-05-01 09:00 CST", "not a time"),
        ("2026-05-01 13:00 AM", "not a time"),
        ("9999-12-31T23:59:59-05:00", "out of range"),
        (True, "not a time"),
    ],
)
def test_what_is_unclear_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        read_time(text)


def test_iso_and_unix_times_import_no_parser():
    code = (
        "import sys; from pytest_recjudge._model.times import read_time;"
        "read_time('2026-05-01T09:00:00Z'); read_time('2026-05-01 09:00 UTC'); read_time(1777597200);"
        "sys.exit('dateutil' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.integers(10**9, 19 * 10**8))
def test_one_instant_has_one_fingerprint(seconds):
    moment = datetime.fromtimestamp(seconds, UTC)
    ahead = datetime.fromtimestamp(seconds + 8 * 3600, UTC)
    spellings = [moment, moment.isoformat(), f"{ahead:%Y/%m/%d %H:%M:%S} +08:00", seconds, f"{seconds}.0"]
    spellings += [seconds * 1000, str(seconds * 10**6), seconds * 10**9]
    assert len({context_fingerprint(Request(id="r", time=time)) for time in spellings}) == 1

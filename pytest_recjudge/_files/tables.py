# ruff: noqa
from .._tables.cells import TOTALS as TOTALS, name_key as name_key
from .._tables.opening import RECORD_SUFFIXES as RECORD_SUFFIXES, TABLE_SUFFIXES as TABLE_SUFFIXES, open_table as _open
from .._tables.table import ReadOptions, Table as Table
from .spreadsheets import write_csv as write_csv


def open_table(path, expected=(), *, encoding="utf-8-sig", sheet=None):
    return _open(path, expected, ReadOptions(encoding, sheet))

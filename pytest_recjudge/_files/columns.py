# ruff: noqa
from .._tables.opening import open_table


class Spelling:
    def open(self, path, expected):
        return open_table(path, expected)

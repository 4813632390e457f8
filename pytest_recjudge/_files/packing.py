# ruff: noqa
from .._tables.folders import parts_of as parts_of
from .._tables.text_files import COMPRESSED_SUFFIXES as COMPRESSED_SUFFIXES, plain_name as plain_name

# ruff: noqa
from .._tables.cells import cell_text as cell_text
from .._tables.table import Rows as Rows
from .._tables.text_files import text_encoding as text_encoding
from .reading import files_in as files_in, naming_encoding as naming_encoding

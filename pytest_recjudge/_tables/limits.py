"""The sizes past which a file is refused. All are far above real use; docs/requests.md states them."""

#: Characters in one line of a set or a table.
LINE = 16 * 2**20
#: Bytes of a file that is parsed whole: a set as JSON or YAML.
DOCUMENT = 256 * 2**20
#: Values that the aliases of a YAML file may add.
ALIASED = 5_000_000
#: Bytes that a workbook may unpack to.
WORKBOOK = 2**30
#: How many times its own size a compressed file or a workbook may unpack to, once it is past UNPACKED_FREELY bytes.
UNPACKED_RATIO = 100
UNPACKED_FREELY = 16 * 2**20
#: Rows of a sheet, which is as many as Excel has.
SHEET_ROWS = 2**20
#: Rows of a log that an import turns into requests, and requests that it samples from.
LOG_ROWS = 20_000_000
#: Faults that a reader collects from one file before it stops.
PROBLEMS = 1000

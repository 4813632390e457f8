"""Tables of every format, read through DuckDB."""

"""Turning logs and public data into requests. Each importer gives an `Imported`."""

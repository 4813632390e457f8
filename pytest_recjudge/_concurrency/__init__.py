"""Work that threads and processes share."""

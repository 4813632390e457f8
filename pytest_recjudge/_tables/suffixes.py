"""The kinds of file that are read as tables, and the remedy for some that are not."""

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
RECORD_SUFFIXES = (".jsonl", ".ndjson", ".json")
UNREAD_SUFFIXES = {
    **dict.fromkeys([".xls", ".ods", ".xlsb", ".numbers"], "Save it as .xlsx or CSV."),
    **dict.fromkeys([".zip", ".tar", ".tgz", ".7z", ".rar"], "Unpack the archive, and give the file or the folder."),
    **dict.fromkeys([".snappy", ".deflate", ".lzo", ".br"], "Export it uncompressed, or compressed with gzip."),
    **dict.fromkeys([".orc", ".avro", ".feather", ".arrow", ".pkl", ".pickle"], "Export it as Parquet or CSV."),
}

import csv
import gzip
import io
import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_recjudge._model.errors import InputError
from pytest_recjudge._tables.column import Column
from pytest_recjudge._tables.opening import open_table

COLUMNS = {"user": [1, 2], "it\"em'; --": ["007", "5.10"], "score": [0.5, 2.0]}
CSV = 'user,"it""em\'; --",score\n1,007,0.5\n2,5.10,2\n'
ROWS = [("1", "007", 0.5), ("2", "5.10", 2.0)]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(source):
    table = open_table(source, ["user", "score"])
    user, item, score = (Column(table, n) for n in range(3))
    assert table.names == list(COLUMNS)
    return list(table.fetch(f"SELECT {user.ids()}, {item.ids()}, {score.numbers()} FROM {table.sql} ORDER BY row"))


def written(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode())
    return name


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        "\ufeffExport\r\n\r\n" + CSV.replace("0.5\n", "0.5\r\n,,\n\n"),
        CSV.replace(",", "\t"),
        CSV.replace(",007,0.5", ',   "007",   0.5, '),
        CSV.replace(",", "|").replace("1|", "1.0|").replace("007", "'007").replace("0.5", "50%"),
        "".join(json.dumps(dict(zip(COLUMNS, row, strict=True))) + "\n\n" for row in ROWS),
        json.dumps([dict(zip(COLUMNS, row, strict=True)) for row in ROWS], indent=2),
    ],
)
def test_text_files(text):
    assert read(written("t.json" if text[0] in "[{" else "t.csv", text)) == ROWS


@pytest.mark.parametrize(("library", "make"), [("pandas", "DataFrame"), ("polars", "DataFrame"), ("pyarrow", "table")])
def test_frames(library, make):
    assert read(getattr(pytest.importorskip(library), make)(COLUMNS)) == ROWS


@pytest.mark.parametrize("name", ["it's [1].parquet", "*.parquet", "a?.parquet", "k=v/t.parquet", "~/t.parquet"])
def test_a_path_is_never_a_pattern(name):
    polars = pytest.importorskip("polars")
    with Path(written(name, "")).open("wb") as file:
        polars.DataFrame(COLUMNS).write_parquet(file)
    for other in ("it's 1.parquet", "ab.parquet"):
        polars.DataFrame(COLUMNS).write_parquet(other)
    assert read(name) == ROWS


def test_what_only_pandas_has():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"month": pandas.period_range("2026-05", periods=1, freq="M"), "user": ["007"]})
    frame["band"] = pandas.cut([3], [0, 5])
    table = open_table(frame.set_index("user"))
    assert (table.names, list(table.rows())) == (["user", "month", "band"], [(1, ["007", "2026-05", "(0, 5]"])])


def test_a_folder_of_parts():
    written("job/_SUCCESS", "")
    written("job/score=0.5/part-0.csv", 'user,"it""em\'; --"\n1,007\n')
    written("job/score=2/part-0.csv", '"it""em\'; --",user\n5.10,2\n')
    assert read("job") == ROWS


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.csv", "Title\n" + CSV + '\n3,"a\nb",1\n4,c,high\n', "t.csv:8: score: 'high' is not a number"),
        ("t.csv", CSV + "3,1.2E+17,1\n", "t.csv:4: .* was rounded"),
        ("t.csv", CSV + "3,a,1,2\n", "t.csv:4: the row has more cells"),
        ("t.csv", CSV + '3,"a,1\n', "t.csv:4: a quoted cell"),
        ("t.jsonl", '{"a": 1}\n\n{"a": \n{"a": 2}\n', "t.jsonl:3: not valid JSON"),
        ("t.json", '[\n{"a": 1},\n{"a": ]', "t.json:3: not valid JSON"),
        ("t.parquet", "no", "t.parquet: cannot read it as Parquet"),
    ],
)
def test_errors_name_the_place(name, text, message):
    with pytest.raises(InputError, match=message):
        read(written(name, text))


def test_a_small_file_that_unpacks_to_a_huge_one_is_refused():
    Path("t.csv.gz").write_bytes(gzip.compress(b"user,item\n") + gzip.compress(b"1,2\n" * 2**20) * 20)
    with pytest.raises(InputError, match="over 100 times its size"):
        open_table("t.csv.gz")


def test_duckdb_loads_only_when_a_table_is_opened():
    code = "import sys, pytest_recjudge._tables.opening; assert 'duckdb' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_polars_needs_no_pyarrow(monkeypatch):
    frame = pytest.importorskip("polars").DataFrame(COLUMNS)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert read(frame) == ROWS


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_nan_is_no_value_whatever_a_files_statistics_say(library):
    frame = pytest.importorskip("polars").DataFrame({"score": [1.0, float("nan"), 2.0]})
    pytest.importorskip(library)
    frame.write_parquet("t.parquet", use_pyarrow=library == "pyarrow")
    table = open_table("t.parquet")
    score = Column(table, 0)
    found = table.fetch(f"SELECT {score.numbers()}, {score.ids()} FROM {table.sql} ORDER BY row")
    assert list(found) == [(1, "1"), (None, None), (2, "2")]


@pytest.mark.parametrize("seed", range(12))
def test_what_the_csv_module_writes_reads_back_with_its_lines(seed):
    chance = random.Random(seed)
    pieces = ["a", "é", " ", ",", ";", "\t", '"', "\n", "\\", "#", "'", "0"]
    rows = [[f"x{''.join(chance.choices(pieces, k=chance.randrange(5)))}y" for _ in range(3)] for _ in range(40)]
    text, places = io.StringIO(), []
    writer = csv.writer(text, delimiter=",;|"[seed % 3], lineterminator=chance.choice(["\n", "\r\n"]))
    writer.writerow(["user", "item", "score"])
    for row in rows:
        text.write("\n" * (chance.random() < 0.1))
        places.append(f"t.csv:{len(text.getvalue().splitlines()) + 1}")
        writer.writerow(row)
    table = open_table(written("t.csv", text.getvalue()), ["user", "item", "score"])
    assert [(table.place(row), cells) for row, cells in table.rows()] == list(zip(places, rows, strict=True))


def test_rows_keep_their_order_in_a_table_that_threads_share():
    size = 260_000
    for part in (0, 1):
        written(
            f"t/part-{part}.csv", "item,user\n" + "".join(f"i{n},u\n" for n in range(part * size, (part + 1) * size))
        )
    for path, rows in (("t/part-0.csv", size), ("t", 2 * size)):
        assert [item for _, (item, _) in open_table(path).rows()] == [f"i{n}" for n in range(rows)]

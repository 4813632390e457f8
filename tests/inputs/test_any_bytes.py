"""Whatever a file holds, a reader gives a result or one of our errors."""

import os
import random
import zipfile
from io import BytesIO
from pathlib import Path

import openpyxl
import pytest

from pytest_recjudge._cli import build_parser
from pytest_recjudge._files.labels import read_labels
from pytest_recjudge._files.reviews import read_reviews
from pytest_recjudge._files.sets import read_set
from pytest_recjudge._model.errors import InputError

pytestmark = pytest.mark.slow

ROUNDS = int(os.environ.get("RECJUDGE_FUZZ_ROUNDS", "60"))
REQUEST = (
    '{"id": "r", "time": "2026-05-01T09:00:00Z", "user": {"history": [{"id": 1}]}, "tags": null, '
    '"items": [{"id": "a", "attributes": {"x": [1.5]}}], "behavior": {"a": {"click": 1}}, "truth": ["a"]}'
)
LOG = (
    "request_id,user_id,time,arm,tags,history,query,position,item_id,title,price,list,click,label\n"
    'r1,u1,2026/5/1 9:00,a,x|y,n1 n2,q,1,n1,"One, two",1.5,[1],1,2\n'
    "r1,u1,2026/5/1 9:00,a,x|y,n1 n2,q,2,n2,NA,2,[2],0,0\n"
)
CUT = ("--length", "1", "--min-history", "1")
FILES = {
    "set.jsonl": (REQUEST + "\n", read_set),
    "set.json": (f"[{REQUEST}]", read_set),
    "set.yaml": (f"- &r {REQUEST}\n- <<: *r\n  id: s\n  query: |\n    text\n", read_set),
    "labels.csv": ("case,item,dimension,rater,score,source\nr,a,d,x,2,human\nr,,d,x,1,\n", read_labels),
    "reviews.csv": ("case,item,dimension,mark\nr,a,d,same\n", read_reviews),
    "q.qrels": ("q 0 a 1\nq 0 b 0\n", ("trec", "run.txt", "q.qrels", "--queries", "q.jsonl")),
    "run.txt": ("q Q0 a 1 2.5 r\nq Q0 b 2 1 r\n", ("trec", "run.txt", "q.qrels")),
    "q.jsonl": ('{"_id": "q", "text": "why"}\n', ("trec", "q.qrels", "--queries", "q.jsonl")),
    "log.csv": (LOG, ("table", "log.csv", "--sample", "1", "--stratify", "tag", "--pseudonymise", "--drop", "profile")),
    "log.tsv": (LOG.replace(",", "\t").replace("One\t", "One").replace("request_id", "x"), ("table", "log.tsv")),
    "items.csv": (
        "item_id,text,expires_at\nn1,Text,1777597200\n",
        ("table", "log.csv", "--items", "items.csv", "--timezone", "UTC"),
    ),
    "log.jsonl": ('{"item_id": 1, "title": "One", "sizes": ["s"]}\n{"item_id": 2}\n', ("table", "log.jsonl")),
    "behaviors.tsv": ("1\tU1\t11/13/2019 5:31:06 AM\tN1\tN1-1 N2-0\n", ("mind", ".")),
    "news.tsv": ("N1\tnews\tus\tTitle\tText\thttp://x\t[]\t[]\n", ("mind", ".")),
    "movies.csv": ("movieId,title,genres\n1,A (1995),War|Drama\n2,B,War\n", ("movielens", ".", *CUT)),
    "ratings.csv": (
        "userId,movieId,rating,timestamp\n1,1,4.5,1260759144\n1,2,3,1260759179\n",
        ("movielens", ".", *CUT),
    ),
    "d.inter": (
        "user_id:token\titem_id:token\trating:float\ttimestamp:float\n1\t1\t4\t5\n1\t2\t3\t6\n",
        ("recbole", ".", *CUT),
    ),
    "d.item": ("item_id:token\ttitle:token_seq\tyear:token\n1\tA\t1995\n2\tB\t1996\n", ("recbole", ".", *CUT)),
}
PIECES = [
    *"\"',;\t\n\r\0[]{}:-&*!#%. \\",
    "null",
    "NaN",
    "1e999",
    "9" * 30,
    "9" * 5000,
    "\\ud800",
    "²",
    "٣",
    "年",
    "\ufeff",
]


def damaged(data, chance):
    if chance.random() < 0.15:
        return chance.choice([data, chance.randbytes(chance.randrange(40))])
    for _ in range(chance.randint(1, 3)):
        start, other = chance.randrange(len(data) + 1), chance.randrange(len(data) + 1)
        piece = chance.choice(
            [b"", chance.randbytes(1), data[other : other + 12], *[chance.choice(PIECES).encode()] * 3]
        )
        data = data[:start] + piece + data[start + chance.choice([0, 0, 1, 2, 4, 9]) :]
    return data


def outcomes(name, reader, damage):
    """Whether each damaged file was read. Any other exception fails the test."""
    if isinstance(reader, tuple):
        args = build_parser(["import"]).parse_args(["import", *reader, "--out", "out.jsonl", "--force"])
        reader = lambda _: args.run(args) or read_set(Path("out.jsonl"))  # noqa: E731
    assert reader(Path(name))
    chance, seen = random.Random(name), set()
    for _ in range(ROUNDS):
        Path(name).write_bytes(damage(chance))
        try:
            reader(Path(name))
            seen.add("read")
        except InputError as error:
            seen.add("read, then refused" if "out.jsonl" in str(error) else "refused")
    return seen


@pytest.mark.parametrize("name", FILES)
def test_text_files(importing, name):
    for other, (text, _) in FILES.items():
        importing.write(other, text)
    text, reader = FILES[name]
    assert outcomes(name, reader, lambda chance: damaged(text.encode(), chance)) == {"read", "refused"}


def test_workbooks(importing):
    workbook = openpyxl.Workbook()
    for row in (["item_id", "title"], [1, "One"]):
        workbook.active.append(row)
    workbook.save("log.xlsx")
    with zipfile.ZipFile("log.xlsx") as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}

    def damage(chance):
        victim, data = chance.choice([*parts, *["xl/worksheets/sheet1.xml"] * 5, None]), BytesIO()
        with zipfile.ZipFile(data, "w") as archive:
            for name, part in parts.items():
                archive.writestr(name, damaged(part, chance) if name == victim else part)
        return data.getvalue() if victim else damaged(data.getvalue(), chance)

    assert outcomes("log.xlsx", ("table", "log.xlsx"), damage) == {"read", "refused"}


def test_parquet(importing):
    pyarrow = pytest.importorskip("pyarrow")
    pytest.importorskip("pyarrow.parquet").write_table(pyarrow.table({"item_id": [1], "title": ["One"]}), "log.parquet")
    data = Path("log.parquet").read_bytes()
    assert outcomes("log.parquet", ("table", "log.parquet"), lambda chance: damaged(data, chance)) == {
        "read",
        "refused",
    }

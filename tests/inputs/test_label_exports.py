"""Label files as people and labelling tools write them, through `recjudge agreement`."""

import gzip
import json
import unicodedata
from pathlib import Path

import pytest

from pytest_recjudge._cli import main
from pytest_recjudge._files.labels import load_labels, read_labels

GRADES = [(2, 2), (0, 1), (1, 1), (0, 0)]
WIDE = "case,ann,bo\n" + "".join(f"r{n},{ann},{bo}\n" for n, (ann, bo) in enumerate(GRADES))


@pytest.fixture
def agreement(importing, capsys):
    """Takes each file's text, and gives the figures or the refusal."""

    def run(*texts, suffix=".csv", options=(), encoding="utf-8"):
        paths = [
            str(importing.write(f"{name}{suffix}", text, encoding)) for name, text in zip("ab", texts, strict=False)
        ]
        status = main(["agreement", *paths, *options, "--json"])
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out)

    return run


def figures(found):
    return found["n"], round(found["kappa_quadratic"], 9)


def shuffled(header):
    rows = ["kettle,d1,2\n", "kettle,d2,0\n", "mug,d1,0\n", "mug,d2,2\n"]
    return header + "\n" + "".join(rows), header + "\n" + "".join(rows[2:] + rows[:2])


@pytest.mark.parametrize("header", ["query,docid,rating", "user_id,item_id,rating", "Query Text,Product ID,label"])
def test_files_are_joined_on_the_query_or_user(agreement, header):
    assert figures(agreement(*shuffled(header))) == (4, 1)


@pytest.mark.parametrize("header", ["query,passage,label", "need,docid,label", "need,thing,rating"])
def test_rows_in_another_order_are_not_paired_by_number(agreement, header):
    first, second = shuffled(header)
    assert f"b.csv:2: {header.split(',')[0]} is 'mug', but 'kettle'" in agreement(first, second)
    assert "paired by their number" in str(agreement(first, first)["notes"])


def test_numbers_that_name_other_rows(agreement):
    assert "paired by their number from 1" in agreement("score\n1\n0\n2\n", "score\n0\n2\n")
    assert "paired by their number from 1" in agreement("score\n1\n0\n", "case,score\n0,1\n1,0\n")
    assert "text is 'b'" in agreement("id,text,score\n1,a,1\n2,b,0\n", "id,text,score\n1,b,0\n2,a,1\n")


def with_column(name, cells):
    return "".join(f"{line},{cell}\n" for line, cell in zip(WIDE.splitlines(), [name, *cells], strict=True))


@pytest.mark.parametrize("name", ["lead_time", "batch", "task_id", "is_hard", "Word Count", "majority", "clicked"])
def test_a_column_that_is_no_rater(agreement, name):
    assert figures(agreement(with_column(name, "1012"))) == (4, 0.8)


def test_a_column_that_may_be_no_rater(agreement):
    assert "'difficulty' is unlike" in agreement(with_column("difficulty", "4535"))
    text = with_column("hard", "1010")
    assert "ann, bo, hard" in str(agreement(text)["notes"])
    numbered = text.replace("ann,bo", "rater_1,rater_2")
    assert "'hard' is unlike" in agreement(numbered)
    assert figures(agreement(numbered, options=["--raters=rater_1,rater_2"])) == (4, 0.8)


@pytest.mark.parametrize("other", ["QUALITÉ_X", unicodedata.normalize("NFD", "qualité_x"), "Qualité x"])
def test_two_spellings_are_one_dimension(agreement, other):
    rows = [
        f"r{n},qualité_x,{who},{grade}\n" for n, two in enumerate(GRADES) for who, grade in zip("ab", two, strict=True)
    ]
    text = "case,dimension,rater,score\n" + "".join(rows)
    found = agreement(text.replace("qualité_x,a", f"{other},A", 1))
    assert (found["dimension"], *figures(found)) == ("qualité_x", 4, 0.8)
    assert agreement(text, text.replace("qualité_x", other))["dimension"] == "qualité_x"


@pytest.mark.parametrize("cell", ["{}", '"[{{""rating"":{}}}]"', '"{{""choices"":[""{}""]}}"'])
def test_label_studio_csv(agreement, cell):
    rows = [
        f"{2 * n + who},{who},2026-03-01T10:00:00Z,5{n},4.2,{cell.format(grade)},t{n}\n"
        for n, two in enumerate(GRADES)
        for who, grade in enumerate(two)
    ]
    text = "annotation_id,annotator,created_at,id,lead_time,rating,product\n" + "".join(rows)
    assert figures(agreement(text)) == (4, 0.8)


def label_studio(n, grades):
    def annotation(rater, grade, **more):
        results = [{"from_name": "fit", "type": "rating", "value": {"rating": grade}}]
        results.append({"from_name": "why", "type": "textarea", "value": {"text": ["Because"]}})
        return {"completed_by": rater, "result": results, **more}

    annotations = [annotation("ann", grades[0]), annotation("bo", grades[1]), annotation("cy", 0, was_cancelled=True)]
    return {"id": 50 + n, "data": {"case": f"r{n}", "source": "web", "label": 9}, "annotations": annotations}


def argilla(n, grades):
    responses = [{"user_id": rater, "value": grade} for rater, grade in zip(("ann", "bo"), grades, strict=True)]
    comments = [{"user_id": "ann", "value": "Because"}]
    return {"id": f"r{n}", "fields": {"text": "t"}, "responses": {"fit": responses, "comment": comments}}


def flat_argilla(n, grades):
    return {
        "id": f"r{n}",
        "fit.responses": [*grades, 0],
        "fit.responses.users": ["ann", "bo", "cy"],
        "fit.responses.status": ["submitted", "submitted", "discarded"],
        "fit.suggestion": 1,
    }


@pytest.mark.parametrize("record", [label_studio, argilla, flat_argilla])
def test_json_exports(agreement, record):
    text = json.dumps([record(n, grades) for n, grades in enumerate(GRADES)])
    assert figures(agreement(text, suffix=".json")) == (4, 0.8)
    labels = read_labels(Path("a.json"))
    assert [(one.case, one.dimension, one.rater, one.score) for one in labels[2:4]] == [
        ("r1", "fit", "ann", 0),
        ("r1", "fit", "bo", 1),
    ]


def test_the_advice_on_an_encoding_works(agreement, importing):
    text = WIDE.replace("r0", "请求")
    refusal = agreement(text, encoding="gbk")
    assert 'encoding = "gbk", for instance, in a.labels.toml' in refusal
    assert "--encoding" not in refusal
    importing.write("a.labels.toml", 'encoding = "gbk"')
    assert figures(agreement(text, encoding="gbk", options=["--raters=ann,bo", "--cluster=case"])) == (4, 0.8)


def test_a_lost_grade_is_not_a_blank(agreement):
    assert agreement(WIDE + "r9,\\N,1\n")["n"] == 4
    assert "a.csv:6: ann: '#REF!'" in agreement(WIDE + "r9,#REF!,1\n")


def test_a_row_of_sums_is_no_label(agreement):
    assert figures(agreement(WIDE + "Total,3,4\n")) == (4, 0.8)
    assert agreement(WIDE + "Total,2,2\n")["n"] == 5


def test_compressed_labels_of_a_project(tmp_path):
    (tmp_path / "labels").mkdir()
    (tmp_path / "labels/feed.csv.gz").write_bytes(gzip.compress(b"case,dimension,score,use\nr,fit,1,train\n"))
    (label,) = load_labels(tmp_path, "feed")
    assert (label.rater, label.score, label.train_only) == ("feed", 1, True)

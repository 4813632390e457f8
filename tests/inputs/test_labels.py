import csv
from dataclasses import replace

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pytest_recjudge._files.labels import load_labels, read_labels
from pytest_recjudge._files.reviews import load_reviews
from pytest_recjudge._model.errors import InputError
from pytest_recjudge._model.labels import Label, Review
from tests.support.labels import write_labels, write_reviews

pytestmark = pytest.mark.slow

LONG = "case,item,dimension,rater,score\n1,007,fit,ann,2\n1,007,fit,bo,0\n2,,fit,ann,1\n"
EXPECTED = [("1", "007", "fit", "ann", 2), ("1", "007", "fit", "bo", 0), ("2", None, "fit", "ann", 1)]
FORMS = {
    "long": LONG,
    "saved by a spreadsheet": "\ufeffRound 1;;\r\n\r\n Request ID ;Item;DIMENSION;Annotator;Score\r\n"
    "1,0;007;fit;ann;2,0\r\n;;;;\r\n1;007;fit;bo;0\r\n2.0;;fit;ann;1.0\r\n3;;fit;ann;\r\n",
    "a column per rater": "case\titem\tdimension\tposition\tann\tbo\tRemarks\n"
    "1\t007\tfit\t1\t2\t0\tok\n2\t\tfit\t\t1\tNA\n",
    "a column per dimension": ",case,item,rater,fit\n0,1,007,ann,2\n1,1,007,bo,0\n2,2,,ann,1\n",
    "a row twice": LONG + "2,,fit,ann,1\n",
}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def plain(labels):
    return [(label.case, label.item, label.dimension, label.rater, label.score) for label in labels]


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_forms(tmp_path, text):
    assert plain(read_labels(write(tmp_path / "a.csv", text))) == EXPECTED


def test_a_project_maps_level_names_beside_the_file(tmp_path):
    assert load_labels(tmp_path, "feed") == []
    settings = 'dimension = "fit"\nsource = "human"\n[levels]\nno = 0\npartially = 1\nyes = 2\n'
    write(tmp_path / "labels/feed.labels.toml", settings)
    write(tmp_path / "labels/~$feed.xlsx", "a lock")
    write(tmp_path / "labels/feed/cy.txt", "1 0 007 1\n")
    book = openpyxl.Workbook()
    for row in (["Round 1"], ["case", "item", "ann", "bo"], [1.0, "007", "YES", " no"], [2, None, "Partially"]):
        book.active.append(row)
    book.save(tmp_path / "labels/feed.xlsx")
    labels = load_labels(tmp_path, "feed")
    assert plain(labels) == [*EXPECTED, ("1", "007", "relevance", "cy", 1)]
    assert labels[2].source == "human"
    assert labels[2].place.endswith("feed.xlsx:4")


def test_rows_with_no_id_are_numbered(tmp_path):
    path = write(tmp_path / "a.csv", 'passage,gold\n"two\nlines",1\nskipped,\n\nlast,0\n')
    labels = read_labels(path, dimension="fit", raters=["gold"])
    assert [(label.case, label.place[-2:]) for label in labels] == [("1", ":2"), ("3", ":6")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LONG + "3,,fit,ann,1.5\n4,,fit,ann,Good\n", r"a.csv:5: score: '1.5'.*\n.*a.csv:6.*a.labels.toml"),
        (LONG + "2,,fit,ann,0\n", r"a.csv:5: 'ann' gives 0 here and 1 at .*a.csv:4"),
        (LONG + ",,fit,ann,0\n", "a.csv:5: the case is blank"),
        (LONG.replace("score", "scroe"), "no column 'score'. Did you mean 'scroe'"),
        ("case,score\n1,2\n", "no column 'dimension'"),
        ("q 0 a 1\nq 0 b\n", "a.csv:2: the line has 3 fields"),
    ],
)
def test_faults_name_their_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_labels(write(tmp_path / "a.csv", text))


texts = st.sampled_from(["=1+1", "+a", "-2", "@x", "'=", "'a", "\t=1", "\n=", "a ", "1.0", "1.2E+17", "NA", "a;b;c;d"])
texts |= st.text(st.characters(codec="utf-8", exclude_characters="\r"), min_size=1, max_size=6)


@settings(derandomize=True, database=None, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck))
@given(texts, texts)
def test_written_text_is_no_formula_and_reads_back(tmp_path, first, second):
    label = Label(first, second, second, first, -1, "model", second)
    write_labels(tmp_path / "labels/s.csv", [label])
    assert [replace(found, place="") for found in load_labels(tmp_path, "s")] == [label]
    review = Review(first, second, first, second, "same", first, second, first)
    write_reviews(path := tmp_path / "reviews/v1..v1.1.csv", [review])
    assert [replace(found, place="") for found in load_reviews(tmp_path, "v1", "v1.1")] == [review]
    with path.open(newline="", encoding="utf-8-sig") as file:
        assert not [cell for row in csv.reader(file) for cell in row if cell.startswith(tuple("=+-@\t\r"))]


def test_reviews(tmp_path):
    assert load_reviews(tmp_path, "v1", "v2") == []
    path = write(tmp_path / "reviews/v1..v2.csv", "Case;Dimension;Mark\n12.0;fit; Improved\n13;fit;\n")
    assert load_reviews(tmp_path, "v1", "v2") == [Review(None, "12", None, "fit", "improved", place=f"{path}:2")]
    write(path, "case,dimension,mark\n1,fit,regresed\n")
    with pytest.raises(InputError, match="Did you mean 'regressed'"):
        load_reviews(tmp_path, "v1", "v2")


def test_every_file_of_marks_counts_unless_it_is_named_after_another_baseline(tmp_path):
    unbound = ["v1..v2.csv", "v1..v2 (1).csv", "v1..v2(2).csv", "v1..v2/a.csv", "v1..v2/a (1).csv"]
    bound = ["v1..v2-rc1.csv", "v1..v3/a.csv", "v1..v2.1.csv"]
    (tmp_path / "versions/v2-rc1").mkdir(parents=True)
    for name in [*unbound, *bound, "v0..v2.csv"]:
        write(tmp_path / "reviews" / name, f"case,dimension,mark,judgment\n{name},fit,same,\n{name},fit,same,0f\n")
    marks = load_reviews(tmp_path, "v1", "v2")
    assert {mark.case for mark in marks if mark.judgment} == {*unbound, *bound}
    assert {mark.case for mark in marks if not mark.judgment} == set(unbound)


@pytest.mark.parametrize("name", ["a.csv", "v1..v2-a.csv", "v1..v2 copy.csv"])
def test_marks_that_may_be_about_this_change_are_never_passed_over(tmp_path, name):
    path = write(tmp_path / "reviews" / name, "case,dimension,mark,judgment\n1,fit,regressed,0f\n")
    assert len(load_reviews(tmp_path, "v1", "v2")) == 1
    write(path, "case,dimension,mark\n1,fit,regressed\n")
    with pytest.raises(InputError, match=r"Move the file into .* reviews/v1\.\.v2/"):
        load_reviews(tmp_path, "v1", "v2")


def test_a_second_download_of_labels_counts_and_is_no_second_rater(tmp_path):
    write(tmp_path / "labels/feed.csv", "case,dimension,score\n1,fit,2\n")
    write(tmp_path / "labels/feed (1).csv", "case,dimension,score\n1,fit,2\n2,fit,0\n")
    assert plain(load_labels(tmp_path, "feed")) == [("1", None, "fit", "feed", 2), ("2", None, "fit", "feed", 0)]

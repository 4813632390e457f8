import csv
import json
from itertools import permutations

import pytest

from pytest_recjudge._cli import main

pytestmark = pytest.mark.slow

NAMES = "no=0,partially=1,partially yes=1,partially no=1,partially helpful=1,yes=2"


@pytest.fixture
def agreement(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        assert main(["agreement", *map(str, arguments)]) == status
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out) if "--json" in arguments else printed.out

    return run


def qrels(path, grades):
    path.write_text("".join(f"q{n // 2} 0 d{n} {grade}\n" for n, grade in enumerate(grades)))


def test_every_published_llmjudge_figure(agreement, shared_data):
    folder = shared_data("llmjudge")
    rows = list(csv.DictReader((folder / "published_agreement.csv").read_text().splitlines()))
    assert len(rows) == 20
    for row in rows:
        files = folder / "llmjudge_test_qrel_idx.txt", folder / "scores" / f"{row['submission']}.txt"
        found = agreement(*files, "--scale", "0-3", "--clip", "--json")
        assert (found["n"], found["clusters"]) == (4423, 25)
        assert [f"{found[name]:.4f}" for name in ("kappa", "alpha_ordinal")] == [row["kappa"], row["alpha_ordinal"]]


def test_the_chatreport_raters(agreement, shared_data):
    table = shared_data("chatreport") / "chatreport_test.csv"
    found = agreement(
        table, "--raters", "annotation_1,annotation_2", "--levels", NAMES, "--cluster=Questions", "--json"
    )
    assert [round(found[name], 4) for name in ("kappa", "kappa_linear", "kappa_quadratic")] == [0.5407, 0.647, 0.7339]
    assert (found["n"], found["clusters"]) == (420, 7)
    assert "--levels" in agreement(table, status=2)


def test_a_grade_outside_the_scale(agreement, tmp_path):
    qrels(tmp_path / "a.txt", [0, 1, 2, 3])
    qrels(tmp_path / "b.txt", [0, 1, 2, 5])
    assert "b.txt:4: the grade 5" in agreement("a.txt", "b.txt", "--scale", "0-3", status=2)
    found = agreement("a.txt", "b.txt", "--scale", "0-3", "--clip", "--json")
    assert (found["kappa"], found["clipped"]) == (1, 1)
    assert "--scale" in agreement("a.txt", "b.txt", "--clip", status=2)


def test_files_are_joined_on_ids_and_the_rest_is_counted(agreement, tmp_path):
    qrels(tmp_path / "a.txt", [0, 1, 2, 3])
    (tmp_path / "b.csv").write_text("case,item,score,source\nq1,d3,3,model\nq0,d0,0,model\nq7,d7,1,model\n")
    found = agreement("a.txt", "b.csv", "--json")
    assert (found["n"], found["kappa"], found["unpaired"]) == (2, 1, [2, 1])
    text = agreement("a.txt", "b.csv", "--source", "human")
    assert "a.txt, labels by people" in text
    assert "b.csv, labels by a model" in text


def test_labels_of_different_input_are_not_a_pair(agreement, tmp_path):
    (tmp_path / "a.csv").write_text("case,score,input\nr1,0,aa\nr2,1,bb\nr3,0,old\nr3,1,new\nr4,1,cc\n")
    (tmp_path / "b.csv").write_text("case,score,input\nr1,0,aa\nr2,0,other\nr3,1,new\nr4,1,\n")
    found = agreement("a.csv", "b.csv", "--json")
    assert (found["n"], found["exact"]) == (3, 1)


def test_dimensions_are_never_pooled(agreement, tmp_path):
    rows = [
        f"r{n},,fit,ann,{n % 2}\nr{n},,fit,bo,{n % 2}\nr{n},,tone,ann,{n % 2}\nr{n},,tone,bo,{1 - n % 2}"
        for n in range(4)
    ]
    (tmp_path / "a.csv").write_text("\n".join(["case,item,dimension,rater,score", *rows]))
    assert [(one["dimension"], one["kappa"]) for one in agreement("a.csv", "--json")["dimensions"]] == [
        ("fit", 1),
        ("tone", -1),
    ]
    assert agreement("a.csv", "--dimension=tone", "--raters=ann", "--against=bo", "--json")["kappa"] == -1
    assert "Did you mean 'ann'" in agreement("a.csv", "--raters=anne,bo", status=2)
    (tmp_path / "a.csv").write_text("case,dimension,score\nr1,fit,1\nr2,,0\n")
    assert "a.csv:3: the dimension is blank" in agreement("a.csv", "a.csv", status=2)


def test_undefined_kappa_is_null_and_nothing_in_common_is_an_error(agreement, tmp_path):
    qrels(tmp_path / "a.txt", [2] * 20)
    assert agreement("a.txt", "a.txt", "--json")["kappa_quadratic"] is None
    assert "undefined" in agreement("a.txt", "a.txt", "--scale=-1-3")
    (tmp_path / "b.txt").write_text("x 0 y 1\n")
    assert "nothing in common" in agreement("a.txt", "b.txt", status=2)
    assert "--fit is for a set" in agreement("a.txt", "b.txt", "--fit", status=2)


def test_a_raters_name_does_not_decide_who_is_the_reference(agreement, tmp_path):
    def figures(grades, *options):
        rows = [f"r{n},{rater},{score}" for rater, own in grades.items() for n, score in enumerate(own)]
        (tmp_path / "a.csv").write_text("\n".join(["case,rater,score", *rows]))
        return agreement("a.csv", "--json", *options)

    strict, kind = [2, 0, 1, 0], [2, 1, 1, 0]
    for grades in ({"Ann": strict, "Bob": kind}, {"Zoe": strict, "Bob": kind}, {"Bob": kind, "Zoe": strict}):
        found = figures(grades)
        assert (found["zero_recall"], found["sides"][1]) == (0.5, "Bob")
    assert "Zoe \\ Bob" in agreement("a.csv")
    assert figures(grades, "--raters=Bob,Zoe")["zero_recall"] == 1

    # With three raters the pooled kappa, and with it a ceiling, depends on which way round each pair is counted.
    three = [strict, kind, [2, 2, 2, 1]]
    pooled = [figures(dict(zip(names, three, strict=True))) for names in permutations("abc")]
    assert len({(one["kappa_quadratic"], str(one["confusion"])) for one in pooled}) == 1

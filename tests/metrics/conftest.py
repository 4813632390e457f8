import pytest

from pytest_recjudge import GateFailure, assert_no_regression


def gate_of(run, baseline, **arguments):
    try:
        return assert_no_regression(run, baseline, **arguments)
    except GateFailure as failure:
        return failure.gate


def users(number, **fields):
    return [{"id": f"r{n}", "user": {"id": f"u{n}"}, **fields} for n in range(number)]


def ids_of(result):
    return [item.id for item in result.request.items]


@pytest.fixture(autouse=True)
def _in_an_empty_project(tmp_path, monkeypatch, request):
    if "project" not in request.fixturenames:
        monkeypatch.chdir(tmp_path)


@pytest.fixture
def items(tmp_path):
    """A catalogue of the ids 0 to 99."""
    path = tmp_path / "items.csv"
    rows = "".join(f"{n},Title {n},c{n % 4},a{n % 10},{100 - n}\n" for n in range(100))
    path.write_text(f"item_id,title,category,author,popularity\n{rows}", encoding="utf-8")
    return path

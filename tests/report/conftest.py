import pytest

from pytest_recjudge._report.html import write_html

from .browser import browser, visit

__all__ = ["browser", "visit"]


@pytest.fixture
def show(visit, tmp_path):
    def write_and_open(report, fragment="", history=(), **options):
        write_html(tmp_path / "report.html", report, history)
        return visit(tmp_path / "report.html", fragment, **options)

    return write_and_open

"""These tests have a package of their own, so that the browser's event loop ends before those of the filter run."""

from tests.report.browser import browser, visit

__all__ = ["browser", "visit"]

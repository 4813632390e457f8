from tests.report.browser import browser, visit

__all__ = ["browser", "visit"]

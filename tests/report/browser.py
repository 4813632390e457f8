"""Fixtures that open a page in real headless Chromium."""

import shutil

import pytest


# Playwright keeps an event loop running in this thread, which would break asyncio.run in other packages' tests.
@pytest.fixture(scope="package")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("chromium is not on PATH")
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser
        browser.close()


@pytest.fixture
def visit(browser):
    """Open a file. The test fails if any page logs an error, opens a dialog or asks the network for anything."""
    context = browser.new_context()
    context.set_default_timeout(15_000)
    faults = []
    context.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
    context.on("weberror", lambda error: faults.append(str(error.error)))
    context.on("dialog", lambda dialog: (faults.append(f"dialog: {dialog.message}"), dialog.dismiss()))
    context.on("request", lambda request: request.url.startswith(("file:", "blob:")) or faults.append(request.url))

    def open_file(path, fragment="", width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.resolve().as_uri() + fragment)
        return page

    yield open_file
    context.close()
    assert faults == []


def save(tab, folder):
    """Put the file that a review page saves in `folder`, and return its name."""
    with tab.expect_download() as download:
        tab.keyboard.press("d")
    download.value.save_as(folder / download.value.suggested_filename)
    return download.value.suggested_filename

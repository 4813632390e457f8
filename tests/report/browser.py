"""Fixtures that open a page in a real headless browser: Chromium, or with RECJUDGE_TEST_BROWSER=firefox, Firefox."""

import os
import shutil
from contextlib import closing
from importlib.metadata import version

import pytest
from packaging.version import Version

#: Runs a test that uses `visit` in each browser.
in_both_browsers = pytest.mark.parametrize("visit", ["chromium", "firefox"], indirect=True)

_PROGRAMS = {"chromium": ("chromium", "chromium-browser"), "firefox": ("firefox-esr", "firefox")}


class Browsers:
    """The system's own browsers, each started when it is first needed."""

    def __init__(self, playwright):
        self._playwright = playwright
        self._running = {}

    def new_context(self, name=None, **options):
        name = name or os.environ.get("RECJUDGE_TEST_BROWSER", "chromium")
        if name not in self._running:
            self._running[name] = self._launch(name)
        return self._running[name].new_context(**options)

    def close(self):
        for running in self._running.values():
            running.close()

    def _launch(self, name):
        program = next(filter(None, map(shutil.which, _PROGRAMS[name])), None)
        if not program:
            pytest.skip(f"{name} is not on PATH")
        if name == "chromium":
            return self._playwright.chromium.launch(executable_path=program)
        if Version(version("playwright")) >= Version("1.65"):
            pytest.skip("Playwright 1.65 and later send a command that Firefox ESR lacks. Install 'playwright<1.65'.")
        # This channel speaks WebDriver BiDi, and so needs no patched Firefox.
        return self._playwright.firefox.launch(channel="moz-firefox", executable_path=program)


# Playwright keeps an event loop running in this thread, which would break asyncio.run in other packages' tests.
@pytest.fixture(scope="package")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright, closing(Browsers(playwright)) as browsers:
        yield browsers


@pytest.fixture
def visit(browser, request):
    """Open a file. The test fails if any page logs an error, opens a dialog or asks the network for anything."""
    context = browser.new_context(getattr(request, "param", None))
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


def start_as(tab, name="model"):
    """Answer a review page's first question."""
    tab.locator("#who input").fill(name)
    tab.keyboard.press("Enter")
    tab.locator("#card .card").first.wait_for()
    return tab


# Playwright is not told of a download that a page makes in Firefox, so there it is caught on its way out.
_CATCH_DOWNLOAD = """() => {
  URL.createObjectURL = (blob) => ((window.savedBlob = blob), "#");
  HTMLAnchorElement.prototype.click = function () { window.savedName = this.download; };
}"""
_CAUGHT_DOWNLOAD = "async () => [savedName, [...new Uint8Array(await savedBlob.arrayBuffer())]]"


def save(tab, folder):
    """Put the file that a review page saves in `folder`, and return its name."""
    if tab.context.browser.browser_type.name == "firefox":
        tab.evaluate(_CATCH_DOWNLOAD)
        tab.keyboard.press("d")
        name, content = tab.evaluate(_CAUGHT_DOWNLOAD)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(bytes(content))
        return name
    with tab.expect_download() as download:
        tab.keyboard.press("d")
    download.value.save_as(folder / download.value.suggested_filename)
    return download.value.suggested_filename

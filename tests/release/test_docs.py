"""The manual's examples run, and its links lead somewhere."""

import re
import shutil
import tomllib

import pytest

from tests.conftest import CHECKOUT

pytestmark = pytest.mark.slow

PAGES = sorted([*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md"), *CHECKOUT.glob("golden/*.md")])
BLOCK = re.compile(r"^(?P<excused><!-- not run: [^\n]+ -->\n+)?```(?P<language>\w+)\n(?P<code>.*?)^```$", re.M | re.S)


def blocks(language):
    """(name, code, whether it can run here) for each block."""
    found = []
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        for block in BLOCK.finditer(text):
            if block["language"] == language:
                line = text.count("\n", 0, block.start("code"))
                found.append((re.sub(r"\W", "_", f"{page.stem}_{line}"), block["code"], not block["excused"]))
    assert found
    return found


@pytest.mark.parametrize("code", [pytest.param(code, id=name) for name, code, runs in blocks("python") if runs])
def test_python_examples_run_in_the_example_project(project, code):
    shutil.copy(CHECKOUT / "pyproject.toml", project.root)
    shutil.copytree(CHECKOUT / "golden", project.golden, ignore=shutil.ignore_patterns("__pycache__"))
    project.write("golden/test_from_the_docs.py", code)
    outcome = project.pytest("golden/test_from_the_docs.py")
    # A block without tests is a script, which has run once it is collected.
    assert outcome.ret == (pytest.ExitCode.OK if "def test_" in code else pytest.ExitCode.NO_TESTS_COLLECTED)


def test_the_other_examples_parse():
    for name, code, _ in blocks("python"):
        compile(code, name, "exec")
    for _, code, _ in blocks("toml"):
        assert tomllib.loads(code)


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(CHECKOUT).as_posix())
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"

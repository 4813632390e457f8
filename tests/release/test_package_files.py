import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_no_file_of_the_package_is_ignored():
    """The build leaves out whatever .gitignore matches, even if it is committed."""
    command = ["git", "ls-files", "--cached", "--ignored", "--exclude-standard", "pytest_recjudge"]
    assert subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout == ""

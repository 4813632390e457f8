"""Prints pip constraints that hold the required packages, and those of the extras named, at their floors."""

import re
import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
requirements = list(project["dependencies"])
for extra in sys.argv[1:]:
    requirements += project["optional-dependencies"][extra]
for requirement in requirements:
    if floor := re.match(r"([\w.-]+)>=([\d.]+)", requirement):
        print(f"{floor[1]}=={floor[2]}")

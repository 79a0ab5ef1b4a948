"""Fails unless each dependency, with these extras', is installed at its floor: check_floors.py EXTRA...

A floor that some other package lifts, or that has no wheel, would otherwise go untested.
"""

import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
lines = project["dependencies"] + [
    line for extra in sys.argv[1:] for line in project["optional-dependencies"][extra]
]
untested = []
for requirement in map(Requirement, lines):
    if requirement.name != project["name"]:
        floors = [Version(each.version) for each in requirement.specifier if each.operator == ">="]
        if floors != [Version(installed := version(requirement.name))]:
            untested.append(f"{requirement} is tested only from {installed}. Make that its floor.")
sys.exit("\n".join(untested) or 0)

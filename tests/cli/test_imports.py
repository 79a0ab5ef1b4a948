"""What the commands load, and what they may touch."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import sitefacts
from tests.pipeline.review.doubtful import mismatch, serve

HEAVY = {"httpx", "botocore", "numpy", "flask", "sitefacts.extraction.extractor"}
PARSERS = {"pydantic", "turbohtml"}  # which reading the settings needs
LOADED = """
import sys
from sitefacts.cli import main
main(sys.argv[1:], standalone_mode=False)
print(*sys.modules, file=sys.stderr)
"""


def loaded(line):
    done = subprocess.run([sys.executable, "-c", LOADED, *line.split()], capture_output=True, check=True)
    return set(done.stderr.decode().splitlines()[-1].split())


def test_help_loads_nothing_of_the_api():
    assert loaded("--help") & {"click", "sitefacts.api", "msgspec", *PARSERS, *HEAVY} == {"click"}


@pytest.mark.parametrize("line", ["status", "review list", "review log --json"])
def test_a_command_that_only_reads_loads_no_heavy_library(desk, site, line):
    desk.settings()
    desk.manifest(serve(site, a=mismatch()))
    desk.type("run sources.json", 3)
    assert loaded(line) & {"click", *HEAVY} == {"click"}


def test_listing_the_lane_loads_no_parser(desk, site):
    desk.settings()
    desk.manifest(serve(site, a=mismatch()))
    desk.type("run sources.json", 3)
    assert loaded("review list") & {"click", *PARSERS} == {"click"}


@pytest.mark.parametrize("folder", ["cli", "web", "demo"])
def test_nothing_reaches_through_the_api(folder):
    """import-linter holds the imports; this holds the attributes that lead past them."""
    files = list((Path(sitefacts.__file__).parent / folder).rglob("*.py"))
    reaching = [
        f"{file.name}:{node.lineno}"
        for file in files
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        if isinstance(node, ast.Attribute)
        and (node.attr in ("store", "deployment") or node.attr.startswith("_"))
        and ast.unparse(node.value) != "self"
    ]
    assert files
    assert reaching == []

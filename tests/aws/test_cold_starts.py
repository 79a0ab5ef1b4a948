"""What a function must not import before it needs it. benchmarks/cold_starts.py has the times."""

import subprocess
import sys
from pathlib import Path

import pytest

NONE_NEEDS = {"apprise", "babel", "boto3", "jsonschema_rs", "python_calamine", "xlsxwriter", "yaml"}
READING_PAGES = {"httpx", "turbohtml", "sitefacts.extraction"}


@pytest.mark.parametrize(
    ("functions", "unwanted"),
    [
        ("worker", {"aws_lambda_powertools.utilities.batch", "sitefacts.lists.reader"}),
        ("dead_letter dispatch indexer manifest schedule search webhook", READING_PAGES),
    ],
)
def test_a_cold_start_imports_nothing_that_most_invocations_do_without(functions, unwanted):
    modules = ", ".join(f"functions.{name}.app" for name in functions.split())
    program = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", program], cwd=Path(__file__).parents[2], text=True
    )
    assert set(loaded.split()) & (NONE_NEEDS | unwanted) == set()

from __future__ import annotations

import csv
import sys
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sitefacts.api import Dataset
from sitefacts.api.discovery import REVIEW, described
from sitefacts.cli.options import NOT_WHOLE, on_dataset, suggestion
from sitefacts.cli.output import emit, progress_bars, say, warn
from sitefacts.cli.summary import show_discovery

if TYPE_CHECKING:
    from sitefacts.api.results import Survey

_PATTERNS_SHOWN = 20


@click.command("discover")
@click.argument("url")
@click.option("--crawl", is_flag=True, help="Follow links too.")
@click.option(
    "--include", metavar="PATTERN", multiple=True, help="List only such paths, as in '/products/*'."
)
@click.option("--exclude", metavar="PATTERN", multiple=True, help="Neither list nor crawl such paths.")
@click.option("--max-pages", type=int, help="[default: 1,000,000, or 10,000 with --crawl]")
@click.option("--max-depth", type=int, default=10, show_default=True, help="How many links deep to crawl.")
@click.option(
    "--via",
    type=click.Choice(["direct", "context-dev"]),
    default="direct",
    show_default=True,
    help="context-dev pays for its Map, or with --crawl for its Crawl.",
)
@click.option(
    "--output",
    metavar="MANIFEST",
    type=click.Path(dir_okay=False, path_type=Path),
    help="In the format of its extension.  [default: CSV on standard output]",
)
@on_dataset
def command(dataset: Dataset, url: str, output: Path | None, as_json: bool, **scope: Any) -> None:
    """Write a manifest of the pages under URL, from robots.txt and sitemaps, for a person to look over.

    \b
    sitefacts discover https://shop.example.com --include '/products/*' --output sources.csv
    sitefacts discover https://example.com/docs/ --crawl
    """
    existed = output is not None and output.exists()
    with progress_bars() as progress:
        survey = dataset.discover(url, output=output, progress=progress, **scope)
    report = survey.report
    if output is None:
        emit(survey.rows()) if as_json else _print_csv(survey)
    elif existed and not report.discovered:
        warn(f"Nothing was found, so {output} is left as it was.")
    if output and as_json:
        emit([described(report) | {"patterns": survey.patterns(), "duplicate_canonical": survey.duplicates}])
    else:
        _show(survey, output, say if output else warn)
    sys.exit(0 if report.complete else NOT_WHOLE)


def _print_csv(survey: Survey) -> None:
    columns = ["id", "url", *([REVIEW] if survey.duplicates else [])]
    # As bytes, so that a redirected file is UTF-8 whatever the locale.
    with click.open_file("-", "w", encoding="utf-8") as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n", quoting=csv.QUOTE_ALL)
        writer.writeheader()
        writer.writerows(survey.rows())
        file.flush()


def _show(survey: Survey, output: Path | None, tell: Callable[[str], None]) -> None:
    show_discovery(described(survey.report), tell)
    patterns = survey.patterns()
    for pattern, count in islice(patterns.items(), _PATTERNS_SHOWN):
        tell(f"{count:>11,}  {pattern}")
    if len(patterns) > _PATTERNS_SHOWN:
        tell(f"and {len(patterns) - _PATTERNS_SHOWN:,} more patterns")
    if survey.duplicates:
        tell(
            f"{len(survey.duplicates):,} pages share a canonical URL with different content. They are marked"
            f" duplicate_canonical in the column `{REVIEW}`."
        )
    if output and survey.report.discovered:
        tell(f"Look over {output}, then: {suggestion('run', str(output))}")

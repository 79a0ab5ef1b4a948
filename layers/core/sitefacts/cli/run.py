import sys
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import click

from sitefacts.api import BadInput, Dataset, SitefactsError
from sitefacts.cli.options import NOT_WHOLE, on_dataset
from sitefacts.cli.output import progress_bars, warn
from sitefacts.cli.summary import show_summary


@click.command("run")
@click.argument("manifest", required=False, type=click.Path(path_type=Path))
@click.option("--refresh", is_flag=True, help="Observe the manifest's sources again, or all without one.")
@on_dataset
def command(dataset: Dataset, manifest: Path | None, refresh: bool, as_json: bool) -> None:
    """Add a manifest's sources and work on whatever is unfinished.

    \b
    sitefacts run sources.csv
    sitefacts run --refresh
    """
    typed_at = datetime.now(UTC)
    try:
        with progress_bars() as progress:
            summary = dataset.run(manifest, refresh=refresh, progress=progress)
    except BadInput:
        raise  # nothing was started
    except SitefactsError:
        _show_finished_since(dataset, typed_at, as_json)
        raise
    if refresh and dataset.find_run(summary.run).started_at < typed_at:
        warn("This went on with a run that was stopped. To observe every source anew, refresh once more.")
    show_summary(dataset, summary, as_json)
    sys.exit(0 if summary.whole else NOT_WHOLE)


def _show_finished_since(dataset: Dataset, moment: datetime, as_json: bool) -> None:
    """What fails after a run, such as indexing, does not undo its results."""
    with suppress(SitefactsError):
        latest = dataset.find_run()
        if (finished_at := latest.finished_at) and finished_at >= moment:
            show_summary(dataset, latest.summary(), as_json)

import sys
from contextlib import suppress
from datetime import UTC, datetime

import click

from sitefacts.api import BadInput, Dataset, SitefactsError
from sitefacts.cli.options import NOT_WHOLE, on_dataset, suggestion
from sitefacts.cli.output import progress_bars, warn
from sitefacts.cli.summary import show_summary

_NO_MANIFEST = ("url or file", "name must end in", "Is a directory")


@click.command("run")
@click.argument("manifest", required=False, type=click.Path())
@click.option("--refresh", is_flag=True, help="Fetch the manifest's sources again, or all without one.")
@click.option("--url-column", metavar="NAME", help="The manifest's column that holds the addresses.")
@on_dataset
def command(
    dataset: Dataset, manifest: str | None, refresh: bool, url_column: str | None, as_json: bool
) -> None:
    """Add a manifest's sources and work on whatever is unfinished.

    \b
    sitefacts run sources.csv
    sitefacts run --refresh
    """
    typed_at = datetime.now(UTC)
    try:
        with progress_bars() as progress:
            summary = dataset.run(manifest, refresh=refresh, url_column=url_column, progress=progress)
    except BadInput as error:  # nothing was started
        if manifest is None or not (advice := _instead(manifest, error)):
            raise
        raise BadInput(advice) from error
    except SitefactsError:
        _show_finished_since(dataset, typed_at, as_json)
        raise
    if refresh and dataset.find_run(summary.run).started_at < typed_at:
        warn("This went on with a run that was stopped. To fetch every source anew, refresh once more.")
    show_summary(dataset, summary, as_json)
    sys.exit(0 if summary.whole else NOT_WHOLE)


def _instead(manifest: str, error: BadInput) -> str | None:
    """Points to `add`, for what is no manifest."""
    from sitefacts.api.adding import is_address

    if is_address(manifest):
        return f"`run` takes a manifest. For a product, a list or a shop: {suggestion('add', manifest)}"
    if any(sign in str(error) for sign in _NO_MANIFEST):
        return f"{error}\nIf it is a price list, a document or a folder: {suggestion('add', manifest)}"
    return None


def _show_finished_since(dataset: Dataset, moment: datetime, as_json: bool) -> None:
    """What fails after a run, such as indexing, does not undo its results."""
    with suppress(SitefactsError):
        latest = dataset.find_run()
        if (finished_at := latest.finished_at) and finished_at >= moment:
            show_summary(dataset, latest.summary(), as_json)

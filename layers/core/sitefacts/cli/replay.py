import sys

import click

from sitefacts.api import Dataset
from sitefacts.api.display import ACCEPTED
from sitefacts.cli.options import NOT_WHOLE, on_dataset, suggestion
from sitefacts.cli.output import progress_bars, warn
from sitefacts.cli.summary import show_replayed


@click.command("replay")
@click.option("--dry-run", is_flag=True, help="Show the differences, and change nothing.")
@on_dataset
def command(dataset: Dataset, dry_run: bool, as_json: bool) -> None:
    """Read the stored pages again under today's rules, with no request.

    \b
    sitefacts replay --dry-run
    """
    with progress_bars() as progress:
        replayed = dataset.replay(dry_run=dry_run, progress=progress)
    show_replayed(replayed, as_json)
    if not replayed:
        warn("Every stored page has already been read under these rules.")
    elif dry_run:
        warn("This was a dry run, and nothing has changed.")
    if failed := dataset.counts().outcomes["failed"]:
        warn(
            f"Replay does not retry failed sources ({failed:,}). This does: {suggestion('run', '--refresh')}"
        )
    sys.exit(0 if dry_run or all(each.outcome in ACCEPTED for each in replayed) else NOT_WHOLE)

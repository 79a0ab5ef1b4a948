from pathlib import Path

import click

from sitefacts.api import Dataset
from sitefacts.cli.options import on_dataset
from sitefacts.cli.output import emit, progress_bars, say


@click.command("backup")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@on_dataset
def command(dataset: Dataset, folder: Path, as_json: bool) -> None:
    """Copy the whole store, with all its datasets, to a new folder.

    The copy is consistent even during a run, and appears only once it is complete.

    \b
    sitefacts backup backups/monday
    """
    with progress_bars() as progress:
        backup = dataset.backup(folder, progress=progress)
    if as_json:
        emit([backup])
    else:
        say(f"Backed up to {folder}: {backup.summary}.")

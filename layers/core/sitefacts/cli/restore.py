from pathlib import Path

import click

from sitefacts.api import Dataset
from sitefacts.cli.options import on_dataset
from sitefacts.cli.output import emit, progress_bars, say


@click.command("restore")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@on_dataset
def command(dataset: Dataset, folder: Path, as_json: bool) -> None:
    """Copy a backup into an empty store or stack, and build its search indexes.

    \b
    sitefacts restore backups/monday --store restored-data
    """
    with progress_bars() as progress:
        restored = dataset.restore(folder, progress=progress)
    if as_json:
        emit([restored])
    else:
        say(f"Restored the backup of {restored.backup.taken_at[:19]}: {restored.backup.summary}.")
        for note in restored.notes:
            say(note)

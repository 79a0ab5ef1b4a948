import sys
from pathlib import Path

import click

from sitefacts.api import Dataset
from sitefacts.cli.options import on_dataset
from sitefacts.cli.output import emit, say


@click.command("check")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@on_dataset
def command(dataset: Dataset, folder: Path, as_json: bool) -> None:
    """Check the rules against a folder of golden cases, before they reach your data.

    \b
    sitefacts check golden/
    """
    checked = dataset.check(folder)
    failed = [case for case in checked if case.differences]
    if as_json:
        emit(
            {"case": name, "passed": not differences, "differences": differences}
            for name, differences in checked
        )
    else:
        for case in failed:
            say("\n  ".join([f"{case.name} failed:", *case.differences]))
        say(f"{len(checked) - len(failed)} of {len(checked)} cases passed.")
    sys.exit(1 if failed else 0)

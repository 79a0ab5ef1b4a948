import sys

import click

from sitefacts.api import Dataset
from sitefacts.cli.options import on_dataset
from sitefacts.cli.output import emit, say


@click.group("alerts")
def command() -> None:
    """Try the alerts of sitefacts.toml. `sitefacts status` says when one is stuck.

    \b
    sitefacts alerts test
    """


@command.command("test")
@on_dataset
def send_test(dataset: Dataset, as_json: bool) -> None:
    """Send each alert a test message."""
    results = dataset.test_alerts()
    if as_json:
        emit(results)
    else:
        for each in results:
            say(f"{each.alert}: {f'not sent. {each.error}' if each.error else 'sent.'}")
    sys.exit(1 if any(each.error for each in results) else 0)

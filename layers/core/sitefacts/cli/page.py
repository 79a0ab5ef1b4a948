import sys

import click

from sitefacts.api import BadInput, Dataset
from sitefacts.cli.options import on_dataset


@click.command("page")
@click.argument("source_id", metavar="ID")
@click.argument("content_hash", required=False)
@on_dataset
def command(dataset: Dataset, source_id: str, content_hash: str | None, as_json: bool) -> None:
    """Write a stored page, byte for byte: the record's, or one whose hash `history` or `explain` gives.

    \b
    sitefacts page supplier-a:valve-22 > valve.html
    """
    if sys.stdout.isatty():  # a page's bytes can hold a terminal's control codes
        raise BadInput("Send the page to a file or a pipe, as in: sitefacts page ID > page.html")
    sys.stdout.buffer.write(dataset.page(source_id, content_hash))

import sys

import click

from sitefacts.api import Dataset
from sitefacts.cli.fields import show_candidates, show_fields
from sitefacts.cli.options import NOT_WHOLE, on_dataset
from sitefacts.cli.output import emit, say


@click.command("extract")
@click.argument("page", metavar="URL|FILE")
@click.option("--url", help="Where a saved FILE came from.")
@click.option("--sku", help="Read the variant with this SKU.")
@click.option("--variant", help="Read the variant with this name.")
@on_dataset
def command(
    dataset: Dataset, page: str, url: str | None, sku: str | None, variant: str | None, as_json: bool
) -> None:
    """Read one page by the same code as a run, and store nothing.

    \b
    sitefacts extract https://shop.example.com/valve-22
    sitefacts extract saved.html --url https://shop.example.com/valve-22
    """
    if url is None and "://" not in page:
        raise click.UsageError("Give a URL, or a saved file together with --url.")
    result = dataset.extract(url or page, saved=page if url else None, sku=sku, variant=variant)
    account = result.model_dump(mode="json")
    if as_json:
        emit([account])
    else:
        why = result.reason or result.evidence_check or "text only"
        say(f"{result.outcome} ({why}). {result.detail or ''}".rstrip())
        show_fields(account["data"] or {}, account["evidence"])
        show_candidates(account["candidates"])
    sys.exit(0 if result.outcome == "accepted" else NOT_WHOLE)

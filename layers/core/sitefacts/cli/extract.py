import sys
from typing import NoReturn

import click

from sitefacts.api import Dataset
from sitefacts.cli.fields import show_candidates, show_fields, shown_fields
from sitefacts.cli.options import NOT_WHOLE, on_dataset
from sitefacts.cli.output import emit, say, shortened, table, warn


@click.command("extract")
@click.argument("page", metavar="URL|FILE")
@click.option("--url", help="Where a saved FILE came from.")
@click.option("--sku", help="Read the variant with this SKU.")
@click.option("--variant", help="Read the variant with this name.")
@click.option("--many", is_flag=True, help="Read the items of a category, a feed or a price list.")
@click.option("--id", "list_id", metavar="LIST_ID", help="With --many: use the rules of this list.")
@on_dataset
def command(
    dataset: Dataset,
    page: str,
    url: str | None,
    sku: str | None,
    variant: str | None,
    many: bool,
    list_id: str | None,
    as_json: bool,
) -> None:
    """Read one page by the same code as a run, and store nothing.

    \b
    sitefacts extract https://shop.example.com/valve-22
    sitefacts extract saved.html --url https://shop.example.com/valve-22
    sitefacts extract prices.xlsx --many
    """
    if (many and (sku or variant)) or (list_id and not many):
        raise click.UsageError("--id goes with --many, and --sku and --variant go without it.")
    if many:
        _show_list(dataset, url or page, page if url else None, list_id, as_json=as_json)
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


def _show_list(
    dataset: Dataset, url: str, saved: str | None, list_id: str | None, *, as_json: bool
) -> NoReturn:
    result = dataset.extract_list(url, saved=saved, id=list_id)
    held = [item for item in result.items if item.outcome != "accepted"]
    if as_json:
        emit(item.model_dump(mode="json") for item in result.items)
    elif result.items:
        records = [item.data or {} for item in result.items]
        fields = shown_fields(records)
        rows = (
            [shortened(item.key), *(shortened(data.get(name)) for name in fields), item.detail or ""]
            for item, data in zip(result.items, records, strict=True)
        )
        table([["key", *fields, "held because" if held else ""], *rows])
    if result.items:
        warn(f"{result.format}: {len(result.items) - len(held):,} accepted, {len(held):,} held.")
    else:
        warn(f"No items ({result.reason}). {result.detail}")
    for name, samples in result.columns.items():
        warn(f"  {name}: {', '.join(samples)}")
    if result.columns:
        warn('Set columns = { price = "..." } under [datasets.NAME.lists."LIST_ID"], and give --id LIST_ID.')
    if result.next:
        warn(f"The next page is {result.next}")
    sys.exit(0 if result.items and not held else NOT_WHOLE)

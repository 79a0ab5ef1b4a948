import click

from sitefacts.api import Dataset
from sitefacts.cli.options import on_dataset
from sitefacts.cli.output import emit, progress_bars, say, warn


@click.command("remove")
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@click.option("--purge", is_flag=True, help="Also delete their records, history and evidence, for good.")
@click.option("--lift-purge", is_flag=True, help="Let a manifest bring these purged sources back.")
@on_dataset
def command(dataset: Dataset, ids: tuple[str, ...], purge: bool, lift_purge: bool, as_json: bool) -> None:
    """Remove sources deliberately, or all those of a shop or a folder.

    They leave search, are marked in exports and changes, and are not fetched or discovered again. Their
    history stays. A manifest that lists one brings it back, unless it was purged.

    \b
    sitefacts remove supplier-a:valve-22
    """
    if purge and lift_purge:
        raise click.UsageError("Give --purge or --lift-purge, not both.")
    if lift_purge:
        _show_lifted(ids, dataset.lift_purge(ids), as_json)
        return
    with progress_bars() as progress:
        removed = set(dataset.remove(ids, purge=purge, progress=progress))
    for source_id in dict.fromkeys(ids):
        if as_json:
            emit([{"id": source_id, "status": "removed", "changed": source_id in removed, "purged": purge}])
        else:
            done = "Purged" if purge else "Removed" if source_id in removed else "Already removed:"
            say(f"{done} {source_id}")
    if removed and not purge:
        warn("Take them out of your manifests too: one that lists a source brings it back.")


def _show_lifted(ids: tuple[str, ...], lifted: list[str], as_json: bool) -> None:
    for source_id in dict.fromkeys(ids):
        if as_json:
            emit([{"id": source_id, "changed": source_id in lifted, "purged": False}])
        else:
            say(
                f"A manifest may bring back {source_id}"
                if source_id in lifted
                else f"Not purged: {source_id}"
            )

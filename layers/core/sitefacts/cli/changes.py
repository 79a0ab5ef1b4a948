from typing import Any

import click

from sitefacts.api import Dataset
from sitefacts.api.changes import KINDS, by_change, spelled_change, spelled_passages, without_repeats
from sitefacts.cli.options import on_dataset, suggestion
from sitefacts.cli.output import emit, say, shortened, warn


def _labels(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if wrong := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"write {wrong[0]!r} as LABEL=VALUE.")
    return dict(pair.split("=", 1) for pair in pairs)


@click.command("changes")
@click.option("--since", metavar="CURSOR_OR_TIME", help="After this line's cursor, or from this time (UTC).")
@click.option("--field", "fields", metavar="NAME", multiple=True, help="Only these fields. Repeatable.")
@click.option("--min-change", type=float, default=0, metavar="SHARE", help="For amounts: 0.05 is 5%.")
@click.option("--host", "hosts", metavar="HOST", multiple=True, help="Only these hosts. Repeatable.")
@click.option(
    "--where",
    "labels",
    metavar="LABEL=VALUE",
    multiple=True,
    callback=_labels,
    help="Only sources with this label.",
)
@click.option("--kind", "kinds", type=click.Choice(KINDS), multiple=True, help="Only these kinds.")
@on_dataset
def command(dataset: Dataset, since: str | None, as_json: bool, **wanted: Any) -> None:
    """List field-level changes against the last accepted value, oldest first.

    \b
    sitefacts changes --since 2027-01-31
    sitefacts changes --field price --min-change 0.05 --where supplier=acme
    sitefacts changes --json --since c0000000012-03-00000
    """
    lines = dataset.changes(since, **wanted)
    if as_json:
        return emit(lines)
    cursor = None
    for change in by_change(lines):
        cursor = change[-1]["cursor"]
        for line in without_repeats(change):
            name = f"  {shortened(line['name'], 40)}" if line["name"] else ""
            say(f"{line['at'][:19]}Z  {line['id']}{name}  {spelled_change(line)}")
            for text in spelled_passages(line):
                say(f"    {text}")
    if cursor is None:
        return warn("No changes.")
    return warn(f"For what follows: {suggestion('changes', '--since', cursor)}")

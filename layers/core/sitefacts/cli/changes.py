import click

from sitefacts.api import Dataset, Json
from sitefacts.api.display import AMOUNTS, BASIS
from sitefacts.cli.options import on_dataset, suggestion
from sitefacts.cli.output import emit, say, shortened, warn


@click.command("changes")
@click.option("--since", metavar="CURSOR_OR_TIME", help="After this line's cursor, or from this time (UTC).")
@on_dataset
def command(dataset: Dataset, since: str | None, as_json: bool) -> None:
    """List field-level changes against the last accepted value, oldest first.

    \b
    sitefacts changes --since 2027-01-31
    sitefacts changes --json --since c0000000012-03-00000
    """
    lines = dataset.changes(since)
    if as_json:
        return emit(lines)
    line = None
    for line in lines:
        say(f"{line['at'][:19]}Z  {line['id']}  {_described(line)}")
    return warn(
        f"For what follows: {suggestion('changes', '--since', line['cursor'])}" if line else "No changes."
    )


def _described(line: Json) -> str:
    if line["field"] is None:
        return str(line["kind"])
    share = "" if line["relative_change"] is None else f" ({line['relative_change']:+.1%})"
    if not line["comparable"] and _is_about_the_price(line):
        share = " (change of basis)"
    if line["origin"] == "correction":
        share = " (correction)"
    return f"{line['field']}: {shortened(line['old'])} -> {shortened(line['new'])}{share}"


def _is_about_the_price(line: Json) -> bool:
    if line["field"] in AMOUNTS:
        return None not in (line["old"], line["new"])
    # A page that drops its price drops its currency too.
    return line["field"] in BASIS and (line["field"] != "currency" or line["new"] is not None)

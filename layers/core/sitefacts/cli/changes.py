import click

from sitefacts.api import Dataset, Json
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
    if line["origin"] == "correction":
        share = " (correction)"
    return f"{line['field']}: {shortened(line['old'])} -> {shortened(line['new'])}{share}"

import click

from sitefacts.api import Dataset, Json
from sitefacts.api.display import BASIS, differences
from sitefacts.cli.options import on_dataset
from sitefacts.cli.output import emit, say, shortened, table


@click.command("history")
@click.argument("source_id", metavar="ID")
@on_dataset
def command(dataset: Dataset, source_id: str, as_json: bool) -> None:
    """List a source's observations, oldest first.

    \b
    sitefacts history supplier-a:valve-22
    """
    observations = dataset.history(source_id)
    if as_json:
        return emit(observations)
    if not observations:
        return say("Nothing has been accepted for this source yet.")
    rows, before = [("retrieved", "outcome", "by", "values")], None
    for each in observations:
        data = each["data"] or {}
        if before:
            values = [_described(field, before, data) for field in each["changed"]]
        else:
            values = [f"{field}: {shortened(new)}" for field, (_, new) in differences({}, data).items()]
        notes = [f"taken back by {each['withdrawn_by']}"] if each["withdrawn_by"] else []
        retrieved = each["provenance"] and each["provenance"]["retrieved_at"][:19]
        by = " ".join(filter(None, [each["origin"], each["decision"]]))
        outcome = "new" if each["outcome"] == "changed" and not before else each["outcome"]
        rows.append((retrieved, outcome, by, "; ".join([*notes, *(values if data else ["no record"])])))
        before = data
    return table(rows)


def _described(field: str, before: Json, data: Json) -> str:
    is_of_basis = field in BASIS and None not in (before.get("price"), data.get("price"))
    note = " (change of basis)" if is_of_basis else ""
    return f"{field}: {shortened(before.get(field))} -> {shortened(data.get(field))}{note}"

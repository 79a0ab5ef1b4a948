import sys

import click

from sitefacts.api import Dataset
from sitefacts.api.adding import BAD_INPUT, Addition, Plan
from sitefacts.api.display import counted
from sitefacts.cli.fields import shown_fields
from sitefacts.cli.options import NOT_WHOLE, on_dataset, suggestion
from sitefacts.cli.output import emit, progress_bars, say, shortened, table, warn
from sitefacts.cli.summary import show_summary

_UNITS = (("hour", 3600), ("minute", 60))


@click.command("add")
@click.argument("given", metavar="ADDRESS_OR_FILE...", nargs=-1, required=True)
@click.option("--id", "source_id", help="Its id, or for a shop what its ids start with.")
@click.option("--dry-run", is_flag=True, help="Show a sample and the cost, and store nothing.")
@on_dataset
def command(
    dataset: Dataset, given: tuple[str, ...], source_id: str | None, dry_run: bool, as_json: bool
) -> None:
    """Add a product, a category, a whole shop, a feed, a price list or documents, and read it.

    \b
    sitefacts add shop.example.com --dry-run
    sitefacts add https://shop.example.com/c/elbows prices.xlsx
    sitefacts add manuals/ --dataset docs
    """
    with progress_bars() as progress:
        plan = dataset.plan(given, id=source_id, quick=not dry_run, progress=progress)
    if as_json:
        emit(each.model_dump(mode="json", exclude={"sources"}, exclude_none=True) for each in plan.additions)
    else:
        show_plan(plan, in_full=dry_run)
    is_whole = not plan.failed
    if not plan.sources:
        sys.exit(2 if all(each.reason == BAD_INPUT for each in plan.failed) else NOT_WHOLE)
    if dry_run:
        warn("Nothing was stored. To add it, leave out --dry-run.")
    else:
        with progress_bars() as progress:
            summary = dataset.add(plan, progress=progress)
        show_summary(dataset, summary, as_json)
        is_whole &= summary.whole
        if not as_json:
            _show_next_steps(plan)
    sys.exit(0 if is_whole else NOT_WHOLE)


def show_plan(plan: Plan, *, in_full: bool) -> None:
    for addition in plan.additions:
        if addition.reason:
            _show_failure(addition)
            continue
        say(f"{addition.given}: {addition.why}")
        say(f"  {_size(addition)}")
        if addition.known:
            is_all = addition.known == len(addition.sources)
            say(f"  The dataset has {'it' if is_all else 'a part of it'} already. Nothing is added twice.")
        for note in addition.notes:
            say(f"  {note}")
        if in_full:
            _show_sample(addition)
            _show_question(addition)
    if plan.for_documents:
        say('The dataset is new, so it is made for documents: schema = "none".')


def _show_failure(addition: Addition) -> None:
    warn(f"{addition.given}: not added ({addition.reason}). {addition.why}")
    for note in addition.notes:
        warn(f"  {note}")


def _size(addition: Addition) -> str:
    roughly = "" if addition.certainty == "exact" else f"{addition.certainty} "
    size = "a list with a question" if addition.question else roughly + counted(addition.count, "record")
    size = size[0].upper() + size[1:]
    if addition.id:
        is_one = [row["id"] for row in addition.sources] == [addition.id]
        size += f", under the id {addition.id}" if is_one else f", with ids that start with {addition.id}:"
    if not addition.requests:
        return f"{size.rstrip(':')}. A refresh makes no requests."
    cost = f"{roughly}{counted(addition.requests, 'request')} and {_duration(addition.seconds)}"
    return f"{size.rstrip(':')}. A refresh takes {cost}."


def _duration(seconds: float) -> str:
    unit, length = next((each for each in _UNITS if seconds >= 2 * each[1]), ("second", 1))
    return counted(max(round(seconds / length), 1), unit)


def _show_sample(addition: Addition) -> None:
    if not addition.sample:
        return
    records = [each.data or {} for each in addition.sample]
    fields = shown_fields(records)
    rows = (
        [each.id, *(shortened(data.get(name), 40) for name in fields), each.held or ""]
        for each, data in zip(addition.sample, records, strict=True)
    )
    table([["id", *fields, "held" if any(each.held for each in addition.sample) else ""], *rows], indent=4)


def _show_question(addition: Addition) -> None:
    if addition.question:
        say(f"  {addition.question}")
        choices = enumerate(addition.columns.items(), 1)
        table(((number, name, ", ".join(samples)) for number, (name, samples) in choices), indent=4)


def _show_next_steps(plan: Plan) -> None:
    for addition in plan.additions:
        if addition.question and addition.id:
            say(f"{addition.id} waits for one answer.")
            _show_question(addition)
            say(
                f"  Answer with its number: {suggestion('review', 'accept', addition.id, '--candidate', 'N')}"
            )
    say(f"To see the records: {suggestion('export', '--format', 'csv')}")
    say(f"To read all of them again: {suggestion('run', '--refresh')}")

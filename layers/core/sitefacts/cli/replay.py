import sys
from collections import Counter

import click

from sitefacts.api import Dataset
from sitefacts.cli.options import NOT_WHOLE, on_dataset, suggestion
from sitefacts.cli.output import emit, progress_bars, say, shortened, table, warn
from sitefacts.cli.summary import describe_outcomes
from sitefacts.domain.sources import ACCEPTED
from sitefacts.pipeline.worker.replay import Replayed


@click.command("replay")
@click.option("--dry-run", is_flag=True, help="Show the differences, and change nothing.")
@on_dataset
def command(dataset: Dataset, dry_run: bool, as_json: bool) -> None:
    """Extract again from stored evidence under today's rules, with no request.

    \b
    sitefacts replay --dry-run
    """
    with progress_bars() as progress:
        replayed = dataset.replay(dry_run=dry_run, progress=progress)
    show_replayed(replayed, as_json)
    if not replayed:
        warn("Every stored page has already been read under these rules.")
    elif dry_run:
        warn("This was a dry run, and nothing has changed.")
    standings = dataset.store.standings(dataset.name).items()
    if failed := sum(count for standing, count in standings if standing.outcome == "failed"):
        warn(
            f"Replay does not retry failed sources ({failed:,}). This does: {suggestion('run', '--refresh')}"
        )
    sys.exit(0 if dry_run or all(each.outcome in ACCEPTED for each in replayed) else NOT_WHOLE)


def show_replayed(replayed: list[Replayed], as_json: bool) -> None:
    different = [each for each in replayed if each.differences or each.reason != each.reason_before]
    if as_json:
        return emit(different)
    table((each.id, each.outcome, _difference(each)) for each in different)
    return say(f"Read again: {describe_outcomes(Counter(each.outcome for each in replayed))}.")


def _difference(replayed: Replayed) -> str:
    fields = replayed.differences.items()
    changes = "; ".join(
        f"{field}: {shortened(each['old'])} -> {shortened(each['new'])}" for field, each in fields
    )
    return changes or " ".join(filter(None, [replayed.reason, replayed.detail]))

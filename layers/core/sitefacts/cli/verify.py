import sys

import click

from sitefacts.api import Dataset
from sitefacts.api.recovery import Problem, Verification
from sitefacts.cli.options import NOT_WHOLE, on_dataset, suggestion
from sitefacts.cli.output import emit, progress_bars, say, table

_MOST_SHOWN = 50


@click.command("verify")
@click.option("--repair", is_flag=True, help="Mend what can be derived or fetched again.")
@on_dataset
def command(dataset: Dataset, repair: bool, as_json: bool) -> None:
    """Check every record, stored page and index of the store against the others.

    It covers all datasets, and can be used during a run. The exit status is 0 if the store is sound, and 3
    if it is not.

    \b
    sitefacts verify --repair
    """
    with progress_bars() as progress:
        verification = dataset.verify(repair=repair, progress=progress)
    if as_json:
        emit([verification])
    else:
        _show(verification, repair)
    if not verification.sound:
        sys.exit(NOT_WHOLE)


def _show(verification: Verification, repaired: bool) -> None:
    _list("Mended", verification.mended)
    _list("Given up as lost", verification.dropped)
    _list("Cannot be mended" if repaired else "Problems", verification.problems)
    counts = ", ".join(f"{name} {count:,}" for name, count in verification.checked.items())
    say(f"The store is {'sound' if verification.sound else 'NOT sound'}. Checked: {counts}.")
    if not repaired and any(problem.remedy for problem in verification.problems):
        say(f"To mend what can be mended: {suggestion('verify', '--repair')}")
    elif verification.problems:
        say("A backup from before the damage may have what is lost.")


def _list(title: str, problems: list[Problem]) -> None:
    if problems:
        say(f"{title} ({len(problems):,}):")
        table([(each.dataset, each.id, each.part, each.detail) for each in problems[:_MOST_SHOWN]], indent=2)
    if len(problems) > _MOST_SHOWN:
        say(f"  and {len(problems) - _MOST_SHOWN:,} more, which --json lists")

"""The commands of `sitefacts review` that decide."""

import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from sitefacts.api import BadInput, Dataset
from sitefacts.api.display import spelled
from sitefacts.api.review import REJECTIONS, Decisions
from sitefacts.cli.options import NOT_WHOLE, on_dataset, suggestion
from sitefacts.cli.output import emit, progress_bars, say, shortened, table, warn
from sitefacts.cli.summary import show_replayed, show_summary

_SHOWN = 10

_note = click.option("--note", help="A line for the log.")
_DECIDING = (
    click.argument("targets", metavar="ID_OR_GROUP...", nargs=-1),
    click.option("--group", "groups", metavar="GROUP", multiple=True, help="A whole group."),
    click.option(
        "--attempt", type=int, metavar="N", help="Refuse unless this is the source's latest attempt."
    ),
    click.option("--seen", metavar="TIME", help="Refuse each source that has had an attempt since then."),
    _note,
)
_golden = click.option(
    "--golden",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also save each page and its verdict there, as a case for `sitefacts check`.",
)
_dry_run = click.option("--dry-run", is_flag=True, help="Show what would happen, and change nothing.")


def _deciding(function: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options that select what it decides. They bear the names of the API's options."""
    decorated = on_dataset(function)
    for option in reversed(_DECIDING):
        decorated = option(decorated)
    return decorated


@click.command("accept")
@click.option("--from", "method", metavar="METHOD", help="Take the candidate that text, json-ld, ... states.")
@click.option(
    "--candidate", type=click.IntRange(1), metavar="N", help="Take the Nth candidate, not the best."
)
@click.option(
    "--set",
    "typed",
    metavar="FIELD=VALUE",
    multiple=True,
    help="A value that the page states; empty for unknown.",
)
@click.option("--remember", is_flag=True, help="Make the choice a rule for the host, and replay its pages.")
@click.option("--locale", metavar="TAG", help="Remember this locale instead, such as de.")
@click.option("--currency", metavar="CODE", help="Remember this currency instead, such as CAD.")
@_golden
@_dry_run
@_deciding
def accept(
    dataset: Dataset, method: str | None, candidate: int | None, typed: tuple[str, ...], **options: Any
) -> None:
    """Accept the best candidate, another one, or a typed value that the stored page states.

    \b
    sitefacts review accept supplier-a:valve-22 --attempt 3 --set price=89.00
    sitefacts review accept g-5f0c1a9e3b --from text --remember --dry-run
    """
    if method and candidate:
        raise BadInput("Give --from or --candidate, not both.")
    values = dict(map(_assignment, typed))
    _decide(dataset, dataset.review.accept, pick=method or candidate, values=values, **options)


def _assignment(text: str) -> tuple[str, str]:
    field, equals, value = text.partition("=")
    if not equals:
        raise BadInput(f"Write --set as FIELD=VALUE, such as price=89.00, not {text!r}.")
    return field.strip(), value


@click.command("reject")
@click.option("--reason", type=click.Choice(REJECTIONS), default=REJECTIONS[0], show_default=True)
@_golden
@_deciding
def reject(dataset: Dataset, **options: Any) -> None:
    """Turn down what is in review. The last good record stands, and the same doubt is not asked again.

    \b
    sitefacts review reject g-5f0c1a9e3b --reason not_a_product
    """
    _decide(dataset, dataset.review.reject, **options)


@click.command("retry")
@_deciding
def retry(dataset: Dataset, **options: Any) -> None:
    """Fetch the sources again, in a new run.

    \b
    sitefacts review retry g-5f0c1a9e3b
    """
    _decide(dataset, dataset.review.retry, **options)


@click.command("reopen")
@_deciding
def reopen(dataset: Dataset, **options: Any) -> None:
    """Take back the decisions on a source, so that its doubt is asked again.

    \b
    sitefacts review reopen supplier-a:valve-22
    """
    _decide(dataset, dataset.review.reopen, **options)


@click.command("forget")
@click.argument("host")
@click.argument("rules", metavar="[RULE]...", nargs=-1)
@click.option("--seen", metavar="TIME", help="Refuse if a page of the host has been fetched since then.")
@_dry_run
@on_dataset
def forget(dataset: Dataset, **options: Any) -> None:
    """Withdraw a host's remembered rules, and take back the values that they gave.

    \b
    sitefacts review forget shop.example.com trust.price --dry-run
    """
    _decide(dataset, dataset.review.forget, **options)


@click.command("undo")
@click.argument("decision", required=False)
@_note
@_dry_run
@on_dataset
def undo(dataset: Dataset, as_json: bool, **options: Any) -> None:
    """Take back a decision, by default the latest, with its whole group and its rule.

    \b
    sitefacts review undo
    sitefacts review undo d-7c41e09ab2 --dry-run
    """
    with progress_bars() as progress:
        dataset.review.undo(progress=progress, on_decided=partial(_show_undone, as_json=as_json), **options)


def _show_undone(done: Decisions, as_json: bool) -> None:
    _show_members(done, as_json)
    if done.replayed:
        show_replayed(done.replayed, as_json)
    rule = f", with its rule for {done.host}: {spelled(done.rule)}" if done.rule else "."
    (warn if as_json else say)(f"{'Would take' if done.dry_run else 'Took'} back {done.undoes}{rule}")


COMMANDS = [accept, reject, retry, reopen, forget, undo]


def _decide(dataset: Dataset, decide: Callable[..., Decisions], as_json: bool, **options: Any) -> None:
    with progress_bars() as progress:
        done = decide(progress=progress, on_decided=partial(_show_decided, as_json=as_json), **options)
    whole = not done.refused
    if done.rule:
        show_replayed(done.replayed, as_json)
    if done.run:
        summary = done.run.summary()
        show_summary(dataset, summary, as_json)
        whole = whole and summary.whole
    if done.dry_run:
        warn("This was a dry run, and nothing has changed.")
        warn(f"To decide only on what it showed, type it again with --seen={done.seen} for --dry-run.")
    elif done.id and not done.run:
        warn(f"To take it back: {suggestion('review', 'undo', done.id)}")
    sys.exit(0 if whole else NOT_WHOLE)


def _show_decided(done: Decisions, as_json: bool) -> None:
    _show_members(done, as_json)
    if done.decided and done.rule:
        warn(f"{'Would remember' if done.dry_run else 'Remembered'} for {done.host}: {spelled(done.rule)}")


def _show_members(done: Decisions, as_json: bool) -> None:
    if not done.decided:
        return
    if as_json:
        emit(done.decided)
    else:
        notable = sorted(
            (each for each in done.decided if each.detail or each.values), key=lambda each: not each.detail
        )[:_SHOWN]
        table(
            (each.id, each.outcome, each.detail or shortened(spelled(each.values), 100)) for each in notable
        )
        counts = Counter(each.outcome for each in done.decided)
        say(", ".join(f"{n:,} {outcome}" for outcome, n in counts.items()) + ".")

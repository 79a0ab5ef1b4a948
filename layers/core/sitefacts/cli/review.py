import functools
import sys
from collections import Counter
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec

from sitefacts.api import Dataset
from sitefacts.cli.fields import show_candidates
from sitefacts.cli.options import NOT_WHOLE, on_dataset, suggestion
from sitefacts.cli.output import emit, progress_bars, say, shortened, table, warn
from sitefacts.domain.errors import BadInput
from sitefacts.pipeline.core import decision_log as log
from sitefacts.pipeline.review import lane
from sitefacts.pipeline.review.listings import forget_listings, note_listing, recent_listings

if TYPE_CHECKING:
    from sitefacts.pipeline.review.decisions import Decided, Reviewer
    from sitefacts.pipeline.review.selection import Selection
    from sitefacts.pipeline.worker.replay import Replayed

_SHOWN = 10

_DECIDING = (
    click.argument("names", metavar="ID_OR_GROUP...", nargs=-1),
    click.option("--group", "group_ids", metavar="GROUP", multiple=True, help="A whole group."),
    click.option(
        "--attempt", type=int, metavar="N", help="Refuse unless this is the source's latest attempt."
    ),
    click.option("--seen", metavar="TIME", help="Refuse each source that has had an attempt since then."),
    click.option("--note", help="A line for the log."),
)
_golden = click.option(
    "--golden",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also save each page and its verdict there, as a case for `sitefacts check`.",
)
_dry_run = click.option("--dry-run", is_flag=True, help="Show what would happen, and change nothing.")


def _deciding(function: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options that select what it decides. It receives `reviewer` and `selection`."""

    @functools.wraps(function)
    def decide(
        dataset: Dataset,
        names: tuple[str, ...],
        group_ids: tuple[str, ...],
        attempt: int | None,
        seen: str | None,
        note: str | None,
        golden: Path | None = None,
        dry_run: bool = False,
        **others: Any,
    ) -> None:
        from sitefacts.pipeline.review.decisions import Reviewer
        from sitefacts.pipeline.review.selection import select
        from sitefacts.pipeline.search.index_state import is_behind

        store = dataset.store
        if not dry_run and is_behind(store, dataset.name):
            _publish(dataset, dry_run)  # a stopped command may have left nothing else to do
        selection = select(store, dataset.name, names, group_ids=group_ids, attempt=attempt, seen=seen)
        with progress_bars() as progress:
            reviewer = Reviewer(store, dataset.name, note, golden, dry_run, progress)
            function(dataset=dataset, reviewer=reviewer, selection=selection, **others)

    decorated = on_dataset(decide)
    for option in reversed(_DECIDING):
        decorated = option(decorated)
    return decorated


@click.group("review")
def command() -> None:
    """Decide doubtful records and failed sources, one at a time or a group at once.

    \b
    sitefacts review list
    sitefacts review accept g-5f0c1a9e3b --from text --remember
    """


@command.command("list")
@click.argument("group", required=False)
@click.option(
    "--limit", type=click.IntRange(1), help=f"Of a group's items.  [default: {_SHOWN}; with --json, all]"
)
@on_dataset
def list_lane(dataset: Dataset, group: str | None, limit: int | None, as_json: bool) -> None:
    """List the groups by host and reason, or one group's items with their candidates.

    \b
    sitefacts review list
    sitefacts review list g-5f0c1a9e3b
    """
    if group:
        return _list_items(dataset, group, limit, as_json)
    groups = lane.groups(dataset.store, dataset.name)
    if as_json:
        return emit(each.line() for each in groups)
    if not groups:
        return say("Nothing waits for review.")
    rows = [(each.id, f"{each.size:,}", each.reason, each.host or None) for each in groups]
    table([("GROUP", "COUNT", "REASON", "HOST"), *rows])
    return warn(f"To see the largest: {suggestion('review', 'list', groups[0].id)}")


def _list_items(dataset: Dataset, name: str, limit: int | None, as_json: bool) -> None:
    store = dataset.store
    seen, group = log.now(store), lane.find_group(store, dataset.name, name)
    note_listing(store, dataset.name, group.id)
    items = lane.items(store, dataset.name, group)
    if as_json:
        return emit(map(msgspec.to_builtins, islice(items, limit)))
    say(f"{group.id}: {group.size:,} {group.reason} on {group.host or 'the stack'}")
    shown = list(islice(items, limit or _SHOWN))
    for item in shown:
        say(f"\n{item.id}  attempt {item.attempt}  {item.url or ''}")
        say(item.detail or item.reason)
        show_candidates(item.candidates)
    if group.size > len(shown):
        say(f"\nAnd {group.size - len(shown):,} more.")
    action = "accept" if any(item.data for item in shown) else "retry"
    return warn(
        f"\nTo decide them as they stand now: {suggestion('review', action, group.id, f'--seen={seen}')}"
    )


@command.command("accept")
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
    dataset: Dataset,
    reviewer: "Reviewer",
    selection: "Selection",
    method: str | None,
    candidate: int | None,
    typed: tuple[str, ...],
    remember: bool,
    as_json: bool,
    **rules: str | None,
) -> None:
    """Accept the best candidate, another one, or a typed value that the stored page states.

    \b
    sitefacts review accept supplier-a:valve-22 --attempt 3 --set price=89.00
    sitefacts review accept g-5f0c1a9e3b --from text --remember --dry-run
    """
    from sitefacts.pipeline.reading.choices import ANY_FIELD, Choice
    from sitefacts.pipeline.review import site_rules

    store, pick = reviewer.store, method or candidate
    given = {name: value for name, value in rules.items() if value}
    if method and candidate:
        raise BadInput("Give --from or --candidate, not both.")
    if given and not remember:
        raise BadInput("A locale or a currency is a rule for the host: add --remember.")
    choice = Choice({ANY_FIELD: pick} if pick else {}, dict(map(_assignment, typed)))
    learned = site_rules.derive_rule(store, dataset.name, selection, choice, given) if remember else None
    decided = reviewer.accept(selection, choice)
    whole = _show_decided(decided, as_json)
    if learned:
        host, rule = learned
        warn(f"{'Would remember' if reviewer.dry_run else 'Remembered'} for {host}: {log.spelled(rule)}")
        _show_replayed(
            list(site_rules.remember(store, dataset.name, host, rule, dry_run=reviewer.dry_run)), as_json
        )
    _finish(dataset, reviewer, whole)


def _assignment(text: str) -> tuple[str, str]:
    field, equals, value = text.partition("=")
    if not equals:
        raise BadInput(f"Write --set as FIELD=VALUE, such as price=89.00, not {text!r}.")
    return field.strip(), value.encode(errors="replace").decode()


@command.command("reject")
@click.option("--reason", type=click.Choice(log.REJECTIONS), default=log.REJECTIONS[0], show_default=True)
@_golden
@_deciding
def reject(
    dataset: Dataset, reviewer: "Reviewer", selection: "Selection", reason: log.Rejection, as_json: bool
) -> None:
    """Turn down what is in review. The last good record stands, and the same doubt is not asked again.

    \b
    sitefacts review reject g-5f0c1a9e3b --reason not_a_product
    """
    _finish(dataset, reviewer, _show_decided(reviewer.reject(selection, reason), as_json))


@command.command("retry")
@_deciding
def retry(dataset: Dataset, reviewer: "Reviewer", selection: "Selection", as_json: bool) -> None:
    """Fetch the sources again, in a new run.

    \b
    sitefacts review retry g-5f0c1a9e3b
    """
    from sitefacts.cli.summary import show_summary

    decided, run_id = reviewer.retry(selection)
    whole = _show_decided(decided, as_json)
    assert run_id is not None
    summary = dataset.carry_out(run_id, reviewer.progress)
    show_summary(dataset, summary, as_json)
    sys.exit(0 if whole and summary.whole else NOT_WHOLE)


@command.command("reopen")
@_deciding
def reopen(dataset: Dataset, reviewer: "Reviewer", selection: "Selection", as_json: bool) -> None:
    """Take back the decisions on a source, so that its doubt is asked again.

    \b
    sitefacts review reopen supplier-a:valve-22
    """
    _finish(dataset, reviewer, _show_decided(reviewer.reopen(selection), as_json))


@command.command("rules")
@on_dataset
def list_rules(dataset: Dataset, as_json: bool) -> None:
    """List the site rules that reviewers have asked to remember.

    \b
    sitefacts review rules
    """
    from sitefacts.pipeline.review.site_rules import remembered

    rules = [
        {"host": host, "rule": name, "value": value}
        for host, rule in remembered(dataset.store, dataset.name).items()
        for name, value in rule.items()
    ]
    if as_json:
        return emit(rules)
    return table(list(each.values()) for each in rules) if rules else say("No rule is remembered.")


@command.command("forget")
@click.argument("host")
@click.argument("names", metavar="[RULE]...", nargs=-1)
@_dry_run
@on_dataset
def forget(dataset: Dataset, host: str, names: tuple[str, ...], dry_run: bool, as_json: bool) -> None:
    """Withdraw a host's remembered rules, and replay its pages without them.

    \b
    sitefacts review forget shop.example.com trust.price --dry-run
    """
    from sitefacts.pipeline.review import site_rules

    _show_replayed(
        list(site_rules.forget(dataset.store, dataset.name, host, names, dry_run=dry_run)), as_json
    )
    _publish(dataset, dry_run)


@command.command("log")
@click.option("--limit", type=click.IntRange(1), help="[default: 50; with --json, all]")
@on_dataset
def list_decisions(dataset: Dataset, limit: int | None, as_json: bool) -> None:
    """List the decisions, newest first.

    \b
    sitefacts review log --limit 20
    """
    decisions = (row.value for row in log.decisions(dataset.store, dataset.name).scan(reverse=True))
    if as_json:
        return emit(map(msgspec.to_builtins, islice(decisions, limit)))
    return table(
        (each.at[:19], each.action, each.id or each.host, each.reason, each.summary)
        for each in islice(decisions, limit or 50)
    )


def _show_decided(decided: list["Decided"], as_json: bool) -> bool:
    """Whether all were decided. If none was, nothing has changed, which is an error."""
    refused = [each for each in decided if each.outcome == "refused"]
    if len(refused) == len(decided):
        others = f" The other {len(refused) - 1:,} were refused too." if len(refused) > 1 else ""
        raise BadInput(f"{refused[0].id} was refused. {refused[0].detail}{others}")
    if as_json:
        emit(map(msgspec.to_builtins, decided))
    else:
        notable = (refused + [each for each in decided if each.values])[:_SHOWN]
        table(
            (each.id, each.outcome, each.detail or shortened(log.spelled(each.values), 100))
            for each in notable
        )
        counts = Counter(each.outcome for each in decided)
        say(", ".join(f"{n:,} {outcome}" for outcome, n in counts.items()) + ".")
    return not refused


def _show_replayed(replayed: list["Replayed"], as_json: bool) -> None:
    from sitefacts.cli.replay import show_replayed

    show_replayed(replayed, as_json)


def _publish(dataset: Dataset, dry_run: bool) -> None:
    if dry_run:
        warn("This was a dry run, and nothing has changed.")
        return
    with progress_bars() as progress:
        dataset.deployment.publish(dataset.name, progress)


def _finish(dataset: Dataset, reviewer: "Reviewer", whole: bool) -> None:
    _publish(dataset, reviewer.dry_run)
    store = reviewer.store
    # A cleared group that fills again is a new matter.
    waiting = {group.id for group in lane.groups(store, dataset.name)}
    forget_listings(store, dataset.name, recent_listings(store, dataset.name).keys() - waiting)
    sys.exit(0 if whole else NOT_WHOLE)

"""`sitefacts review`, and its commands that only read. Those that decide are in `decisions`."""

from itertools import islice

import click

from sitefacts.api import Dataset
from sitefacts.api.display import COUNTS_BEHIND, LIST_QUESTIONS
from sitefacts.api.review import Item
from sitefacts.cli import decisions
from sitefacts.cli.fields import show_candidates
from sitefacts.cli.options import on_dataset, suggestion
from sitefacts.cli.output import emit, say, table, warn

_GROUPS = 100
_SHOWN = 10


@click.group("review", commands=decisions.COMMANDS)
def command() -> None:
    """Decide held pages and failed sources, one at a time or a group at once.

    \b
    sitefacts review list
    sitefacts review accept g-5f0c1a9e3b --from text --remember
    """


@command.command("list")
@click.argument("group", required=False)
@click.option(
    "--limit",
    type=click.IntRange(1),
    help=f"Of the groups, or of a group's items.  [default: {_GROUPS} or {_SHOWN}; with --json, all]",
)
@on_dataset
def list_lane(dataset: Dataset, group: str | None, limit: int | None, as_json: bool) -> None:
    """List the groups by host and reason, or one group's items, or one item, with their candidates.

    \b
    sitefacts review list
    sitefacts review list g-5f0c1a9e3b
    """
    if group:
        return _list_items(dataset, group, limit, as_json)
    groups, total, _, is_behind = dataset.review.waiting(limit if as_json else limit or _GROUPS)
    if is_behind:
        warn(COUNTS_BEHIND)
    if as_json:
        return emit(each.line() for each in groups)
    if not groups:
        return say("Nothing is listed for review yet." if is_behind else "Nothing waits for review.")
    rows = [(each.id, f"{each.size:,}", each.reason, each.host or None) for each in groups]
    table([("GROUP", "COUNT", "REASON", "HOST"), *rows])
    if total > len(groups):
        say(f"And {total - len(groups):,} more: {suggestion('review', 'list', '--limit', str(total))}")
    return warn(f"To see the largest: {suggestion('review', 'list', groups[0].id)}")


def _list_items(dataset: Dataset, name: str, limit: int | None, as_json: bool) -> None:
    if item := dataset.review.item(name):
        return _list_item(item, as_json)
    group = dataset.review.group(name)
    items = dataset.review.items(group)
    if as_json:
        return emit(islice(items, limit))
    say(f"{group.id}: {group.size:,} {group.reason} on {group.host or 'the stack'}")
    shown = list(islice(items, limit or (None if group.needs_each_seen else _SHOWN)))
    for item in shown:
        say("")
        _show(item)
    if group.size > len(shown):
        say(f"\nAnd {group.size - len(shown):,} more.")
    if group.reason in LIST_QUESTIONS and shown:
        answer = [word for field in shown[0].candidates for word in ("--set", f"{field}=COLUMN")]
        return warn(f"\nTo answer: {suggestion('review', 'accept', shown[0].id, *answer)}")
    action = "accept" if any(item.data for item in shown) else "retry"
    to_paste = suggestion("review", action, group.id, f"--seen={group.seen}")
    return warn(f"\nTo decide them as they stand now: {to_paste}")


def _list_item(item: Item, as_json: bool) -> None:
    return emit([item]) if as_json else _show(item)


def _show(item: Item) -> None:
    say(f"{item.id}  attempt {item.attempt}  {item.url or ''}")
    say(item.detail or item.reason)
    show_candidates(item.candidates)


@command.command("rules")
@on_dataset
def list_rules(dataset: Dataset, as_json: bool) -> None:
    """List the site rules that reviewers have asked to remember.

    \b
    sitefacts review rules
    """
    rules = [
        {"host": host, "rule": name, "value": value}
        for host, rule in dataset.review.rules().items()
        for name, value in rule.items()
    ]
    if as_json:
        return emit(rules)
    return table(list(each.values()) for each in rules) if rules else say("No rule is remembered.")


@command.command("log")
@click.option("--limit", type=click.IntRange(1), help="[default: 50; with --json, all]")
@on_dataset
def list_decisions(dataset: Dataset, limit: int | None, as_json: bool) -> None:
    """List the decisions with their ids, newest first.

    \b
    sitefacts review log --limit 20
    """
    log = dataset.review.log()
    if as_json:
        return emit(islice(log, limit))
    return table(
        (each.decision, each.at[:19], each.action, each.id or each.host, each.reason, each.summary)
        for each in islice(log, limit or 50)
    )

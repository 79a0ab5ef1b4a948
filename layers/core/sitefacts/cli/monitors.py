import os
import sys
from typing import Any

import click

from sitefacts.api import Dataset
from sitefacts.cli.options import NOT_WHOLE, on_dataset, suggestion
from sitefacts.cli.output import emit, progress_bars, say, table, warn
from sitefacts.cli.summary import show_summary
from sitefacts.domain.clock import timestamp
from sitefacts.domain.errors import BadInput, SitefactsError
from sitefacts.pipeline.monitors.change_events import candidates
from sitefacts.pipeline.monitors.polling import Watch, poll
from sitefacts.pipeline.monitors.watchlist import Choice, Difference, Watchlist

_SHOWN = 20

_webhook_url = click.option(
    "--webhook-url", metavar="URL", help="Where webhooks arrive.  [default: the stack's; none on a laptop]"
)


@click.group("monitors")
def command() -> None:
    """Keep Context.dev monitors in step with the sources, so that a changed page is refreshed early.

    \b
    sitefacts monitors sync --label priority=high --every-hours 6
    sitefacts monitors list
    """


def _watchlist(dataset: Dataset, webhook_url: str | None = None) -> Watchlist:
    deployment = dataset.deployment
    return Watchlist(dataset.store, dataset.name, deployment.secret, webhook_url or deployment.webhook_url)


def _line(watch: Watch) -> dict[str, Any]:
    return {
        "monitor": watch.monitor,
        "status": watch.status,
        "every_minutes": watch.every_minutes,
        "heard_by": "webhook" if watch.webhook_url else "polling",
        "url": watch.url,
        "problem": watch.problem,
    }


def _report(action: str, watch: Watch, as_json: bool) -> None:
    line = _line(watch)
    if as_json:
        emit([{"action": action} | line])
    else:
        heard = "" if action == "deleted" else f", heard by {line['heard_by']}"
        say(f"{action.capitalize()} {watch.monitor or 'an unfinished monitor'} for {watch.url}{heard}")


@command.command("sync")
@click.argument("ids", nargs=-1)
@click.option("--host", "hosts", multiple=True, help="Only this site's sources.")
@click.option("--label", "labels", metavar="NAME=VALUE", multiple=True, help="Only sources with this label.")
@click.option("--every-hours", type=click.FloatRange(0, 10_000), default=24, show_default=True)
@click.option("--dry-run", is_flag=True, help="Show the plan and its cost, and stop.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@_webhook_url
@on_dataset
def sync(
    dataset: Dataset,
    ids: tuple[str, ...],
    hosts: tuple[str, ...],
    labels: tuple[str, ...],
    every_hours: float,
    dry_run: bool,
    yes: bool,
    webhook_url: str | None,
    as_json: bool,
) -> None:
    """Create and delete monitors to match the chosen sources, by default all. It shows the cost first.

    \b
    sitefacts monitors sync --host shop.example.com --dry-run
    """
    if not all("=" in label for label in labels):
        raise BadInput("Write a label as NAME=VALUE.")
    choice = Choice(ids, [host.lower() for host in hosts], dict(label.split("=", 1) for label in labels))
    watchlist = _watchlist(dataset, webhook_url)
    difference = watchlist.compare(choice, round(every_hours * 60))
    _show_plan(difference, as_json)
    if dry_run or not (difference.create or difference.delete):
        return
    if not (yes or _confirmed()):
        raise BadInput("Nothing was changed. To go ahead without being asked, add --yes.")
    for action, watch in watchlist.apply(difference):
        _report(action, watch, as_json)


def _show_plan(difference: Difference, as_json: bool) -> None:
    create, delete = difference.create, [watch.url for watch in difference.delete.values()]
    if difference.private:
        warn(f"Left out, as not public: {len(difference.private):,}, such as {difference.private[0]}.")
    if as_json:
        costs = {"credits_now": difference.credits_now, "credits_a_month": difference.credits_a_month}
        emit([{"action": "plan", "create": create, "delete": delete, "keep": difference.kept} | costs])
        return
    table([*(("create", url) for url in create[:_SHOWN]), *(("delete", url) for url in delete[:_SHOWN])])
    say(f"Monitors to create: {len(create):,}, to delete: {len(delete):,}, to keep: {difference.kept:,}.")
    say(f"Credits: {difference.credits_now:,} now, then about {difference.credits_a_month:,} a month.")


def _confirmed() -> bool:
    try:
        return click.confirm("Go ahead?", err=True)
    except click.Abort:  # nobody is there to answer
        return False


@command.command("list")
@on_dataset
def list_monitors(dataset: Dataset, as_json: bool) -> None:
    """List the dataset's monitors with their status at Context.dev.

    \b
    sitefacts monitors list
    """
    watches = sorted(_watchlist(dataset).current().values(), key=lambda watch: watch.url or "")
    lines = [_line(watch) for watch in watches]
    if as_json:
        emit(lines)
    elif lines:
        table([list(lines[0]), *(list(line.values()) for line in lines)])
    else:
        say(f"No monitors yet. To see what they would cost: {suggestion('monitors', 'sync', '--dry-run')}")


@command.command("add")
@click.argument("monitor_id")
@_webhook_url
@on_dataset
def add(dataset: Dataset, monitor_id: str, webhook_url: str | None, as_json: bool) -> None:
    """Register a monitor made elsewhere.

    If the API key may not read its secret, give that in CONTEXT_DEV_WEBHOOK_SECRET.

    \b
    sitefacts monitors add mon_123
    """
    secret = os.environ.get("CONTEXT_DEV_WEBHOOK_SECRET", "").strip() or None
    _report("added", _watchlist(dataset, webhook_url).add(monitor_id, secret), as_json)


@command.command("delete")
@click.argument("monitor_ids", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Every monitor of the dataset.")
@on_dataset
def delete(dataset: Dataset, monitor_ids: tuple[str, ...], every: bool, as_json: bool) -> None:
    """Delete monitors, here and at Context.dev.

    \b
    sitefacts monitors delete mon_123
    """
    if every == bool(monitor_ids):
        raise BadInput("Give the monitors' ids, or --all.")
    for watch in _watchlist(dataset).delete(None if every else monitor_ids):
        _report("deleted", watch, as_json)


@command.command("poll")
@on_dataset
def poll_monitors(dataset: Dataset, as_json: bool) -> None:
    """Refresh the sources whose monitors saw a change. A stack's schedule does this by itself.

    \b
    sitefacts monitors poll
    """
    store, name = dataset.store, dataset.name
    polled = poll(store, name, dataset.deployment.secret)
    if polled.problem:
        raise SitefactsError(polled.problem)
    for watch in polled.stopped:
        warn(f"The monitor {watch.monitor} for {watch.url} is {watch.status}. {watch.problem or ''}")
    runs = filter(None, (store.runs(name).value(row.value) for row in store.open_runs(name).scan()))
    with progress_bars() as progress:
        summaries = [dataset.carry_out(run.id, progress) for run in list(runs) if run.trigger == "monitor"]
    for summary in summaries:
        show_summary(dataset, summary, as_json)
    if not (summaries or as_json):
        say("No monitor has seen a new change to a source.")
    sys.exit(0 if all(summary.whole for summary in summaries) and not polled.stopped else NOT_WHOLE)


@command.command("candidates")
@on_dataset
def list_candidates(dataset: Dataset, as_json: bool) -> None:
    """List the new pages that monitors have named, as a manifest to look over.

    \b
    sitefacts monitors candidates > new-pages.txt
    """
    found = sorted(candidates(dataset.store, dataset.name), key=lambda each: each.url)
    if as_json:
        emit({"url": each.url, "monitor": each.monitor, "seen_at": timestamp(each.seen_at)} for each in found)
    else:
        table([each.url] for each in found)

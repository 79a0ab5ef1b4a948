import os
import sys

import click

from sitefacts.api import BadInput, Dataset, Json
from sitefacts.api.monitors import Plan
from sitefacts.cli.options import NOT_WHOLE, on_dataset, suggestion
from sitefacts.cli.output import emit, progress_bars, say, table, warn
from sitefacts.cli.summary import show_summary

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


def _report(line: Json, as_json: bool) -> None:
    if as_json:
        emit([line])
    else:
        heard = "" if line["action"] == "deleted" else f", heard by {line['heard_by']}"
        monitor = line["monitor"] or "an unfinished monitor"
        say(f"{line['action'].capitalize()} {monitor} for {line['url']}{heard}")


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
    named = dict(label.split("=", 1) for label in labels)
    plan = dataset.monitors.plan(
        ids, hosts=hosts, labels=named, every_hours=every_hours, webhook_url=webhook_url
    )
    _show_plan(plan, as_json)
    if dry_run or not (plan.create or plan.delete):
        return
    if not (yes or _confirmed()):
        raise BadInput("Nothing was changed. To go ahead without being asked, add --yes.")
    plan.apply(lambda line: _report(line, as_json))


def _show_plan(plan: Plan, as_json: bool) -> None:
    create, delete = plan.create, plan.delete
    if plan.private:
        warn(f"Left out, as not public: {len(plan.private):,}, such as {plan.private[0]}.")
    if as_json:
        costs = {"credits_now": plan.credits_now, "credits_a_month": plan.credits_a_month}
        emit([{"action": "plan", "create": create, "delete": delete, "keep": plan.keep} | costs])
        return
    table([*(("create", url) for url in create[:_SHOWN]), *(("delete", url) for url in delete[:_SHOWN])])
    say(f"Monitors to create: {len(create):,}, to delete: {len(delete):,}, to keep: {plan.keep:,}.")
    say(f"Credits: {plan.credits_now:,} now, then about {plan.credits_a_month:,} a month.")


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
    lines = dataset.monitors.current()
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
    _report(dataset.monitors.add(monitor_id, webhook_url=webhook_url, secret=secret), as_json)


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
    dataset.monitors.delete(None if every else monitor_ids, lambda line: _report(line, as_json))


@command.command("poll")
@on_dataset
def poll_monitors(dataset: Dataset, as_json: bool) -> None:
    """Refresh the sources whose monitors saw a change. A stack's schedule does this by itself.

    \b
    sitefacts monitors poll
    """
    with progress_bars() as progress:
        summaries, stopped = dataset.monitors.poll(progress)
    for line in stopped:
        warn(f"The monitor {line['monitor']} for {line['url']} is {line['status']}. {line['problem'] or ''}")
    for summary in summaries:
        show_summary(dataset, summary, as_json)
    if not (summaries or as_json):
        say("No monitor has seen a new change to a source.")
    sys.exit(0 if all(summary.whole for summary in summaries) and not stopped else NOT_WHOLE)


@command.command("candidates")
@on_dataset
def list_candidates(dataset: Dataset, as_json: bool) -> None:
    """List the new pages that monitors have named, as a manifest to look over.

    \b
    sitefacts monitors candidates > new-pages.txt
    """
    found = dataset.monitors.candidates()
    if as_json:
        emit(found)
    else:
        table([each["url"]] for each in found)

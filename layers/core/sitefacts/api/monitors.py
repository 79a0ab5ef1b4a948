"""Context.dev monitors, which have a changed page refreshed early."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from sitefacts.api import arguments
from sitefacts.api.arguments import Names
from sitefacts.api.connection import Connection
from sitefacts.api.runs import carry_out
from sitefacts.domain.clock import timestamp
from sitefacts.domain.errors import SitefactsError
from sitefacts.pipeline.core.deployment import Progress, silent
from sitefacts.pipeline.core.records import Json
from sitefacts.pipeline.monitors.change_events import candidates, open_monitor_runs
from sitefacts.pipeline.monitors.polling import Watch, poll
from sitefacts.pipeline.monitors.watchlist import Chosen, Difference, Watchlist
from sitefacts.pipeline.runs.summary import RunSummary

Listener = Callable[[Json], object] | None  # told of each monitor as soon as it is made or deleted


class Plan:
    """What a sync would do, and cost. Nothing changes until it is applied."""

    def __init__(self, watchlist: Watchlist, difference: Difference) -> None:
        self._watchlist = watchlist
        self._difference = difference
        self.create = difference.create  # URLs
        self.delete = [watch.url for watch in difference.delete.values()]
        self.keep = difference.kept
        self.private = difference.private  # the ids of sources that are left out, as not public
        self.credits_now = difference.credits_now
        self.credits_a_month = difference.credits_a_month

    def apply(self, on_change: Listener = None) -> list[Json]:
        """Gives the monitors that were deleted and created. If it is cut short, plan again."""
        return _changes(self._watchlist.apply(self._difference), on_change)


class Polled(NamedTuple):
    runs: list[RunSummary]  # one for each change that was new
    stopped: list[Json]  # the monitors that paused themselves or are gone


class Monitors:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def current(self) -> list[Json]:
        """By URL, each with its status at Context.dev."""
        watches = self._watchlist().current().values()
        return [_line(watch) for watch in sorted(watches, key=lambda watch: watch.url or "")]

    def plan(
        self,
        ids: Names = (),
        *,
        hosts: Names = (),
        labels: Mapping[str, str] | None = None,
        every_hours: float = 24,
        webhook_url: str | None = None,
    ) -> Plan:
        """What it takes for exactly the chosen sources, by default all, to be monitored."""
        if not (isinstance(every_hours, int | float) and math.isfinite(every_hours)):
            raise arguments.wrong("every_hours", "a number", every_hours)
        on_hosts = [host.lower() for host in arguments.names("hosts", hosts)]
        choice = Chosen(arguments.names("ids", ids), on_hosts, arguments.labels(labels))
        watchlist = self._watchlist(webhook_url)
        return Plan(watchlist, watchlist.compare(choice, round(every_hours * 60)))

    def add(self, monitor_id: str, *, webhook_url: str | None = None, secret: str | None = None) -> Json:
        """Register a monitor made elsewhere. `secret` is its webhook's, if the API key may not read that."""
        watch = self._watchlist(webhook_url).add(arguments.text("monitor_id", monitor_id), secret)
        return {"action": "added"} | _line(watch)

    def delete(self, monitor_ids: Names | None, on_change: Listener = None) -> list[Json]:
        """Delete them here and at Context.dev. None means every monitor of the dataset."""
        chosen = None if monitor_ids is None else arguments.names("monitor_ids", monitor_ids)
        return _changes((("deleted", watch) for watch in self._watchlist().delete(chosen)), on_change)

    def poll(self, progress: Progress = silent) -> Polled:
        """Refresh the sources whose monitors saw a change."""
        connection, store = self._connection, self._connection.store
        polled = poll(store, connection.name, connection.deployment.secret)
        if polled.problem:
            raise SitefactsError(polled.problem)
        runs = [carry_out(connection, each, progress) for each in open_monitor_runs(store, connection.name)]
        return Polled(runs, [_line(watch) for watch in polled.stopped])

    def candidates(self) -> list[Json]:
        """The pages that monitors have named and no source has, by URL."""
        found = sorted(candidates(self._connection.store, self._connection.name), key=lambda each: each.url)
        return [
            {"url": each.url, "monitor": each.monitor, "seen_at": timestamp(each.seen_at)} for each in found
        ]

    def _watchlist(self, webhook_url: str | None = None) -> Watchlist:
        connection, deployment = self._connection, self._connection.deployment
        address = arguments.optional_text("webhook_url", webhook_url) or deployment.webhook_url
        return Watchlist(connection.store, connection.name, deployment.secret, address)


def _changes(done: Iterable[tuple[str, Watch]], on_change: Listener) -> list[Json]:
    lines = []
    for action, watch in done:
        lines.append({"action": action} | _line(watch))
        if on_change:
            on_change(lines[-1])
    return lines


def _line(watch: Watch) -> Json:
    return {
        "monitor": watch.monitor,
        "status": watch.status,
        "every_minutes": watch.every_minutes,
        "heard_by": "webhook" if watch.webhook_url else "polling",
        "url": watch.url,
        "problem": watch.problem,
    }

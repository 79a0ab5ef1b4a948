"""Which of a host's sources may be fetched soon, given its pace, its breaker and its providers."""

import math
import random
from functools import cached_property
from typing import NamedTuple

from sitefacts.domain.clock import LONGEST_WAIT, MINUTE
from sitefacts.domain.gates import ROBOTS_GAP, Gate, HostPlan, is_ahead
from sitefacts.domain.sources import DELIVERED, PARKED, URGENT, Source
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.throttle import provider_gate, read_gate
from sitefacts.pipeline.paid.budget import BUDGET_SPENT, LOOK_AGAIN_SECONDS, Budget
from sitefacts.pipeline.runs.giving_up import give_up, is_hopeless
from sitefacts.settings.dataset import Settings, SiteSettings
from sitefacts.storage.protocols import Due
from sitefacts.storage.rows import Stored
from sitefacts.storage.store import Store, host_lane

BATCH = 64  # the most sources of a host that one pass sends

_DELIVERED_INTERVAL = 0.01
# A cold start and robots.txt put a host's first page off, and each later ticket would wait by as much.
_FIRST_TURN_SECONDS = 4
_PROBE_REACH = 5000


class Pass(NamedTuple):
    """What came of one look at a host."""

    sent: int
    next_look: float | None  # None: the host has no work
    down: bool = False  # the host is so, and a person need not wait for the next look
    unfinished: bool = False  # it has left due work, or rows to rewrite, for the next look
    refusal: str | None = None  # the reason for which its waiting sources are stale meanwhile


NO_WORK = Pass(0, None)


class Window(NamedTuple):
    source_ids: list[str]  # as the index names them, so some may not be due any more
    start: float
    interval: float
    planned_until: float  # before these
    urgent: bool
    probing: bool
    warm_up: float = 0  # seconds that the first turn takes beyond the others

    def time_of(self, turn: int) -> float:
        return self.start + turn * self.interval + (self.warm_up if turn else 0)


class _Pause(NamedTuple):
    until: float
    reason: str | None  # None while the pause is brief


def really_due(store: Store, dataset: str, source_ids: list[str]) -> dict[str, Stored[Source]]:
    now, rows = store.clock.now(), store.sources(dataset).get_many(source_ids) if source_ids else {}
    return {
        name: row
        for name, row in rows.items()
        if (at := row.value.due_at) is not None and (at <= now or at == PARKED)
    }


class Windows:
    """For the hosts of one moment, which share its reading of the settings."""

    def __init__(self, store: Store, dataset: str, now: float, horizon: float, whole_seconds: bool) -> None:
        self._store = store
        self._dataset = dataset
        self._now = now
        self._horizon = horizon
        self._whole_seconds = whole_seconds

    @cached_property
    def settings(self) -> Settings:
        return saved_settings(self._store, self._dataset)

    def due(self, lane: list[Due], *, urgent_only: bool) -> list[Due] | Pass:
        """The entries whose turn it is, or else when to look again."""
        due = [entry for entry in lane if entry.due_at <= (URGENT if urgent_only else self._now)]
        if due and due[0].due_at in (URGENT, DELIVERED):
            return [entry for entry in due if entry.due_at == due[0].due_at]
        if due or not lane:
            return due or NO_WORK
        next_due = lane[0].due_at
        if lane[-1].due_at == PARKED and not urgent_only:
            next_due = min(next_due, self._unparked_at())
            if next_due <= self._now:
                return [entry for entry in lane if entry.due_at == PARKED]
        return Pass(0, next_due)

    def window(self, host: str, plan: HostPlan, gate: Gate, due: list[Due]) -> Window | Pass:
        store, now, site = self._store, self._now, self.settings.site(host)
        source_ids, urgent = [entry.sk for entry in due], due[0].due_at == URGENT
        if due[0].due_at == DELIVERED:
            interval = min(_DELIVERED_INTERVAL, site.pace.interval)
            return self._fit(Window(source_ids, now, interval, plan.planned_until, False, False), gate)
        if is_hopeless(gate, now):
            rows = list(really_due(store, self._dataset, source_ids).values())
            if failed := give_up(store, self._dataset, self.settings, gate, rows):
                return Pass(failed, now, unfinished=True)
        paid = {name: read_gate(store, provider_gate(name)) for name in site.providers}
        pause = self._pause(paid, urgent)
        if (closed_until := max(gate.open_until, pause.until)) > now:
            return Pass(0, closed_until, gate.is_down(now), refusal=gate.refusal(now) or pause.reason)
        interval, start = _interval(gate, paid, site, self.settings), gate.next_start(site.pace, now)
        probing = any(each.opened_at is not None for each in (gate, *paid.values()))
        if gate.opened_at is not None and not urgent:
            source_ids = self._probe(host) or source_ids
        if gate.doubts_delay(now):  # one worker reads robots.txt again, whenever its page's turn may be
            interval, start, probing = ROBOTS_GAP, now, True
        is_starting = self._whole_seconds and max(gate.last_request, plan.planned_until) < now - MINUTE
        warm_up = max(_FIRST_TURN_SECONDS - interval, 0) if is_starting and not urgent else 0
        return self._fit(
            Window(source_ids, start, interval, plan.planned_until, urgent, probing, warm_up), gate
        )

    def _fit(self, wish: Window, gate: Gate) -> Window | Pass:
        """As much of it as comes after the tickets already sent, and before the horizon."""
        now, start, interval, planned_until = self._now, wish.start, wish.interval, wish.planned_until
        if is_ahead(planned_until, now, self._horizon + interval):  # or planned at a much slower pace
            planned_until = 0
        if not wish.urgent:
            start = max(start, planned_until)
            if self._whole_seconds and interval >= 1:
                start = now + math.ceil(start - now)  # no ticket comes early, and the gap absorbs a late one
        fitting = math.floor((now + self._horizon - start) / interval) + 1
        if fitting < 1:
            is_slow = interval == gate.crawl_delay > LONGEST_WAIT
            return self.later(start)._replace(refusal="crawl_delay" if is_slow else None)
        source_ids = wish.source_ids[: min(fitting, 1 if wish.probing else BATCH)]
        return wish._replace(source_ids=source_ids, start=start, planned_until=planned_until)

    def later(self, start: float) -> Pass:
        """Nothing can be sent now for a turn that starts then."""
        return Pass(0, max(start - self._horizon, self._now + 0.05))

    def _probe(self, host: str) -> list[str]:
        """A page far from those that have failed, or one broken category would shut the whole host."""
        lane = self._store.table.due(host_lane(self._dataset, host), until=self._now, limit=_PROBE_REACH)
        sample = [entry.sk for entry in random.sample(lane, min(len(lane), BATCH))]
        rows = really_due(self._store, self._dataset, sample).values()
        return [row.name for row in sorted(rows, key=lambda row: row.value.attempts)[:1]]

    def _pause(self, paid: dict[str, Gate], urgent: bool) -> _Pause:
        """An urgent request has a run, and so a budget, of its own."""
        charges = not paid.keys().isdisjoint(self.settings.providers.concurrency)
        if charges and not urgent and Budget(self._store, self._dataset, self.settings).used_up():
            return _Pause(self._now + LOOK_AGAIN_SECONDS, BUDGET_SPENT)
        longest = max(paid.values(), key=lambda gate: gate.open_until, default=Gate())
        return _Pause(longest.open_until, longest.refusal(self._now))

    def _unparked_at(self) -> float:
        names = self.settings.providers_in_use
        return self._pause({name: read_gate(self._store, provider_gate(name)) for name in names}, False).until


def _interval(gate: Gate, paid: dict[str, Gate], site: SiteSettings, settings: Settings) -> float:
    """A slow host fills its connections before it reaches its pace, and tickets beyond that only bounce."""
    caps = settings.providers.concurrency
    at_once = min([site.connections, *(caps[name] for name in paid if name in caps)])
    by_latency = gate.latency / at_once
    return max(gate.interval(site.pace), by_latency if by_latency > 0.5 else 0)

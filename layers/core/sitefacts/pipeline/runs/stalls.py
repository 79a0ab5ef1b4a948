"""Runs that have stopped making progress, with no known wait to account for it."""

import math

import msgspec

from sitefacts.domain.clock import DAY, HOUR, LONGEST_WAIT, MINUTE
from sitefacts.domain.digests import digest
from sitefacts.domain.gates import is_ahead
from sitefacts.domain.runs import Run
from sitefacts.domain.sources import TICKET_SECONDS, Source
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.throttle import paused_providers, read_gate
from sitefacts.pipeline.core.unsettled import read_lane
from sitefacts.pipeline.paid.budget import Budget
from sitefacts.pipeline.runs.answers import uncounted_members
from sitefacts.pipeline.runs.outages import describe_outages
from sitefacts.storage.layout import Partition
from sitefacts.storage.store import Store

STALL_SECONDS = HOUR
_BETWEEN_LOOKS = 5 * MINUTE
_WAITING = ""  # in place of the signs of a run that has a known wait


class _Look(msgspec.Struct, frozen=True):
    at: float
    signs: str  # a digest of all that moves when the run does
    since: float


def stalled_runs(store: Store, dataset: str, deadline: float = math.inf) -> list[str]:
    """The ids of the open runs that have not moved for an hour. It reads a few rows for each."""
    runs = store.unfinished_runs(dataset)
    rows, now = store.rows(Partition.STALLS, _Look, dataset), store.clock.now()
    looks = {name: row.value for name, row in rows.get_many([run.id for run in runs]).items()}
    is_behind_another = False
    for run in sorted(runs, key=lambda run: run.discovery is not None):  # as they are planned
        last = looks.get(run.id)
        if (
            abs(now - (last.at if last else run.started_at)) >= _BETWEEN_LOOKS
            and store.clock.now() < deadline
        ):
            is_in_line = run.state == "planning" and is_behind_another
            signs = _WAITING if is_in_line else _signs(store, dataset, run)
            is_still = last and last.signs == signs != _WAITING and not is_ahead(last.at, now)
            looks[run.id] = _Look(now, signs, last.since if last and is_still else now)
            store.table.commit([rows.put(run.id, looks[run.id], expires_at=now + DAY)])
        is_behind_another |= run.state == "planning"
    return [name for name, look in looks.items() if look.at - look.since >= STALL_SECONDS]


def _signs(store: Store, dataset: str, run: Run) -> str:
    if run.state == "planning":
        if migration := store.migrations().value(dataset):
            return digest(run, migration)
        is_held_up = run.discovering and describe_outages(store, dataset, discovering=True)
        return _WAITING if is_held_up else digest(run)
    # Members are counted in order, so the first that is unanswered holds the run up.
    _, first = next(uncounted_members(store, dataset, run), (None, None))
    if not isinstance(first, Source):
        return digest(run, store.rows(Partition.CONFIRMED, str).value(dataset))
    if _has_a_known_wait(store, dataset, first):
        return _WAITING
    # It may be far back in its lane. A ticket that is only sent again and again moves none of these.
    front = read_lane(store, dataset, first.host, 1)
    pageless = front if first.delivery or first.spec.file else ()  # no gate tells of those
    last_request = read_gate(store, first.host).last_request
    return digest(run, first.attempts, first.listing, last_request, [due.sk for due in pageless])


def _has_a_known_wait(store: Store, dataset: str, source: Source) -> bool:
    now, settings, due_at = store.clock.now(), saved_settings(store, dataset), source.due_at or 0
    if source.phase == "waiting" and now < due_at and not is_ahead(due_at, now, DAY):
        return True  # for its retry, or for a host to which it is redirected
    if source.phase == "queued" and due_at > now + TICKET_SECONDS:
        return True  # for a provider's batch
    site = settings.site(source.host)
    if read_gate(store, source.host).next_start(site.pace, now) > now + LONGEST_WAIT:
        return True
    return bool(
        paused_providers(store, settings.providers_in_use) or Budget(store, dataset, settings).used_up()
    )

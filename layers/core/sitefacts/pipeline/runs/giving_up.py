"""The failures that the dispatcher stores itself, since no worker will. Without them runs would never end."""

from msgspec.structs import replace

from sitefacts.domain.clock import DAY
from sitefacts.domain.gates import Gate, is_ahead
from sitefacts.domain.records import Attempt, DeadLetter
from sitefacts.domain.sources import Source
from sitefacts.pipeline.core.results import Result, Settlement
from sitefacts.settings.dataset import Settings
from sitefacts.storage.rows import Stored
from sitefacts.storage.store import Store, time_name

GIVE_UP_SECONDS = DAY  # how long a host's breaker stays open before its waiting sources fail

_WORKER_LOST = Result(
    "failed", "worker_lost", "Its worker crashed or ran out of time on the last attempt.", exhausted=True
)
_HOST_UNAVAILABLE = Result("failed", "host_unavailable", "The host has failed for a day.")


def fail_if_lost(store: Store, dataset: str, settings: Settings, overdue: Stored[Source]) -> bool:
    """Whether its worker has vanished on the last attempt."""
    is_lost = overdue.value.phase == "running" and overdue.value.attempts >= settings.retry.attempts
    if is_lost:
        _fail(store, dataset, settings, overdue, _WORKER_LOST)
    return is_lost


def is_hopeless(gate: Gate, now: float) -> bool:
    return gate.opened_at is not None and now - gate.opened_at >= GIVE_UP_SECONDS and gate.open_until > now


def give_up(store: Store, dataset: str, settings: Settings, gate: Gate, due: list[Stored[Source]]) -> int:
    """Fail those that were asked for before the hopeless host's last try. Gives how many."""
    now = store.clock.now()
    failing = [row for row in due if (at := row.value.requested_at) <= gate.last_request or is_ahead(at, now)]
    if failing:
        _tell_once(store, dataset, failing[0].value.host, gate)
    for stored in failing:
        _fail(store, dataset, settings, stored, _HOST_UNAVAILABLE)
    return len(failing)


def _tell_once(store: Store, dataset: str, host: str, gate: Gate) -> None:
    plans = store.host_plans(dataset)
    plan = plans.get(host)
    if plan and plan.value.gave_up_on != gate.opened_at:
        letter = DeadLetter(dataset, None, host, gate.faults, "host_unavailable")
        store.table.commit(
            [
                plans.replace(host, plan, replace(plan.value, gave_up_on=gate.opened_at)),
                store.dead_letter_outbox(dataset).put(f"{time_name(store.clock.now())}#{host}", letter),
            ]
        )


def _fail(store: Store, dataset: str, settings: Settings, stored: Stored[Source], result: Result) -> None:
    source = stored.value
    if source.phase != "running":
        source = replace(source, serving=source.wanted)
    attempt = Attempt(store.clock.now())
    store.table.commit(Settlement(store, dataset, settings).writes(stored, source, result, attempt))

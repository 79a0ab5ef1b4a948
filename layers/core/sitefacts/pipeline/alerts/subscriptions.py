"""The alerts of a dataset's settings, each with its stored state."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from sitefacts.domain.digests import digest
from sitefacts.manifests.columns import column_of
from sitefacts.pipeline.changes import first_page_from
from sitefacts.pipeline.core.alert_queue import AlertState, alert_states, digests, waiting_digests
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.reporting.change_filter import ChangeFilter
from sitefacts.pipeline.reporting.change_lines import TEXT
from sitefacts.settings.alerts import Alert
from sitefacts.settings.dataset import DatasetTable
from sitefacts.storage.protocols import Write
from sitefacts.storage.rows import Stored, retrying
from sitefacts.storage.store import Store

_PRODUCT_FIELDS = ("price", "tiers", "availability", TEXT)


class Subscription(NamedTuple):
    id: str  # names its rows
    to: str
    wanted: ChangeFilter


def label_of(number: int, alert: Alert) -> str:
    return f"Alert {number} ({alert.shown})"


def subscriptions(store: Store, dataset: str, since: float | None = None) -> list[Subscription]:
    """Bring the states in line with the settings. A new alert gets one only if `since` says from when."""
    return retrying(lambda: _align(store, dataset, since))


def _align(store: Store, dataset: str, since: float | None) -> list[Subscription]:
    table, states = saved_settings(store, dataset).dataset, alert_states(store, dataset)
    rows = list(states.scan())
    matched = _match(table.alerts, rows)
    writes: list[Write] = []
    found = []
    for place, alert in enumerate(table.alerts):
        if row := matched.get(place):
            name, state = row.name, row.value
        elif since is not None:
            # Two callers that race choose the same name, so only one of them makes the row.
            name = digest(place, [each.name for each in rows])
            state = AlertState(since, first_page_from(store, dataset, since) - 1)
        else:
            continue
        if state.address != _address(alert):
            state = replace(state, due_at=0, failures=0, failing_since=None, error=None)
        state = replace(state, address=_address(alert), wants=_wants(alert), label=label_of(place + 1, alert))
        if row is None or row.value != state:
            writes.append(states.replace(name, row, state))
        found.append(Subscription(name, alert.to, _filter(alert, table)))
    for row in rows:
        if row not in matched.values():
            for waiting in waiting_digests(store, dataset, row.name):
                store.table.commit([digests(store, dataset).delete(waiting.name)])
            writes.append(states.delete(row.name, expect=row.etag))
    if writes:
        store.table.commit(writes)
    return found


def _match(alerts: list[Alert], rows: list[Stored[AlertState]]) -> dict[int, Stored[AlertState]]:
    """By the alert's place. One whose address or filter is edited keeps its unsent digests."""
    tests: list[Callable[[Alert, AlertState], bool]] = [
        lambda alert, state: (state.address, state.wants) == (_address(alert), _wants(alert)),
        lambda alert, state: state.address == _address(alert),
        lambda alert, state: state.wants == _wants(alert),
    ]
    matched: dict[int, Stored[AlertState]] = {}
    for is_same in tests:
        for place, alert in enumerate(alerts):
            free = (row for row in rows if row not in matched.values() and is_same(alert, row.value))
            if place not in matched and (row := next(free, None)):
                matched[place] = row
    return matched


def _address(alert: Alert) -> str:
    return digest(alert.to)


def _wants(alert: Alert) -> str:
    return digest(alert.model_dump(exclude={"to"}, exclude_defaults=True))


def _filter(alert: Alert, table: DatasetTable) -> ChangeFilter:
    return ChangeFilter(
        tuple(alert.fields) or (_PRODUCT_FIELDS if table.record_schema == "product" else ()),
        alert.min_change,
        tuple(alert.hosts),
        {column_of(name): value for name, value in alert.labels.items()},
        tuple(alert.kinds),
    )

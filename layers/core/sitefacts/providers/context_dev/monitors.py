"""Monitors: the service watches pages and sitemaps, and tells us when one changes."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import Field, SecretStr

from sitefacts.domain.errors import BadInput
from sitefacts.domain.retrieval import SourceFault
from sitefacts.providers.api import segment
from sitefacts.providers.context_dev.client import ContextDev, Listing, R, Reply, T
from sitefacts.providers.signatures import Change
from sitefacts.providers.wire import Wire

CREDITS_PER_RUN = 1  # the first, which only takes a baseline, too
MIN_MINUTES, MAX_MINUTES = 10, 365 * 24 * 60

_MAX_NAME_LENGTH = 200
_MINUTES_IN = {"days": 24 * 60, "hours": 60, "minutes": 1}


class Target(Wire):
    type: str = "page"
    url: str | None = None


class Schedule(Wire):
    frequency: int = 1
    unit: str = ""

    @property
    def minutes(self) -> int | None:
        return self.frequency * _MINUTES_IN[self.unit] if self.unit in _MINUTES_IN else None


class Webhook(Wire):
    url: str
    secret: SecretStr | None = None  # hidden from keys that may not write monitors


class LastError(Wire):
    code: str = ""
    message: str = ""


class Monitor(Reply):
    id: str = Field(min_length=1)
    name: str = ""
    status: str = "active"  # active; failed, which still runs; or paused, perhaps by itself
    target: Target = Field(default_factory=Target)
    schedule: Schedule | None = None
    webhook: Webhook | None = None
    tags: list[str] | None = None
    last_error: LastError | None = None


class Limits(Reply):
    used: int = Field(alias="monitors_used")  # paused monitors too
    limit: int = Field(alias="monitors_limit")


class _Deleted(Reply):
    deleted: bool = True


def create(
    client: ContextDev,
    name: str,
    url: str,
    *,
    kind: Literal["page", "sitemap"] = "page",
    every_minutes: int = 24 * 60,
    webhook_url: str | None = None,
    tags: Sequence[str] = (),
) -> Monitor:
    """Start watching, with webhook retries on. Store the monitor's `webhook.secret`.

    The service has no idempotency key here: after a fault, look in `listed` before creating again.
    """
    if not MIN_MINUTES <= every_minutes <= MAX_MINUTES:
        raise BadInput(f"A Context.dev monitor runs between every {MIN_MINUTES} minutes and once a year.")
    unit = next(unit for unit, minutes in _MINUTES_IN.items() if every_minutes % minutes == 0)
    order = {
        "name": name[:_MAX_NAME_LENGTH],
        "target": {"type": kind, "url": url},
        "change_detection": {"type": "exact"},
        "schedule": {"type": "interval", "frequency": every_minutes // _MINUTES_IN[unit], "unit": unit},
        "webhook": _webhook(webhook_url) if webhook_url else None,
        "tags": list(tags) or None,
    }
    return client.call(Monitor, "POST", "/monitors", json=order)


def set_webhook(client: ContextDev, monitor_id: str, webhook_url: str) -> Monitor:
    """A new address comes with a new secret."""
    return client.call(
        Monitor, "PATCH", f"/monitors/{segment(monitor_id)}", json={"webhook": _webhook(webhook_url)}
    )


def _webhook(url: str) -> dict[str, Any]:
    return {"url": url, "events": ["change.detected"], "retry": {}}


def listed(client: ContextDev, *, tag: str | None = None) -> Iterator[Monitor]:
    return _entries(client, Listing[Monitor], "/monitors", {"tag": tag})


def get(client: ContextDev, monitor_id: str) -> Monitor | None:
    return _unless_unknown(client, Monitor, "GET", monitor_id)


def delete(client: ContextDev, monitor_id: str) -> bool:
    """False if there was no such monitor. Its changes go with it."""
    reply = _unless_unknown(client, _Deleted, "DELETE", monitor_id)
    if reply and not reply.deleted:
        raise client.bad_reply("the monitor was not deleted")
    return reply is not None


def changes(client: ContextDev, *, since: datetime | None = None, tag: str | None = None) -> Iterator[Change]:
    """The changes that all the account's monitors saw from `since` on, inclusive."""
    params = {"since": since and since.astimezone(UTC).isoformat(), "tag": tag}
    return _entries(client, Listing[Change], "/monitors/changes", params)


def limits(client: ContextDev) -> Limits:
    return client.call(Limits, "GET", "/monitors/limits")


def _unless_unknown(client: ContextDev, model: type[R], method: str, monitor_id: str) -> R | None:
    try:
        return client.call(model, method, f"/monitors/{segment(monitor_id)}")
    except SourceFault as fault:
        if fault.reason != "provider_not_found":
            raise
        return None


def _entries(client: ContextDev, model: type[Listing[T]], path: str, params: dict[str, Any]) -> Iterator[T]:
    cursor = None
    while True:
        page = client.call(model, "GET", path, params={**params, "limit": 100, "cursor": cursor})
        yield from page.data
        if not (cursor := page.cursor_after(cursor, client)):
            return

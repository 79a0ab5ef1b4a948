"""Batch: many scrapes in one order, collected when it has ended."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import Field, SecretStr

from sitefacts.domain.errors import BadInput
from sitefacts.domain.retrieval import Response, SourceFault
from sitefacts.providers.api import present, segment
from sitefacts.providers.context_dev.client import ContextDev, Listing, Reply
from sitefacts.providers.context_dev.scrape import Options, Scraped, failed_page, failure_price
from sitefacts.providers.wire import Wire

MAX_ITEMS = 100_000
MAX_ID_LENGTH = 200  # of an item and of the idempotency key

_ENDED = {"completed", "cancelled", "failed"}


class Cost(Wire):
    net: float | None = None  # what was really spent


class Timing(Wire):
    started_at: datetime | None = None


class Batch(Reply):
    status: str
    cost: Cost = Field(default_factory=Cost, alias="credits")
    timing: Timing | None = None  # results carry no time of their own

    @property
    def ended(self) -> bool:
        return self.status in _ENDED


class Submitted(Batch):
    id: str = Field(min_length=1)
    status: str = "queued"
    webhook_secret: SecretStr | None = None  # it is never shown again


class Result(NamedTuple):
    item_id: str
    outcome: Response | SourceFault  # what `scrape` would give or raise for the page


class Results(NamedTuple):
    results: list[Result]  # in no order; an item that was never reached has none
    next_cursor: str | None  # None after the last page


class _Record(Wire):
    item_id: str | None = Field(None, alias="itemId")
    status: str = "ok"
    url: str | None = None
    credits_used: float | None = None
    error_code: str | None = None
    message: str | None = None
    result: dict[str, Any] | None = None  # validated later, so that a bad one costs only its own item


def submit(
    client: ContextDev,
    urls: Mapping[str, str],
    idempotency_key: str,
    options: Options | None = None,
    *,
    webhook_url: str | None = None,
    headers: dict[str, str] | None = None,
    page_timeout_seconds: float = 60,
) -> Submitted:
    """Order the pages, given by item id. The same key and arguments again give the same batch.

    `headers` go with every page. The faults `batch_limit` and `batch_key_conflict` mean "not yet".
    """
    if not 0 < len(urls) <= MAX_ITEMS:
        raise BadInput(f"A Context.dev batch takes 1 to {MAX_ITEMS:,} pages, not {len(urls):,}.")
    if not idempotency_key.isascii() or max(map(len, [idempotency_key, *urls])) > MAX_ID_LENGTH:
        raise BadInput(f"A batch needs an ASCII key, and ids of at most {MAX_ID_LENGTH} characters.")
    items = [{"url": url, "itemId": item_id} for item_id, url in sorted(urls.items())]
    fields = (options or Options()).fields(page_timeout_seconds, headers or {})
    order = {
        "input": {"mode": "scrape", "data": {"urls": items, **fields}},
        "webhook": {"url": webhook_url, "retry": {}} if webhook_url else None,
    }
    return client.call(
        Submitted, "POST", "/batch/submit", json=order, headers={"Idempotency-Key": idempotency_key}
    )


def status(client: ContextDev, batch_id: str) -> Batch:
    return client.call(Batch, "GET", f"/batch/{segment(batch_id)}")


def results(
    client: ContextDev, batch_id: str, cursor: str | None = None, *, limit: int = 100, price: float = 1
) -> Results:
    """One page of an ended batch's results. Store `next_cursor` once they are applied, to resume there.

    `price` is the list price of a page, for results that report no cost.
    """
    path = f"/batch/{segment(batch_id)}/results"
    page = client.call(Listing[_Record], "GET", path, params={"limit": limit, "cursor": cursor})
    return Results(
        [
            Result(record.item_id, _outcome(client, batch_id, record, price))
            for record in page.data
            if record.item_id
        ],
        page.cursor_after(cursor, client),
    )


def cancel(client: ContextDev, batch_id: str) -> bool:
    """False if the batch had already ended. The pages fetched so far keep their results."""
    try:
        client.call(Reply, "POST", f"/batch/{segment(batch_id)}/cancel")
    except SourceFault as fault:
        if fault.reason != "batch_not_cancellable":
            raise
        return False
    return True


def _outcome(client: ContextDev, batch_id: str, record: _Record, price: float) -> Response | SourceFault:
    credits = record.credits_used
    outcome: Response | SourceFault
    try:
        if record.status == "ok" and not record.error_code:
            page = client.read(Scraped, {"url": record.url} | present(record.result or {}))
            credits = page.list_price(price) if credits is None else credits
            outcome = page.as_response(credits)
        else:
            credits = failure_price(record.error_code) if credits is None else credits
            outcome = failed_page(record.url or "", record.error_code, record.message, credits, {})
    except SourceFault as fault:
        outcome = fault
        fault.credits = price if credits is None else credits
    outcome.provider.update(name=client.name, batch_id=batch_id)
    return outcome

"""A product's prices over time, as far as they can be compared with the latest."""

from typing import NamedTuple

from sitefacts.domain.clock import timestamp
from sitefacts.domain.comparison import comparable
from sitefacts.domain.records import withdrawn_by
from sitefacts.domain.sources import ACCEPTED
from sitefacts.pipeline.core.records import find_source, observed_rows, withdrawals
from sitefacts.storage.store import Store


class PriceHistory(NamedTuple):
    prices: dict[str, str | None]  # by time of retrieval, oldest first; None where there was none to compare
    currency: str | None
    unit: str | None
    left_out: int  # prices in another currency or unit, or of another variant or address


def price_history(store: Store, dataset: str, source_id: str) -> PriceHistory | None:
    """None if no price was ever accepted. One that has been taken back never was."""
    find_source(store, dataset, source_id)
    rows = list(observed_rows(store, dataset, source_id))
    withdrawn = withdrawals(rows)
    # A later reading of one page, by a reviewer or a replay, takes the place of the earlier.
    readings = {
        timestamp(observation.retrieved_at): record
        for name, observation, record in rows
        if record.kind == "product" and observation.outcome in ACCEPTED and not withdrawn_by(withdrawn, name)
    }
    priced = [record for record in readings.values() if record.data.get("price")]
    if not priced:
        return None
    latest = priced[-1]
    prices = {
        at: record.data.get("price")
        if record.subject == latest.subject and comparable(record.data, latest.data)
        else None
        for at, record in readings.items()
    }
    left_out = len(priced) - sum(1 for price in prices.values() if price)
    return PriceHistory(prices, latest.data.get("currency"), latest.data.get("unit"), left_out)

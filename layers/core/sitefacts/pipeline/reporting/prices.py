"""A product's prices over time, as far as they can be compared with the latest."""

from typing import NamedTuple

from sitefacts.domain.clock import timestamp
from sitefacts.domain.comparison import comparable
from sitefacts.pipeline.core.records import find_source, observations
from sitefacts.storage.store import Store


class PriceHistory(NamedTuple):
    prices: dict[str, str | None]  # by time of retrieval, oldest first; None where there was none to compare
    currency: str | None
    unit: str | None
    left_out: int  # prices in another currency or unit, or of another variant or address


def price_history(store: Store, dataset: str, source_id: str) -> PriceHistory | None:
    """None if no price was ever accepted."""
    find_source(store, dataset, source_id)
    # A later reading of one page, by a reviewer or a replay, takes the place of the earlier.
    readings = {
        timestamp(observation.retrieved_at): record
        for observation, record in observations(store, dataset, source_id)
        if record.kind == "product"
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

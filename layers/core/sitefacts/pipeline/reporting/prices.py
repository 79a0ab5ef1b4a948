"""A product's prices over time, as far as they can be compared with the latest."""

from collections.abc import Iterator
from typing import NamedTuple

from sitefacts.domain.clock import timestamp
from sitefacts.domain.comparison import basis_changes, known_values, net_price, product_of, spelled_basis
from sitefacts.domain.records import Data, Record, withdrawn_by
from sitefacts.domain.sources import ACCEPTED
from sitefacts.pipeline.core.records import find_source, observed_rows, withdrawals
from sitefacts.storage.store import Store


class PriceHistory(NamedTuple):
    prices: dict[str, str | None]  # by time of retrieval, oldest first; None where there was none to compare
    currency: str | None
    unit: str | None
    left_out: int  # prices on another basis, or of another address
    basis: str  # what the prices are in and for, such as "GBP per 100 excl. tax"


def price_history(store: Store, dataset: str, source_id: str) -> PriceHistory | None:
    """None if no price was ever accepted. One that has been taken back never was."""
    find_source(store, dataset, source_id)
    rows = list(observed_rows(store, dataset, source_id))
    withdrawn = withdrawals(rows)
    # A later reading of one page, by a reviewer or a replay, takes the place of the earlier.
    readings = {
        timestamp(observation.retrieved_at): record
        for name, observation, record in rows
        if product_of(record) and observation.outcome in ACCEPTED and not withdrawn_by(withdrawn, name)
    }
    priced = [record for record in readings.values() if _values(record).get("price")]
    if not priced:
        return None
    latest = priced[-1]
    prices = dict(reversed(list(_on_basis_of(latest, readings))))
    left_out = len(priced) - sum(1 for price in prices.values() if price)
    basis = _values(latest)
    return PriceHistory(prices, basis.get("currency"), basis.get("unit"), left_out, spelled_basis(basis))


def _values(record: Record) -> Data:
    return product_of(record) or {}


def _on_basis_of(latest: Record, readings: dict[str, Record]) -> Iterator[tuple[str, str | None]]:
    """Each reading's amount that compares with the latest price, newest first."""
    wanted, upgraded = _values(latest), latest
    for at, record in reversed(readings.items()):
        if record.subject != latest.subject or not _values(record).get("price"):
            yield at, None
            continue
        # What an earlier release did not read is taken from the first reading after the upgrade.
        if record.provenance.release == latest.provenance.release:
            upgraded = record
        values = known_values(record, upgraded)
        changed = basis_changes(values, wanted)
        if changed == ["tax"] and wanted.get("tax") == "excluded":
            yield at, net_price(values)
        else:
            yield at, None if changed else values["price"]

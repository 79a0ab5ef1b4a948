"""A source's observations as the rows of a table: one for each time that its values changed."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from sitefacts.api import Json
from sitefacts.api.display import relative_change

if TYPE_CHECKING:
    from sitefacts.api.results import PriceHistory


class HistoryRow(NamedTuple):
    at: str  # when the page was retrieved
    data: Json
    changed: list[str]  # since the row before; empty in the first
    move: float | None  # of the price, since the last that it can be compared with
    origin: str
    is_withdrawn: bool


def history_rows(lines: list[Json], history: PriceHistory | None) -> list[HistoryRow]:
    """Oldest first."""
    comparable = history.prices if history else {}
    rows: list[HistoryRow] = []
    last_price, had_values = None, False
    for line in lines:
        is_news, had_values = line["changed"] or not had_values, line["data"] is not None
        if not (is_news and had_values):
            continue
        at, is_withdrawn = line["provenance"]["retrieved_at"], line["withdrawn_by"] is not None
        price = None if is_withdrawn else comparable.get(at)
        move = relative_change(last_price, price) if line["origin"] != "correction" else None
        rows.append(HistoryRow(at, line["data"], line["changed"], move, line["origin"], is_withdrawn))
        last_price = price or last_price
    return rows

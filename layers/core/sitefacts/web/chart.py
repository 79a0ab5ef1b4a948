"""A source's price history as the geometry of a step chart."""

from __future__ import annotations

from datetime import datetime, timedelta
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from sitefacts.web import formats

if TYPE_CHECKING:
    from sitefacts.api.results import PriceHistory
    from sitefacts.web.history import HistoryRow

_RIGHT, _TOP, _BOTTOM = 352, 24, 130  # within the view box in record.html
_CHARACTER = 7  # no digit of a label is wider
_MARGIN = 12


class Point(NamedTuple):
    x: float
    y: float
    price: str
    at: str


class Gap(NamedTuple):
    """A time without a price to draw."""

    x: float
    width: float
    why: str  # empty where it would run into the last one's


class Chart(NamedTuple):
    path: str
    changes: list[Point]  # where the price became what it was
    levels: list[Point]  # the lowest and the highest
    gaps: list[Gap]
    left: float  # where the levels' labels end
    first: str
    last: str
    measure: str  # what the prices are in and for
    left_out: int  # prices on another basis


def price_chart(history: PriceHistory, rows: list[HistoryRow]) -> Chart:
    """The line breaks where there was no price."""
    prices = history.prices
    amounts = [float(price) for price in prices.values() if price]
    first, last, low, high = min(prices), max(prices), min(amounts), max(amounts)
    start, end = datetime.fromisoformat(first), datetime.fromisoformat(last)
    left = _MARGIN + _CHARACTER * max(len(price) for price in prices.values() if price)
    places = {
        at: _scaled(datetime.fromisoformat(at).timestamp(), start.timestamp(), end.timestamp(), left, _RIGHT)
        for at in prices
    }
    steps, changes = [], list[Point]()
    before: str | None = None
    for at, price in prices.items():
        if before:
            steps.append(f"H{places[at]}")
        if price and (before is None or float(price) != float(before)):
            y = _scaled(float(price), low, high, _BOTTOM, _TOP)
            steps.append(f"V{y}" if before else f"M{places[at]} {y}")
            changes.append(Point(places[at], y, price, at))
        before = price
    digits = 10 if end - start > timedelta(days=2) else 16
    return Chart(
        "".join(steps),
        changes,
        list(dict.fromkeys(edge(changes, key=lambda point: point.y) for edge in (min, max))),
        _gaps(prices, places, rows),
        left,
        first[:digits].replace("T", " "),
        last[:digits].replace("T", " "),
        history.basis,
        history.left_out,
    )


def _gaps(prices: dict[str, str | None], places: dict[str, float], rows: list[HistoryRow]) -> list[Gap]:
    stretches = [
        (is_priced, next(times)) for is_priced, times in groupby(prices, lambda at: bool(prices[at]))
    ]
    ends = [*(places[at] for _, at in stretches[1:]), _RIGHT + _MARGIN / 2]
    gaps: list[Gap] = []
    free_from = 0.0
    for (is_priced, at), end in zip(stretches, ends, strict=True):
        if is_priced:
            continue
        data = next((row.data for row in reversed(rows) if row.at <= at), {})
        why = "not comparable" if formats.amount(data) else formats.no_price(data)
        middle, half = (places[at] + end) / 2, _CHARACTER * len(why) / 2
        has_room = middle - half >= free_from
        gaps.append(Gap(places[at], round(max(end - places[at], 2), 1), why if has_room else ""))
        free_from = middle + half if has_room else free_from
    return gaps


def _scaled(value: float, low: float, high: float, start: float, end: float) -> float:
    return round(start + (end - start) * ((value - low) / (high - low) if high > low else 0.5), 1)

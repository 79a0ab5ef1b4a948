"""A source's price history as the geometry of a step chart."""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from sitefacts.api.results import PriceHistory

_LEFT, _RIGHT, _TOP, _BOTTOM = 64, 430, 16, 138  # within the view box in record.html


class Point(NamedTuple):
    x: float
    y: float
    price: str
    at: str


class Chart(NamedTuple):
    path: str
    changes: list[Point]  # where the price became what it was
    levels: list[Point]  # the lowest and the highest
    first: str
    last: str
    measure: str  # what the prices are in and for
    left_out: int  # prices on another basis


def price_chart(history: PriceHistory) -> Chart:
    """The line breaks where there was no price."""
    prices = history.prices
    amounts = [float(price) for price in prices.values() if price]
    first, last, low, high = min(prices), max(prices), min(amounts), max(amounts)
    start, end = datetime.fromisoformat(first), datetime.fromisoformat(last)
    steps, changes = [], list[Point]()
    before: str | None = None
    for at, price in prices.items():
        x = _scaled(datetime.fromisoformat(at).timestamp(), start.timestamp(), end.timestamp(), _LEFT, _RIGHT)
        if before:
            steps.append(f"H{x}")
        if price and (before is None or float(price) != float(before)):
            y = _scaled(float(price), low, high, _BOTTOM, _TOP)
            steps.append(f"V{y}" if before else f"M{x} {y}")
            changes.append(Point(x, y, price, at))
        before = price
    digits = 10 if end - start > timedelta(days=2) else 16
    return Chart(
        "".join(steps),
        changes,
        list(dict.fromkeys(edge(changes, key=lambda point: point.y) for edge in (min, max))),
        first[:digits].replace("T", " "),
        last[:digits].replace("T", " "),
        history.basis,
        history.left_out,
    )


def _scaled(value: float, low: float, high: float, start: float, end: float) -> float:
    return round(start + (end - start) * ((value - low) / (high - low) if high > low else 0.5), 1)

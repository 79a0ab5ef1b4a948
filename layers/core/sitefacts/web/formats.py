"""The templates' filters. Each gives plain text, which the template escapes."""

import json
from collections.abc import Callable
from typing import Any

from sitefacts.api import Json
from sitefacts.api.display import spelled_basis


def count(number: float | None) -> str:
    return "–" if number is None else f"{number:,.0f}"


def share(part: float | None, whole: float = 1) -> str:
    """Never rounded to all or to nothing."""
    if part is None or not whole:
        return "–"
    return f"{min(max(part / whole, 0.001), 0.999):.1%}" if 0 < part < whole else f"{part / whole:.0%}"


def seconds(value: float | None) -> str:
    if value is None:
        return "–"
    if value < 1:
        return f"{value * 1000:.0f} ms" if value >= 0.001 else "<1 ms"
    return f"{value:.1f} s" if value < 120 else f"{value / 60:,.0f} min"


def moment(timestamp: str | None) -> str:
    return timestamp[:16].replace("T", " ") if timestamp else "–"


def words(code: str | None) -> str:
    return (code or "").replace("_", " ")


def value(item: Any) -> str:
    return "–" if item is None else item if isinstance(item, str) else json.dumps(item, ensure_ascii=False)


def price(data: Json | None) -> str:
    data = data or {}
    if data.get("price") is not None:
        amount = value(data["price"])
    elif data.get("price_low") is not None:
        low, high = data["price_low"], data.get("price_high")
        amount = f"{low}–{high}" if high else f"from {low}"
    else:
        return ""
    return f"{amount} {spelled_basis(data)}".rstrip()


def title(data: Json | None) -> str:
    """A record's name or title, or else its first text."""
    named = [(data or {}).get("name"), (data or {}).get("title"), *(data or {}).values()]
    return next((each for each in named if isinstance(each, str)), "")


def web_link(address: str | None) -> str | None:
    return address if address and address.lower().startswith(("http://", "https://")) else None


FILTERS: dict[str, Callable[..., str | None]] = {
    "thousands": count,
    "share": share,
    "seconds": seconds,
    "moment": moment,
    "words": words,
    "value": value,
    "price": price,
    "headline": title,
    "web_link": web_link,
}

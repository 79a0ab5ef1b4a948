"""The templates' filters. Each gives plain text, which the template escapes."""

from collections.abc import Callable
from typing import Any

from sitefacts.api import Json
from sitefacts.api.changes import spelled_kind
from sitefacts.api.display import counted, spelled_attempt, spelled_basis, spelled_outcomes
from sitefacts.web.wording import reason, rule

_CODED = ("availability", "no_price")
_LABELS = {
    "sku": "SKU",
    "gtin": "GTIN",
    "mpn": "MPN",
    "url": "URL",
    "price_net": "Price without tax",
    "price_quantity": "Price is for",
    "min_order": "Least order",
    "tiers": "Quantity breaks",
    "text_hash": "Text",
}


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


def label(name: str) -> str:
    """A field's name as a heading."""
    spaced = words(name).replace(".", " ")
    return _LABELS.get(name) or spaced[:1].upper() + spaced[1:]


def value(item: Any) -> str:
    """Any JSON value in words."""
    if item is None or item == []:
        return "–"
    if isinstance(item, bool):
        return "yes" if item else "no"
    if isinstance(item, list):
        return ("; " if isinstance(item[0], dict | list) else ", ").join(map(value, item))
    if isinstance(item, dict):
        return ", ".join(f"{words(name)}: {value(each)}" for name, each in item.items() if each is not None)
    return str(item)


def field_value(item: Any, field: str) -> str:
    """As `value`, with the product's codes and quantity breaks spelled out."""
    if field in _CODED and isinstance(item, str):
        return words(item)
    if field == "tiers" and are_breaks(item):
        return ", ".join(f"{each['price']} from {each['quantity']}" for each in item)
    return value(item)


def are_breaks(item: Any) -> bool:
    is_list = isinstance(item, list) and bool(item)
    return is_list and all(isinstance(each, dict) and {"quantity", "price"} <= each.keys() for each in item)


def amount(data: Json | None) -> str:
    """A price or a range, without its basis."""
    data = data or {}
    if data.get("price") is not None:
        return value(data["price"])
    low, high = data.get("price_low"), data.get("price_high")
    return "" if low is None else f"{low}–{high}" if high else f"from {low}"


def basis(data: Json | None) -> str:
    return spelled_basis(data or {})


def price(data: Json | None) -> str:
    return f"{amount(data)} {basis(data)}".rstrip() if amount(data) else ""


def no_price(data: Json | None) -> str:
    """Why a product has no price."""
    data = data or {}
    if data.get("no_price") is None and data.get("availability") in ("out_of_stock", "discontinued"):
        return "sold out"
    return words(str(data.get("no_price") or "no price"))


def signed_share(change: float) -> str:
    return f"{change:+.1%}".replace("-", "−")


def title(data: Json | None) -> str:
    """A record's name or title, or else its first text."""
    data = data or {}
    texts = (each for field, each in data.items() if field != "text_hash")
    named = [data.get("name"), data.get("title"), *texts]
    return next((each for each in named if isinstance(each, str)), "")


def web_link(address: str | None) -> str | None:
    return address if address and address.lower().startswith(("http://", "https://")) else None


FILTERS: dict[str, Callable[..., object]] = {
    "thousands": count,
    "share": share,
    "seconds": seconds,
    "moment": moment,
    "words": words,
    "label": label,
    "plural": counted,
    "reason": reason,
    "rule": rule,
    "kind": spelled_kind,
    "outcomes": spelled_outcomes,
    "attempt_outcome": spelled_attempt,
    "value": value,
    "field_value": field_value,
    "are_breaks": are_breaks,
    "amount": amount,
    "basis": basis,
    "no_price": no_price,
    "signed_share": signed_share,
    "price": price,
    "headline": title,
    "web_link": web_link,
}

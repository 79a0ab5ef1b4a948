"""How a new reading differs from the last good record, and whether the difference is believable."""

import re
from decimal import Decimal
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from sitefacts.domain.records import STAMPS, Data, Record
from sitefacts.domain.urls import canonical_url

AMOUNTS = ("price", "list_price", "price_low", "price_high", "price_net")
BASIS = ("currency", "tax", "price_quantity", "unit", "variant")  # two amounts compare only if these agree
# The product's fields that a new reading is checked by.
CHECKED = ("name", "sku", "gtin", "price", "price_low", "price_net", "availability", "no_price", *BASIS)
SUSPICIOUS_FACTOR = 5

_DECIMAL = re.compile(r"\d+(\.\d+)?")
_NOT_FOR_SALE = ("out_of_stock", "discontinued")
_PICTURE = re.compile(r"[^/]+\.(?:jpe?g|png|webp|avif|gif|svg)\Z", re.IGNORECASE)
# Parameters that sign an address, date it or name a session. They say nothing of what it leads to.
_PASSING = re.compile(
    r"x-(?:amz|goog)-.*|.*(?:signature|token|sess(?:ion)?_?id)|sig|s[etvprk]?|expires?|exp|policy|key-pair-id"
    r"|awsaccesskeyid|hmac|sid|v|ver|version|rev|t|ts|time|timestamp|cb|cache|cachebust(?:er)?|_|\d+",
    re.IGNORECASE,
)


def differences(old: Data, new: Data) -> dict[str, tuple[Any, Any]]:
    """The old and the new value of each field that differs by value."""
    pairs = {field: (old.get(field), new.get(field)) for field in old | new if field not in STAMPS}
    return {field: pair for field, pair in pairs.items() if not _same(field, *pair)}


def _same(field: str, old: object, new: object) -> bool:
    if old == new:
        return True
    if field == "tiers" and isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return all(
            isinstance(one, dict) and isinstance(other, dict) and not differences(one, other)
            for one, other in zip(old, new, strict=True)
        )
    if not (isinstance(old, str) and isinstance(new, str)):
        return False
    if field in ("image", "url"):
        return _leads_to(old) == _leads_to(new)
    amounts = field in AMOUNTS and all(map(_DECIMAL.fullmatch, (old, new)))
    return amounts and Decimal(old) == Decimal(new)


def _leads_to(address: str) -> object:
    """What stays the same while an address is signed anew, or a picture moves between caches."""
    try:
        parts = urlsplit(canonical_url(address))
    except ValueError:
        return address
    if picture := _PICTURE.search(parts.path):
        return picture[0]
    query = [
        (name, value.partition("?")[0]) for name, value in parse_qsl(parts.query, keep_blank_values=True)
    ]
    return parts.netloc, parts.path, [pair for pair in query if not _PASSING.fullmatch(pair[0])]


def comparable(old: Data, new: Data) -> bool:
    return all(old.get(field) == new.get(field) for field in ("currency", "unit", "variant"))


def product_of(record: Record) -> Data | None:
    """The record's values as a product's, whatever its schema. None if no product was read."""
    if record.product is None:
        return record.data if record.kind == "product" else None
    own = {field: as_product_value(field, record.data[field]) for field in CHECKED if field in record.data}
    # The schema's own words for these may be any.
    return record.product | {
        field: value for field, value in own.items() if field not in ("tax", "availability", "no_price")
    }


def as_product_value(field: str, value: object) -> Any:
    """A value of a schema of one's own in the form of the product's field, or None if it has none."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    if field == "price_quantity":
        return int(value) if str(value).isdecimal() else None
    if field not in AMOUNTS:
        return str(value)
    amount = value if isinstance(value, str) else f"{Decimal(str(value)):f}"
    return amount if _DECIMAL.fullmatch(amount) else None


def suspicion(old: Data, new: Data) -> str | None:
    """Why a product's new values should not replace the old ones unseen, in a sentence."""
    if _conflict(old, new, "currency"):
        return f"The currency went from {old['currency']} to {new['currency']}."
    if old.get("currency") and not new.get("currency") and _price(new) is not None:
        return f"The price is no longer said to be in {old['currency']}."
    if field := _other_product(old, new):
        return f"This may be another product: its {field} went from {old[field]} to {new[field]}."
    before, after = _price(old), _price(new)
    if before is None or before == after:
        return None
    if after is None:
        gone = new.get("availability") not in _NOT_FOR_SALE
        return f"The price of {before} vanished, though the item is not sold out." if gone else None
    if max(before, after) >= SUSPICIOUS_FACTOR * min(before, after):
        return f"The price went from {before} to {after}."
    return None


def identity(data: Data) -> Data:
    """The fields that say which product it is."""
    return {field: data[field] for field in ("gtin", "sku", "name") if data.get(field)}


def is_same_product(one: Data, other: Data) -> bool:
    return _other_product(identity(one), identity(other)) is None


def _price(data: Data) -> Decimal | None:
    amount = data.get("price") or data.get("price_low")
    return None if amount is None else Decimal(amount)


def _conflict(old: Data, new: Data, field: str) -> bool:
    if old.get(field) is None or new.get(field) is None:
        return False
    # A code is the same with other punctuation, and a GTIN with more leading zeros.
    before, after = (re.sub(r"\W", "", data[field]).lstrip("0").casefold() for data in (old, new))
    return before != after


def _other_product(old: Data, new: Data) -> str | None:
    """The field that says so."""
    codes = [field for field in ("gtin", "sku") if old.get(field) and new.get(field)]
    if conflict := next((field for field in codes if _conflict(old, new, field)), None):
        return conflict
    if _conflict(old, new, "variant") and _price(old) != _price(new) and not codes:
        return "variant"
    before, after = (set(re.findall(r"\w+", (data.get("name") or "").casefold())) for data in (old, new))
    lost, gained, repriced = before - after, after - before, _price(old) != _price(new)
    if not (lost and gained):
        return None  # a name that only gains or loses words is the same product's
    if codes:
        return "name" if repriced and before.isdisjoint(after) else None
    other_model = all(any(map(str.isdigit, "".join(words))) for words in (lost, gained))
    half_swapped = 2 * min(len(lost), len(gained)) >= min(len(before), len(after))
    return "name" if repriced or other_model or half_swapped else None

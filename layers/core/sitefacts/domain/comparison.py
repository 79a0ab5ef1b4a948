"""How a new reading differs from the last good record, and whether the difference is believable."""

import re
from decimal import Decimal
from typing import Any

from sitefacts.domain.records import Data

AMOUNTS = ("price", "list_price", "price_low", "price_high")
SUSPICIOUS_FACTOR = 5

_DECIMAL = re.compile(r"\d+(\.\d+)?")
_NOT_FOR_SALE = ("out_of_stock", "discontinued")


def differences(old: Data, new: Data) -> dict[str, tuple[Any, Any]]:
    pairs = {field: (old.get(field), new.get(field)) for field in old | new}
    return {field: pair for field, pair in pairs.items() if not _same(field, *pair)}


def _same(field: str, old: object, new: object) -> bool:
    if old == new:
        return True
    amounts = field in AMOUNTS and all(isinstance(v, str) and _DECIMAL.fullmatch(v) for v in (old, new))
    return amounts and Decimal(str(old)) == Decimal(str(new))


def comparable(old: Data, new: Data) -> bool:
    return all(old.get(field) == new.get(field) for field in ("currency", "unit", "variant"))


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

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
_PICTURES = (".jpg", ".jpeg", ".png", ".webp", ".avif", ".gif", ".svg")
# The parameters that say nothing of what an address leads to: those that sign it or name a session and, for
# an image, those that date it. On a page's address, `v` may well be a variant.
_SIGNING = (
    r"x-(?:amz|goog)-.*|\w*(?:signature|token|sess(?:ion)?_?id)|sig|expires?|exp|policy|key-pair-id"
    r"|awsaccesskeyid|hmac|sid|timestamp|cb|cachebust(?:er)?|_"
)
_DATING = r"s[etvprk]?|v|ver|version|rev|t|ts|time|cache|\d+"
_PASSING = {"url": re.compile(_SIGNING), "image": re.compile(f"{_SIGNING}|{_DATING}")}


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
    if field in _PASSING:
        return _leads_to(field, old) == _leads_to(field, new)
    amounts = field in AMOUNTS and all(map(_DECIMAL.fullmatch, (old, new)))
    return amounts and Decimal(old) == Decimal(new)


def _leads_to(field: str, address: str) -> object:
    """What stays the same while an address is signed anew, or a picture moves between caches."""
    try:
        parts = urlsplit(canonical_url(address))
    except ValueError:
        return address
    if field == "image" and parts.path.lower().endswith(_PICTURES):
        return parts.path.rpartition("/")[2]
    query = [
        (name, value.partition("?")[0])  # a resizer's parameter holds the picture's own address
        for name, value in parse_qsl(parts.query, keep_blank_values=True)
        if not _PASSING[field].fullmatch(name.lower())
    ]
    return parts.netloc, parts.path, query, address.partition("#")[2]


def news(old: Record, new: Record) -> dict[str, tuple[Any, Any]]:
    """The differences that are the page's doing, and not those of a new release or a new extra field."""
    if _is_text_read_anew(old, new):
        return {}
    # A product's record has every field that was looked for, if only as null.
    unread = old.data.keys() ^ new.data.keys() if old.kind == new.kind == "product" else set()
    if _may_gain_currency(old, new):
        unread.add("currency")
    return {field: pair for field, pair in differences(old.data, new.data).items() if field not in unread}


def _is_text_read_anew(old: Record, new: Record) -> bool:
    """A new release may read more of the same file, or read it more cleanly."""
    before, after = old.provenance, new.provenance
    is_same_file = (old.subject, before.content_hash) == (new.subject, after.content_hash)
    return old.kind == new.kind == "text" and is_same_file and before.release != after.release


def _may_gain_currency(old: Record, new: Record) -> bool:
    """A new release may read one that the last did not, and a host's template may supply one."""
    knows_more = old.provenance.release != new.provenance.release or (new.template and new.template.currency)
    values = product_of(old) if knows_more else None
    return values is not None and values.get("currency") is None


def known_values(old: Record, new: Record) -> Data:
    """The old record's values as a product's. A part of the basis that it could not read is the new one's."""
    before, after = _as_product(old), _as_product(new)
    if product_of(new) is None:
        return before
    assumed = {field: after[field] for field in BASIS if field in after and field not in before}
    if _may_gain_currency(old, new):
        assumed["currency"] = after.get("currency")
    if old.tax_setting != new.tax_setting and "tax" in assumed and _price(before) != _price(after):
        assumed["tax"] = None  # the setting has chosen another of the page's amounts
    return before | assumed


def basis_changes(old: Data, new: Data) -> list[str]:
    """The fields by which two prices cannot be compared."""
    # Where there is no price, a page has no need to say what it would be for.
    are_priced = _price(old) is not None and _price(new) is not None
    fields = BASIS if are_priced else ("currency", "unit", "variant")
    return [field for field in fields if old.get(field) != new.get(field)]


def comparable(old: Record, new: Record) -> bool:
    """Whether the amounts of two records share a basis, but for a change of `tax` that `news` tells."""
    changed = basis_changes(known_values(old, new), _as_product(new))
    return old.subject == new.subject and (not changed or (changed == ["tax"] and "tax" in news(old, new)))


def spelled_basis(data: Data) -> str:
    """What a price is in and for, as far as is known: "GBP per 100 excl. tax"."""
    per = data.get("price_quantity") or data.get("unit")
    tax = {"included": "incl. tax", "excluded": "excl. tax"}.get(str(data.get("tax")))
    return " ".join(str(part) for part in (data.get("currency"), per and f"per {per}", tax) if part)


def net_price(data: Data) -> str | None:
    return data.get("price") if data.get("tax") == "excluded" else data.get("price_net")


def _as_product(record: Record) -> Data:
    """By the names of its fields, even if no product was read."""
    return product_of(record) or {field: as_product_value(field, each) for field, each in record.data.items()}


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
        return None if str(value).lower() == "unknown" else str(value)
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
    if before is None:
        return None
    if after is None:
        is_sold_out = new.get("availability") in _NOT_FOR_SALE or new.get("no_price") == "sold_out"
        return None if is_sold_out else f"The price of {before} vanished, though the item is not sold out."
    net_before, net_after = net_price(old), net_price(new)
    if old.get("tax") != new.get("tax") and net_before and net_after:
        return _leap("price without tax", Decimal(net_before), Decimal(net_after), old, new)
    return _leap("price", before, after, old, new)


def _leap(what: str, before: Decimal, after: Decimal, old: Data, new: Data) -> str | None:
    """A move in the price of one piece that is too large to believe."""
    bought, buys = (data.get("price_quantity") or 1 for data in (old, new))
    low, high = sorted((before * buys, after * bought))
    if low == high or high < SUSPICIOUS_FACTOR * low:
        return None
    if bought == buys:
        return f"The {what} went from {before} to {after}."
    return f"The {what} went from {before} for {bought} to {after} for {buys}."


def identity(data: Data) -> Data:
    """The fields that say which product it is."""
    return {field: data[field] for field in ("gtin", "sku", "name") if data.get(field)}


def identity_of(record: Record) -> Data:
    """Under a schema of one's own, a title or else the first text may stand for the name."""
    values = _as_product(record)
    texts = (each for field, each in record.data.items() if isinstance(each, str) and field not in STAMPS)
    return identity(values) or identity({"name": values.get("title") or next(texts, None)})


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

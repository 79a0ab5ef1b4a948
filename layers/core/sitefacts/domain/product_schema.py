"""The shape of a product record."""

from typing import Any

_TEXT = {"type": ["string", "null"], "minLength": 1}
_AMOUNT = {"type": ["string", "null"], "pattern": r"^[0-9]+(\.[0-9]+)?$"}
_COUNT = {"type": ["integer", "null"], "minimum": 0}
_TAX = {"enum": ["included", "excluded", None]}
_TIER = {
    "type": "object",
    "properties": {"quantity": {"type": "integer", "minimum": 1}, "price": _AMOUNT, "tax": _TAX},
    "required": ["quantity", "price"],
    "additionalProperties": False,
}

FIELDS: dict[str, Any] = {
    "name": {"type": "string", "minLength": 1},
    "brand": _TEXT,
    "sku": _TEXT,
    "gtin": {"type": ["string", "null"], "pattern": "^([0-9]{8}|[0-9]{12,14})$"},
    "variant": _TEXT,
    "price": _AMOUNT,
    "list_price": _AMOUNT,
    "price_low": _AMOUNT,
    "price_high": _AMOUNT,
    "currency": {"type": ["string", "null"], "pattern": "^[A-Z]{3}$"},
    "unit": _TEXT,
    "availability": {"enum": ["in_stock", "out_of_stock", "preorder", "backorder", "discontinued", None]},
    "tax": _TAX,
    "price_net": _AMOUNT,
    "price_quantity": {"type": ["integer", "null"], "minimum": 2},
    "min_order": {"type": ["integer", "null"], "minimum": 1},
    "tiers": {"type": ["array", "null"], "items": _TIER},
    "stock": _COUNT,
    "lead_time_days": _COUNT,
    "mpn": _TEXT,
    "image": _TEXT,
    "url": _TEXT,
    "no_price": {"enum": ["range", "on_request", "sold_out", None]},
}

SCHEMA: dict[str, Any] = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "$id": "urn:sitefacts:product:2",
    "title": "Product",
    "version": "2",
    "type": "object",
    "properties": FIELDS,
    "required": list(FIELDS),
    "additionalProperties": False,
}

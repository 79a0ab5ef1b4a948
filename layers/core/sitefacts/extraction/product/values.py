"""Turning the loose values of markup and state into claims."""

import html
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from sitefacts.extraction.product.claims import Claim
from sitefacts.html.linked_data import Datum
from sitefacts.html.text import tidy
from sitefacts.values.currencies import currency_code, minor_digits
from sitefacts.values.money import find_amounts
from sitefacts.values.numbers import read_as_thousands, read_machine_amount

MAX_VALUE_CHARS = 500
# An amount of this many digits, this near to a short one, is that one after binary arithmetic.
NOISY_DIGITS = 12
FLOAT_ERROR = Decimal("1.2e-7")  # of single precision, as a share of the amount

_PLACEHOLDERS = {
    "",
    "null",
    "none",
    "undefined",
    "n/a",
    "na",
    "-",
    "0",
    "default",
    "default title",
    "unknown",
}
_WRITTEN_WITH_A_POINT = {"USD", "GBP", "CHF", "CAD", "AUD", "NZD", "INR", "CNY", "KWD", "BHD", "OMR", "JOD"}
_AVAILABILITY = {
    word: state
    for state, words in {
        "in_stock": "instock limitedavailability onlineonly instoreonly available availablefororder",
        "out_of_stock": "outofstock soldout oos",
        "preorder": "preorder presale",
        "backorder": "backorder madetoorder",
        "discontinued": "discontinued",
    }.items()
    for word in words.split()
}


def read_text(text: str) -> str | None:
    value = tidy(html.unescape(text))
    return None if value.lower() in _PLACEHOLDERS or "{{" in value else value


def read_availability(text: str) -> str | None:
    return _AVAILABILITY.get(re.sub(r"[^a-z]", "", re.split("[/:]", text.rstrip("/"))[-1].lower()))


def read_gtin(text: str) -> str | None:
    """The digits of a GTIN whose check digit is right."""
    digits = re.sub(r"[ -]", "", text)
    if not re.fullmatch(r"[0-9]{8}|[0-9]{12,14}", digits) or not digits.strip("0"):
        return None
    total = sum(int(digit) * (3 if place % 2 else 1) for place, digit in enumerate(reversed(digits)))
    return digits if total % 10 == 0 else None


_READERS: dict[str, Callable[[str], str | None]] = {
    "currency": currency_code,
    "availability": read_availability,
    "gtin": read_gtin,
}


def read_claim(field: str, datum: Datum) -> Claim | None:
    """A claim on a field that is not an amount."""
    quote = _scalar(datum.value)
    return claim_at(datum, _READERS.get(field, read_text)(quote), quote) if quote else None


def read_claims(item: Datum, **keys: str) -> dict[str, Claim]:
    """The claims that an item makes under some keys, by the field that each key fills."""
    return present({field: read_claim(field, item.at(key)) for field, key in keys.items()})


def read_amount(datum: Datum, locale: str | None, currency: Claim | None = None) -> Claim | None:
    """A claim on an amount. Zero is a placeholder, never a price."""
    if not (quote := _scalar(datum.value)):
        return None
    code = currency.value if currency else None
    value, alternative = read_machine_amount(quote), None
    if value is None:
        amounts = find_amounts(quote, locale, code)
        is_one_sum = len({amount.value for amount in amounts}) == 1 and amounts[0].is_readable
        if not is_one_sum or amounts[0].value < 0:
            return None
        value, alternative = amounts[0].value, amounts[0].other_value
    elif len(quote) > NOISY_DIGITS:
        value = _without_noise(value)
    elif code not in _WRITTEN_WITH_A_POINT:
        alternative = read_as_thousands(quote)
        if alternative and code and minor_digits(code) == 0:
            value, alternative = alternative, None
    return claim_at(datum, value, quote, alternative)


def _without_noise(amount: Decimal) -> Decimal:
    shorter = (round(amount, places) for places in range(2, 7))
    return next((each for each in shorter if abs(each - amount) <= amount * FLOAT_ERROR), amount)


def read_count(datum: Datum) -> Claim | None:
    """A claim on a whole number, which may be nought, or the `value` of a QuantitativeValue."""
    datum = datum.first()
    if isinstance(datum.value, dict) and "value" in datum.value:
        datum = datum.at("value")
    if not (found := re.fullmatch(r"([0-9]{1,9})(?:\.0{1,2}|\.0{4,})?", quote := _scalar(datum.value))):
        return None
    return Claim(int(found[1]), datum.block.method, datum.block.element, quote, datum.path)


def claim_at(datum: Datum, value: Any, quote: str, alternative: Decimal | None = None) -> Claim | None:
    block = datum.block
    return Claim(value, block.method, block.element, quote, datum.path, alternative) if value else None


def present(claims: dict[str, Claim | None]) -> dict[str, Claim]:
    return {field: claim for field, claim in claims.items() if claim}


def _scalar(raw: Any) -> str:
    if isinstance(raw, list):
        raw = raw[0] if raw else None
    if isinstance(raw, dict):
        raw = raw.get("name") or raw.get("@value") or _term(raw.get("@id"))
    if isinstance(raw, bool) or not isinstance(raw, str | int | float):
        return ""
    return tidy(str(raw)[:MAX_VALUE_CHARS])


def _term(name: Any) -> str | None:
    """An id that is a term of the vocabulary, such as InStock. Any other only points to an item."""
    return name if isinstance(name, str) and ("schema.org/" in name or name.startswith("schema:")) else None

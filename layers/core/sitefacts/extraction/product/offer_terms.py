"""Which of the prices that markup gives for one offer is the one to pay, and on what basis."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from msgspec.structs import replace

from sitefacts.extraction.product.claims import Claim, Offer
from sitefacts.extraction.product.values import claim_at, present, read_amount, read_claim, read_count
from sitefacts.html.linked_data import Datum

_DAY = re.compile(r"[12]\d{3}-\d\d-\d\d")
_LIST_PRICE_TYPES = ("listprice", "strikethroughprice", "msrp", "srp", "regularprice")
_CONDITIONS = (
    "validForMemberTier",
    "eligibleCustomerType",
    "billingDuration",
    "billingIncrement",
    "priceComponentType",
)
_UNIT_CODES = {"KGM": "kg", "GRM": "g", "LTR": "l", "MLT": "ml", "MTR": "m", "MTK": "m²"}
_PIECES = {"", "c62", "h87", "ea", "pce", "nar", "each", "pc", "pcs", "piece", "pieces", "stk", "stück"}
_TAX = {"true": "included", "1": "included", "false": "excluded", "0": "excluded"}


@dataclass(slots=True)
class Terms:
    """What an offer, or one of its price specifications, states of a price."""

    claims: dict[str, Claim]
    kind: str  # its priceType
    least: Claim | None  # the quantity from which it holds
    ends: str
    is_out_of_date: bool  # whether it has ended or is yet to begin
    is_measured: bool  # whether it is the price of a weight, a length or the like
    is_own: bool = False  # whether it stands on the offer itself

    def value(self, name: str) -> Any:
        return claim.value if (claim := self.claims.get(name)) else None

    @property
    def quantity(self) -> int:
        return self.least.value if self.least else 1

    @property
    def is_plain(self) -> bool:
        """Whether it is an offer's own price with nothing to weigh, as most are."""
        return self.is_own and not (self.kind or self.least) and self.claims.keys() == {"price", "currency"}


class StatedOffer(NamedTuple):
    """An offer without its price, and all that it states of prices."""

    offer: Offer
    terms: list[Terms]

    @property
    def quantity(self) -> int:
        return min((each.quantity for each in self.terms if "price" in each.claims), default=1)


def read_terms(item: Datum, locale: str | None, currency: Claim | None, today: str) -> Terms | None:
    """None for a price that holds only for members, by instalments or for delivery."""
    node = item.value
    if any(map(node.get, _CONDITIONS)) or "delivery" in str(node.get("@type")).lower():
        return None
    claims = {"price": read_amount(item.at("price"), locale, currency), "currency": currency}
    if "valueAddedTaxIncluded" in node:
        flag = item.at("valueAddedTaxIncluded").first()
        claims["tax"] = claim_at(flag, _TAX.get(flag.text.rpartition("/")[2].lower()), flag.text)
    is_measured = False
    if "referenceQuantity" in node or "unitCode" in node:
        reference = item.at("referenceQuantity").first() if "referenceQuantity" in node else item
        is_measured = not _counts_pieces(reference)
        claims |= _measure(reference) if is_measured else _pieces(reference)
    ends = _day(node.get("validThrough") or node.get("priceValidUntil"))
    named = read_claim("kind", item.at("priceType")) if "priceType" in node else None
    kind = named.value.lower() if named else ""
    is_out_of_date = "" < ends < today or _day(node.get("validFrom")) > today
    return Terms(present(claims), kind, _least(item), ends, is_out_of_date, is_measured)


def settle_offers(stated: list[StatedOffer]) -> list[Offer]:
    """The offers with their prices. Those of one item that differ by quantity or by date are one offer."""
    if any(terms.least or terms.is_out_of_date for each in stated for terms in each.terms):
        # The name of a break often gives its quantity, so names are at first left out.
        stated = _joined(_joined(stated, "sku", "gtin", "currency"), "sku", "gtin", "currency", "variant")
        stated = [each for alike in _by_item(stated, "sku", "gtin", "variant") for each in _current(alike)]
    for offer, terms in stated:
        _settle(offer, terms)
        if "price_low" in offer.claims and offer.value("price_low") == offer.value("price_high"):
            offer.claims.setdefault("price", offer.claims["price_low"])
            del offer.claims["price_low"], offer.claims["price_high"]
    return [each.offer for each in stated]


def _by_item(stated: list[StatedOffer], *fields: str) -> Iterable[list[StatedOffer]]:
    items: dict[object, list[StatedOffer]] = {}
    for each in stated:
        item = (each.offer.url, each.offer.used, *map(each.offer.value, fields))
        items.setdefault(item, []).append(each)
    return items.values()


def _joined(stated: list[StatedOffer], *fields: str) -> list[StatedOffer]:
    """Offers that agree in some fields, and that each start at another quantity, as one."""
    joined = []
    for alike in _by_item(stated, *fields):
        if len({each.quantity for each in alike}) == len(alike):
            first = min(alike, key=lambda each: each.quantity)
            joined.append(StatedOffer(first.offer, [terms for each in alike for terms in each.terms]))
        else:
            joined += alike
    return joined


def _current(alike: list[StatedOffer]) -> list[StatedOffer]:
    return [each for each in alike if not any(t.is_own and t.is_out_of_date for t in each.terms)] or alike


def _settle(offer: Offer, stated: list[Terms]) -> None:
    """Give an offer its price, that price's basis and its quantity breaks."""
    if len(stated) == 1 and stated[0].is_plain:
        offer.claims |= stated[0].claims
        return
    priced = [each for each in stated if "price" in each.claims]
    for each in priced:
        if each.kind.endswith(_LIST_PRICE_TYPES):
            offer.claims.setdefault("list_price", each.claims["price"])
    payable = [each for each in priced if not each.kind or each.kind.endswith("saleprice")]
    if not (payable := _in_force(payable, {each.ends for each in stated if each.is_own and each.ends})):
        return
    best = min(payable, key=_rank)
    price = best.claims["price"]
    alike = [each for each in payable if each.value("currency") in (None, best.value("currency"))]
    # A specification often repeats the offer's price, or has none, and adds only its basis.
    same = [each for each in alike if each.value("price") == price.value and not each.is_measured]
    for each in (*(each for each in stated if "price" not in each.claims), *same, best):
        offer.claims |= each.claims
    _add_other_prices(offer, best, [each for each in alike if each.quantity == best.quantity])
    _add_breaks(offer, [each for each in alike if each.is_measured == best.is_measured])
    leasts = [
        each.least for each in (*same, *stated) if each.least and each.value("price") in (None, price.value)
    ]
    if (least := min(leasts, key=lambda claim: claim.value, default=None)) and least.value > 1:
        offer.claims["min_order"] = least


def _in_force(prices: list[Terms], own_ends: set[str]) -> list[Terms]:
    """The prices that hold today.

    Shops leave an offer's `priceValidUntil` behind, and copy it to its specification. Such a price lapses
    only beside another.
    """
    current = [each for each in prices if not each.is_out_of_date]
    if not any(each.quantity == 1 and not each.is_measured for each in current):
        current = [each for each in prices if each.is_own or each.ends in own_ends or not each.is_out_of_date]
    return current


def _rank(terms: Terms) -> tuple[int | bool, ...]:
    """The least is the price to pay: for the fewest pieces, on sale, the offer's own, and with tax."""
    is_net = terms.value("tax") == "excluded"
    return terms.quantity, terms.is_measured, not terms.kind, not terms.is_own, is_net, not terms.ends


def _add_other_prices(offer: Offer, best: Terms, others: list[Terms]) -> None:
    """The amount without tax, and the plain price that a sale price stands in for."""
    price = best.claims["price"]
    if offer.value("tax") == "excluded":
        offer.claims["price_net"] = price
    for each in others:
        other = each.claims["price"]
        if each.is_measured != best.is_measured:
            continue
        if each.value("tax") == "excluded" and other.value < price.value and each.kind == best.kind:
            offer.claims.setdefault("price_net", other)
        elif best.kind and not each.kind and other.value > price.value:
            offer.claims.setdefault("list_price", other)


def _add_breaks(offer: Offer, prices: Iterable[Terms]) -> None:
    """Only those on the price's own basis of tax. A lone quantity for the price itself is no break."""
    breaks: dict[int, Claim] = {}
    for each in sorted(prices, key=_rank):
        if each.least and (offer.value("tax") is None or each.value("tax") in (None, offer.value("tax"))):
            breaks.setdefault(each.quantity, each.claims["price"])
    if any(claim.value != offer.value("price") for quantity, claim in breaks.items() if quantity > 1):
        offer.tiers = list(breaks.items())


def _least(item: Datum) -> Claim | None:
    if "eligibleQuantity" not in item.value:
        return None
    quantity = item.at("eligibleQuantity").first()
    least = read_count(quantity.at("minValue")) or read_count(quantity.at("value"))
    if least is None and (most := read_count(quantity.at("maxValue"))):
        return replace(most, value=1)
    return least and replace(least, value=max(least.value, 1))


def _counts_pieces(reference: Datum) -> bool:
    return (reference.at("unitCode").text or reference.at("unitText").text).lower().strip(".") in _PIECES


def _pieces(reference: Datum) -> dict[str, Claim | None]:
    count = read_count(reference)
    return {"price_quantity": count if count and count.value > 1 else None}


def _measure(reference: Datum) -> dict[str, Claim | None]:
    """With a `valueReference`, the quantity is what the pack holds, and the price is the pack's."""
    code = reference.at("unitCode" if reference.at("unitCode").text else "unitText")
    name, size = _UNIT_CODES.get(code.text) or reference.at("unitText").text, reference.at("value").text
    if not name or reference.at("valueReference").value:
        return {}
    return {"unit": claim_at(code, name if size in ("", "1", "1.0") else f"{size} {name}", code.text)}


def _day(written: Any) -> str:
    found = _DAY.search(str(written)[:60]) if written else None
    return found[0] if found else ""

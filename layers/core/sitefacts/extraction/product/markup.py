"""Products declared in JSON-LD, microdata and OpenGraph."""

import re
from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from sitefacts.extraction.product.claims import Claim, Declared, Offer
from sitefacts.extraction.product.offer_terms import StatedOffer, read_terms, settle_offers
from sitefacts.extraction.product.values import (
    claim_at,
    present,
    read_amount,
    read_claim,
    read_claims,
    read_count,
)
from sitefacts.html.linked_data import Datum, Graph, as_list, walk
from sitefacts.html.page import Page
from sitefacts.html.structured import Block, without_prefixes

MAX_NODES = 5000  # of JSON-LD and microdata together
MAX_PRODUCTS = 100
MAX_CHILDREN = 10_000  # variants, offers and price specifications; a product can have 2,000 variants

_PRODUCT_TYPES = {
    "product",
    "productgroup",
    "productmodel",
    "individualproduct",
    "someproducts",
    "productcollection",
    "dietarysupplement",
    "drug",
    "vehicle",
    "busorcoach",
    "car",
    "motorcycle",
    "motorizedbicycle",
}
_PRODUCT_TYPES_IF_OFFERED = {"book", "videogame", ""}  # microdata may give its item no type
_PATHS_TO_MAIN = {"@graph", "mainEntity", "about", "object", "mainEntityOfPage", "itemOffered"}
_PATHS_TO_LISTED = {"itemListElement", "item", "itemReviewed"}
_GTIN_KEYS = ("gtin", "gtin13", "gtin12", "gtin14", "gtin8", "isbn")
_ID_KEYS = [("sku", "sku"), ("mpn", "mpn"), ("id", "productID"), *(("gtin", k) for k in _GTIN_KEYS[::-1])]
_RANGE = {"price_low": "lowPrice", "price_high": "highPrice"}
_KEYS_TO_GROUP = ("isVariantOf", "inProductGroupWithID")
_OPTION_KEYS = ("color", "size", "material", "pattern")
_DAYS = {"": 1, "day": 1, "days": 1, "d": 1, "wee": 7, "week": 7, "weeks": 7, "mon": 30}  # by unit


class Markup:
    """Every product that a page's markup declares, and the types of its other things."""

    def __init__(self, page: Page, locale: str | None, most_products: int | None = MAX_PRODUCTS) -> None:
        self.types: set[str] = set()
        blocks = [without_prefixes(block) for block in page.markup if block.method != "opengraph"]
        self._graph, self._locale = Graph(blocks), locale
        self._today = page.day
        self._children_left = MAX_CHILDREN
        self.products = self._read_products(self._find_products(blocks)[:most_products])
        for block in page.markup:
            if block.method == "opengraph":
                self.products += _read_opengraph(block, locale)

    def _find_products(self, blocks: list[Block]) -> list[Datum]:
        products = []
        items = (item for block in blocks for item in walk([block], into=_towards_products))
        for item in islice(items, MAX_NODES):
            types = _types(item)
            self.types |= types
            if _is_product(item, types):
                products.append(item)
            elif "offer" in types and item.path == "$" and not _offered_item(item, types):
                products.append(replace(item, value={"offers": item.value}))  # themes leave out the product
        return products

    def _read_products(self, found: list[Datum]) -> list[Declared]:
        """Variants that stand beside their group, and point to it, become its offers."""
        groups = [item for item in found if "productgroup" in _types(item)]
        if len(groups) != 1 or groups[0].value.get("hasVariant"):
            return [self._read_product(item) for item in found]
        group = self._read_product(groups[0])
        variants = [item for item in found if any(map(item.value.get, _KEYS_TO_GROUP))]
        group.offers = [offer for item in variants for offer in self._read_variant(item)] or group.offers
        taken = set(map(id, groups + variants))
        return [group, *(self._read_product(item) for item in found if id(item) not in taken)]

    def _children(self, item: Datum, key: str) -> Iterator[Datum]:
        """The things under a key, with references followed. Each is cited where the key is."""
        if not (value := item.value.get(key) or item.value.get(key.capitalize())):
            return
        for child in replace(item.at(key), value=value).spread():
            if isinstance(child.value, list) and child.value:
                child = replace(child, value=child.value[0])
            if isinstance(child.value, dict) and self._children_left > 0:
                self._children_left -= 1
                yield replace(child, value=self._graph.dereference(child).value)

    def _read_product(self, item: Datum) -> Declared:
        brand = item.at("brand")
        brand = replace(brand, value=next(self._children(item, "brand"), brand).value)
        claims = _identifiers(item) | read_claims(item, name="name", group="productGroupID")
        claims |= present(
            {
                "brand": read_claim("brand", brand),
                "image": self._read_image(item),
                "url": _link(item.at("url")),
            }
        )
        offers = [offer for each in self._children(item, "hasVariant") for offer in self._read_variant(each)]
        offers = offers or self._read_offers(item)
        listed = not _PATHS_TO_LISTED.isdisjoint(re.split(r"[.\[]", item.path))
        return Declared(item.block.method, item.block.element, claims, offers, _url(item), listed=listed)

    def _read_variant(self, item: Datum) -> list[Offer]:
        node = item.value
        options = {key: node[key] for key in _OPTION_KEYS if isinstance(node.get(key), str)}
        label = next((key for key in ("name", *options) if node.get(key)), "name")
        claims = _identifiers(item) | read_claims(item, variant=label)
        offers = self._read_offers(item) or ([Offer()] if claims else [])
        claims |= present({"image": self._read_image(item)})
        for offer in offers:
            offer.claims |= claims
            offer.url, offer.options = max(offer.url, _url(item), key=lambda url: "?" in url), options
            if offer.url == _url(item):
                offer.claims |= present({"url": _link(item.at("url"))})
        return offers

    def _read_image(self, item: Datum) -> Claim | None:
        if "image" not in item.value:
            return None
        image = self._graph.dereference(item.at("image").first())
        return _link(image.at("contentUrl")) or _link(image.at("url")) or _link(image)

    def _read_offers(self, product: Datum) -> list[Offer]:
        if not (items := list(self._children(product, "offers"))):
            (own,) = settle_offers([self._read_offer(product, None)])  # some markup prices the product itself
            own.claims.pop("variant", None)
            return [own] if "price" in own.claims else []
        read = []
        for item in items:
            outer = self._read_offer(item, None)
            currency = outer.offer.claims.get("currency")
            inner = [self._read_offer(child, currency) for child in self._children(item, "offers")]
            read += [each for each in inner if any("price" in terms.claims for terms in each.terms)] or [
                outer
            ]
        return settle_offers(read)

    def _read_offer(self, item: Datum, currency: Claim | None) -> StatedOffer:
        offered = next(self._children(item, "itemOffered"), None)
        claims = (_identifiers(offered) if offered else {}) | _identifiers(item)
        named = offered if offered and "name" not in item.value else item
        currency = read_claim("currency", item.at("priceCurrency")) or currency
        claims |= read_claims(named, variant="name") | read_claims(item, availability="availability")
        stated = ((name, item.at(key)) for name, key in _RANGE.items() if key in item.value)
        ends = {name: read_amount(datum, self._locale, currency) for name, datum in stated}
        claims |= present({"currency": currency, "url": _link(item.at("url")), **ends, **_supply(item)})
        condition = str(item.value.get("itemCondition")).lower()
        is_used = any(word in condition for word in ("used", "refurbished", "damaged"))
        if own := read_terms(item, self._locale, currency, self._today):
            own.is_own = True
        specified = (
            read_terms(
                each, self._locale, read_claim("currency", each.at("priceCurrency")) or currency, self._today
            )
            for each in self._children(item, "priceSpecification")
        )
        return StatedOffer(Offer(claims, _url(item), used=is_used), list(filter(None, (own, *specified))))


def _supply(offer: Datum) -> dict[str, Claim | None]:
    """The pieces on hand, and the longest wait."""
    if "inventoryLevel" not in offer.value and "deliveryLeadTime" not in offer.value:
        return {}
    wait = offer.at("deliveryLeadTime").first()
    length = read_count(wait.at("maxValue")) or read_count(wait.at("value"))
    days = _DAYS.get((wait.at("unitCode").text or wait.at("unitText").text).lower())
    return {
        "stock": read_count(offer.at("inventoryLevel")),
        "lead_time_days": replace(length, value=length.value * days) if length and days else None,
    }


def _identifiers(item: Datum) -> dict[str, Claim]:
    claims = ((field, read_claim(field, item.at(key))) for field, key in _ID_KEYS if key in item.value)
    return {field: claim for field, claim in claims if claim}


def _towards_products(item: Datum) -> list[Datum]:
    """The members in which a page's products can be. A product's own members hold only related ones."""
    if not isinstance(item.value, dict):
        return list(item.members())
    types = _types(item)
    if offered := _offered_item(item, types):
        return [offered]
    if _is_product(item, types) or ("offer" in types and item.path == "$"):
        return []
    is_page = "page" in "".join(types)
    keys = [key for key in item.value if is_page or key in _PATHS_TO_MAIN or key in _PATHS_TO_LISTED]
    return [member for key in reversed(keys) for member in item.member(key)]


def _is_product(item: Datum, types: set[str]) -> bool:
    return bool(types & _PRODUCT_TYPES or (types & _PRODUCT_TYPES_IF_OFFERED and "offers" in item.value))


def _offered_item(item: Datum, types: set[str]) -> Datum | None:
    """What an offer is for, with that offer under it, as most markup has the two."""
    if (
        "offer" not in types
        or _is_product(item, types)
        or not isinstance(item.value.get("itemOffered"), dict)
    ):
        return None
    offered = item.at("itemOffered")
    return replace(offered, value={"offers": item.value} | offered.value)


def _types(item: Datum) -> set[str]:
    return {name.lower() for name in item.types}


def _link(datum: Datum) -> Claim | None:
    """Unlike other text it is neither cut short nor unescaped, in which `&copy=1` would become `©=1`."""
    datum = datum.first()
    written = datum.value.strip() if isinstance(datum.value, str) else ""
    return claim_at(datum, written.replace("&amp;", "&"), written)


def _url(item: Datum) -> str:
    urls = as_list(item.value.get("url"))
    return urls[0] if urls and isinstance(urls[0], str) else ""


def _read_opengraph(block: Block, locale: str | None) -> list[Declared]:
    def tag(*names: str) -> Datum:
        keys = (f"{prefix}:{name}" for name in names for prefix in ("product", "og", "og:product"))
        key = next((key for key in keys if key in block.data), "")
        return Datum(block, key, block.data.get(key))

    currency = read_claim("currency", tag("sale_price:currency", "price:currency"))
    prices = (read_amount(tag(name), locale, currency) for name in ("sale_price:amount", "price:amount"))
    claims = {
        "currency": currency,
        "price": next(filter(None, prices), None),
        "availability": read_claim("availability", tag("availability")),
    }
    if not claims["price"] and "product" not in block.data.get("og:type", "").lower():
        return []
    about = {
        "name": read_claim("name", tag("title")),
        "brand": read_claim("brand", tag("brand")),
        "id": read_claim("id", tag("retailer_item_id")),
        "mpn": read_claim("mpn", tag("mfr_part_no")),
        "gtin": read_claim("gtin", tag("gtin", "ean", "upc")),
    }
    return [Declared(block.method, block.element, present(about), [Offer(present(claims))])]

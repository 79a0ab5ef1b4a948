"""Products declared in JSON-LD, microdata and OpenGraph."""

from collections.abc import Iterator
from typing import Any

from sitefacts.extraction.product.claims import Claim, Declared, Offer
from sitefacts.extraction.product.values import Source, as_list, present
from sitefacts.html.page import Page

MAX_NODES = 5000  # of JSON-LD and microdata together
MAX_PRODUCTS = 100
MAX_CHILDREN = 10_000  # variants, offers and price specifications; a product can have 2,000 variants

Node = dict[str, Any]

_PRODUCT_TYPES = {
    "product",
    "productgroup",
    "productmodel",
    "individualproduct",
    "someproducts",
    "car",
    "vehicle",
}
_PRODUCT_TYPES_IF_OFFERED = {"book", "videogame", ""}  # microdata may give its item no type
_PATHS_TO_MAIN = {"@graph", "mainEntity", "about", "object", "mainEntityOfPage", "itemOffered"}
_PATHS_TO_LISTED = {"itemListElement", "item", "itemReviewed"}
_GTIN_KEYS = ("gtin", "gtin13", "gtin12", "gtin14", "gtin8", "isbn")
_OPTION_KEYS = ("color", "size", "material", "pattern")
_LIST_PRICE_TYPES = ("listprice", "strikethroughprice", "msrp", "srp", "regularprice")
_CONDITIONAL_PRICE_KEYS = (
    "validForMemberTier",
    "eligibleCustomerType",
    "billingDuration",
    "billingIncrement",
)
_UNIT_CODES = {"KGM": "kg", "GRM": "g", "LTR": "l", "MLT": "ml", "MTR": "m", "MTK": "m²"}


class Markup:
    """Every product that a page's markup declares, and the types of its other things."""

    def __init__(self, page: Page, locale: str | None) -> None:
        self.products: list[Declared] = []
        self.types: set[str] = set()
        self._by_id: dict[str, Node] = {}
        self._nodes_left, self._children_left = MAX_NODES, MAX_CHILDREN
        found = []
        for block in page.markup:
            source = Source(block.method, block.element, locale)
            if block.method == "opengraph":
                self.products += _read_opengraph(source, block.data)
            else:
                found += [(source, *place) for place in self._find_products(block.data)]
        self.products[:0] = self._read_products(found[:MAX_PRODUCTS])

    def _read_products(self, found: list[tuple[Source, Node, str, bool]]) -> list[Declared]:
        """Variants that stand beside their group, and point to it, become its offers."""
        groups = [place for place in found if "productgroup" in _types(place[1])]
        if len(groups) != 1 or groups[0][1].get("hasVariant"):
            return [self._read_product(*place) for place in found]
        group = self._read_product(*groups[0])
        variants = [
            place for place in found if place[1].get("isVariantOf") or place[1].get("inProductGroupWithID")
        ]
        group.offers = [
            offer for place in variants for offer in self._read_variant(*place[:3])
        ] or group.offers
        taken = set(map(id, groups + variants))
        return [group, *(self._read_product(*place) for place in found if id(place) not in taken)]

    def _find_products(self, data: Any) -> Iterator[tuple[Node, str, bool]]:
        pending = [(data, "$", False)]
        while pending and self._nodes_left > 0:
            self._nodes_left -= 1
            node, path, listed = pending.pop()
            if isinstance(node, list):
                pending += reversed(
                    [(each, f"{path}[{i}]", listed) for i, each in enumerate(node[:MAX_NODES])]
                )
            elif isinstance(node, dict):
                types = _types(node)
                self.types |= types
                if isinstance(node.get("@id"), str) and len(node) > 1:
                    self._by_id.setdefault(node["@id"], node)
                if types & _PRODUCT_TYPES or (types & _PRODUCT_TYPES_IF_OFFERED and "offers" in node):
                    yield node, path, listed
                elif "offer" in types and isinstance(item := node.get("itemOffered"), dict):
                    pending.append(({"offers": node} | item, f"{path}.itemOffered", listed))
                elif "offer" in types and path == "$":  # themes often leave out the product round it
                    yield {"offers": node}, path, listed
                else:
                    pending += [
                        (value, f"{path}.{key}", listed or key in _PATHS_TO_LISTED)
                        for key, value in node.items()
                        if key in _PATHS_TO_MAIN or key in _PATHS_TO_LISTED or "page" in "".join(types)
                        if isinstance(value, dict | list)
                    ]

    def _children(self, node: Node, key: str, path: str) -> Iterator[tuple[Node, str]]:
        """The things under a key, with references followed."""
        value = node.get(key) or node.get(key.capitalize())
        for index, child in enumerate(as_list(value)):
            if isinstance(child, list) and child:
                child = child[0]
            if isinstance(child, dict) and self._children_left > 0:
                self._children_left -= 1
                if isinstance(child.get("@id"), str) and len(child) <= 2:
                    child = self._by_id.get(child["@id"], {}) | child
                yield child, f"{path}.{key}[{index}]" if isinstance(value, list) else f"{path}.{key}"

    def _read_product(self, source: Source, node: Node, path: str, listed: bool) -> Declared:
        brand = next(self._children(node, "brand", path), (node.get("brand"),))[0]
        claims = _identifiers(source, node, path) | present(
            {
                "name": source.claim("name", node.get("name"), f"{path}.name"),
                "brand": source.claim("brand", brand, f"{path}.brand"),
                "group": source.claim("sku", node.get("productGroupID"), f"{path}.productGroupID"),
            }
        )
        offers = [
            offer
            for variant, variant_path in self._children(node, "hasVariant", path)
            for offer in self._read_variant(source, variant, variant_path)
        ]
        offers = offers or self._read_offers(source, node, path)
        return Declared(source.method, source.element, claims, offers, _url(node), listed=listed)

    def _read_variant(self, source: Source, node: Node, path: str) -> list[Offer]:
        claims = _identifiers(source, node, path)
        options = {key: node[key] for key in _OPTION_KEYS if isinstance(node.get(key), str)}
        label = next((key for key in ("name", *options) if node.get(key)), "name")
        claims |= present({"variant": source.claim("variant", node.get(label), f"{path}.{label}")})
        offers = self._read_offers(source, node, path) or ([Offer()] if claims else [])
        for offer in offers:
            offer.claims |= claims
            offer.url, offer.options = max(offer.url, _url(node), key=lambda url: "?" in url), options
        return offers

    def _read_offers(self, source: Source, product: Node, path: str) -> list[Offer]:
        offers = []
        for node, offer_path in list(self._children(product, "offers", path)) or [(product, path)]:
            outer = self._read_offer(source, node, offer_path, None)
            inner = [
                self._read_offer(source, child, child_path, outer.claims.get("currency"))
                for child, child_path in (
                    self._children(node, "offers", offer_path) if node is not product else ()
                )
            ]
            if node is product:
                outer.claims.pop("variant", None)
            if not (node is product and "price" not in outer.claims):
                offers += [offer for offer in inner if "price" in offer.claims] or [outer]
        return offers

    def _read_offer(self, source: Source, node: Node, path: str, currency: Claim | None) -> Offer:
        item = next(self._children(node, "itemOffered", path), None)
        claims = (_identifiers(source, *item) if item else {}) | _identifiers(source, node, path)
        named, named_path = item if item and "name" not in node else (node, path)
        currency = source.claim("currency", node.get("priceCurrency"), f"{path}.priceCurrency") or currency
        code = currency.value if currency else None
        claims |= present(
            {
                "currency": currency,
                "variant": source.claim("variant", named.get("name"), f"{named_path}.name"),
                "availability": source.claim(
                    "availability", node.get("availability"), f"{path}.availability"
                ),
                "price": None
                if _is_conditional(node)
                else source.amount(node.get("price"), f"{path}.price", code),
                "price_low": source.amount(node.get("lowPrice"), f"{path}.lowPrice", code),
                "price_high": source.amount(node.get("highPrice"), f"{path}.highPrice", code),
            }
        )
        specifications = self._children(node, "priceSpecification", path)
        for specification, at in sorted(specifications, key=lambda each: "referenceQuantity" in each[0]):
            claims = _read_specification(source, specification, at, claims) | claims
        offer = Offer(claims, _url(node))
        if "price_low" in claims and offer.value("price_low") == offer.value("price_high"):
            claims.setdefault("price", claims["price_low"])
            del claims["price_low"], claims["price_high"]
        condition = str(node.get("itemCondition")).lower()
        offer.used = any(word in condition for word in ("used", "refurbished", "damaged"))
        return offer


def _read_specification(source: Source, node: Node, path: str, known: dict[str, Claim]) -> dict[str, Claim]:
    currency = source.claim("currency", node.get("priceCurrency"), f"{path}.priceCurrency")
    price = source.amount(node.get("price"), f"{path}.price", currency.value if currency else None)
    kind = str(node.get("priceType") or "").lower()
    if _is_conditional(node) or node.get("priceComponentType") or any("delivery" in t for t in _types(node)):
        return {}
    if kind.endswith(_LIST_PRICE_TYPES):
        return present({"list_price": price})
    if "price" in known or (kind and not kind.endswith("saleprice")):
        return {}
    quantity = node.get("referenceQuantity")
    code = str((quantity if isinstance(quantity, dict) else node).get("unitCode"))
    unit = (
        Claim(_UNIT_CODES[code], source.method, source.element, code, path) if code in _UNIT_CODES else None
    )
    if unit and isinstance(quantity, dict) and str(quantity.get("value", 1)) != "1":
        return {}
    return present({"price": price, "currency": currency, "unit": unit})


def _is_conditional(node: Node) -> bool:
    """Whether a price holds only for members, by instalments or for larger quantities."""
    quantity = node.get("eligibleQuantity")
    least = str(quantity.get("minValue", 1)) if isinstance(quantity, dict) else "1"
    return least not in ("0", "1", "1.0") or any(node.get(key) for key in _CONDITIONAL_PRICE_KEYS)


def _identifiers(source: Source, node: Node, path: str) -> dict[str, Claim]:
    keys = [
        ("sku", "sku"),
        ("mpn", "mpn"),
        ("id", "productID"),
        *(("gtin", key) for key in reversed(_GTIN_KEYS)),
    ]
    claims = ((field, source.claim(field, node[key], f"{path}.{key}")) for field, key in keys if key in node)
    return {field: claim for field, claim in claims if claim}


def _types(node: Node) -> set[str]:
    names = (name for name in as_list(node.get("@type"))[:10] if isinstance(name, str))
    return {name.replace(":", "/").rpartition("/")[2].lower() for name in names}


def _url(node: Node) -> str:
    urls = as_list(node.get("url"))
    return urls[0] if urls and isinstance(urls[0], str) else ""


def _read_opengraph(source: Source, tags: dict[str, str]) -> list[Declared]:
    def tag(*names: str) -> tuple[str | None, str]:
        keys = (f"{prefix}:{name}" for name in names for prefix in ("product", "og", "og:product"))
        key = next((key for key in keys if key in tags), "")
        return tags.get(key), key

    currency = source.claim("currency", *tag("sale_price:currency", "price:currency"))
    code = currency.value if currency else None
    claims = {
        "currency": currency,
        "price": source.amount(*tag("sale_price:amount"), code) or source.amount(*tag("price:amount"), code),
        "availability": source.claim("availability", *tag("availability")),
    }
    if not claims["price"] and "product" not in tags.get("og:type", "").lower():
        return []
    about = {
        "name": source.claim("name", *tag("title")),
        "brand": source.claim("brand", *tag("brand")),
        "id": source.claim("id", *tag("retailer_item_id")),
        "gtin": source.claim("gtin", *tag("gtin", "ean", "upc")),
    }
    return [Declared(source.method, source.element, present(about), [Offer(present(claims))])]

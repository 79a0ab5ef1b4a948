"""A list of products in the JSON that a page embeds for its own scripts."""

import re
from collections import defaultdict

from msgspec.structs import replace

from sitefacts.extraction.product.claims import Claim, Declared, Offer
from sitefacts.extraction.product.values import claim_at, present, read_amount, read_claim
from sitefacts.html.linked_data import Datum, objects
from sitefacts.html.page import Page
from sitefacts.html.structured import read_state
from sitefacts.values.lexicon import squash

MAX_OBJECTS = 100_000
MAX_DEPTH = 3  # of the objects round an amount

# In lower case and without punctuation, the surest first.
_KEYS = {
    "name": ("name", "title", "productname", "displayname", "producttitle"),
    "url": ("url", "producturl", "pdpurl", "canonicalurl", "link", "href", "permalink", "onlinestoreurl"),
    "sku": ("sku", "articlenumber", "itemnumber", "productcode", "partnumber"),
    "id": ("handle", "slug", "urlkey", "productid", "id"),
    "brand": ("brand", "brandname", "vendor", "manufacturer"),
    "image": ("image", "imageurl", "featuredimage", "thumbnail", "images"),
    "currency": ("currency", "currencycode", "pricecurrency"),
    "price": (
        *("saleprice", "specialprice", "currentprice", "finalprice", "sellingprice", "price", "prices"),
        *("pricing", "pricecents", "priceincents"),
    ),
    "amount": ("amount", "value", "current", "sale", "sales", "centamount", "raw", "formatted"),
    "list_price": ("compareatprice", "listprice", "regularprice", "originalprice", "oldprice", "wasprice"),
    "stock": ("instock", "available", "availableforsale", "isinstock", "isavailable"),
}
_ELSEWHERE = re.compile(
    r"recommend|related|upsell|cross_?sell|recent|similar|cart|basket|menu|nav|variant|option|shipping|facet"
    r"|filter|plans|wishlist|promo|banner|sponsor|featured|bestsell|trending|addon|impressions",
    re.IGNORECASE,
)


def read_state_list(page: Page, locale: str | None) -> list[Declared]:
    """The longest run of named and priced objects that nothing marks as other products."""
    runs: dict[tuple[object, str], list[Declared]] = defaultdict(list)
    for item in objects(read_state(page.scripts), MAX_OBJECTS):
        if not _ELSEWHERE.search(item.path) and (product := read_state_product(item, locale)):
            run = re.sub(r"(?:\[\d+\](?:\.\w+)?|\.[^.]+)\Z", "", item.path)
            runs[item.block.element, run].append(product)
    longest = max(runs.values(), key=len, default=[])
    return longest if len(longest) > 1 else []


def read_state_product(item: Datum, locale: str | None) -> Declared | None:
    """An object with a name and a price, as a product."""
    if not any("pric" in key.lower() for key in item.value):
        return None
    name = _claim(item, "name")
    if not name or not (offer := _offer(item, locale)):
        return None
    image = _member(item, "image").first()
    image = _member(image, "url") if isinstance(image.value, dict) else image
    claims = {field: _claim(item, field) for field in ("name", "sku", "id", "brand", "url")}
    claims["image"] = read_claim("image", image)
    url = claims["url"].value if claims["url"] else ""
    return Declared(item.block.method, item.block.element, present(claims), [offer], url, listed=True)


def _offer(item: Datum, locale: str | None) -> Offer | None:
    price, currency = _amount(item, _member(item, "price"), locale)
    if price is None:
        return None
    former, _ = _amount(item, _member(item, "list_price"), locale)
    flag = _member(item, "stock")
    state = "in_stock" if flag.value else "out_of_stock"
    stock = claim_at(flag, state, flag.text) if isinstance(flag.value, bool) else None
    return Offer(present({"price": price, "list_price": former, "currency": currency, "availability": stock}))


def _amount(item: Datum, price: Datum, locale: str | None) -> tuple[Claim | None, Claim | None]:
    """An amount, which may lie some objects deep, and the currency that is nearest to it."""
    currency = _claim(item, "currency")
    for _ in range(MAX_DEPTH):
        if isinstance(price.value, dict):
            currency = _claim(price, "currency") or currency
            inner = _member(price, "price")
            price = inner if inner.value else _member(price, "amount")
    claim = read_amount(price, locale, currency)
    if claim and claim.quote.isdecimal():
        if "cent" in price.path.rpartition(".")[2].lower():
            claim = replace(claim, value=claim.value.scaleb(-2))
        elif claim.value >= 100:  # nothing says whether this counts cents
            claim = replace(claim, alternative=claim.value.scaleb(-2))
    return claim, currency


def _claim(item: Datum, field: str) -> Claim | None:
    return read_claim(field, _member(item, field))


def _member(item: Datum, field: str) -> Datum:
    keys = {
        squash(key): key
        for key, value in item.value.items()
        if value not in (None, "", 0.0) or value is False
    }
    return item.at(next((keys[key] for key in _KEYS[field] if key in keys), ""))

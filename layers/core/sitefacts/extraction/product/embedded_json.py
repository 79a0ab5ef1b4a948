"""Products in the state that shop platforms embed for their own scripts."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace
from turbohtml import Element

from sitefacts.extraction.product.claims import Claim, Declared, Offer
from sitefacts.extraction.product.values import claim_at, present, read_amount, read_claim, read_claims
from sitefacts.html.linked_data import Datum, as_list, objects
from sitefacts.html.page import Page
from sitefacts.html.structured import MAX_BLOCKS, Block, decode_json
from sitefacts.values.lexicon import is_same_name

METHOD = "state"
MAX_VARIANTS = 2500

_SHOPIFY_META = "var meta = "
_VARIATIONS = "data-product_variations"
_PRICE_KEYS = ("salePrice", "sale_price", "currentPrice", "finalPrice", "sellingPrice", "price")
_AMOUNT_KEYS = ("amount", "value", "current", "centAmount")
_CURRENCY_KEYS = ("currency", "currencyCode", "priceCurrency")


def read_platform_state(page: Page, locale: str | None) -> list[Declared]:
    """The variants that Shopify, WooCommerce and Magento list, whose layouts are known."""
    return [*_shopify(page, locale), *_woocommerce(page, locale), *_magento(page, locale)]


def read_application_state(page: Page, locale: str | None, names: list[str]) -> list[Declared]:
    """The priced object that bears the page's own name, in JSON of any layout such as that of Next.js."""
    for script in _scripts(page, "application/json") if names else ():
        if '"price"' not in (text := script.text) and 'Price"' not in text:
            continue
        for item in objects([_state(script, text).block]):
            key = "name" if "name" in item.value else "title"
            named = isinstance(item.value.get(key), str) and not item.value.keys().isdisjoint(_PRICE_KEYS)
            is_own = named and any(is_same_name(item.value[key], name) for name in names)
            if is_own and (offer := _application_offer(item, locale)):
                return [Declared(METHOD, script, read_claims(item, name=key, sku="sku"), [offer])]
    return []


def is_shopify(page: Page) -> bool:
    """Asking the head first spares other sites a search through all their scripts."""
    return any("shopify" in (meta.attr("name") or "") for meta in page.document.select("meta"))


def _shopify(page: Page, locale: str | None) -> Iterator[Declared]:
    for script in _scripts(page, "application/json"):
        label = " ".join([*script.attrs, script.attr("id") or "", script.attr("class") or ""]).lower()
        if "product" in label and '"variants"' in (text := script.text):
            state = _state(script, text)
            product = state.at("product") if state.at("product").value else state
            if product.at("handle").value and product.at("title").value:
                yield _shopify_product(product, locale)
    for script in _scripts(page, "") if is_shopify(page) else ():
        if meta := script.text.partition(_SHOPIFY_META)[2]:
            product = _state(script, meta, "meta").at("product")
            if isinstance(product.value, dict):
                yield _shopify_product(product, locale)
            return


def _shopify_product(product: Datum, locale: str | None) -> Declared:
    offers = []
    for variant in _entries(product.at("variants")):
        title = "public_title" if "public_title" in variant.value else "title"
        claims = read_claims(variant, sku="sku", gtin="barcode", variant=title)
        stated = {
            "price": _hundredths(variant.at("price"), locale),
            "list_price": _hundredths(variant.at("compare_at_price"), locale),
            "availability": _stock_flag(variant.at("available")),
        }
        offers.append(Offer(claims | present(stated), key=str(variant.value.get("id", ""))))
    return Declared(METHOD, product.block.element, read_claims(product, name="title", brand="vendor"), offers)


def _woocommerce(page: Page, locale: str | None) -> Iterator[Declared]:
    for form in page.document.select("form"):
        if text := form.attr(_VARIATIONS):
            variations = _entries(_state(form, text, _VARIATIONS))
            yield Declared(METHOD, form, {}, [_woocommerce_offer(each, locale) for each in variations])
            return


def _woocommerce_offer(variation: Datum, locale: str | None) -> Offer:
    chosen = variation.at("attributes")
    named = chosen.value if isinstance(chosen.value, dict) else {}
    options = {key: str(value) for key, value in named.items()}
    claims = {
        "price": read_amount(variation.at("display_price"), locale),
        "list_price": read_amount(variation.at("display_regular_price"), locale),
        "sku": read_claim("sku", variation.at("sku")),
        "variant": _variant_name(chosen, list(options.values())),
        "availability": _stock_flag(variation.at("is_in_stock")),
    }
    return Offer(present(claims), key=str(variation.value.get("variation_id", "")), options=options)


def _magento(page: Page, locale: str | None) -> Iterator[Declared]:
    for script in _scripts(page, "text/x-magento-init"):
        if '"optionPrices"' not in (text := script.text):
            continue
        for config in objects([_state(script, text).block]):
            if isinstance(prices := config.value.get("optionPrices"), dict):
                offers = [_magento_offer(config, key, locale) for key in list(prices)[:MAX_VARIANTS]]
                yield Declared(METHOD, script, {}, offers)
                return


def _magento_offer(config: Datum, key: str, locale: str | None) -> Offer:
    prices, attributes = config.at("optionPrices").at(key), config.at("attributes")
    labels = [
        option.value.get("label")
        for attribute in _entries(attributes)[:10]
        for option in _entries(attribute.at("options"))[:100]
        if key in as_list(option.value.get("products"))
    ]
    claims = {
        "price": read_amount(prices.at("finalPrice").at("amount"), locale),
        "list_price": read_amount(prices.at("oldPrice").at("amount"), locale),
        "sku": read_claim("sku", config.at("sku").at(key)),
        "variant": _variant_name(attributes, labels),
    }
    return Offer(present(claims), key=key)


def _application_offer(item: Datum, locale: str | None) -> Offer | None:
    holder, key = item, next((key for key in _PRICE_KEYS if item.value.get(key)), "")
    if isinstance(item.value.get(key), dict):
        holder = item.at(key)
        key = next((key for key in _AMOUNT_KEYS if key in holder.value), "")
    if not (price := read_amount(holder.at(key), locale)):
        return None
    if key == "centAmount":  # commercetools, which says how many of its digits are a fraction
        digits = holder.value.get("fractionDigits")
        places = digits if type(digits) is int and 0 <= digits <= 3 else 2
        price = replace(price, value=price.value.scaleb(-places))
    elif price.quote.isdecimal() and price.value >= 100:  # nothing says whether this counts cents
        price = replace(price, alternative=price.value.scaleb(-2))
    currencies = (read_claim("currency", holder.at(name)) for name in _CURRENCY_KEYS)
    stock = (_stock_flag(item.at(name)) for name in ("inStock", "in_stock", "availableForSale"))
    claims = {
        "currency": next(filter(None, currencies), None),
        "availability": next(filter(None, stock), None),
    }
    return Offer({"price": price} | present(claims))


def _scripts(page: Page, kind: str) -> list[Element]:
    return page.scripts.get(kind, [])[:MAX_BLOCKS]


def _state(element: Element, text: str, path: str = "$") -> Datum:
    value = decode_json(text.lstrip())
    return Datum(Block(METHOD, element, value), path, value)


def _variant_name(place: Datum, labels: list[Any]) -> Claim | None:
    """A variant is named by all its options, and cited by the first."""
    first = read_claim("variant", replace(place, value=labels))
    return first and replace(first, value=" / ".join(str(label) for label in labels if label))


def _hundredths(datum: Datum, locale: str | None) -> Claim | None:
    """Shopify's numbers count hundredths in every currency; its strings are plain amounts."""
    claim = read_amount(datum, locale)
    return replace(claim, value=claim.value.scaleb(-2)) if claim and isinstance(datum.value, int) else claim


def _stock_flag(flag: Datum) -> Claim | None:
    state = "in_stock" if flag.value else "out_of_stock"
    return claim_at(flag, state, flag.text) if isinstance(flag.value, bool) else None


def _entries(listed: Datum) -> list[Datum]:
    """The objects of a list, which PHP may write as an object with numbers for keys."""
    return [entry for entry in listed.nested()[:MAX_VARIANTS] if isinstance(entry.value, dict)]

"""Products in the state that shop platforms embed for their own scripts."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from turbohtml import Element

from sitefacts.extraction.product.claims import Claim, Declared, Offer
from sitefacts.extraction.product.values import ClaimReader, present
from sitefacts.html.linked_data import as_list, objects
from sitefacts.html.page import Page
from sitefacts.html.structured import MAX_BLOCKS, decode_json
from sitefacts.values.lexicon import is_same_name

METHOD = "state"
MAX_VARIANTS = 2500
MAX_NODES = 20_000

_SHOPIFY_META = "var meta = "
_PRICE_KEYS = ("salePrice", "sale_price", "currentPrice", "finalPrice", "sellingPrice", "price")
_AMOUNT_KEYS = ("amount", "value", "current", "centAmount")
_CURRENCY_KEYS = ("currency", "currencyCode", "priceCurrency")


def read_platform_state(page: Page, locale: str | None) -> list[Declared]:
    """The variants that Shopify, WooCommerce and Magento list, whose layouts are known."""
    return [*_shopify(page, locale), *_woocommerce(page, locale), *_magento(page, locale)]


def read_application_state(page: Page, locale: str | None, names: list[str]) -> list[Declared]:
    """The priced object that bears the page's own name, in JSON of any layout such as that of Next.js."""
    for script in _scripts(page, "application/json"):
        if '"price"' not in (text := script.text) and 'Price"' not in text:
            continue
        for node, path in objects(decode_json(text.lstrip()), MAX_NODES) if names else ():
            key = "name" if "name" in node else "title"
            named = isinstance(node.get(key), str) and not node.keys().isdisjoint(_PRICE_KEYS)
            if named and any(is_same_name(node[key], name) for name in names):
                reader = ClaimReader(METHOD, script, locale)
                if offer := _application_offer(reader, node, path):
                    about = {
                        "name": _claim(reader, "name", node, key, path),
                        "sku": _claim(reader, "sku", node, "sku", path),
                    }
                    return [Declared(METHOD, script, present(about), [offer])]
    return []


def is_shopify(page: Page) -> bool:
    """Asking the head first spares other sites a search through all their scripts."""
    return any("shopify" in (meta.attr("name") or "") for meta in page.document.select("meta"))


def _shopify(page: Page, locale: str | None) -> Iterator[Declared]:
    for script in _scripts(page, "application/json"):
        label = " ".join([*script.attrs, script.attr("id") or "", script.attr("class") or ""]).lower()
        if "product" in label and '"variants"' in (text := script.text):
            data = decode_json(text.lstrip())
            product, path = (data["product"], "$.product") if _get(data, "product") else (data, "$")
            if _get(product, "handle") and _get(product, "title"):
                yield _shopify_product(ClaimReader(METHOD, script, locale), product, path)
    if is_shopify(page):
        for script in _scripts(page, ""):
            if (at := (text := script.text).find(_SHOPIFY_META)) >= 0:
                if isinstance(product := _get(decode_json(text, at + len(_SHOPIFY_META)), "product"), dict):
                    yield _shopify_product(ClaimReader(METHOD, script, locale), product, "meta.product")
                return


def _shopify_product(reader: ClaimReader, product: dict[str, Any], path: str) -> Declared:
    offers = []
    for node, at in _entries(product.get("variants"), f"{path}.variants"):
        claims = {
            "price": _hundredths(reader, node.get("price"), f"{at}.price"),
            "list_price": _hundredths(reader, node.get("compare_at_price"), f"{at}.compare_at_price"),
            "sku": _claim(reader, "sku", node, "sku", at),
            "gtin": _claim(reader, "gtin", node, "barcode", at),
            "variant": _claim(
                reader, "variant", node, "public_title" if "public_title" in node else "title", at
            ),
            "availability": _stock_flag(reader, node, "available", at),
        }
        offers.append(Offer(present(claims), key=str(node.get("id", ""))))
    about = {
        "name": _claim(reader, "name", product, "title", path),
        "brand": _claim(reader, "brand", product, "vendor", path),
    }
    return Declared(METHOD, reader.element, present(about), offers)


def _woocommerce(page: Page, locale: str | None) -> Iterator[Declared]:
    for form in page.document.select("form"):
        if variations := form.attr("data-product_variations"):
            reader, offers = ClaimReader(METHOD, form, locale), []
            for node, at in _entries(decode_json(variations), "data-product_variations"):
                chosen = node.get("attributes")
                options = (
                    {key: str(value) for key, value in chosen.items()} if isinstance(chosen, dict) else {}
                )
                label = reader.claim("variant", next(iter(options.values()), None), f"{at}.attributes")
                claims = {
                    "price": reader.amount(node.get("display_price"), f"{at}.display_price"),
                    "list_price": reader.amount(
                        node.get("display_regular_price"), f"{at}.display_regular_price"
                    ),
                    "sku": _claim(reader, "sku", node, "sku", at),
                    "variant": label and label._replace(value=" / ".join(filter(None, options.values()))),
                    "availability": _stock_flag(reader, node, "is_in_stock", at),
                }
                offers.append(Offer(present(claims), key=str(node.get("variation_id", "")), options=options))
            yield Declared(METHOD, form, {}, offers)
            return


def _magento(page: Page, locale: str | None) -> Iterator[Declared]:
    for script in _scripts(page, "text/x-magento-init"):
        if '"optionPrices"' not in (text := script.text):
            continue
        reader = ClaimReader(METHOD, script, locale)
        for config, path in objects(decode_json(text.lstrip()), MAX_NODES):
            if isinstance(prices := config.get("optionPrices"), dict):
                offers = [_magento_offer(reader, config, key, path) for key in list(prices)[:MAX_VARIANTS]]
                yield Declared(METHOD, script, {}, offers)
                return


def _magento_offer(reader: ClaimReader, config: dict[str, Any], key: str, path: str) -> Offer:
    prices, at = config["optionPrices"][key], f"{path}.optionPrices.{key}"
    labels = [
        option.get("label")
        for attribute, _ in _entries(config.get("attributes"), "")[:10]
        for option, _ in _entries(attribute.get("options"), "")[:100]
        if key in as_list(option.get("products"))
    ]
    label = reader.claim("variant", labels, f"{path}.attributes")
    claims = {
        "price": reader.amount(_get(prices, "finalPrice", "amount"), f"{at}.finalPrice.amount"),
        "list_price": reader.amount(_get(prices, "oldPrice", "amount"), f"{at}.oldPrice.amount"),
        "sku": reader.claim("sku", _get(config, "sku", key), f"{path}.sku.{key}"),
        "variant": label and label._replace(value=" / ".join(map(str, labels))),
    }
    return Offer(present(claims), key=key)


def _application_offer(reader: ClaimReader, node: dict[str, Any], path: str) -> Offer | None:
    holder, at = node, path
    key = next((key for key in _PRICE_KEYS if node.get(key)), "")
    if isinstance(node.get(key), dict):
        holder, at = node[key], f"{path}.{key}"
        key = next((key for key in _AMOUNT_KEYS if key in holder), "")
    if not (price := reader.amount(holder.get(key), f"{at}.{key}")):
        return None
    if key == "centAmount":  # commercetools, which says how many of its digits are a fraction
        digits = holder.get("fractionDigits")
        price = price._replace(
            value=price.value.scaleb(-digits if type(digits) is int and 0 <= digits <= 3 else -2)
        )
    elif price.quote.isdecimal() and price.value >= 100:  # nothing says whether this counts cents
        price = price._replace(alternative=price.value.scaleb(-2))
    currencies = (_claim(reader, "currency", holder, name, at) for name in _CURRENCY_KEYS)
    stock = (_stock_flag(reader, node, name, path) for name in ("inStock", "in_stock", "availableForSale"))
    claims = {
        "currency": next(filter(None, currencies), None),
        "availability": next(filter(None, stock), None),
    }
    return Offer({"price": price} | present(claims))


def _scripts(page: Page, kind: str) -> list[Element]:
    return page.scripts.get(kind, [])[:MAX_BLOCKS]


def _claim(reader: ClaimReader, field: str, node: dict[str, Any], key: str, path: str) -> Claim | None:
    return reader.claim(field, node[key], f"{path}.{key}") if key in node else None


def _hundredths(reader: ClaimReader, raw: Any, path: str) -> Claim | None:
    """Shopify's numbers count hundredths in every currency; its strings are plain amounts."""
    claim = reader.amount(raw, path)
    return claim._replace(value=Decimal(raw).scaleb(-2)) if claim and isinstance(raw, int) else claim


def _stock_flag(reader: ClaimReader, node: dict[str, Any], key: str, path: str) -> Claim | None:
    if not isinstance(flag := node.get(key), bool):
        return None
    return Claim(
        "in_stock" if flag else "out_of_stock", METHOD, reader.element, str(flag).lower(), f"{path}.{key}"
    )


def _get(node: Any, *keys: str) -> Any:
    for key in keys:
        node = node.get(key) if isinstance(node, dict) else None
    return node


def _entries(nodes: Any, path: str) -> list[tuple[dict[str, Any], str]]:
    listed = list(nodes.values()) if isinstance(nodes, dict) else as_list(nodes)
    return [(node, f"{path}[{i}]") for i, node in enumerate(listed[:MAX_VARIANTS]) if isinstance(node, dict)]

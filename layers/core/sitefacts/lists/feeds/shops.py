"""The public endpoints of Shopify and WooCommerce."""

from decimal import Decimal
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

from sitefacts.domain.verdicts import Evidence
from sitefacts.html.page import Page
from sitefacts.lists.feeds.paging import page_number, query_of, with_query
from sitefacts.lists.feeds.records import Located, flatten, follow, table_of
from sitefacts.lists.feeds.trees import parse_json
from sitefacts.lists.formats import is_shopify_url
from sitefacts.lists.tables.cells import read_count
from sitefacts.lists.tables.rows import Derived, Row, Table, Unreadable, text_of
from sitefacts.values.currencies import currency_code
from sitefacts.values.decoding import as_text

_SHOPIFY = {
    "id": "id",
    "name": "product.title",
    "brand": "product.vendor",
    "variant": "title",
    "sku": "sku",
    "gtin": "barcode",
    "price": "price",
    "list_price": "compare_at_price",
    "currency": "price_currency",
    "availability": "available",
    "image": "image",
    "url": "product.handle",
}
_WOOCOMMERCE = {
    "id": "id",
    "name": "name",
    "brand": "brands.name",
    "variant": "variation",
    "sku": "sku",
    "price": "prices.price",
    "list_price": "prices.regular_price",
    "price_low": "prices.price_range.min_amount",
    "price_high": "prices.price_range.max_amount",
    "currency": "prices.currency_code",
    "availability": "availability",
    "stock": "low_stock_remaining",
    "min_order": "add_to_cart.minimum",
    "image": "images.src",
    "url": "permalink",
}
_WOOCOMMERCE_AMOUNTS = ("price", "list_price", "price_low", "price_high")
_PER_PAGE, _MOST_PER_PAGE = 10, 100
_MOST_MINOR_DIGITS = 8
# A fragment is never sent. This one carries from page to page that variations are still to be asked for.
_WITH_VARIATIONS = "variations"


def shopify_products(tree: Any) -> list[Located]:
    """Those of /products.json, or the one of /products/HANDLE.json or .js; none for any other feed."""
    found = follow(tree, "products") or follow(tree, "product") or [("", tree)]
    is_shopify = all(isinstance(each, dict) and {"handle", "variants"} <= each.keys() for _, each in found)
    first = follow(found[0][1], "variants")[:1] if is_shopify else []
    is_shopify = any(isinstance(each, dict) and {"id", "price"} <= each.keys() for _, each in first)
    return found if is_shopify else []


def read_shopify(products: list[Located], url: str, shop: Page | None) -> Table:
    table = table_of([row for place, product in products for row in _variants(place, product, url)])
    table.preset, table.decimal_mark = _SHOPIFY, "."
    if shop and (code := _shop_currency(shop, url)):
        table.stated["currency"] = code, Evidence(method="path", locator="/meta.json currency", quote=code)
    return table


def _variants(place: str, product: dict[str, Any], url: str) -> list[Row]:
    own = flatten({key: value for key, value in product.items() if key not in ("variants", "options")})
    shared = {f"product.{name}": cell for name, cell in own.items()}
    origins = {f"product.{name}": f"{place}.{name}".lstrip(".") for name in own}
    handle, rows = text_of(product["handle"]), []
    for at, variant in follow(product, "variants", place):
        cells = shared | flatten(variant) if isinstance(variant, dict) else {}
        link = urljoin(url, f"/products/{quote(handle)}?variant={text_of(cells.get('id'))}")
        cells["product.handle"] = Derived(link, handle)
        for name in ("price", "compare_at_price"):
            if "price_varies" in product and isinstance(cells.get(name), int):  # .js counts in hundredths
                cells[name] = Derived(Decimal(cells[name]).scaleb(-2), str(cells[name]))
        image = next((name for name in ("featured_image.src", "product.images.src") if name in cells), None)
        if image:
            cells["image"] = cells[image]
        rows.append(Row(at, cells, origins=origins | {"image": origins.get(image or "", f"{at}.{image}")}))
    return rows


def _shop_currency(shop: Page, url: str) -> str | None:
    """The shop's own currency, which is not that of a market's address, such as /en-gb/products.json."""
    path = urlsplit(url).path
    is_market = is_shopify_url(url) and not path.startswith(("/products.json", "/collections/"))
    if is_market or not query_of(url).keys().isdisjoint(("currency", "country")):
        return None
    try:
        found = follow(parse_json(as_text(shop.body)), "currency")
    except (Unreadable, UnicodeError):
        return None
    return currency_code(found[0][1]) if found else None


def next_of_shopify(url: str) -> str | None:
    """Only an empty page ends it, since a shop may give fewer than the limit on any."""
    return with_query(url, page=page_number(url) + 1) if is_shopify_url(url) else None


def is_woocommerce(tree: Any) -> bool:
    return bool(follow(tree[:1] if isinstance(tree, list) else tree, "prices.currency_minor_unit"))


def read_woocommerce(products: list[Located]) -> Table:
    rows = [Row(place, flatten(product)) for place, product in products]
    for row in rows:
        cells = row.cells
        digits = read_count(cells.get("prices.currency_minor_unit"))
        for name in (_WOOCOMMERCE[field] for field in _WOOCOMMERCE_AMOUNTS):
            if (text := text_of(cells.get(name))).isdecimal():
                is_known = digits is not None and digits <= _MOST_MINOR_DIGITS
                cells[name] = Derived(Decimal(text).scaleb(-(digits or 0)) if is_known else "?", text)
        flag = "is_on_backorder" if cells.get("is_on_backorder") else "is_in_stock"
        if flag in cells:
            state = "backorder" if flag == "is_on_backorder" else cells[flag]
            cells["availability"] = Derived(state, text_of(cells[flag]))
            row.origins = {"availability": f"{row.place}.{flag}"}
        if cells.get("add_to_cart.minimum") == 1:
            del cells["add_to_cart.minimum"]
    table = table_of(rows)
    table.preset, table.decimal_mark = _WOOCOMMERCE, "."
    return table


def next_of_woocommerce(url: str, products: list[Located]) -> str | None:
    """A full page has a next one. After the last come the variations, which are listed only on request."""
    address, query = urlsplit(url), query_of(url)
    if "/wc/store" not in address.path + query.get("rest_route", ""):
        return None
    is_owed = address.fragment == _WITH_VARIATIONS or any(
        each.get("type") == "variable" for _, each in products
    )
    is_owed = is_owed and "type" not in query
    if len(products) >= min(read_count(query.get("per_page", "")) or _PER_PAGE, _MOST_PER_PAGE):
        marked = address._replace(fragment=_WITH_VARIATIONS if is_owed else "")
        return with_query(marked.geturl(), page=page_number(url) + 1)
    bare = address._replace(fragment="").geturl()
    return with_query(bare, type="variation", per_page=_MOST_PER_PAGE, page=1) if is_owed else None

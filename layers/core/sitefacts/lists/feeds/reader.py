"""A JSON or XML feed in; its items, its next page and its total out."""

import re
from dataclasses import replace
from typing import Any

from sitefacts.domain.verdicts import Doubt, Evidence
from sitefacts.html.page import Page
from sitefacts.lists.feeds import shops
from sitefacts.lists.feeds.arrays import with_named_cells
from sitefacts.lists.feeds.paging import Envelope
from sitefacts.lists.feeds.records import Located, as_table, find_items, follow
from sitefacts.lists.results import ListPage
from sitefacts.lists.tables.headings import meaning_of
from sitefacts.lists.tables.mapper import map_tables, wanted_headings
from sitefacts.lists.tables.rows import Note, Table, Unreadable, text_of
from sitefacts.settings.lists import ListRules
from sitefacts.settings.rules import Recipe
from sitefacts.values.currencies import currency_code
from sitefacts.values.dates import find_dates
from sitefacts.values.lexicon import squash

# By their root elements. All of these prescribe a decimal point.
_STANDARDS = {
    "rss": "RSS feed",
    "feed": "Atom feed",
    "yml_catalog": "Yandex YML feed",
    "BMECAT": "BMEcat catalogue",
}
_BMECAT_ITEMS = ("BMECAT.T_NEW_CATALOG", "BMECAT.T_UPDATE_PRODUCTS", "BMECAT.T_UPDATE_PRICES")
_ISSUED = ("lastbuilddate", "pubdate", "updated", "date", "generated", "generatedat")


def read_feed(
    tree: Any, format: str, page: Page, recipe: Recipe, rules: ListRules, shop: Page | None
) -> ListPage:
    """Raises Unreadable. An empty page is the end of the list, also where it is the first."""
    url = page.url
    if not rules.items and (items := shops.shopify_products(tree)):
        format, table = "Shopify feed", shops.read_shopify(items, url, shop)
        following = shops.next_of_shopify(url)
    elif not rules.items and shops.is_woocommerce(tree):
        items = [each for each in follow(tree, "") if isinstance(each[1], dict)]
        format, table = "WooCommerce feed", shops.read_woocommerce(items)
        following = shops.next_of_woocommerce(url, items)
    elif _is_empty(tree):
        return ListPage(format, next=shops.next_of_woocommerce(url, []))
    else:
        return _read_any(tree, format, url, recipe, rules)
    if rules.next:
        following = Envelope(tree, items[0][0], url).next(rules.next, len(items))
    return replace(map_tables(format, [table], url, recipe, rules), next=following)


def _read_any(tree: Any, format: str, url: str, recipe: Recipe, rules: ListRules) -> ListPage:
    wanted = wanted_headings(recipe, rules)
    if format == "JSON feed":
        tree = with_named_cells(tree, wanted)
    root = next(iter(tree), "") if isinstance(tree, dict) else ""
    items = _bmecat_items(tree) if root == "BMECAT" and not rules.items else []
    items = items or find_items(tree, rules.items, wanted)
    if not items:
        keys = f" Its keys are: {', '.join(map(repr, list(tree)[:10]))}." if isinstance(tree, dict) else ""
        raise Unreadable(Doubt("nothing_found", f"The feed lists no items.{keys}"))
    table, envelope = as_table(items), Envelope(tree, items[0][0], url)
    if format.startswith("XML") and root in _STANDARDS:
        format, table.decimal_mark = _STANDARDS[root], "."
    _take_statements(table, envelope)
    total = envelope.total(len(items)) if len(table.rows) == len(items) else None
    listed = map_tables(format, [table], url, recipe, rules)
    return replace(listed, next=envelope.next(rules.next, len(items)), total=total)


def _bmecat_items(tree: Any) -> list[Located]:
    found = (follow(tree, f"{part}.{name}") for part in _BMECAT_ITEMS for name in ("ARTICLE", "PRODUCT"))
    return [(place, node) for each in found for place, node in each if isinstance(node, dict)]


def _is_empty(tree: Any) -> bool:
    """Whether it has an empty list, and does not speak of an error."""
    if isinstance(tree, dict) and not any(
        re.search("(?i)error", key) and value for key, value in tree.items()
    ):
        members = [value for value in tree.values() if isinstance(value, list | dict)]
        return any(map(_is_empty, members)) and not any(isinstance(each, list) and each for each in members)
    return isinstance(tree, list) and not tree


def _take_statements(table: Table, envelope: Envelope) -> None:
    """The currency, the date and the words on tax that a feed gives once for all its items."""
    currencies = {}
    for path, cell in envelope.cells.items():
        key, text = path.rpartition(".")[2], text_of(cell)
        if meaning_of(key).field == "currency" and (code := currency_code(text)):
            currencies[code] = code, Evidence(method="path", locator=path, quote=text)
        elif squash(key) in _ISSUED and (days := find_dates(text, "en-GB", None)):
            table.issued = table.issued or days[0][0]
        elif meaning_of(key).field == "description" or squash(key) in ("note", "notes"):
            table.notes.append(Note(path, text))
    if len(currencies) == 1:
        table.stated["currency"] = currencies.popitem()[1]

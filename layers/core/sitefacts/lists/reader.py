"""One page of a list in, whatever its format; its items out."""

from urllib.parse import urljoin, urlsplit

from sitefacts.documents.kinds import kind_of
from sitefacts.html.page import Page
from sitefacts.lists.plain import read_plain
from sitefacts.lists.results import ListPage
from sitefacts.settings.lists import ListRules
from sitefacts.settings.rules import Recipe


def read_list(page: Page, recipe: Recipe, rules: ListRules, shop: Page | None = None) -> ListPage:
    """`shop` is the document at `shop_url(page)`, where there is one and it could be fetched."""
    if kind_of(page.body, page.content_type, page.url) == "html":
        from sitefacts.lists.cards.reader import read_web_list

        return read_web_list(page, recipe, rules)
    return read_plain(page, recipe, rules)


def shop_url(page: Page) -> str | None:
    """Another document that states what the feed leaves out: Shopify's has no currency."""
    address = urlsplit(page.url)
    is_shopify = address.scheme in ("http", "https") and address.path.endswith("/products.json")
    return urljoin(page.url, "/meta.json") if is_shopify else None

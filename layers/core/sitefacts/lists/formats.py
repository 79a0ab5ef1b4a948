"""What kind of list a page is. It imports no reader, since a worker asks this of pages that are no list."""

import re
from urllib.parse import urljoin, urlsplit

from sitefacts.documents.kinds import kind_of
from sitefacts.html.page import Page

OPENING = 4096  # bytes

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_HTML = re.compile(
    r"(?is)(?:<\?xml[^>]*>\s*)?(?:<!--(?:(?!-->).)*-->\s*)*"
    r"<(?:!doctype\s+html|html|head|body|meta|title|table|div|main|h1|p|ul|br|b|script|style)[\s>/]"
)
_JSON = re.compile(r'\{\s*["}]|\[\s*(?:[\[\]{"]|\Z)|\{\s*\Z')
_XML = re.compile(r"<[?!\w]")


def is_shopify_url(url: str) -> bool:
    address = urlsplit(url)
    return address.scheme in ("http", "https") and address.path.rstrip("/").endswith("/products.json")


def shop_url(page: Page) -> str | None:
    """Another document that states what the feed leaves out: Shopify's has no currency."""
    return urljoin(page.url, "/meta.json") if is_shopify_url(page.url) else None


def format_of(page: Page) -> str:
    if page.body.startswith(_WORKBOOKS):
        return "workbook"
    kind = kind_of(page.body, page.content_type, page.url)
    if kind == "pdf" and b"%PDF-" in page.body[:1024]:
        return "PDF price list"
    opening = page.body[:OPENING].replace(b"\0", b"").decode("ascii", "ignore").lstrip()
    if _HTML.match(opening):
        return "web page"
    if _JSON.match(opening):
        return "JSON feed"
    if _XML.match(opening):
        is_feed = kind != "html" or opening.startswith(("<?xml", "<rss", "<feed"))
        return "XML feed" if is_feed else "web page"
    return "web page" if kind == "html" and re.search(r"</\w+>", opening) else "CSV file"

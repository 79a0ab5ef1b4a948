"""One page of a list in, whatever its format; its items out."""

import gzip
import io
import re
import zlib
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from dataclasses import replace

from sitefacts.domain.retrieval import MAX_DOCUMENT_BYTES
from sitefacts.domain.verdicts import Doubt
from sitefacts.html.page import Page
from sitefacts.lists.cards.reader import PRODUCT_PAGE, read_web_list
from sitefacts.lists.feeds.reader import read_feed
from sitefacts.lists.feeds.trees import parse_json, parse_xml
from sitefacts.lists.formats import OPENING, format_of
from sitefacts.lists.results import ListPage
from sitefacts.lists.tables.delimited import read_delimited
from sitefacts.lists.tables.mapper import map_tables, wanted_headings
from sitefacts.lists.tables.pdfs import read_pdf_tables
from sitefacts.lists.tables.rows import Unreadable, damaged, too_large
from sitefacts.lists.tables.web import read_price_tables
from sitefacts.lists.tables.workbooks import read_workbook, read_xml_workbook
from sitefacts.settings.lists import ListRules
from sitefacts.settings.rules import Recipe
from sitefacts.values.decoding import decode_text

_GZIP = b"\x1f\x8b"
_NO_LIST = Doubt("unsupported_content", "It is no web page, feed, table, workbook or PDF.")
# Exports of fixed width pad a cell with NULs, so those at a cell's end are no sign of a binary file.
_BINARY = re.compile(r'(?:\A|\n)\0|\0[^\0\s",;|]')


def read_list(page: Page, recipe: Recipe, rules: ListRules, shop: Page | None = None) -> ListPage:
    """Tell the format from the bytes, since servers and file names often mislead.

    `shop` is the document at `shop_url(page)`, where there is one and it could be fetched.
    """
    format = "gzip file"
    try:
        if page.body.startswith(_GZIP):
            page = _unpacked(page)
        format = format_of(page)
        if len(page.body) > MAX_DOCUMENT_BYTES:
            raise too_large(f"{MAX_DOCUMENT_BYTES >> 20} MB")
        if format == "web page":
            return _read_web_page(page, recipe, rules)
        return _read_file(format, page, recipe, rules, shop)
    except Unreadable as error:
        return ListPage(format, refusal=error.doubt)


def _unpacked(page: Page) -> Page:
    """Long feeds are often published as feed.xml.gz. Unpacking stops just past the limit."""
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(page.body)) as file:
            return Page(file.read(MAX_DOCUMENT_BYTES + 1), page.url)
    except (OSError, EOFError, zlib.error) as error:
        raise damaged(f"The gzip file is damaged or cut short ({error}).") from error


def _read_file(format: str, page: Page, recipe: Recipe, rules: ListRules, shop: Page | None) -> ListPage:
    wanted = wanted_headings(recipe, rules)
    if format == "workbook":
        tables = read_workbook(page.body, rules.items, wanted)
    elif format == "PDF price list":
        tables = read_pdf_tables(page.body, wanted)
    elif format == "CSV file":
        tables = read_delimited(_text_of(page), wanted)
    else:
        tree = (parse_json if format == "JSON feed" else parse_xml)(_text_of(page).lstrip())
        if format == "JSON feed" or "Workbook" not in tree:
            return read_feed(tree, format, page, recipe, rules, shop)
        format, tables = "workbook", read_xml_workbook(tree, rules.items, wanted)
    listed = map_tables(format, tables, page.url, recipe, rules)
    return replace(listed, may_go_on=any(table.may_go_on for table in tables))


def _text_of(page: Page) -> str:
    try:
        text = decode_text(page.body, page.charset or page.xml_encoding).text
    except UnicodeError as error:
        if b"\0" in page.body[:OPENING] and not page.body.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
            raise Unreadable(_NO_LIST) from error
        raise damaged("The file is cut short, or is not text in the encoding that it declares.") from error
    if _BINARY.search(text, 0, OPENING):
        raise Unreadable(_NO_LIST)
    if not text.strip():
        raise Unreadable(Doubt("retrieval_empty", "The file is empty."))
    return text.replace("\0", "")


def _read_web_page(page: Page, recipe: Recipe, rules: ListRules) -> ListPage:
    """Its cards, unless a plain table lists as many items or more."""
    cards = read_web_list(page, recipe, rules)
    has_variants = cards.format == PRODUCT_PAGE and len(list(cards.entries)) > 1
    if rules.items or has_variants or (cards.refusal and cards.refusal.reason != "nothing_found"):
        return cards
    if (table := read_price_tables(page, recipe, rules)) is None:
        return cards
    in_cards, in_table = list(cards.entries), list(table.entries)
    if table.question or table.refusal or len(in_table) >= max(len(in_cards), 1):
        return replace(table, entries=in_table, next=cards.next, total=cards.total)
    return replace(cards, entries=in_cards)

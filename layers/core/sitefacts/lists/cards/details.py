"""A card's own number and picture, and the stock that its classes give."""

import re
from collections.abc import Iterator

from turbohtml import Axis, Element

from sitefacts.extraction.product.addresses import is_picture
from sitefacts.extraction.product.claims import TEXT, Claim
from sitefacts.extraction.product.region import Region
from sitefacts.extraction.product.shop_words import IDENTIFIERS
from sitefacts.extraction.product.values import read_availability
from sitefacts.html.text import JOINT, text_prefix
from sitefacts.lists.cards.boxes import Box
from sitefacts.values.lexicon import words_of

MAX_COLUMNS = 60
SMALLEST_PICTURE = 40  # pixels

_CODE = re.compile(r"(?=[^\s]*\d|[A-Z]+-[A-Z])[^\W_][\w./-]{1,48}[^\W_]")
_SKU_ATTRIBUTES = ("data-sku", "data-product-sku", "data-product_sku")
_SOURCES = ("data-src", "data-original", "data-lazy-src", "src", "data-srcset", "srcset")
_NO_PICTURE = re.compile(
    r"^data:|\.svg(?:\?|$)|placeholder|blank\.|spacer|loading\.|loader\.|[{}]", re.IGNORECASE
)
_ORNAMENT = re.compile(r"badge|icon|logo|swatch|rating|stars?\b|flag|sticker", re.IGNORECASE)


def find_sku(box: Box, region: Region) -> Claim | None:
    """The number that a label, a column or a class names, else the one that the card keeps for scripts."""
    shown = (
        (each, text_prefix(each, 60))
        for each in (*_in_column(box.element), *box.element.select("[class*=sku i]")[:5])
    )
    marked = (Claim(text, TEXT, each, text) for each, text in shown if _CODE.fullmatch(text))
    return next(_labelled(region), None) or next(marked, None) or _in_attributes(box.element)


def find_image(box: Box) -> Claim | None:
    """The first picture that is no ornament, by preference one in the link to the product."""
    linked = (image for link in box.own_links[:3] for image in link.select("img")[:3])
    for image in (*linked, *box.element.select("img")[:5]):
        width = image.attr("width") or ""
        is_small = width.isascii() and width.isdecimal() and int(width[:5]) < SMALLEST_PICTURE
        if is_small or _ORNAMENT.search(image.attr("class") or ""):
            continue
        for name in _SOURCES:
            source = (image.attr(name) or "").strip()
            source = source.partition(" ")[0].rstrip(",") if "srcset" in name else source
            url = (
                box.page.resolve(source.replace(" ", "%20"))
                if source and not _NO_PICTURE.search(source)
                else None
            )
            if url and url.startswith(("https://", "http://")) and is_picture(url):
                return Claim(url, TEXT, image, source, name)
    return None


def find_marked_stock(box: Box) -> Claim | None:
    """WooCommerce gives each card a class such as `outofstock`."""
    for name in ("instock", "outofstock", "onbackorder"):
        if box.element.has_class(name):
            return Claim(read_availability(name.removeprefix("on")), TEXT, box.element, name, "class")
    return None


def _labelled(region: Region) -> Iterator[Claim]:
    for line, below in zip(region.lines, [*region.lines[1:], None], strict=False):
        phrase = IDENTIFIERS.opening(line.words)
        if not phrase or phrase.label == "gtin":
            continue
        label = re.match(
            r"\W*" + r"\W*".join(map(re.escape, line.words[: phrase.end])) + r"\W*", line.text, re.IGNORECASE
        )
        if not label:
            continue
        holder, rest = (
            (below, below.text)
            if below and label.end() == len(line.text)
            else (line, line.text[label.end() :])
        )
        if (code := _CODE.match(rest.lstrip(JOINT))) and (phrase.label == "sku" or code[0] == rest):
            yield Claim(code[0], TEXT, holder.element, code[0])


def _in_column(row: Element) -> Iterator[Element]:
    """The cells of a table's row whose column is headed as the shop's number."""
    table = row.closest("table") if row.tag == "tr" else None
    if table and (top := table.select_one("tr")):
        headers, cells = (each.find_all(axis=Axis.CHILDREN, limit=MAX_COLUMNS) for each in (top, row))
        for header, cell in zip(headers, cells, strict=False):
            words = words_of(text_prefix(header, 40))
            if (phrase := IDENTIFIERS.opening(words)) and phrase.label != "gtin" and phrase.end == len(words):
                yield cell


def _in_attributes(card: Element) -> Claim | None:
    for name in _SKU_ATTRIBUTES:
        holders = [card] if card.attr(name) else card.select(f"[{name}]")
        codes = {(each.attr(name) or "").strip() for each in holders}
        if len(codes) == 1 and _CODE.fullmatch(code := codes.pop()):
            return Claim(code, "state", holders[0], code, name)
    return None

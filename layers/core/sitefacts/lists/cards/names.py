"""Which of a card's texts is its product's name."""

import re
from itertools import islice
from urllib.parse import unquote, urlsplit

from turbohtml import Element, Text

from sitefacts.extraction.product.claims import TEXT, Claim
from sitefacts.extraction.product.heading import MAX_NAME_CHARS
from sitefacts.extraction.product.mentions import class_labels
from sitefacts.extraction.product.price_words import BEFORE, ON_REQUEST
from sitefacts.extraction.product.shop_words import BUY, IDENTIFIERS, STOCK
from sitefacts.html.page import Page
from sitefacts.html.text import tidy
from sitefacts.values.lexicon import likeness, words_of, words_outside
from sitefacts.values.money import find_amounts

MAX_CANDIDATES = 12  # of each kind
MAX_LABEL_WORDS = 8
MAX_NAME_WORDS = 25
MIN_WORDS_BY_AMOUNT = 3  # of a name that has an amount in it

HEADINGS = "h1, h2, h3, h4, h5, h6"
TITLES = (
    f"{HEADINGS}, [itemprop=name], [class*=title i], [class*=name i], "
    "[data-testid*=title i], [data-testid*=name i]"
)
BESIDE_THE_NAME = re.compile(
    r"brand|vendor|manufacturer|categor|badge|swatch|rating|review|sub-?title|colou?r|option|sr-only|visually",
    re.IGNORECASE,
)
_NO_NAMES = "button, option, script, style, svg, noscript"
_ELLIPSES = ("...", "…")


def find_name(page: Page, card: Element, url: str | None, links: list[Element]) -> Claim | None:
    """The text that is marked, linked and repeated as a name is. `links` lead to the product, at `url`."""
    labels = _labels(card, links)
    echoes = [*(label.value for label in labels), unquote(urlsplit(url or "").path)]
    candidates = [*card.select(TITLES)[:MAX_CANDIDATES], *links[:MAX_CANDIDATES], *_first_texts(card)]
    texts = {each: tidy(page.text_of(each, MAX_NAME_CHARS))[:MAX_NAME_CHARS] for each in set(candidates)}
    ranked = sorted(
        (each for each in dict.fromkeys(candidates) if texts[each]),
        key=lambda each: -_weight(each, texts[each], links, echoes),
    )
    if not (best := next((each for each in ranked if is_name(each, texts[each])), None)):
        unpriced = (label for label in labels if not _has_amount(label.value))
        before_price = (_before_price(link, texts[link]) for link in links[:MAX_CANDIDATES])
        return next(filter(None, (*unpriced, *before_price)), None)
    name = Claim(texts[best], TEXT, best, texts[best])
    if not name.value.endswith(_ELLIPSES):
        return name
    return next((label for label in labels if label.value.startswith(name.value.rstrip(".… "))), name)


def is_name(element: Element, text: str) -> bool:
    """Whether a text says more than a price, a button or a notice of stock does."""
    words = words_of(text)
    is_price = "price" in class_labels(element)
    is_heading = element.closest(HEADINGS) is not None and not is_price
    if len(words) <= MAX_LABEL_WORDS:
        for lexicon in (BUY, STOCK, ON_REQUEST) if is_heading else (BEFORE, BUY, STOCK, ON_REQUEST):
            words = words_outside(words, lexicon.find(words))
    has_words = any(word.isalpha() and (len(word) > 1 or not word.isascii()) for word in words)
    if not _has_amount(text):
        return has_words or (is_heading and any(map(str.isalpha, words)))  # such as "M8"
    if not has_words:
        return False
    if is_price or element.select_one("[class*=price i]"):
        return False
    is_one_text = next(islice(element.stripped_strings, 1, None), None) is None
    is_wordy = is_one_text and sum(map(str.isalpha, words)) >= MIN_WORDS_BY_AMOUNT
    return is_heading or element.matches(TITLES) or is_wordy


def _before_price(link: Element, text: str) -> Claim | None:
    """The name in a link such as "Ball Valve - £12.50"."""
    start = next((amount.start for amount in find_amounts(text) if amount.sign), 0)
    name = text[:start].rstrip(" -–—:|(")
    return Claim(name, TEXT, link, name) if is_name(link, name) else None


def _has_amount(text: str) -> bool:
    return any(amount.sign for amount in find_amounts(text))


def _weight(element: Element, text: str, links: list[Element], echoes: list[str]) -> float:
    link = element.closest("a") or element.select_one("a")
    words = words_of(text)
    is_sentence = len(words) > MAX_NAME_WORDS or (text.endswith(".") and not text.endswith(_ELLIPSES))
    is_beside = BESIDE_THE_NAME.search(element.attr("class") or "") or element.closest("[itemprop=brand]")
    signs = [
        (3, max(likeness(text, echo) for echo in echoes)),
        (1.5, element.matches(HEADINGS)),
        (0.5, element.closest(HEADINGS) is not None),
        (1.5, element.matches(TITLES)),
        (1, link in links),
        (0.1, min(len(words), 5)),
        (-1, link is not None and link not in links),
        (-1, is_sentence),
        (-1.5, len(element.select("div, p, h2, h3, h4")) > 1),
        (-2, IDENTIFIERS.opening(words) is not None and any(map(str.isdecimal, text))),
        (-2.5, bool(is_beside)),
    ]
    return sum(weight * strength for weight, strength in signs)


def _labels(card: Element, links: list[Element]) -> list[Claim]:
    """What a card's link and its picture are called for those who cannot see them."""
    places = [(link, name) for link in links[:3] for name in ("title", "aria-label")]
    places += [(image, "alt") for image in card.select("img[alt]")[:2]]
    texts = ((element, name, tidy(element.attr(name) or "")[:MAX_NAME_CHARS]) for element, name in places)
    return [Claim(text, TEXT, element, text, name) for element, name, text in texts if text]


def _first_texts(card: Element) -> list[Element]:
    parents = (node.parent for node in card.descendants if type(node) is Text and len(node.data.strip()) > 2)
    plain = (each for each in parents if isinstance(each, Element) and not each.closest(_NO_NAMES))
    return list(islice(plain, MAX_CANDIDATES))

"""A box of a page that may be one product's card: its shape, its link and its name."""

import re
from collections import Counter, defaultdict
from functools import cached_property
from itertools import islice

from turbohtml import Element

from sitefacts.extraction.product.claims import TEXT, Claim
from sitefacts.extraction.product.heading import MAX_NAME_CHARS
from sitefacts.html.page import Page
from sitefacts.html.text import text_prefix
from sitefacts.lists.cards.keys import is_on_site, item_url, leads_elsewhere
from sitefacts.lists.cards.names import BESIDE_THE_NAME, HEADINGS, MAX_CANDIDATES, TITLES, find_name, is_name

MAX_ELEMENTS = 250  # whose classes make a box's shape
MAX_CLASSES = 3  # of an element; later ones tend to be of its state
MAX_LINKS = 30
LINK_TEXT_CHARS = 40
ELSEWHERE_WEIGHT = -3.0  # of a link to a brand or a category
# How much of their shapes two boxes share.
ALIKE = 0.5
SAME_TEMPLATE = 0.7

Shape = frozenset[str]

_PICTURES = "img, picture, [style*=background-image], [data-bg], [data-bgset]"
_LINK_ATTRIBUTES = ("href", "data-href", "data-url", "data-product-url")
_LINKS = ", ".join(["a[href]", *(f"[{name}]" for name in _LINK_ATTRIBUTES[1:])])
_ACTION = re.compile(
    r"""add[-_]?to[-_]?(?:cart|basket|wish) | quick[-_]?view | action=(?:add|buy)
    | [/=](?:cart|basket|wish-?list|compare|product_compare|login|account)(?![\w-])
    | \.(?:jpe?g|png|webp|gif|pdf)(?:\?|\Z)""",
    re.IGNORECASE | re.VERBOSE,
)
_DIGITS = re.compile(r"\d+")


class Box:
    def __init__(self, page: Page, element: Element) -> None:
        self.page = page
        self.element = element

    @cached_property
    def shape(self) -> Shape:
        """The tags and classes within it, which the cards of one template share."""
        inner = (node for node in self.element.descendants if type(node) is Element)
        elements = (self.element, *islice(inner, MAX_ELEMENTS))
        kinds = {(each.tag, each.attr("class")) for each in elements if each.tag not in ("path", "source")}
        return frozenset(
            f"{tag}.{name}"
            for tag, names in kinds
            for name in _DIGITS.sub("", names or "").lower().split()[:MAX_CLASSES] or [""]
        )

    @cached_property
    def has_picture(self) -> bool:
        return self.element.select_one(_PICTURES) is not None

    @cached_property
    def has_title(self) -> bool:
        titles = self.element.select(TITLES)[:MAX_CANDIDATES]
        return any(is_name(each, text_prefix(each, MAX_NAME_CHARS)) for each in titles)

    @property
    def has_link(self) -> bool:
        return self.element.matches("a[href], :has(a[href])")

    @property
    def has_price_element(self) -> bool:
        return any("price" in part for part in self.shape)

    @property
    def is_called_product(self) -> bool:
        return any("product" in part for part in self.shape)

    def is_shorter(self, chars: int) -> bool:
        is_short = len(text_prefix(self.element, chars)) < chars  # with its scripts, which is quicker to tell
        return is_short or len(self.page.text_of(self.element, chars)) < chars

    @cached_property
    def links(self) -> dict[str, list[Element]]:
        """The pages that it leads to, the likeliest to be its product's first."""
        links: dict[str, list[Element]] = defaultdict(list)
        own = [self.element] if self.element.matches(_LINKS) else []
        for link in own + self.element.select(_LINKS)[:MAX_LINKS]:
            href = link.attr(_link_attribute(link)) or "#"
            if href[0] != "#" and not _ACTION.search(href) and (url := item_url(self.page, href)):
                links[url].append(link)
        if len(links) < 2:
            return dict(links)
        ranked = sorted(
            links, key=lambda url: (is_on_site(self.page, url), _weight(url, links[url])), reverse=True
        )
        return {url: links[url] for url in ranked}

    @property
    def url(self) -> str | None:
        return next(iter(self.links), None)

    @property
    def own_links(self) -> list[Element]:
        """Those that lead to its product."""
        return next(iter(self.links.values()), [])

    @cached_property
    def name(self) -> Claim | None:
        return find_name(self.page, self.element, self.url, self.own_links)

    def put_last(self, urls: set[str]) -> None:
        """Take these for the least likely of its links."""
        if self.url in urls:
            self.links = dict(sorted(self.links.items(), key=lambda link: link[0] in urls))
            vars(self).pop("name", None)

    def link_claim(self) -> Claim | None:
        for link in self.own_links[:1]:
            attribute = _link_attribute(link)
            return Claim(self.url, TEXT, link, (link.attr(attribute) or "").strip(), attribute)
        return None


def overlap(first: Shape, second: Shape) -> float:
    """From 0 to 1: how much of two shapes is the same."""
    return 2 * len(first & second) / (len(first) + len(second))


def shared_shape(boxes: list[Box]) -> Shape:
    """What most of the boxes have."""
    counts = Counter(part for box in boxes for part in box.shape)
    return frozenset(part for part, count in counts.items() if 2 * count > len(boxes)) or boxes[0].shape


def _link_attribute(link: Element) -> str:
    return next((name for name in _LINK_ATTRIBUTES if link.attr(name)), "href")


def _weight(url: str, links: list[Element]) -> float:
    """How much speaks for these being the links to a card's product."""
    weight = ELSEWHERE_WEIGHT if leads_elsewhere(url) else 0.0
    for link in (each for each in links if each.tag == "a"):
        near = [link, *([link.parent] if isinstance(link.parent, Element) else [])]
        is_beside = any(BESIDE_THE_NAME.search(each.attr("class") or "") for each in near)
        signs = [
            (1, True),
            (3, any(each.matches(TITLES) for each in near) or link.select_one(TITLES) is not None),
            (2, link.select_one(_PICTURES) is not None),
            (1, len(text_prefix(link, LINK_TEXT_CHARS)) / LINK_TEXT_CHARS),
            (-2.5, is_beside and not link.select_one(HEADINGS)),
        ]
        weight += sum(points * strength for points, strength in signs)
    return weight

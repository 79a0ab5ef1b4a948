"""The address of the product's own page, and that of its main image."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from urllib.parse import urlsplit

from msgspec.structs import replace
from turbohtml import Element

from sitefacts.domain.urls import MAX_URL_LENGTH
from sitefacts.extraction.product.cards import is_elsewhere
from sitefacts.extraction.product.claims import Claim, Declared, Draft
from sitefacts.extraction.product.region import Region
from sitefacts.extraction.product.values import read_text
from sitefacts.extraction.product.variants import ChosenOffers
from sitefacts.html.page import Page
from sitefacts.values.lexicon import likeness

MAX_IMAGES = 40  # that are looked through for one that bears the product's name
ALIKE = 0.75

_WEB_ADDRESS = re.compile(r"https?://[^/?#:@]+(?::\d+)?(?:[/?#]|\Z)")
_STAND_IN = re.compile(
    r"(?:logo|placeholder|spacer|no[-_]?(?:image|photo|picture|selection)|nopic|kein[-_]?bild|coming[-_]?soon)\Z"
)
_SOURCES = ("data-src", "src")  # an image that loads lazily has a stand-in for its src


def fill_addresses(draft: Draft, region: Region, products: list[Declared], choice: ChosenOffers) -> None:
    """A variant's own are taken only where the record is of that one variant."""
    page = region.page

    def declared(field: str) -> list[Claim]:
        return [each.claims[field] for each in products if field in each.claims]

    def of_variant(field: str) -> list[Claim]:
        claims = choice.claims(field) if choice.others else []
        return claims if len({claim.value for claim in claims}) == 1 else []

    urls = chain(of_variant("url"), _link(page, "canonical"), declared("url"), _tag(page, "og:url"))
    draft.fill("url", next(([each] for each in _absolute(page, urls) if _may_be_own(page, each.value)), []))
    tags = _tag(page, "og:image"), _link(page, "image_src")
    images = chain(of_variant("image"), declared("image"), *tags, _shown(region, draft.value("name") or ""))
    draft.fill("image", next(([each] for each in _absolute(page, images) if is_picture(each.value)), []))


def _absolute(page: Page, claims: Iterable[Claim]) -> Iterator[Claim]:
    for claim in claims:
        url = (page.resolve(claim.value) or "").replace(" ", "%20")
        is_web = _WEB_ADDRESS.match(url) and len(url) <= MAX_URL_LENGTH and url.isprintable()
        if is_web and read_text(claim.value):
            yield replace(claim, value=url)


def _may_be_own(page: Page, url: str) -> bool:
    """Some themes give the home page as every page's address."""
    stated, fetched = urlsplit(url), urlsplit(page.url)
    return bool(stated.path.strip("/") or stated.query or not (fetched.path.strip("/") or fetched.query))


def is_picture(url: str) -> bool:
    """Whether an image is more than the shop's logo or a stand-in. A "logo-tee.jpg" is the product's."""
    name = urlsplit(url).path.rpartition("/")[2].lower()
    stem = name.rpartition(".")[0] or name
    return bool(name) and not _STAND_IN.search(stem.rstrip("0123456789-_@x"))


def _link(page: Page, relation: str) -> Iterator[Claim]:
    for link in page.document.select("link"):
        if (link.attr("rel") or "").lower() == relation:
            yield from _attribute(link, "href")


def _tag(page: Page, name: str) -> Iterator[Claim]:
    if (content := page.opengraph.get(name)) and page.document.root:
        yield Claim(content, "opengraph", page.document.root, content, name)


def _shown(region: Region, name: str) -> Iterator[Claim]:
    """The images round the heading that bear the product's name."""
    for image in region.container.select("img")[:MAX_IMAGES]:
        if likeness(image.attr("alt") or "", name) < ALIKE or not region.page.visibility.shows(image):
            continue
        if not any(map(is_elsewhere, region.branch(image))) and not region.is_about_another(image):
            yield from (claim for source in _SOURCES for claim in _attribute(image, source))


def _attribute(element: Element, name: str) -> Iterator[Claim]:
    if written := (element.attr(name) or "").strip():
        yield Claim(written, "state", element, written, name)

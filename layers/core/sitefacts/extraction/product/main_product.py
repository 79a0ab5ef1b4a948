"""Which of the declared products a page is about."""

from urllib.parse import urlsplit

from sitefacts.extraction.product.cards import is_elsewhere
from sitefacts.extraction.product.claims import Declared
from sitefacts.extraction.product.region import Region
from sitefacts.html.page import Page
from sitefacts.values.lexicon import likeness


def main_products(region: Region, products: list[Declared], names: list[str]) -> list[Declared]:
    """The declarations of the page's own product. `names` are its heading and then its titles."""
    page = region.page
    own = [each for each in products if not _stands_apart(each, region)]
    fits = {each: _fit(page, each, names) for each in own if each.name and each.method != "opengraph"}
    top = max(fits.values(), default=0)
    is_alone = len({each.name for each in fits}) == 1

    def least_fit(product: Declared) -> float:
        """A page's only markup may name its product in other words. Lists and scripts name any product."""
        return 0 if is_alone and not product.listed and product.method != "state" else 0.5

    best = [each for each, fit in fits.items() if fit == top > least_fit(each)]
    addresses = {_address(page, each.url) for each in best}
    if top < 1 and len(addresses) > 1:
        best = []  # the tiles of a listing all share a word with its heading

    for each in best:
        each.is_alike = top > 0.3

    def restates_best(product: Declared) -> bool:
        same_address = bool(product.url) and _address(page, product.url) in addresses
        return bool(best) and fits[product] > 0.6 and (same_address or product.method != best[0].method)

    return [each for each in own if each in best or each not in fits or restates_best(each)]


def _stands_apart(product: Declared, region: Region) -> bool:
    """Whether microdata or a form sits in a card or a carousel."""
    if product.element.tag in ("script", "html"):
        return False
    return any(map(is_elsewhere, region.branch(product.element))) or region.is_about_another(product.element)


def _fit(page: Page, product: Declared, names: list[str]) -> float:
    """How well a product's name and address match the page's. Nought or less rules it out."""
    weighed = (likeness(product.name, name) * (0.95 if at else 1) for at, name in enumerate(names))
    fit = max(weighed, default=0.6)
    if not product.url:
        return fit or 0.1
    if _address(page, product.url) in (
        _address(page, page.url),
        _address(page, page.canonical_url or page.url),
    ):
        return fit + 0.6
    return fit - 0.1 if fit >= 0.9 else 0


def _address(page: Page, url: str) -> str:
    """The last part of a link's path, which stays the same across a shop's collections and languages."""
    return urlsplit(page.resolve(url) or "").path.rstrip("/").rpartition("/")[2].lower()

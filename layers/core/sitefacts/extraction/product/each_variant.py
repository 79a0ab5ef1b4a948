"""A product's offers, sorted into its variants."""

from collections import Counter, defaultdict

from sitefacts.extraction.product.claims import Offer
from sitefacts.extraction.product.options import Options
from sitefacts.extraction.product.variants import ChosenOffers
from sitefacts.extraction.product.visible_prices import VisiblePrices


def each_variant(choice: ChosenOffers, options: Options, visible: VisiblePrices) -> list[ChosenOffers]:
    """The offers of each variant, or nothing for a product that has only one.

    `choice` is what the page itself opens with. The source that lists the most variants names them.
    """
    offers = [*choice.offers, *choice.others]
    by_method: dict[str, list[Offer]] = defaultdict(list)
    for offer in offers:
        by_method[offer.method].append(offer)
    fullest = max(map(_grouped, by_method.values()), key=_fullness, default=[])
    if len(fullest) < 2:
        return _priced_options(options, visible)
    restated = _by_code([offer for offer in offers if offer.method != fullest[0][0].method])
    shown = set(choice.offers) if choice.is_named and choice.is_shown else set()
    one_of_each_price = list({offer.value("price"): offer for offer in offers}.values())
    variants = []
    for own in fullest:
        same = (other for offer in own for code in sorted(offer.codes) for other in restated.get(code, []))
        chosen = list(dict.fromkeys([*own, *same]))
        others = [offer for offer in one_of_each_price if offer not in chosen] or [Offer()]
        variants.append(ChosenOffers(chosen, others, is_named=True, is_shown=not shown.isdisjoint(own)))
    return variants


def _grouped(offers: list[Offer]) -> list[list[Offer]]:
    """Offers with the same numbers and name are of one variant, as those of several sellers are."""
    groups: dict[object, list[Offer]] = defaultdict(list)
    for offer in offers:
        if any(identity := (offer.value("sku"), offer.value("gtin"), offer.value("variant"))):
            groups[identity].append(offer)
    return list(groups.values())


def _fullness(variants: list[list[Offer]]) -> tuple[int, int]:
    return len(variants), sum("variant" in offers[0].claims for offers in variants)


def _by_code(offers: list[Offer]) -> dict[str, list[Offer]]:
    """The offers under each code that, within its source, names only one."""
    uses = Counter((offer.method, code) for offer in offers for code in offer.codes)
    found: dict[str, list[Offer]] = defaultdict(list)
    for offer in offers:
        for code in offer.codes:
            if uses[offer.method, code] == 1:
                found[code].append(offer)
    return found


def _priced_options(options: Options, visible: VisiblePrices) -> list[ChosenOffers]:
    """Where no markup lists variants, the entries of the form's one priced menu stand for them."""
    priced = [offer for offer in options.offers if "price" in offer.claims]
    menus = {offer.claims["variant"].element.closest("select, fieldset") for offer in priced}
    shown = visible.span.start if visible.span else visible.best
    has_shown_price = shown is None or shown.value in {offer.value("price") for offer in priced}
    if len(priced) < 2 or len(menus) > 1 or not has_shown_price:
        return []  # such a menu is of carriers or of extras
    return [
        ChosenOffers([offer], [each for each in priced if each is not offer], is_named=True, is_shown=False)
        for offer in priced
    ]

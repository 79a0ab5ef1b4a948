"""Which offers a record is about: the pinned variant, the one in the URL, or the one that is selected."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from urllib.parse import parse_qsl, urlsplit

from sitefacts.domain.urls import canonical_url
from sitefacts.extraction.product.claims import Claim, Declared, Offer
from sitefacts.extraction.product.options import Options
from sitefacts.values.lexicon import words_of

_VARIANT_PARAMETERS = {"variant", "variant_id", "variantid", "variation_id", "variationid", "sku", "skuid"}
_NAME_PARTS = re.compile(r"/| [-–|] |, ")


@dataclass
class ChosenOffers:
    offers: list[Offer]
    others: list[Offer] = field(default_factory=list)  # the variants that were not chosen
    is_named: bool = False  # by a pin, the URL or the form
    is_shown: bool = True  # whether the visible price and stock are known to be these offers'
    is_pending: bool = False  # whether prices span a range, and the form has yet to be filled in
    missing: str | None = None  # what was asked for, if no offer is that

    def claims(self, name: str, at_price: Decimal | None = None) -> list[Claim]:
        offers = (offer for offer in self.offers if at_price is None or offer.value("price") == at_price)
        return [offer.claims[name] for offer in offers if name in offer.claims]

    def all_state(self, name: str) -> bool:
        """Whether each source that states a field does so for all of its offers."""
        methods = {claim.method for claim in self.claims(name)}
        return all(name in offer.claims for offer in self.offers if offer.method in methods)

    def currencies_of(self, price: Claim) -> tuple[str, ...]:
        """The currency that a price was declared in, if it was."""
        return self._currencies.get(id(price), ())

    def has_several_prices(self) -> bool:
        """Whether one source lists several prices in one currency, as against sources that disagree."""
        prices = {(claim.method, self.currencies_of(claim), claim.value) for claim in self.claims("price")}
        in_one_currency = len({currency for _, currency, _ in prices if currency}) <= 1
        return in_one_currency and len(prices) > len({method for method, _, _ in prices})

    @cached_property
    def _currencies(self) -> dict[int, tuple[str, ...]]:
        priced = (offer for offer in self.offers if "price" in offer.claims and "currency" in offer.claims)
        return {id(offer.claims["price"]): (offer.value("currency"),) for offer in priced}


def choose(
    url: str, products: list[Declared], options: Options, sku: str | None, variant: str | None
) -> ChosenOffers:
    offers = _offers(products)
    asked = {} if sku or variant else _parameters(url)
    named = _pinned(offers, products, sku, variant) if sku or variant else _named_by_url(offers, asked)
    if named:
        return _narrow(offers, named, options)
    in_url = next(
        (value for key, value in asked.items() if key in _VARIANT_PARAMETERS and key != "sku"), None
    )
    if not sku and (wanted := variant or in_url) and not _lists_variants(offers):
        return _choose_option(offers, options, wanted, is_pin=bool(variant))
    if sku or variant:
        return ChosenOffers(offers, missing=" ".join(filter(None, (sku, variant))))
    if missing := _missing_from_url(offers, asked):
        return ChosenOffers(offers, missing=missing)
    return _choose_by_page(url, offers, options)


def _choose_by_page(url: str, offers: list[Offer], options: Options) -> ChosenOffers:
    """The variant that the page's form selects, or whose own address the page has."""
    if not _lists_variants(offers):
        return ChosenOffers(
            offers, is_pending=any("price_high" in o.claims for o in offers) and options.awaits_choice()
        )
    if "#" in url and (named := [offer for offer in offers if offer.url == url]):
        return _narrow(offers, named, options)
    if selected := _selected(offers, options):
        return _narrow(offers, selected, options)
    addresses = [offer.url.partition("?")[0] for offer in offers if offer.url]
    here = [offer for offer in offers if offer.url == url.partition("?")[0]]
    if len(here) == 1 and len(set(addresses)) == len(addresses) > 1:
        return replace(_narrow(offers, here, options), is_shown=True)
    return ChosenOffers(offers)


def _offers(products: list[Declared]) -> list[Offer]:
    """The offers of new goods, or of used ones where there are no others."""
    for product in products:
        if len(product.offers) == 1:
            numbers = {
                name: claim for name, claim in product.claims.items() if name in ("sku", "gtin", "mpn")
            }
            product.offers[0].claims = numbers | product.offers[0].claims
            product.offers[0].url = product.offers[0].url or product.url
    offers = [offer for product in products for offer in product.offers]
    for offer in offers:
        offer.codes = _codes(offer)
    new = [offer for offer in offers if not offer.used]
    return new if any("price" in offer.claims and offer.method != "opengraph" for offer in new) else offers


def _lists_variants(offers: list[Offer]) -> bool:
    kinds = {(offer.method, offer.codes, offer.value("variant")) for offer in offers}
    return len(kinds) > len({method for method, _, _ in kinds})


def _narrow(offers: list[Offer], named: list[Offer], options: Options) -> ChosenOffers:
    """The named offers, and what other sources say of the same variant."""
    if not _lists_variants(offers):
        return ChosenOffers(offers, is_named=True)
    uses = Counter((offer.method, code) for offer in offers for code in offer.codes)
    codes = {code for offer in named for code in offer.codes if uses[offer.method, code] == 1}
    methods = {offer.method for offer in named}
    kept = set(named) | {o for o in offers if o.method not in methods and not codes.isdisjoint(o.codes)}
    chosen, others = [o for o in offers if o in kept], [o for o in offers if o not in kept]
    return ChosenOffers(
        chosen, others, is_named=True, is_shown=not kept.isdisjoint(_selected(offers, options))
    )


def _selected(offers: list[Offer], options: Options) -> list[Offer]:
    """The offers of the one variant that the product's form would submit."""
    for values in options.selected_values[:30]:
        selected = [offer for offer in offers if not offer.codes.isdisjoint(values)]
        if selected and len(selected) == len({offer.method for offer in selected}):
            return selected
    return []


def _choose_option(offers: list[Offer], options: Options, wanted: str, *, is_pin: bool) -> ChosenOffers:
    """Where no markup lists variants, the entries of the product's form stand for them."""
    found = _named(options.offers, wanted, "")
    if not found:
        return ChosenOffers(offers, missing=wanted if is_pin else None)
    if options.is_selected(found[0]):
        return ChosenOffers([*offers, Offer({"variant": found[0].claims["variant"]})], is_named=True)
    if "price" not in found[0].claims:
        return ChosenOffers(offers, missing=wanted)
    others = [offer for offer in options.offers if offer is not found[0]]
    return ChosenOffers(found[:1], others + offers, is_named=True, is_shown=False)


def _pinned(
    offers: list[Offer], products: list[Declared], sku: str | None, variant: str | None
) -> list[Offer]:
    if sku:
        numbers = ("sku", "gtin", "mpn")
        offers = [
            o for o in offers if any((o.value(name) or "").lower() == sku.strip().lower() for name in numbers)
        ]
    if not variant or (sku and not any("variant" in offer.claims for offer in offers)):
        return offers
    return _named(offers, variant, next((product.name for product in products if product.name), ""))


def _named(offers: list[Offer], variant: str, product_name: str) -> list[Offer]:
    """The offers with this id or name. "M" names "Wool Sock - M", and "Blue" each of the blue sizes."""
    wanted, common = words_of(variant), set(words_of(product_name))

    def has_name(offer: Offer) -> bool:
        name = set(words_of(offer.value("variant") or ""))
        return set(wanted) in (name, name - common, set(words_of(" ".join(offer.options.values()))))

    def has_part(offer: Offer) -> bool:
        parts = [*_NAME_PARTS.split(offer.value("variant") or ""), *offer.options.values()]
        return any(words_of(part) == wanted for part in parts)

    tests: list[Callable[[Offer], bool]] = [
        has_name,
        lambda o: variant.strip().lower() in o.codes,
        has_part,
    ]
    return next((found for test in tests if wanted and (found := list(filter(test, offers)))), [])


def _named_by_url(offers: list[Offer], asked: dict[str, str]) -> list[Offer]:
    """The offers that the URL's parameters name best, if they tell any apart."""

    def matches(offer: Offer) -> int:
        own = _own_parameters(offer)
        if any(asked.get(key, value) != value for key, value in own.items()):
            return 0
        telling = {value for key, value in asked.items() if key in _VARIANT_PARAMETERS or len(value) > 3}
        return len(own.keys() & asked.keys()) + len(telling & offer.codes)

    scores = [matches(offer) for offer in offers] if asked else []
    top = max(scores, default=0)
    named = [offer for offer, score in zip(offers, scores, strict=False) if score == top > 0]
    return named if len(named) < len(offers) or not _lists_variants(offers) else []


def _missing_from_url(offers: list[Offer], asked: dict[str, str]) -> str | None:
    """A parameter of the URL by which the offers differ, and whose value none of them has."""
    own = [_own_parameters(offer) for offer in offers] if asked else []
    for key, value in asked.items():
        known = {parameters[key] for parameters in own if key in parameters}
        if key in _VARIANT_PARAMETERS and not known:
            known = {
                (offer.value("sku") or "" if key == "sku" else offer.key).lower() for offer in offers
            } - {""}
        if len(known) > 1 and value not in known:
            return f"{key}={value}"
    return None


def _codes(offer: Offer) -> frozenset[str]:
    in_url = (value for key, value in _parameters(offer.url).items() if key in _VARIANT_PARAMETERS)
    return frozenset(code.lower() for code in (offer.key, offer.value("sku"), *in_url) if code)


def _own_parameters(offer: Offer) -> dict[str, str]:
    return _parameters(offer.url) | {
        key.lower(): value.lower() for key, value in offer.options.items() if value
    }


def _parameters(url: str) -> dict[str, str]:
    try:
        return dict(parse_qsl(urlsplit(canonical_url(url)).query.lower())) if "?" in url else {}
    except ValueError:
        return {}

"""What a page states about a product, each statement with its place on the page."""

from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from typing import Any

from msgspec import Struct
from turbohtml import Element

from sitefacts.domain.verdicts import Candidate, Doubt, Evidence
from sitefacts.extraction.results import Finding
from sitefacts.values.money import format_amount

TEXT = "text"
MAX_CANDIDATES = 8

Locate = Callable[[Element], str]


class Claim(Struct, frozen=True):
    """One value, as one source states it."""

    value: Any
    method: str
    element: Element
    quote: str
    path: str = ""  # within the element's data
    alternative: Decimal | None = None  # the other reading of an amount such as 1.299
    role: str | None = None
    is_readable: bool = True  # unlike "$3Q", whose size is unknown

    @property
    def json_value(self) -> Any:
        return format_amount(self.value) if isinstance(self.value, Decimal) else self.value

    @property
    def readings(self) -> tuple[Any, ...]:
        return (self.value,) if self.alternative is None else (self.value, self.alternative)

    def evidence(self, locate: Locate) -> Evidence:
        locator = f"{locate(self.element)} @ {self.path}" if self.path else locate(self.element)
        return Evidence(method=self.method, locator=locator, quote=self.quote)


@dataclass(slots=True, eq=False)
class Offer:
    """One way to buy a product: a variant, or the product itself. Claims are keyed by the record's fields."""

    claims: dict[str, Claim] = field(default_factory=dict)
    url: str = ""
    key: str = ""  # the shop's own id for the variant
    options: dict[str, str] = field(default_factory=dict)
    used: bool = False
    codes: frozenset[str] = frozenset()  # every id that it can be asked for by
    tiers: list[tuple[int, Claim]] = field(
        default_factory=list
    )  # each least quantity and its price, ascending

    @property
    def method(self) -> str:
        return next((claim.method for claim in self.claims.values()), "")

    def value(self, name: str) -> Any:
        return claim.value if (claim := self.claims.get(name)) else None


@dataclass(slots=True, eq=False)
class Declared:
    """A product as one block of markup or state declares it."""

    method: str
    element: Element
    claims: dict[str, Claim] = field(default_factory=dict)
    offers: list[Offer] = field(default_factory=list)
    url: str = ""
    is_alike: bool = True  # whether its name or address matches the page's
    listed: bool = False  # as an entry of a list, or as the subject of a review

    @property
    def has_price(self) -> bool:
        return any("price" in offer.claims for offer in self.offers)

    @property
    def name(self) -> str:
        return claim.value if (claim := self.claims.get("name")) else ""


@dataclass(slots=True)
class Draft:
    """The fields filled so far, each with the claims that agree on it, and what remains in doubt.

    Claims become findings only at the end, because a locator is costly to write.
    """

    fields: dict[str, list[Claim]] = field(default_factory=dict)
    doubts: list[Doubt] = field(default_factory=list)
    tiers: list[tuple[int, Claim, str | None]] = field(default_factory=list)  # quantity, price and tax
    _held: dict[str, tuple[Doubt, list[Claim]]] = field(default_factory=dict)

    def value(self, name: str) -> Any:
        return claims[0].value if (claims := self.fields.get(name)) else None

    def fill(self, name: str, claims: list[Claim]) -> None:
        """Take the first claim's value. Only claims of that same value become its evidence."""
        if claims:
            self.fields[name] = [claim for claim in claims if claim.value == claims[0].value]

    def dispute(self, name: str, rivals: list[Claim], detail: str, trusted: str | None) -> None:
        """Hold a disagreement for review, unless the trusted method states exactly one value."""
        believed = [claim for claim in rivals if claim.method == trusted]
        if len({claim.value for claim in believed}) == 1 and believed[0].alternative is None:
            self.fill(name, believed + rivals)
        else:
            self.hold(name, rivals, Doubt("evidence_mismatch", detail))

    def hold(self, name: str, rivals: list[Claim], doubt: Doubt) -> None:
        """Leave a field to a person, with the values to choose from, best first."""
        self.fill(name, rivals)
        self.doubts.append(doubt)
        if rivals:
            self._held[name] = doubt, rivals

    def findings(self) -> dict[str, Finding]:
        locate_once = cache(Element.css_path)
        findings = {
            name: Finding(claims[0].json_value, _evidence(claims, locate_once))
            for name, claims in self.fields.items()
        }
        for name, (doubt, rivals) in self._held.items():
            findings[name].doubts, findings[name].rivals = [doubt], _candidates(rivals, locate_once)
        if self.tiers:
            steps = [
                {"quantity": least, "price": each.json_value, "tax": tax} for least, each, tax in self.tiers
            ]
            findings["tiers"] = Finding(steps, [each.evidence(locate_once) for _, each, _ in self.tiers])
        return findings


def _candidates(rivals: list[Claim], locate: Locate) -> list[Candidate]:
    by_value: dict[Any, list[Claim]] = {}
    for claim in rivals:
        by_value.setdefault(claim.value, []).append(claim)
    return [
        Candidate(value=claims[0].json_value, evidence=_evidence(claims, locate), role=claims[0].role)
        for claims in list(by_value.values())[:MAX_CANDIDATES]
    ]


def _evidence(claims: list[Claim], locate: Locate) -> list[Evidence]:
    """One piece of evidence for each method."""
    first: dict[str, Claim] = {}
    for claim in claims:
        first.setdefault(claim.method, claim)
    return [claim.evidence(locate) for claim in first.values()]

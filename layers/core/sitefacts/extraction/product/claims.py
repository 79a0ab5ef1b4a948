"""What a page states about a product, each statement with its place on the page."""

from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

from turbohtml import Element

from sitefacts.domain.verdicts import Candidate, Evidence
from sitefacts.values.money import format_amount

TEXT = "text"

Locate = Callable[[Element], str]


class Claim(NamedTuple):
    """One value, as one source states it."""

    value: Any
    method: str
    element: Element
    quote: str
    path: str = ""  # within the element's data
    alternative: Decimal | None = None  # the other reading of an amount such as 1.299
    role: str | None = None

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


class Doubt(NamedTuple):
    """Why a field needs a person, and the values to choose from, best first."""

    reason: str
    detail: str
    field: str
    rivals: list[Claim]

    def candidates(self, locate: Locate) -> list[Candidate]:
        by_value: dict[Any, list[Claim]] = {}
        for claim in self.rivals:
            by_value.setdefault(claim.value, []).append(claim)
        return [
            Candidate(value=claims[0].json_value, evidence=evidence_of(claims, locate), role=claims[0].role)
            for claims in list(by_value.values())[:8]
        ]


@dataclass(slots=True)
class Findings:
    """The fields settled so far, each with the claims that agree on it, and what remains in doubt."""

    fields: dict[str, list[Claim]] = field(default_factory=dict)
    doubts: list[Doubt] = field(default_factory=list)

    def value(self, name: str) -> Any:
        return claims[0].value if (claims := self.fields.get(name)) else None

    def settle(self, name: str, claims: list[Claim]) -> None:
        """Take the first claim's value. Only claims of that same value become its evidence."""
        if claims:
            self.fields[name] = [claim for claim in claims if claim.value == claims[0].value]

    def dispute(self, doubt: Doubt, trusted: str | None) -> None:
        """Hold a disagreement for review, unless the trusted method states exactly one value."""
        believed = [claim for claim in doubt.rivals if claim.method == trusted]
        if len({claim.value for claim in believed}) == 1 and believed[0].alternative is None:
            self.settle(doubt.field, believed + doubt.rivals)
        else:
            self.hold(doubt)

    def hold(self, doubt: Doubt) -> None:
        self.settle(doubt.field, doubt.rivals)
        self.doubts.append(doubt)


def evidence_of(claims: list[Claim], locate: Locate) -> list[Evidence]:
    """One piece of evidence for each method."""
    first: dict[str, Claim] = {}
    for claim in claims:
        first.setdefault(claim.method, claim)
    return [claim.evidence(locate) for claim in first.values()]

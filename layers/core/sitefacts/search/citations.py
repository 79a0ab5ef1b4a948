"""Hits, and the check that a claim's quote is in the hit that it cites.

The check finds a quote, and the claim's values in it. It cannot tell whether the quote supports the claim.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Literal

from sitefacts.documents.markdown import plain_text
from sitefacts.domain.verdicts import Frozen
from sitefacts.search.claim_values import has_values_of

_TYPOGRAPHY = str.maketrans("‘’“”‐‑–−", "''\"\"----")
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
# A word runs on through inner marks, so 89 is not in 89.50, V-22 in V-22-B, "can" in "can't", nor 5 in -5.
_TOKEN = re.compile(
    rf"(?:(?<![\w.-])[-.](?=\d))?[^\W{_UNSPACED}]+"
    rf"(?:(?:[-'⁄]|\^-?|[⁺⁻]|(?<=\d)[.,:/](?=\d))[^\W{_UNSPACED}]+)*|\S"
)


class Cited(Frozen):
    """Where a passage is from."""

    chunk_id: str
    source_id: str
    url: str  # opens the source; a PDF at the passage's page
    title: str
    heading: str  # the headings above the passage, outermost first, joined by " > "
    page: int | None
    retrieved_at: str
    stale: bool  # the source has since failed, or has changed and is yet to be indexed


class Hit(Cited):
    text: str
    start: int  # offsets in the document's Markdown
    end: int
    score: float  # orders the hits of one query


class CitedClaim(Cited):
    text: str
    quote: str
    check: Literal["quote found"] = "quote found"


class DroppedClaim(Frozen):
    text: str
    chunk_id: str
    quote: str
    reason: Literal["malformed_claim", "chunk_not_retrieved", "quote_not_found", "value_not_in_quote"]


class CheckedClaims(Frozen):
    claims: list[CitedClaim]
    dropped: list[DroppedClaim]


def check_citations(claims: Iterable[Mapping[str, object]], hits: Iterable[Hit]) -> CheckedClaims:
    """Keep each claim whose `chunk_id` is one of the hits and whose `quote` is in that hit, as whole words.

    The quote must also have each number, date and code of the claim's `text`.
    A claim is a mapping with `text`, `chunk_id` and `quote`. Give only the hits retrieved for this caller.
    """
    by_id = {hit.chunk_id: hit for hit in hits}
    checked = [_check(claim if isinstance(claim, Mapping) else {}, by_id) for claim in claims]
    return CheckedClaims(
        claims=[claim for claim in checked if isinstance(claim, CitedClaim)],
        dropped=[claim for claim in checked if isinstance(claim, DroppedClaim)],
    )


def cited_claim(text: str, quote: str, hit: Hit) -> CitedClaim:
    return CitedClaim(text=text, quote=quote, **hit.model_dump(include=set(Cited.model_fields)))


def quote_found(quote: str, passage: str) -> bool:
    """Spacing, the style of quotation marks and dashes, and Markdown's marks may differ. Words may not."""
    if not re.search(r"[^\W_]", plain_text(quote)):
        return False
    return any(_tokens(read(quote)) in _tokens(read(passage)) for read in (str, plain_text))


def _check(claim: Mapping[str, object], hits: Mapping[str, Hit]) -> CitedClaim | DroppedClaim:
    given = (claim.get(name) for name in ("text", "chunk_id", "quote"))
    text, chunk_id, quote = (value.strip() if isinstance(value, str) else "" for value in given)
    if not (text and chunk_id and quote):
        return DroppedClaim(text=text, chunk_id=chunk_id, quote=quote, reason="malformed_claim")
    if chunk_id not in hits:
        return DroppedClaim(text=text, chunk_id=chunk_id, quote=quote, reason="chunk_not_retrieved")
    if not quote_found(quote, hits[chunk_id].text):
        return DroppedClaim(text=text, chunk_id=chunk_id, quote=quote, reason="quote_not_found")
    if not has_values_of(text, quote):
        return DroppedClaim(text=text, chunk_id=chunk_id, quote=quote, reason="value_not_in_quote")
    return cited_claim(text, quote, hits[chunk_id])


def _tokens(text: str) -> str:
    return f" {' '.join(_TOKEN.findall(unicodedata.normalize('NFC', text).translate(_TYPOGRAPHY)))} "

"""What the titles, section headings and footnotes of a list say of its prices: currency, tax, quantity."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from sitefacts.lists.tables.headings import (
    CENTS,
    currencies_of,
    meaning_of,
    names_price,
    pieces_in,
    sign_in,
    tax_in,
)
from sitefacts.lists.tables.rows import Note
from sitefacts.values.scales import scale_in_label

MAX_NOTE_CHARS = 400

_CLAUSE_END = re.compile(r"[.;!] (?=[A-ZÀ-Ý][a-zà-ÿ]+ )|\n")
_IN_CENTS = re.compile(r"(?i)\b(?:in|en) (?:euro ?)?(?:cents?|pence|centimes)\b")
_SHORT_NOTE = 4  # words, as in "Currency: EUR" and "excl. VAT"
_NET_OR_GROSS_PRICES = re.compile(
    r"(?i)(?:net|brut|gross)\w*[ -]?(?:pr[eié]|cen)|(?:pr[eié]|\bcen)\w+ (?:\S+ ){0,3}\(?(?:net|brut|gross)"
)


class Said(NamedTuple):
    value: Any
    note: Note


def read_basis(notes: Iterable[Note]) -> dict[str, Said]:
    """The `sign`, `tax`, `per` and `powers` of ten on which the notes agree."""
    found: dict[str, dict[Any, Said]] = {}
    for note in {note.text: note for note in notes}.values():
        for clause in _CLAUSE_END.split(note.text[:MAX_NOTE_CHARS]):
            for name, value in _read_clause(clause).items():
                meaning = currencies_of(value) if name == "sign" else value
                found.setdefault(name, {}).setdefault(meaning, Said(value, note))
    if len(signs := found.get("sign", {})) > 1:  # "$" beside "USD"
        found["sign"] = {codes: said for codes, said in signs.items() if len(codes) == 1}
    return {name: next(iter(said.values())) for name, said in found.items() if len(said) == 1}


def _read_clause(clause: str) -> dict[str, Any]:
    is_on_prices = names_price(clause)
    is_short = len(clause.split()) <= _SHORT_NOTE
    found: dict[str, Any] = {}
    if sign := sign_in(clause):
        rest = clause.replace(sign, " ").strip(" :()[]")
        is_labelled = not rest or meaning_of(rest).field in ("currency", "price")
        if is_on_prices or is_labelled or tax_in(clause)[1] or re.search(r"(?i)\b(?:in|en)$", rest):
            found["sign"] = sign
    if is_on_prices or (is_short and sign) or re.match(r"(?i)\W*(?:all )?(?:amounts|figures|in) ", clause):
        powers = (CENTS,) if _IN_CENTS.search(clause) else scale_in_label(clause)
        if powers != (0,):
            found["powers"] = powers
            found |= {"sign": sign} if sign else {}
    tax, is_sure = tax_in(clause)
    if tax and (
        (is_on_prices or is_short or "sign" in found) if is_sure else _NET_OR_GROSS_PRICES.search(clause)
    ):
        found["tax"] = tax
    if (is_on_prices or is_short or "(" in clause) and (per := _per(clause)):
        found["per"] = per
    return found


def _per(clause: str) -> int | None:
    """Only after a plain word for "per": "Price list 01/27" and "Screws (box of 100)" state no basis."""
    found = re.search(
        r"(?i)\b(?:per|pro|je|par|por|pour|les?|au|za|за) (?:\d[\d.,]* ?\w*|\w+(?: \w+ \d+ ?\w*)?)", clause
    )
    return pieces_in(found[0]) if found else None

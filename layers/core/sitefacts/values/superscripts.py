"""Digits that a page sets above or below the line, spelled so that they do not join the number before."""

import re

from sitefacts.values.money import find_amounts
from sitefacts.values.numbers import RAISED_CENTS

CONTEXT_CHARS = 20  # on either side of raised digits, that tell what they are
NOTE_LETTERS = {"a": "ᵃ", "b": "ᵇ", "c": "ᶜ", "d": "ᵈ"}  # on the line, a b would stand for billions
WHOLE_NUMBER_END = re.compile(r"(?<![\d.,])\d+(?:[.,]\d{3})*[.,]?\Z")

_RAISED = str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")
_LOWERED = str.maketrans("0123456789+-−–", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋")
_DIGITS = re.compile(r"[-−–+]?[0-9]+(?:(?:, ?|[-–])[0-9]+)*")  # an exponent, or the numbers of notes
_NUMBER_END = re.compile(r"\d ?[.,)%€$£]?\Z")
_FRACTIONAL = re.compile(r"[-−–+]?[0-9]+[./][0-9]+")


def spell_raised(before: str, digits: str) -> str:
    """10 and a raised 6 are 10⁶. After a word they cannot be misread, so m2 stays as people type it."""
    if not _NUMBER_END.search(before):
        return digits
    if _DIGITS.fullmatch(digits):
        return digits.translate(_RAISED)
    return f"^{digits}" if _FRACTIONAL.fullmatch(digits) else NOTE_LETTERS.get(digits, digits)


def spell_lowered(before: str, digits: str) -> str:
    """Only a number or a fraction can be misread. H2O stays as people type it."""
    follows_number = before[-1:].isdecimal() or before.endswith(("⁄", "/"))
    return digits.translate(_LOWERED) if follows_number and _DIGITS.fullmatch(digits) else digits


def completes_sum(before: str, digits: str, after: str) -> bool:
    """Whether two raised digits are the cents of a sum of money, by a currency sign on either side."""
    if not re.match(r"\d\d(?![\d,])", digits) or not WHOLE_NUMBER_END.search(before):
        return False
    amounts = find_amounts(f"{before}{RAISED_CENTS}{digits}{after}")
    return any(amount.sign and amount.start < len(before) < amount.end for amount in amounts)


def write_cents(marked: str) -> str:
    """Raised cents, after a decimal point if the page gives them none."""
    return re.sub(rf"([.,]?){RAISED_CENTS}", lambda mark: mark[1] or ".", marked)

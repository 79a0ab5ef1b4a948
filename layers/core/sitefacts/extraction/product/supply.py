"""How many pieces the text says are on hand, and how long it says the wait is."""

import math
import re
from collections.abc import Iterator

from sitefacts.extraction.product.shop_words import STOCK, SUPPLY
from sitefacts.values.lexicon import words_of

_DAYS = {"hours": 1 / 24, "days": 1, "weeks": 7, "months": 30}
_CLAUSE_END = re.compile(r"[.,;!]\s|\s[-–—|•·]\s|[()\[\]，、。（）]")
_INEXACT = re.compile(r"[^\w\s.,:：!'’()（）\[\]✓✔\u0900-\u0e7f–-]|\d\s?[-–]\s?\d")  # "> 10", "5-10", "£10"
_WHOLE_NUMBER = re.compile(r"\d{1,9}|\d{1,3}(?:[.,]\d{3}){1,2}")
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[\s'’](?=\d{3}\b)")
_ON_HAND = {"in_stock", "available", "on_hand"}
_STATES = ("in_stock", "available", "out_of_stock", "backorder", "preorder")
_PART_OF_A_COUNT = {*_ON_HAND, "number", "pieces", "item"}


def read_count(text: str) -> int | None:
    """The number of a statement that says nothing else, such as "Only 3 left" or "In stock: 1,250 pcs"."""
    text = _SPACED_THOUSANDS.sub("", text)
    for clause in dict.fromkeys((text, *_CLAUSE_END.split(text))):
        words = words_of(clause)
        numbers = [word for word in words if word[0].isdecimal()]
        if len(numbers) != 1 or not _WHOLE_NUMBER.fullmatch(numbers[0]) or _INEXACT.search(clause):
            continue
        labels = {label for label, _ in _parts(words)}
        if labels & _ON_HAND and labels <= _PART_OF_A_COUNT:
            return int(re.sub(r"\D", "", numbers[0]))
    return None


def is_label_of_stock(words: list[str]) -> bool:
    return [label for label, _ in _parts(words)] == ["on_hand"]


def read_wait(text: str) -> int | None:
    """The longest wait in days that a lead time's label, or a statement of stock, leads to."""
    clauses = [list(_parts(words_of(clause))) for clause in _CLAUSE_END.split(text)]
    if any(label == "shop_wide" for clause in clauses for label, _ in clause):
        return None
    parts = [part for clause in clauses if all(label != "policy" for label, _ in clause) for part in clause]
    labels = ["", "", *(label for label, _ in parts), ""]
    waits, is_lead_time, is_of_stock = [], False, False
    for at, (label, word) in enumerate(parts, start=2):
        is_lead_time |= label == "wait" or (is_of_stock and label == "delivery")
        is_lead_time |= label == "within" and labels[at - 1] in _STATES  # "back in stock in"
        is_of_stock |= label in _STATES
        unit = labels[at - 1] if labels[at - 2] == "wait" and labels[at - 1] in _DAYS else labels[at + 1]
        if is_lead_time and unit in _DAYS and re.fullmatch(r"\d{1,3}(?:[.,]\d)?", word):
            waits.append(math.ceil(float(word.replace(",", ".")) * _DAYS[unit]))
    return max(waits, default=None)


def _parts(words: list[str]) -> Iterator[tuple[str, str]]:
    """The label and first word of each phrase. A word that is in none has no label."""
    found = sorted(STOCK.find(words) + SUPPLY.find(words), key=lambda phrase: phrase.end)
    longest = {phrase.start: phrase for phrase in found}
    at = 0
    while at < len(words):
        phrase = longest.get(at)
        yield phrase.label if phrase else "number" if words[at][0].isdecimal() else "", words[at]
        at = phrase.end if phrase else at + 1

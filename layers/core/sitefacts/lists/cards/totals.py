"""How many items a page says that its whole list has."""

import re

from turbohtml import Element

from sitefacts.html.linked_data import objects
from sitefacts.html.page import Page
from sitefacts.html.text import VisibleText
from sitefacts.lists.cards.words import COUNTS
from sitefacts.values.lexicon import words_of, words_outside

MAX_LINE_CHARS = 80
MAX_OTHER_WORDS = 4
FEWEST_SHOWN = 6  # below it, "4 of 5" is a rating or a slide

_COUNT = re.compile(r"[0-9]{1,3}(?:[.,][0-9]{3}){1,2}|[0-9]{1,7}")
_NO_COUNTS = "footer, body > header, select, label, a, [class*=cart i]:not(body), [class*=compare i]"


def find_total(page: Page, cards: set[Element], *, least: int) -> int | None:
    """The one count that the page states, of those that are no less than `least`."""

    def is_elsewhere(element: Element) -> bool:
        return element in cards or element.matches(_NO_COUNTS) or page.visibility.hides(element)

    lines = dict.fromkeys(VisibleText(page.content, skip=is_elsewhere, max_chars=100_000).text.split("\n"))
    short = [words_of(line) for line in lines if len(line) <= MAX_LINE_CHARS and not line.isalpha()]
    declared = (
        each.at("numberOfItems").text for each in objects(page.markup, 200) if "ItemList" in each.types
    )
    # Markup mostly counts the one page, so it is believed only where it counts more.
    beyond = {_whole(text) for text in declared if _COUNT.fullmatch(text) and _whole(text) > least}
    for counts in (
        {_of_total(words, len(cards)) for words in short},
        {_counted(words) for words in short},
        beyond,
    ):
        if fitting := {count for count in counts if count and count >= least}:
            return fitting.pop() if len(fitting) == 1 else None
    return None


def _of_total(words: list[str], shown: int) -> int | None:
    """As in "Showing 1-24 of 514", and not "Page 1 of 22"."""
    phrases = COUNTS.find(words)
    labels = {phrase.label for phrase in phrases}
    for phrase in phrases:
        before, after = words[: phrase.start], words[phrase.end : phrase.end + 1]
        if phrase.label == "of" and "about" not in labels and after and _COUNT.fullmatch(after[0]):
            numbers = sum(word.isdecimal() for word in before[-3:])
            counts_items = "things" in labels or (before[-1:] == [str(shown)] and shown >= FEWEST_SHOWN)
            if numbers == 2 or (numbers and counts_items and "page" not in labels):
                return _whole(after[0])
    return None


def _counted(words: list[str]) -> int | None:
    """As in "514 products", and not "24 products per page"."""
    phrases = COUNTS.find(words)
    rest = words_outside(words, phrases)
    numbers = [word for word in rest if word[0].isdecimal()]
    if [phrase.label for phrase in phrases] != ["things"] or len(numbers) != 1 or len(rest) > MAX_OTHER_WORDS:
        return None
    is_beside = numbers[0] in words[max(phrases[0].start - 1, 0) : phrases[0].end + 1]
    return _whole(numbers[0]) if is_beside and _COUNT.fullmatch(numbers[0]) else None


def _whole(number: str) -> int:
    return int(number.replace(",", "").replace(".", ""))

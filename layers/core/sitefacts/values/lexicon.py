"""The words of short texts, in any script: finding listed phrases among them, and comparing names."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cached_property, lru_cache

from msgspec import Struct

# Scripts that are written without spaces, or that glue endings on, count each character as a word.
_WORD = re.compile(
    r"[\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af/%+×@]|\d+(?:[.,]\d+)*"
    r"|[\u0900-\u0963]+|[^\W\d_\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]+"
)
_ASCII_WORD = re.compile(r"[a-z]+|[0-9]+(?:[.,][0-9]+)*|[/%+@]")  # the same, and quicker
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_OF_CONTENTS = re.compile(r"(?:^|[-_])(?:has|with|no|on|show|not)[-_]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]")
_OFF_THE_LINE = re.compile(r"(?<=\d)(?=[¹²³⁰⁴-⁹⁺⁻₀-₉ᵃᵇᶜᵈ])")
NUMBER = "0"


def normalize(text: str) -> str:
    """Each character in its plain form. 10⁶ becomes 10^6, and not 106."""
    return text if text.isascii() else unicodedata.normalize("NFKC", _OFF_THE_LINE.sub("^", text))


def words_of(text: str) -> list[str]:
    """Lower-case words without punctuation. Lower-casing a Turkish İ leaves a stray dot, which goes."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    return _WORD.findall(text.lower().replace("\u0307", ""))


def count_words(words: Iterable[str]) -> float:
    """Where each character is a word, as in Chinese, Japanese, Korean and Thai, it counts half."""
    return sum(0.5 if len(word) == 1 else 1 for word in words)


def words_of_classes(names: str) -> list[list[str]]:
    """The words of each class. One such as has-old-price describes what a wrapper holds, and is left out."""
    return [words_of_name(name) for name in names.split() if not _OF_CONTENTS.search(name)]


def words_of_name(name: str) -> list[str]:
    """The words of a class, an id or a key, such as `price--old` or `priceOld`."""
    return words_of(_CAMEL_HUMP.sub(" ", name))


def folded(text: str) -> str:
    """Without case and accents."""
    return (
        text.lower() if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()
    )


def squash(text: str) -> str:
    """Only the letters and digits, in lower case, for comparing codes and slugs."""
    return _NOT_ALPHANUMERIC.sub("", text.lower())


class Phrase(Struct, frozen=True):
    label: str
    start: int  # in words
    end: int


def words_outside(words: list[str], phrases: list[Phrase]) -> list[str]:
    inside = {at for phrase in phrases for at in range(phrase.start, phrase.end)}
    return [word for at, word in enumerate(words) if at not in inside]


def _rarity(word: str) -> int:
    return 0 if word[0].isdecimal() else len(word)


class Lexicon:
    """Labelled phrases. A list separates its phrases by commas; a 0 stands for any number."""

    def __init__(self, **lists: str) -> None:
        self._lists = lists

    @cached_property
    def _by_first_word(self) -> dict[str, list[tuple[list[str], str]]]:
        phrases = [(words_of(p), label) for label, listed in self._lists.items() for p in listed.split(",")]
        index: dict[str, list[tuple[list[str], str]]] = {}
        for words, label in sorted(phrases, key=lambda phrase: -len(phrase[0])):
            if words:
                index.setdefault(words[0], []).append((words, label))
        return index

    @cached_property
    def _key_words(self) -> frozenset[str]:
        return self.key_words(*self._lists)

    def key_words(self, *labels: str) -> frozenset[str]:
        """The longest word of each phrase under some labels. Words that lack them all hold none of those."""
        phrases = (
            words for listed in self._by_first_word.values() for words, label in listed if label in labels
        )
        return frozenset(words[0] if len(words) == 1 else max(words, key=_rarity) for words in phrases)

    def find(self, words: list[str]) -> list[Phrase]:
        """The phrases among some words, from left to right. The longest wins, and none overlap."""
        index = self._by_first_word
        takes_numbers = NUMBER in index
        if NUMBER not in self._key_words and self._key_words.isdisjoint(words):
            return []
        found: list[Phrase] = []
        for at, word in enumerate(words):
            is_start = word in index or (takes_numbers and word[0].isdecimal())
            if is_start and not (found and at < found[-1].end) and (phrase := self._phrase_at(words, at)):
                found.append(phrase)
        return found

    @property
    def stems(self) -> list[str]:
        """A pattern for each phrase, as the name of a class would spell it."""
        phrases = (phrase for listed in self._lists.values() for phrase in listed.split(","))
        return ["[-_]*".join(phrase.split()) for phrase in phrases]

    @cached_property
    def openings(self) -> frozenset[str]:
        """The first three characters of each phrase: a quick test before any text is split."""
        return frozenset(
            "".join(words)[:3] if len(first) == 1 else first[:3]
            for first, listed in self._by_first_word.items()
            for words, _ in listed
        )

    def labels(self, text: str) -> list[str]:
        return [phrase.label for phrase in self.find(words_of(text))]

    def opening(self, words: list[str]) -> Phrase | None:
        """The phrase that the words start with."""
        return self._phrase_at(words, 0) if words else None

    def _phrase_at(self, words: list[str], at: int) -> Phrase | None:
        if not (phrases := self._by_first_word.get(NUMBER if words[at][0].isdecimal() else words[at])):
            return None
        ahead = [NUMBER if word[0].isdecimal() else word for word in words[at : at + len(phrases[0][0])]]
        for phrase, label in phrases:
            if ahead[: len(phrase)] == phrase:
                return Phrase(label, at, at + len(phrase))
        return None


@lru_cache(maxsize=256)
def _distinct_words(name: str) -> frozenset[str]:
    return frozenset(words_of(name))


def likeness(first: str, second: str) -> float:
    """From 0 to 1. A name that lies whole within the other, as within a title, scores over a half."""
    ours, theirs = _distinct_words(first[:500]), _distinct_words(second[:500])
    if not (shared := len(ours & theirs)):
        return 0.0
    return (shared / min(len(ours), len(theirs)) + shared / len(ours | theirs)) / 2


def is_same_name(first: str, second: str) -> bool:
    return likeness(first, second) == 1

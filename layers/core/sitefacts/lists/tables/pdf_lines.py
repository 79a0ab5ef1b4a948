"""A PDF's words as lines of cells, by where they stand."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import chain

from sitefacts.documents.pdfium import Word
from sitefacts.lists.tables.cells import is_money
from sitefacts.values.currencies import SIGNS

# In heights of the type.
CELL_GAP = 0.6
_TOUCHING = 0.08
_SAME_LINE = 0.4

_EDGE_LINES = 3
_PITCH_TOLERANCE = 0.03
_LEADER = re.compile(r"[.·…_]{4,}|^[.·…_|]{1,3}$")
_PAGE_NUMBER = re.compile(
    r"(?i)\b(?:page|seite|pagina|página|strona|strana|sida|side|sivu|blatt|стр)\b\.?:? ?\d+"
    r"|^\W*\d+(?: ?/ ?\d+)?\W*$"
)


@dataclass
class Line:
    page: int
    number: int
    words: list[Word]
    is_monospaced: bool = False

    @property
    def place(self) -> str:
        return f"page {self.page}, line {self.number}"

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @property
    def middle(self) -> float:
        return self.words[0].middle

    @property
    def height(self) -> float:
        return self.words[0].height

    def cells(self) -> list[Word]:
        """The words, joined where only a space lies between them, and each sign with its amount."""
        cells: list[Word] = []
        for word in self.words:
            last = cells[-1] if cells else None
            widest = _pitch(word) * 1.5 if self.is_monospaced else word.height * CELL_GAP
            if last and (word.left - last.right <= widest or _is_sign_of(last, word)):
                cells[-1] = _joined(last, word)
            else:
                cells.append(word)
        return cells


def _joined(first: Word, second: Word, gap: str = " ") -> Word:
    return Word(first.text + gap + second.text, first.left, second.right, first.middle, first.height)


def lines_of(pages: list[list[Word]]) -> tuple[list[Line], list[Line]]:
    """The lines of the pages, and apart from them their running headers and footers."""
    by_page = [_lines(number, words) for number, words in enumerate(pages, 1)]
    edges = [line for lines in by_page for line in lines[:_EDGE_LINES] + lines[_EDGE_LINES:][-_EDGE_LINES:]]
    repeats = Counter(map(_pattern, edges))
    running = {id(line): line for line in edges if _is_running(line, repeats[_pattern(line)], len(pages))}
    return [line for line in chain(*by_page) if id(line) not in running], list(running.values())


def _pattern(line: Line) -> tuple[str, int]:
    return line.text, round(line.middle)


def _is_running(line: Line, repeats: int, pages: int) -> bool:
    if any(is_money(word.text) for word in line.words):
        return False
    is_repeated = repeats > max(1, pages / 2) and len(line.cells()) == 1
    return is_repeated or _PAGE_NUMBER.search(line.text) is not None


def _lines(page: int, words: list[Word]) -> list[Line]:
    rows: list[list[Word]] = []
    for word in sorted(words, key=lambda word: word.middle):
        if rows and word.middle - rows[-1][0].middle <= max(word.height, rows[-1][0].height) * _SAME_LINE:
            rows[-1].append(word)
        elif word.height > 0:
            rows.append([word])
    pitches = sorted(_pitch(word) / word.height for row in rows for word in row if word.text.isalpha())
    low, high = (pitches[len(pitches) // 10], pitches[len(pitches) * 9 // 10]) if pitches else (0, 1)
    is_monospaced = high - low < high * _PITCH_TOLERANCE
    lines = (_whole_words(sorted(row, key=lambda word: word.left)) for row in rows)
    return [Line(page, number, row, is_monospaced) for number, row in enumerate(lines, 1) if row]


def _whole_words(row: list[Word]) -> list[Word]:
    """With the pieces of a word joined, and without the dots that lead from a name to its price."""
    words: list[Word] = []
    for word in row:
        if words and word.left - words[-1].right < word.height * _TOUCHING:
            if (word.text, round(word.left)) != (
                words[-1].text,
                round(words[-1].left),
            ):  # drawn twice, as bold
                words[-1] = _joined(words[-1], word, "")
        else:
            words.append(word)
    return [part for word in words for part in _without_leader(word)]


def _without_leader(word: Word) -> list[Word]:
    if not (leader := _LEADER.search(word.text)):
        return [word]
    before, after, pitch = word.text[: leader.start()], word.text[leader.end() :], _pitch(word)
    parts = (
        Word(before, word.left, word.left + pitch * len(before), word.middle, word.height),
        Word(after, word.right - pitch * len(after), word.right, word.middle, word.height),
    )
    return [part for part in parts if part.text]


def _pitch(word: Word) -> float:
    return (word.right - word.left) / len(word.text)


def _is_sign_of(sign: Word, amount: Word) -> bool:
    """Accountants set the sign at the left of its cell, and the amount at the right."""
    return sign.text in SIGNS and not sign.text.isalpha() and amount.text[0].isdecimal()

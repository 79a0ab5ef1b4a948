"""The text of a web page, PDF, office file or text file, as search keeps it."""

import re
from bisect import bisect_right
from collections.abc import Callable

import msgspec

from sitefacts.documents.markdown import Heading

# Takes a PDF and the numbers of its scanned pages, and gives the text of those that it could read.
Ocr = Callable[[bytes, list[int]], dict[int, str]]


UNKNOWN_LETTER = "\ufffd"

# What programs put for a title when the author gave none: a file's name, mostly.
_PLACEHOLDER_TITLE = re.compile(
    r"(?i)\s*(untitled.*|microsoft \w+ - .*|\S+\.[a-z]{3,4}"
    r"|powerpoint.pr\w+|pr\w+ (de )?powerpoint|word document|slide 1)?\s*"
)


class Place(msgspec.Struct, frozen=True, array_like=True):
    offset: int  # where it starts
    name: str  # "slide 3", "sheet Prices"


class Document(msgspec.Struct, frozen=True, omit_defaults=True):
    title: str
    markdown: str
    headings: list[Heading] = []
    # PDFs only: the first page read, and the offset in `markdown` at which it and each later one starts.
    first_page: int | None = None
    page_offsets: list[int] = []
    unread_pages: list[int] = []  # scanned, and in need of OCR
    language: str | None = None  # as the file states it
    places: list[Place] = []  # its slides or sheets
    unread: list[str] = []  # all that it holds and `markdown` does not, in words

    def page_at(self, offset: int) -> int | None:
        if self.first_page is None:
            return None
        return self.first_page + bisect_right(self.page_offsets, offset) - 1

    def place_at(self, offset: int) -> str | None:
        number = bisect_right(self.places, offset, key=lambda place: place.offset)
        return self.places[number - 1].name if number else None


def own_title(stated: str) -> str:
    """A file's stated title, or nothing if no person gave it."""
    return "" if _PLACEHOLDER_TITLE.fullmatch(stated) else stated


def number_ranges(numbers: list[int]) -> str:
    """Rising numbers as people write them: "2-4, 9"."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][-1] == number - 1:
            runs[-1][1:] = [number]
        else:
            runs.append([number])
    return ", ".join("-".join(map(str, run)) for run in runs)

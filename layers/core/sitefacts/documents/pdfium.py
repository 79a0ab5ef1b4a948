"""PDFium, in a process of its own: it is not thread-safe, and a damaged file can hang or crash it."""

import msgspec

from sitefacts.documents.child_process import Reader

_READER = Reader(
    "sitefacts.documents.pdfium_child", "pypdfium2", "pdf_corrupt", "pdf_timeout", "give a range of pages"
)


class Bookmark(msgspec.Struct, frozen=True):
    page: int
    level: int  # from 1
    title: str


class Contents(msgspec.Struct, frozen=True):
    title: str
    first_page: int
    texts: list[str]  # of `first_page` and those after it
    scanned_pages: list[int]
    bookmarks: list[Bookmark]
    pictures: dict[int, int]  # how many, by page
    unread: list[str]  # of the file as a whole
    language: str | None


class Word(msgspec.Struct, array_like=True, gc=False):
    """Characters with no space between them, as a reader holds the page: `middle` grows downwards."""

    text: str
    left: float
    right: float
    middle: float
    height: float


def read_words(pdf: bytes, max_pages: int) -> list[list[Word]]:
    """The words of each page."""
    return _READER.ask(pdf, list[list[Word]], ["words", max_pages])


def read_contents(pdf: bytes, pages: tuple[int, int] | None) -> Contents:
    return _READER.ask(pdf, Contents, ["read", *(pages or ())])


def render_page(pdf: bytes, page: int) -> bytes:
    """One page as a grey PGM image, fine enough for OCR."""
    return _READER.ask(pdf, bytes, ["render", page])

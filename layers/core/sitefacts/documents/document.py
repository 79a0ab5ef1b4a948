"""The text of a web page, PDF or text file, as search keeps it."""

from bisect import bisect_right
from collections.abc import Callable

import msgspec

from sitefacts.documents.markdown import Heading

# Takes a PDF and the numbers of its scanned pages, and gives the text of those that it could read.
Ocr = Callable[[bytes, list[int]], dict[int, str]]


class Document(msgspec.Struct, frozen=True, omit_defaults=True):
    title: str
    markdown: str
    headings: list[Heading] = []
    # PDFs only: the first page read, and the offset in `markdown` at which it and each later one starts.
    first_page: int | None = None
    page_offsets: list[int] = []
    unread_pages: list[int] = []  # scanned, and in need of OCR
    language: str | None = None

    def page_at(self, offset: int) -> int | None:
        if self.first_page is None:
            return None
        return self.first_page + bisect_right(self.page_offsets, offset) - 1

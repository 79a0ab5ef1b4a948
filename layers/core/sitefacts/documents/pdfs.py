"""A PDF as a document: true page numbers, headings from its outline, and no running headers."""

import re

from sitefacts.documents.document import Document, Ocr
from sitefacts.documents.pdf_layout import lay_out
from sitefacts.documents.pdfium import read_contents
from sitefacts.domain.retrieval import SourceFault

# What programs put for a title when the author gave none: a file's name, mostly.
_PLACEHOLDER_TITLE = re.compile(r"(?i)\s*(untitled.*|microsoft \w+ - .*|\S+\.[a-z]{3,4})?\s*")


def read_pdf(body: bytes, pages: tuple[int, int] | None, ocr: Ocr | None) -> Document:
    contents = read_contents(body, pages)
    texts = dict(enumerate(contents.texts, contents.first_page))
    recognised = ocr(body, contents.scanned_pages) if ocr and contents.scanned_pages else {}
    unread = [page for page in contents.scanned_pages if not recognised.get(page, "").strip()]
    texts |= {page: recognised[page] for page in contents.scanned_pages if page not in unread}
    if unread and not any(text.strip() for page, text in texts.items() if page not in unread):
        advice = "OCR found no text there" if ocr else 'set ocr = "tesseract" or "context-dev" on the dataset'
        raise SourceFault("ocr_required", f"scanned pages: {page_ranges(unread)}; {advice}")

    markdown, offsets, headings = lay_out(texts, contents.bookmarks)
    title = "" if _PLACEHOLDER_TITLE.fullmatch(contents.title) else contents.title
    return Document(title, markdown, headings, contents.first_page, offsets, unread)


def page_ranges(pages: list[int]) -> str:
    """Rising page numbers as people write them: "2-4, 9"."""
    runs: list[list[int]] = []
    for page in pages:
        if runs and runs[-1][-1] == page - 1:
            runs[-1][1:] = [page]
        else:
            runs.append([page])
    return ", ".join("-".join(map(str, run)) for run in runs)

"""A PDF as a document: true page numbers, headings from its outline, and no running headers."""

import re
from collections.abc import Iterator

from sitefacts.documents.document import UNKNOWN_LETTER, Document, Ocr, number_ranges, own_title
from sitefacts.documents.pdf_layout import lay_out
from sitefacts.documents.pdfium import Contents, read_contents
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.wording import counted

_WORD = re.compile(rf"[\w{UNKNOWN_LETTER}]+")
_LIGATURES = ("ff", "fi", "fl", "ffi", "ffl", "ft", "ti", "tt", "st", "Th")


def read_pdf(body: bytes, pages: tuple[int, int] | None, ocr: Ocr | None) -> Document:
    contents = read_contents(body, pages)
    texts = _with_ligatures(dict(enumerate(contents.texts, contents.first_page)))
    recognised = ocr(body, contents.scanned_pages) if ocr and contents.scanned_pages else {}
    unread = [page for page in contents.scanned_pages if not recognised.get(page, "").strip()]
    texts |= {page: recognised[page] for page in contents.scanned_pages if page not in unread}
    if unread and not any(text.strip() for page, text in texts.items() if page not in unread):
        advice = "OCR found no text there" if ocr else 'set ocr = "tesseract" or "context-dev" on the dataset'
        raise SourceFault("ocr_required", f"scanned pages: {number_ranges(unread)}; {advice}")

    markdown, offsets, headings = lay_out(texts, contents.bookmarks)
    return Document(
        own_title(contents.title),
        markdown,
        headings,
        contents.first_page,
        offsets,
        unread,
        contents.language,
        unread=list(_unread(contents, unread, texts)),
    )


def _unread(contents: Contents, scans: list[int], texts: dict[int, str]) -> Iterator[str]:
    if scans:
        yield f"scanned {_pages(scans)}"
    if contents.pictures:
        yield f"{counted(sum(contents.pictures.values()), 'picture')} on {_pages(list(contents.pictures))}"
    if marred := {page: count for page, text in texts.items() if (count := text.count(UNKNOWN_LETTER))}:
        yield f"{counted(sum(marred.values()), 'letter')} on {_pages(list(marred))}"
    yield from contents.unread


def _pages(numbers: list[int]) -> str:
    return f"page{'s' * (len(numbers) > 1)} {number_ranges(numbers)}"


def _with_ligatures(texts: dict[int, str]) -> dict[int, str]:
    """A word with an unknown letter is mended where the document has it whole, in just one spelling."""
    if not any(UNKNOWN_LETTER in text for text in texts.values()):
        return texts
    words = {word for text in texts.values() for word in _WORD.findall(text.lower())}

    def mended(word: re.Match[str]) -> str:
        spellings = {word[0].replace(UNKNOWN_LETTER, letters) for letters in _LIGATURES}
        known = [spelling for spelling in spellings if spelling.lower() in words]
        return known[0] if len(known) == 1 else word[0]

    return {page: _WORD.sub(mended, text) for page, text in texts.items()}

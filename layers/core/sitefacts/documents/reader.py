"""Reading a web page, a PDF, an office file, Markdown or plain text into a document."""

import re
from urllib.parse import urlsplit

import msgspec

from sitefacts.documents.child_process import Reader
from sitefacts.documents.document import Document, Ocr
from sitefacts.documents.kinds import OFFICE_KINDS, Kind, file_name, kind_of
from sitefacts.domain.errors import needs_extra
from sitefacts.domain.retrieval import MAX_DOCUMENT_BYTES, SourceFault
from sitefacts.html.page import Page
from sitefacts.values.decoding import decode_text

MAX_TITLE_LENGTH = 300

_OFFICE_READER = Reader(
    "sitefacts.documents.office_child", "anydoc", "office_corrupt", "office_timeout", "split the file"
)
_SEPARATOR_HINT = re.compile(r"\Asep=.\n")  # for Excel


def read_document(
    page: Page,
    *,
    pages: tuple[int, int] | None = None,
    title: str | None = None,
    ocr: Ocr | None = None,
) -> Document:
    """Read a body into a document that has text, or raise `SourceFault` with the reason that it has none."""
    body, url, content_type = page.body, page.url, page.content_type
    if len(body) > MAX_DOCUMENT_BYTES:
        raise SourceFault("too_large", f"a document may have at most {MAX_DOCUMENT_BYTES >> 20} MiB")
    if not body.strip():
        raise SourceFault("retrieval_empty", "the document is empty")
    kind = kind_of(body, content_type, url)
    if kind is None:
        raise SourceFault(
            "unsupported_content", "only HTML, PDF, DOCX, PPTX, XLSX, CSV, Markdown and text can be read"
        )
    if pages and kind != "pdf":
        raise SourceFault(
            "pages_need_pdf", f"the manifest gives pages, but this came as {kind}, not as a PDF"
        )
    with needs_extra("documents"):
        if kind == "pdf":
            from sitefacts.documents.pdfs import read_pdf

            document = read_pdf(body, pages, ocr)
        elif kind == "html":
            from sitefacts.documents.webpages import read_webpage

            document = read_webpage(page)
        elif kind == "markdown":
            from sitefacts.documents.markdown_files import read_markdown

            document = read_markdown(_text_of(page))
        else:
            document = _read_office(page, kind) if kind in OFFICE_KINDS else Document("", _text_of(page))
    if not any(character.isalnum() for character in document.markdown):
        unread = f"; not read: {', '.join(document.unread)}" if document.unread else ""
        raise SourceFault("retrieval_empty", f"the document has no text{unread}")
    chosen = title or document.title or file_name(url) or urlsplit(url).hostname or "Untitled"
    return msgspec.structs.replace(document, title=" ".join(chosen.split())[:MAX_TITLE_LENGTH])


def _read_office(page: Page, kind: Kind) -> Document:
    body = _SEPARATOR_HINT.sub("", _text_of(page)).encode() if kind == "csv" else page.body
    return _OFFICE_READER.ask(body, Document, [kind])


def _text_of(page: Page) -> str:
    text = re.sub(r"\r\n?", "\n", decode_text(page.body, page.charset).text)
    if "\0" in text:
        raise SourceFault("unsupported_content", "the file is not text; save it as UTF-8")
    return text

"""Reading a web page, a PDF, Markdown or plain text into a document."""

import re
from urllib.parse import urlsplit

import msgspec

from sitefacts.documents.document import Document, Ocr
from sitefacts.documents.kinds import Kind, file_name, kind_of
from sitefacts.documents.markdown import find_headings, split_front_matter
from sitefacts.domain.errors import needs_extra
from sitefacts.domain.retrieval import MAX_DOCUMENT_BYTES, SourceFault
from sitefacts.html.page import Page
from sitefacts.values.decoding import decode_text

MAX_TITLE_LENGTH = 300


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
        raise SourceFault("unsupported_content", "only HTML, PDF, Markdown and plain text can be read")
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
        else:
            document = _read_text(page, kind)
    if not any(character.isalnum() for character in document.markdown):
        raise SourceFault("retrieval_empty", "the document has no text")
    chosen = title or document.title or file_name(url) or urlsplit(url).hostname or "Untitled"
    return msgspec.structs.replace(document, title=" ".join(chosen.split())[:MAX_TITLE_LENGTH])


def _read_text(page: Page, kind: Kind) -> Document:
    text = re.sub(r"\r\n?", "\n", decode_text(page.body, page.charset).text)
    if "\0" in text:
        raise SourceFault("unsupported_content", "the file is not text; save it as UTF-8")
    if kind == "text":
        return Document("", text)
    title, markdown = split_front_matter(text)
    headings = find_headings(markdown)
    return Document(title or next((heading.text for heading in headings), ""), markdown, headings)

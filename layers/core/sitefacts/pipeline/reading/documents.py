"""A source's text as a document for search, and whether it may take the place of the last one."""

import re
from contextlib import nullcontext
from itertools import pairwise

import msgspec
from msgspec.structs import replace

from sitefacts.documents.document import Document, Ocr
from sitefacts.documents.kinds import OFFICE_KINDS, kind_by_name, kind_of
from sitefacts.documents.reader import read_document
from sitefacts.domain.digests import content_hash
from sitefacts.domain.records import Record
from sitefacts.domain.retrieval import SourceFault, after_retrieval
from sitefacts.domain.verdicts import Extraction
from sitefacts.html.page import Page
from sitefacts.html.text_page import TextPage
from sitefacts.pipeline.core.derived import stored_document
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.results import Result

_PLACEHOLDER_LETTERS = 16  # "Loading…", "Coming soon"
_NOTICE_LETTERS = 300  # an error message is no longer
_HEADINGS_AND_SIGNS = re.compile(r"(?m)^#{1,6} .*|^.+\n(?:={3,}|-{3,})[ \t]*$|\W")


def read_text(job: Job, page: Page, ocr: Ocr | None, *, alone: bool) -> Document:
    """`alone` says that the page gives no values, which would tell whether it is whole."""
    spec = job.source.spec
    # These readers have a process and a time limit of their own.
    is_apart = kind_of(page.body, page.content_type, page.url) in ("pdf", *OFFICE_KINDS)
    watched = nullcontext() if is_apart else job.parsing()
    with watched, job.timing("document"), after_retrieval():
        document = read_document(page, pages=spec.pages, title=spec.title, ocr=ocr)
    if alone and _has_emptied(job, document):
        raise SourceFault("retrieval_empty", "The document had text, and now has little but its headings.")
    return document


def document_to_map(job: Job, page: Page, ocr: Ocr | None) -> Document | None:
    """The text of a PDF, an office file or a text file, if a schema of one's own is to be filled from it."""
    is_wanted = job.site.recipe.has_own_schema and not is_web_page(page) and is_document(job, page)
    return read_text(job, page, ocr, alone=False) if is_wanted else None


def as_page(document: Document, url: str) -> TextPage:
    texts: dict[str | None, str] = {None: document.markdown}
    if document.first_page:
        spans = enumerate(pairwise([*document.page_offsets, len(document.markdown)]), document.first_page)
        texts = {f"page {number}": document.markdown[start:end] for number, (start, end) in spans}
    elif document.places:
        ends = [*(place.offset for place in document.places[1:]), len(document.markdown)]
        texts = {
            place.name: document.markdown[place.offset : end].partition("\n")[
                2
            ]  # less the line that names it
            for place, end in zip(document.places, ends, strict=True)
        }
    return TextPage(texts, url, document.title, document.language)


def is_document(job: Job, page: Page) -> bool:
    """Plain text from a server that should send a page is more likely an error message than a document."""
    kind = kind_of(page.body, page.content_type, page.url)
    if kind == "text":
        return bool(job.source.spec.file) or kind_by_name(page.url) == "text"
    return kind is not None


def is_web_page(page: Page) -> bool:
    return kind_of(page.body, page.content_type, page.url) == "html" or not page.body.strip()


def _has_emptied(job: Job, document: Document) -> bool:
    spec, letters = job.source.spec, _letters(document)
    if letters > _PLACEHOLDER_LETTERS or (before := _former(job)) is None:
        return False
    last_good = job.last_good() if spec.pages else None
    if last_good and last_good.subject != spec.subject_id:
        return False  # a new range may well be one title page
    return _letters(before) > (4 * _PLACEHOLDER_LETTERS if letters else 0)


def why_a_notice(job: Job, document: Document, record: Record, last_good: Record) -> str | None:
    """Why a short text may be a server's error message, in whatever words, in place of the document."""
    letters = _letters(document)
    if job.source.spec.file or letters >= _NOTICE_LETTERS or (before := _former(job)) is None:
        return None
    words = _words(document)
    if 2 * len(words & _words(before)) > len(words) and 2 * letters >= _letters(before):
        return None  # much the same text
    was, now = _kind(before, last_good), _kind(document, record)
    if was != now:
        return f"A short {now} document has taken the place of the {was} one."
    name = _name(before, was)
    if 2 * letters < _letters(before) and (name is None or name != _name(document, now)):
        return "The document has lost its title and most of its text."
    return None


def _former(job: Job) -> Document | None:
    key = job.source.accepted and job.source.accepted.document
    return stored_document(job.store, key) if key else None


def _kind(document: Document, record: Record) -> str | None:
    origin = record.provenance
    return "pdf" if document.first_page else kind_of(b"", origin.content_type, origin.final_url)


def _name(document: Document, kind: str | None) -> str | None:
    """What the text calls itself. Plain text's title is only its file's name."""
    if document.headings:
        return document.headings[0].text
    return document.title if kind in ("html", "pdf") else None


def _words(document: Document) -> set[str]:
    return set(re.findall(r"\w+", document.markdown.casefold()))


def _letters(document: Document) -> int:
    return len(_HEADINGS_AND_SIGNS.sub("", document.markdown))


def describe(document: Document) -> Extraction:
    """The record of a source that is only text. Its data changes when the text does."""
    data: dict[str, object] = {
        "title": document.title,
        "text_hash": content_hash(document.markdown.encode()),
        "unread_pages": document.unread_pages,
    }
    if document.unread:
        data["unread"] = document.unread
    return Extraction(
        outcome="accepted", data=data, schema_valid=True, title=document.title, language=document.language
    )


def with_document(job: Job, result: Result, document: Document) -> Result:
    """An accepted result whose record names the document, for search to index."""
    assert result.record is not None
    encoded = msgspec.json.encode(document)
    key = job.blob_key("document", content_hash(encoded))
    return replace(result, record=replace(result.record, document=key), blobs={key: encoded})

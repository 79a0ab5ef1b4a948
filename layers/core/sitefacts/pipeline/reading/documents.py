"""A source's text, kept as a document for search."""

import re
from contextlib import suppress
from functools import partial

import msgspec

from sitefacts.documents.document import Document, Ocr
from sitefacts.documents.kinds import kind_of
from sitefacts.documents.reader import read_document
from sitefacts.domain.digests import content_hash
from sitefacts.domain.records import Record
from sitefacts.domain.retrieval import SourceFault, after_retrieval
from sitefacts.domain.sources import StoredPage
from sitefacts.domain.verdicts import Extraction
from sitefacts.html.page import Page
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.reading.ocr import recognise
from sitefacts.storage.protocols import Missing

_PLACEHOLDER_LETTERS = 16  # "Loading…", "Coming soon"
_NOTICE_LETTERS = 300  # an error message is no longer
_HEADINGS_AND_SIGNS = re.compile(r"(?m)^#{1,6} .*|^.+\n(?:={3,}|-{3,})[ \t]*$|\W")


def read_text(job: Job, page: StoredPage, body: bytes, *, alone: bool) -> Document:
    """`alone` says that the page gives no values, which would tell whether it is whole."""
    spec = job.source.spec
    with job.timing("document"), after_retrieval():
        document = read_document(
            Page(body, page.url, page.content_type),
            pages=spec.pages,
            title=spec.title,
            ocr=_ocr(job),
        )
    if alone and _has_emptied(job, document):
        raise SourceFault("retrieval_empty", "The document had text, and now has little but its headings.")
    return document


def _ocr(job: Job) -> Ocr | None:
    if job.site.recipe.ocr == "context-dev":
        from sitefacts.pipeline.paid.parse import context_dev_ocr

        return context_dev_ocr(job)
    return partial(recognise, job) if job.site.recipe.ocr == "tesseract" else None


def _has_emptied(job: Job, document: Document) -> bool:
    spec, letters = job.source.spec, _letters(document)
    if letters > _PLACEHOLDER_LETTERS or (before := _former(job)) is None:
        return False
    standing = job.store.records(job.dataset).value(spec.id) if spec.pages else None
    if standing and standing.subject != spec.subject_id:
        return False  # a new range may well be one title page
    return _letters(before) > (4 * _PLACEHOLDER_LETTERS if letters else 0)


def why_a_notice(job: Job, document: Document, record: Record, standing: Record) -> str | None:
    """Why a short text may be a server's error message, in whatever words, in place of the document."""
    letters = _letters(document)
    if job.source.spec.file or letters >= _NOTICE_LETTERS or (before := _former(job)) is None:
        return None
    words = _words(document)
    if 2 * len(words & _words(before)) > len(words) and 2 * letters >= _letters(before):
        return None  # much the same text
    was, now = _kind(before, standing), _kind(document, record)
    if was != now:
        return f"A short {now} document has taken the place of the {was} one."
    name = _name(before, was)
    if 2 * letters < _letters(before) and (name is None or name != _name(document, now)):
        return "The document has lost its title and most of its text."
    return None


def _former(job: Job) -> Document | None:
    if key := job.source.accepted and job.source.accepted.document:
        with suppress(Missing):
            return msgspec.json.decode(job.store.blobs.get(key), type=Document)
    return None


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
    data = {
        "title": document.title,
        "text_hash": content_hash(document.markdown.encode()),
        "unread_pages": document.unread_pages,
    }
    return Extraction(
        outcome="accepted", data=data, schema_valid=True, title=document.title, language=document.language
    )


def keep_document(job: Job, document: Document) -> str:
    encoded = msgspec.json.encode(document)
    key = job.blob_key("document", content_hash(encoded))
    job.store.blobs.put(key, encoded)
    return key

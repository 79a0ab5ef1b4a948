"""Telling a web page, a PDF, an office file, Markdown and plain text apart."""

import re
from pathlib import PurePosixPath
from typing import Literal
from urllib.parse import unquote, urlsplit

Kind = Literal["html", "pdf", "markdown", "text", "docx", "pptx", "xlsx", "csv"]
OFFICE_KINDS = ("docx", "pptx", "xlsx", "csv")
OLD_OFFICE_START = b"\xd0\xcf\x11\xe0"

_OFFICE = "application/vnd.openxmlformats-officedocument"
_BY_MEDIA_TYPE: dict[str, Kind] = {
    "text/html": "html",
    "application/xhtml+xml": "html",
    "application/pdf": "pdf",
    "application/x-pdf": "pdf",
    "text/markdown": "markdown",
    "text/x-markdown": "markdown",
    **dict.fromkeys(["text/csv", "application/csv", "text/tab-separated-values"], "csv"),
    **dict.fromkeys([f"{_OFFICE}.wordprocessingml.document", "application/msword"], "docx"),
    **dict.fromkeys([f"{_OFFICE}.presentationml.presentation", "application/vnd.ms-powerpoint"], "pptx"),
    **dict.fromkeys([f"{_OFFICE}.spreadsheetml.sheet", "application/vnd.ms-excel"], "xlsx"),
}
_BY_SUFFIX: dict[str, Kind] = {
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
    **dict.fromkeys([".md", ".markdown", ".mdx"], "markdown"),
    **dict.fromkeys([".txt", ".text", ".rst"], "text"),
    ".pdf": "pdf",
    **dict.fromkeys([".csv", ".tsv"], "csv"),
    # Old files and those with macros too, so that each is refused with what to do about it.
    **dict.fromkeys([".docx", ".dotx", ".docm", ".doc"], "docx"),
    **dict.fromkeys([".pptx", ".ppsx", ".pptm", ".ppt"], "pptx"),
    **dict.fromkeys([".xlsx", ".xltx", ".xlsm", ".xls"], "xlsx"),
}
_LIST_SUFFIXES = (
    ".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".pdf",
    ".json", ".jsonl", ".xml", ".html", ".htm",
)  # fmt: skip
_VAGUE_MEDIA_TYPES = ("", "text/plain", "application/octet-stream", "binary/octet-stream")
_PDF_START = re.compile(rb"(^|[\r\n])(\xef\xbb\xbf)?\s*%PDF-\d\.\d[ \t]*[\r\n%]")
_MAIN_PARTS: dict[bytes, Kind] = {
    b"word/document": "docx",
    b"ppt/presentation.xml": "pptx",
    b"xl/workbook.xml": "xlsx",
}
_HTML_START = re.compile(
    rb"(?is)(\xef\xbb\xbf)?\s*(<\?xml.*?>|<!--.*?-->)?\s*<(!doctype\s+html|html|head|body)\b"
)


def kind_of(body: bytes, content_type: str | None, name: str) -> Kind | None:
    """What a body is, by its first bytes, its media type and the ending of `name`, a URL or a path."""
    media_type = (content_type or "").partition(";")[0].strip().lower()
    suffix = _suffix(name)
    if _PDF_START.search(body[:1024]):
        return "pdf"
    if office := _office_kind(body, media_type, suffix):
        return office
    if media_type not in _VAGUE_MEDIA_TYPES:
        return _BY_MEDIA_TYPE.get(media_type)
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    if _HTML_START.match(body[:1024]):
        return "html"
    is_text = media_type == "text/plain" or not (suffix or b"\0" in body[:1024])
    return "text" if is_text else None


def _office_kind(body: bytes, media_type: str, suffix: str) -> Kind | None:
    """Servers give office files all manner of media types, and CSV files that of Excel."""
    by_name = _BY_SUFFIX.get(suffix)
    if not body.startswith((b"PK\x03\x04", OLD_OFFICE_START)):
        return "csv" if by_name == "csv" and media_type not in ("text/html", "application/pdf") else None
    if by_name in _MAIN_PARTS.values():
        return by_name
    # An archive ends with the names of its parts. An embedded file's come earlier.
    name = max(_MAIN_PARTS, key=body.rfind)
    return _MAIN_PARTS[name] if name in body and suffix != ".zip" else None


def kind_by_name(name: str) -> Kind | None:
    return _BY_SUFFIX.get(_suffix(name))


def may_be_document(path: str) -> bool:
    """Whether a file in a folder is worth reading. One with no ending, such as README, is often text."""
    return _suffix(path) in ("", *_BY_SUFFIX)


def may_be_list(path: str) -> bool:
    return _suffix(path) in _LIST_SUFFIXES


def _suffix(name: str) -> str:
    return PurePosixPath(file_name(name)).suffix.lower()


def file_name(name: str) -> str:
    path = unquote(urlsplit(name).path) if "://" in name else name
    return PurePosixPath(path).name

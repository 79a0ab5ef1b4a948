"""PDFium, in a process of its own.

It is not thread-safe, and a damaged file can hang or crash it. Pipes carry the file and the answer, because
Lambda has no shared memory for `multiprocessing`.
"""

import os
import subprocess
import sys
from importlib.util import find_spec
from typing import TypeVar

import msgspec

from sitefacts.domain.errors import MissingExtra
from sitefacts.domain.retrieval import SourceFault

# What a worker's lease leaves after the longest fetch. It is enough for some 20,000 pages.
TIME_LIMIT_SECONDS = 50.0
REFUSED = 3  # the child's exit status when it answers with a reason and a detail

_Answer = TypeVar("_Answer")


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


class Word(msgspec.Struct, array_like=True, gc=False):
    """Characters with no space between them, as a reader holds the page: `middle` grows downwards."""

    text: str
    left: float
    right: float
    middle: float
    height: float


def read_words(pdf: bytes, max_pages: int) -> list[list[Word]]:
    """The words of each page."""
    return _ask(pdf, list[list[Word]], "words", max_pages)


def read_contents(pdf: bytes, pages: tuple[int, int] | None) -> Contents:
    return _ask(pdf, Contents, "read", *(pages or ()))


def render_page(pdf: bytes, page: int) -> bytes:
    """One page as a grey PGM image, fine enough for OCR."""
    return _ask(pdf, bytes, "render", page)


def _ask(pdf: bytes, answer: type[_Answer], *arguments: str | int) -> _Answer:
    if find_spec("pypdfium2") is None:
        raise MissingExtra("documents")
    # The child reads files from strangers, so it gets none of this process's keys.
    needed = ("LD_LIBRARY_PATH", "PYTHONHOME", "SYSTEMROOT")
    environment = {name: os.environ[name] for name in needed if name in os.environ}
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", "sitefacts.documents.pdfium_child", *map(str, arguments)],
            input=pdf,
            capture_output=True,
            timeout=TIME_LIMIT_SECONDS,
            env=environment | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,  # Ctrl-C must not look like a file that crashed the reader
        )
    except subprocess.TimeoutExpired as error:
        detail = f"reading took more than {TIME_LIMIT_SECONDS:g} seconds; give a range of pages"
        raise SourceFault("pdf_timeout", detail) from error
    if child.returncode == REFUSED:
        raise SourceFault(*msgspec.msgpack.decode(child.stdout, type=tuple[str, str]))
    if child.returncode:
        raise SourceFault("pdf_corrupt", f"the PDF reader stopped on this file (status {child.returncode})")
    return msgspec.msgpack.decode(child.stdout, type=answer)

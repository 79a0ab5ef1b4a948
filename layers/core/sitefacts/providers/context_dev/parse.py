"""Parse: a document's text, with OCR for scanned pages."""

import re
from itertools import zip_longest
from typing import Literal

from sitefacts.domain.retrieval import MAX_DOCUMENT_BYTES
from sitefacts.fetch.bodies import too_large
from sitefacts.providers.context_dev.client import ContextDev, Reply

_MARKER = re.compile(r"^<!-- page (\d{1,9}) -->[ \t\r]*$", re.MULTILINE)


class Parsed(Reply):
    success: Literal[True] = True
    markdown: str

    def pages(self) -> list[tuple[int | None, str]]:
        """Each page's number in the original file, and its text. The number is None without a marker."""
        markers: list[re.Match[str]] = []
        for marker in _MARKER.finditer(self.markdown):
            # A marker that runs backwards is the document's own text.
            if not markers or int(marker[1]) > int(markers[-1][1]):
                markers.append(marker)
        before = self.markdown[: markers[0].start() if markers else None].strip()
        pages: list[tuple[int | None, str]] = [(None, before)] if before else []
        for marker, following in zip_longest(markers, markers[1:]):
            text = self.markdown[marker.end() : following.start() if following else None]
            pages.append((int(marker[1]), text.strip()))
        return pages


def parse(
    client: ContextDev,
    document: bytes,
    *,
    pages: tuple[int, int] | None = None,
    ocr: bool = False,
    timeout_seconds: float = 110,
) -> Parsed:
    """One credit, and one more for each page that needs OCR. `pages` is inclusive and counts from 1.

    A scan without `ocr` is the fault `ocr_required`, and a corrupt file is `provider_refused`.
    """
    if len(document) > MAX_DOCUMENT_BYTES:
        raise too_large(MAX_DOCUMENT_BYTES)
    first, last = pages or (None, None)
    params = {
        "extension": "pdf",
        "ocr": ocr,
        "pdf[start]": first,
        "pdf[end]": last,
        "includeNumberedPages": True,
    }
    headers = {"Content-Type": "application/octet-stream"}
    return client.call(
        Parsed, "POST", "/parse", timeout_seconds, params=params, headers=headers, content=document
    )

"""Scanned pages, read by Tesseract on this machine."""

import os
import shutil
import subprocess

from sitefacts.documents.pdfium import render_page
from sitefacts.domain.retrieval import SourceFault

_PAGE_SECONDS = 60


def tesseract(pdf: bytes, pages: list[int]) -> dict[int, str]:
    """The text of each page that Tesseract can read. The others stay listed as unread."""
    program = shutil.which("tesseract")
    if program is None:
        raise SourceFault("ocr_required", 'ocr = "tesseract" needs the tesseract program on the PATH')
    return {page: _recognise(program, render_page(pdf, page)) for page in pages}


def _recognise(program: str, image: bytes) -> str:
    try:
        child = subprocess.run(
            [program, "stdin", "stdout", "--dpi", "300"],
            input=image,
            capture_output=True,
            timeout=_PAGE_SECONDS,
            # Its threads spin against each other when several workers share the cores.
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},
            check=True,
        )
    except subprocess.SubprocessError as error:
        raise SourceFault("ocr_failed", "Tesseract failed or timed out on a page", transient=True) from error
    return child.stdout.decode()

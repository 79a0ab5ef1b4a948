"""The program that `pdfium.py` starts: a PDF on standard input, MessagePack on standard output."""

import math
import re
import sys
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby, pairwise

import pypdfium2
from pypdfium2 import raw

from sitefacts.documents.child_process import serve
from sitefacts.documents.pdfium import Bookmark, Contents, Word
from sitefacts.documents.pdfium_marks import Box, nameless_letters, pictures_of, stated_language, with_notes
from sitefacts.domain.retrieval import MAX_DOCUMENT_BYTES, SourceFault
from sitefacts.domain.wording import counted
from sitefacts.values.numbers import RAISED_CENTS
from sitefacts.values.superscripts import (
    CONTEXT_CHARS,
    completes_sum,
    spell_lowered,
    spell_raised,
    write_cents,
)

_CELL_LENGTH = 25
_TABLE_CELLS = 30
_MAX_CELLS = 3000  # each is a pass over the page
_RIGHT_TO_LEFT = re.compile("[\u05d0-\u05f2\u0620-\u065f\u066e-\u06d3\ufb1d-\ufdff\ufe70-\ufefc]{2,}")
_NUMBER_OR_MARK = re.compile("([0-9][-−–+0-9.,/⁄]*[0-9])|\ufffe")
_SMALL_TYPE = 0.85  # of the height of the type before it
_OCR_SCALE = 300 / 72
_MAX_PIXELS = 36e6
_WORD = re.compile(r"\S+")
_MAX_WORDS = 1_500_000
_WIDEST_LETTER = 1.1  # of its height


def read_contents(pdf: pypdfium2.PdfDocument, first: int = 1, last: int | None = None) -> Contents:
    if len(pdf) == 0:
        raise SourceFault("retrieval_empty", "the PDF has no pages")
    if first > len(pdf):
        raise SourceFault("pages_out_of_range", f"page {first} was asked for; the PDF has {len(pdf)}")
    texts, scanned, pictures, size = [], [], {}, 0
    for number in range(first, min(last or len(pdf), len(pdf)) + 1):
        with closing(pdf[number - 1]) as page:
            letters = page.get_textpage()
            text = with_notes(_page_text(letters, nameless_letters(page, letters, number)), page, letters)
            is_scan, count = pictures_of(page, letters)
        if is_scan:
            scanned.append(number)
        elif count:
            pictures[number] = count
        texts.append(text)
        size += len(text)
        if size > MAX_DOCUMENT_BYTES:
            raise SourceFault("too_large", f"the text passes {MAX_DOCUMENT_BYTES >> 20} MiB at page {number}")
    bookmarks, unread = list(_bookmarks(pdf)), list(_unread(pdf))
    return Contents(_title(pdf), first, texts, scanned, bookmarks, pictures, unread, stated_language(pdf))


def _unread(pdf: pypdfium2.PdfDocument) -> Iterator[str]:
    if count := pdf.count_attachments():
        yield counted(count, "attached file")
    if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
        yield "an XFA form"


def read_words(pdf: pypdfium2.PdfDocument, max_pages: int) -> list[list[Word]]:
    if len(pdf) > max_pages:
        raise SourceFault("too_large", f"the PDF has more than {max_pages:,} pages")
    pages, count = [], 0
    for index in range(len(pdf)):
        with closing(pdf[index]) as page:
            pages.append(list(_words(page.get_textpage())))
        count += len(pages[-1])
        if count > _MAX_WORDS:
            raise SourceFault("too_large", f"the PDF has more than {_MAX_WORDS:,} words")
    return pages


def _words(page: pypdfium2.PdfTextPage) -> Iterator[Word]:
    text = page.get_text_range()
    found = list(_WORD.finditer(text))
    if not found:
        return
    is_indexed_alike = len(text) == page.count_chars()
    middle = raw.FPDFText_GetCharIndexFromTextIndex(page, found[len(found) // 2].start())
    turns = round(raw.FPDFText_GetCharAngle(page, middle) / (math.pi / 2)) % 4
    handle, rect = page.raw, raw.FS_RECTF()

    def box(at: int) -> Box:
        index = at if is_indexed_alike else raw.FPDFText_GetCharIndexFromTextIndex(handle, at)
        raw.FPDFText_GetLooseCharBox(handle, index, rect)
        left, bottom, right, top = rect.left, rect.bottom, rect.right, rect.top
        for _ in range(turns):
            left, bottom, right, top = -top, left, -bottom, right
        return left, bottom, right, top

    for word in found:
        first = box(word.start())
        last = box(word.end() - 1) if len(word[0]) > 1 else first
        height = first[3] - first[1]
        left, right = min(first[0], last[0]), max(first[2], last[2])
        if abs(last[1] - first[1]) < height and right - left <= len(word[0]) * height * _WIDEST_LETTER:
            letters = _in_reading_order(page, word) if _RIGHT_TO_LEFT.fullmatch(word[0]) else word[0]
            if abs(last[3] - last[1] - height) > height * (1 - _SMALL_TYPE):
                letters = _with_superscripts(page, word)
            yield Word(letters, left, right, -(first[1] + first[3]) / 2, height)
        else:  # it is broken over two lines, or spread over two cells
            for at in range(*word.span()):
                left, bottom, right, top = box(at)
                yield Word(text[at].replace("\ufffe", "-"), left, right, -(bottom + top) / 2, top - bottom)


def render_page(pdf: pypdfium2.PdfDocument, number: int) -> bytes:
    page = pdf[number - 1]
    scale = min(_OCR_SCALE, math.sqrt(_MAX_PIXELS / math.prod(page.get_size())))
    image = page.render(scale=scale, grayscale=True)
    pixels = bytes(image.buffer)
    rows = (pixels[start : start + image.width] for start in range(0, len(pixels), image.stride))
    return b"P5 %d %d 255\n" % (image.width, image.height) + b"".join(rows)


def _page_text(page: pypdfium2.PdfTextPage, nameless: dict[int, str]) -> str:
    """The text in the order that it was drawn, unless that is a table drawn column by column."""
    text = _RIGHT_TO_LEFT.sub(lambda word: _in_reading_order(page, word), page.get_text_range())
    text = _NUMBER_OR_MARK.sub(
        lambda found: _with_superscripts(page, found) if found[1] else nameless.get(found.start(), found[0]),
        text,
    )
    lines = text.splitlines()
    cells = sum(len(line) <= _CELL_LENGTH for line in lines)
    if nameless or cells < max(_TABLE_CELLS, len(lines) / 2) or page.count_rects() > _MAX_CELLS:
        return text
    rows = _rows(page)
    # Two columns of prose would halve the lines too, and must stay as they are.
    return "\n".join(rows) if len(rows) < len(lines) / 2.2 else text


def _in_reading_order(page: pypdfium2.PdfTextPage, word: re.Match[str]) -> str:
    """PDFium gives some Arabic and Hebrew words backwards. Their letters then run from left to right."""
    letters = (raw.FPDFText_GetCharIndexFromTextIndex(page, at) for at in range(*word.span()))
    boxes = [page.get_charbox(letter, loose=True) for letter in letters if letter >= 0]
    on_one_line = all(abs(box[1] - boxes[0][1]) < box[3] - box[1] for box in boxes)
    lefts = [box[0] for box in boxes]
    return word[0][::-1] if len(lefts) > 1 and on_one_line and lefts == sorted(lefts) else word[0]


def _with_superscripts(page: pypdfium2.PdfTextPage, number: re.Match[str]) -> str:
    """PDFium runs digits together whatever their size, so that 10⁶ comes as 106."""
    start, end = number.span()
    first, last = _line_box(page, start), _line_box(page, end - 1)
    if not _shift(last, first):
        return number[0]
    text = ""
    for shift, places in groupby(range(start, end), lambda at: _shift(_line_box(page, at), first)):
        digits = "".join(number.string[at] for at in places)
        before = number.string[max(start - CONTEXT_CHARS, 0) : start] + text
        text += _spell(before, digits, number.string[end : end + CONTEXT_CHARS], shift) if shift else digits
    return write_cents(text)


def _spell(before: str, digits: str, after: str, shift: int) -> str:
    if completes_sum(before, digits, after):
        return RAISED_CENTS + digits
    return (spell_raised if shift > 0 else spell_lowered)(before, digits)


def _line_box(page: pypdfium2.PdfTextPage, at: int) -> tuple[float, float]:
    """The bottom and the top of a character's line, which are alike for all characters of one type."""
    index = raw.FPDFText_GetCharIndexFromTextIndex(page, at)
    _, bottom, _, top = page.get_charbox(index, loose=True) if index >= 0 else (0, 0, 0, 0)
    return bottom, top


def _shift(box: tuple[float, float], line: tuple[float, float]) -> int:
    """1 for smaller type above the middle of the line, -1 for such type below it, and otherwise 0."""
    if not 0 < box[1] - box[0] < (line[1] - line[0]) * _SMALL_TYPE:
        return 0
    return 1 if sum(box) > sum(line) else -1


def _rows(page: pypdfium2.PdfTextPage) -> list[str]:
    rows: list[list[Box]] = []
    for box in sorted(map(page.get_rect, range(page.count_rects())), key=lambda box: -box[3]):
        if rows and box[3] > rows[-1][0][1]:  # its top is above the bottom of the row's first box
            rows[-1].append(box)
        else:
            rows.append([box])
    return [_row_text(page, sorted(row)) for row in rows]


def _row_text(page: pypdfium2.PdfTextPage, boxes: list[Box]) -> str:
    """Raised digits have a box of their own, which touches that of their number."""
    text, *cells = (page.get_text_bounded(*box).strip() for box in boxes)
    for at, ((_, bottom, right, top), box) in enumerate(pairwise(boxes)):
        cell, before = cells[at], text[-CONTEXT_CHARS:]
        shift = _shift((box[1], box[3]), (bottom, top)) if box[0] - right < (top - bottom) / 2 else 0
        spelled = _spell(before, cell, " ".join(cells[at + 1 : at + 2]), shift) if shift else cell
        text += f" {cell}" if spelled == cell else spelled
    return write_cents(text)


def _title(pdf: pypdfium2.PdfDocument) -> str:
    try:
        return str(pdf.get_metadata_value("Title"))
    except UnicodeDecodeError:
        return ""


def _bookmarks(pdf: pypdfium2.PdfDocument) -> Iterator[Bookmark]:
    for entry in pdf.get_toc():
        target = entry.get_dest()
        index = target.get_index() if target else None
        try:
            if index is not None:
                yield Bookmark(index + 1, entry.level + 1, entry.get_title())
        except UnicodeDecodeError:
            continue


def _answer(body: bytes, arguments: list[str]) -> Contents | bytes | list[list[Word]]:
    task, numbers = arguments[0], [int(number) for number in arguments[1:]]
    try:
        pdf = pypdfium2.PdfDocument(body)
        if task == "words":
            return read_words(pdf, *numbers)
        pdf.init_forms()
        return read_contents(pdf, *numbers) if task == "read" else render_page(pdf, *numbers)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise SourceFault("pdf_encrypted", "the PDF needs a password; save a copy without one") from error
        if error.err_code == raw.FPDF_ERR_SUCCESS:  # how PDFium refuses a sound file with no pages
            raise SourceFault("retrieval_empty", "the PDF has no pages") from error
        raise SourceFault("pdf_corrupt", "the file is damaged, cut short or not a PDF") from error


if __name__ == "__main__":
    sys.exit(serve(_answer))

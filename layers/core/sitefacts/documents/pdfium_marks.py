"""What a PDF's page shows beside its plain text: pictures, filled fields, notes, and letters with no name."""

import ctypes
import io
import math
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import Any

import pypdfium2
from pypdfium2 import raw

from sitefacts.documents.document import UNKNOWN_LETTER

Box = tuple[float, float, float, float]  # left, bottom, right, top

_NO_CHARACTER = (
    "\ufffe"  # PDFium's mark for a glyph that stands for nothing, and for a hyphen that ends a line
)
_LIGATURES = ("ff", "fi", "fl", "ffi", "ffl", "st")
_STAMP_LENGTH = 200  # a scan may carry this much real text: a page number, a date, a scanner's mark
_HEADER_LENGTH = 1000  # and this much around it
_OUTLINED_TEXT_PATHS = 100  # with this many shapes and no text, the letters are drawn
_WHOLE_PAGE, _MUCH_OF_A_PAGE, _ICON = 0.7, 0.35, 0.02  # shares of a page that pictures cover
_PAPER_GREY, _PAPER_SHARE = 170, 0.6  # a scan is mostly this light, unlike a photograph
_THUMBNAIL_PIXELS = 600
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD_FIELD = 1 << 13
_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)


def pictures_of(page: pypdfium2.PdfPage, text: pypdfium2.PdfTextPage) -> tuple[bool, int]:
    """Whether the page is a scan, and if not, how many pictures it has that are larger than an icon."""
    objects = list(page.get_objects())
    boxes = [_placed(each) for each in objects if each.type == raw.FPDF_PAGEOBJ_IMAGE]
    shares = [
        (right - left) * (top - bottom) / math.prod(page.get_size()) for left, bottom, right, top in boxes
    ]
    letters = len(text.get_text_range().strip())
    if not letters:
        is_scan = bool(boxes) or len(objects) > _OUTLINED_TEXT_PATHS
    elif letters <= _STAMP_LENGTH and sum(shares) > _WHOLE_PAGE:
        is_scan = True
    else:
        large = [box for box, share in zip(boxes, shares, strict=True) if share > _ICON]
        is_scan = letters <= _HEADER_LENGTH and sum(shares) > _MUCH_OF_A_PAGE and _is_paper(page, text, large)
    return is_scan, 0 if is_scan else sum(share > _ICON for share in shares)


def _placed(image: pypdfium2.PdfObject) -> Box:
    """A picture inside a form has its bounds in that form's space."""
    box: Box = image.get_bounds()
    while (image := image.container) is not None:
        box = image.get_matrix().on_rect(*box)
    return box


def _is_paper(page: pypdfium2.PdfPage, text: pypdfium2.PdfTextPage, boxes: list[Box]) -> bool:
    """Whether the pictures are light, with no more than a stamp written over them."""
    if not boxes or sum(len(text.get_text_bounded(*box).strip()) for box in boxes) > _STAMP_LENGTH:
        return False
    image = page.render(scale=_THUMBNAIL_PIXELS / max(page.get_size()), grayscale=True)
    pixels, to_image = bytes(image.buffer), image.get_posconv(page).to_bitmap
    shades = bytearray()
    for left, bottom, right, top in boxes:
        columns, rows = map(sorted, zip(to_image(left, top), to_image(right, bottom), strict=True))
        for row in range(max(rows[0], 0), min(rows[1], image.height)):
            shades += pixels[row * image.stride :][max(columns[0], 0) : min(columns[1], image.width)]
    return sum(shade >= _PAPER_GREY for shade in shades) > _PAPER_SHARE * len(shades)


def with_notes(words: str, page: pypdfium2.PdfPage, text: pypdfium2.PdfTextPage) -> str:
    """Each filled field or typed note stands after the label on its left, or else at the end of the page."""
    start = 0
    for (left, bottom, _, top), name, value in sorted(
        _notes(page), key=lambda note: (-note[0][3], note[0][0])
    ):
        middle = (bottom + top) / 2
        label = text.get_text_bounded(0, middle - 1, left + 1, middle + 1).strip() if name is not None else ""
        at = words.find(label, start) if label else -1
        at = words.find(label) if label and at < 0 else at
        if at < 0:
            words += f"\r\n{name}: {value}" if name else f"\r\n{value}"
        else:
            start = at + len(label)
            words = f"{words[:start]} {value}{words[start:]}"
    return words


def _notes(page: pypdfium2.PdfPage) -> Iterator[tuple[Box, str | None, str]]:
    """Where each is, its name, and its text. A comment's name is None: it fills no gap in the text."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation, rect = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF()
        if not annotation:
            continue
        kind, name, value = raw.FPDFAnnot_GetSubtype(annotation), None, ""
        if kind == raw.FPDF_ANNOT_WIDGET:
            name, value = _field(page, annotation)
        elif kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
            name = "" if kind == raw.FPDF_ANNOT_FREETEXT else None
            value = _string(partial(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"))
        raw.FPDFAnnot_GetRect(annotation, rect)
        is_seen = not raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN
        raw.FPDFPage_CloseAnnot(annotation)
        if value and is_seen:
            yield (rect.left, rect.bottom, rect.right, rect.top), name, value


def _field(page: pypdfium2.PdfPage, annotation: Any) -> tuple[str, str]:
    form = page.formenv
    if form is None:
        name, value = (
            _string(partial(raw.FPDFAnnot_GetStringValue, annotation, key)) for key in (b"T", b"V")
        )
        return name, "" if value == "Off" else value
    name = _string(partial(raw.FPDFAnnot_GetFormFieldAlternateName, form, annotation))
    name = name or _string(partial(raw.FPDFAnnot_GetFormFieldName, form, annotation))
    value = _string(partial(raw.FPDFAnnot_GetFormFieldValue, form, annotation))
    kind = raw.FPDFAnnot_GetFormFieldType(form, annotation)
    if kind in _TICKED:
        is_ticked = raw.FPDFAnnot_IsChecked(form, annotation)
        return name, "" if not is_ticked else "[x]" if value in ("Yes", "On", "1", "") else f"[x] {value}"
    is_secret = raw.FPDFAnnot_GetFormFieldFlags(form, annotation) & _PASSWORD_FIELD
    return name, "" if is_secret else value


def stated_language(pdf: pypdfium2.PdfDocument) -> str | None:
    return _string(partial(raw.FPDFCatalog_GetLanguage, pdf)) or None


def _string(read: Callable[[Any, int], int]) -> str:
    """PDFium gives a text's size first, and then fills a buffer of that size."""
    buffer = ctypes.create_string_buffer(size := read(None, 0))
    read(ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return " ".join(buffer.raw[:-2].decode("utf-16-le", "replace").split())


def nameless_letters(page: pypdfium2.PdfPage, text: pypdfium2.PdfTextPage, number: int) -> dict[int, str]:
    """By its place in the text, what stands for each glyph in a word that its font maps to no character.

    Those are mostly ligatures. The font's own names for its glyphs may still tell which.
    """
    words, origins = text.get_text_range(), {}
    at = -1
    while (at := words.find(_NO_CHARACTER, at + 1)) >= 0:
        index = raw.FPDFText_GetCharIndexFromTextIndex(text, at)
        is_in_word = any(map(str.isalpha, words[max(at - 1, 0) : at + 2]))
        if index >= 0 and is_in_word and not raw.FPDFText_IsHyphen(text, index):
            origins[at] = _origin(text, index)
    named = _by_glyph_names(page.pdf, number) if origins else {}
    found = {at: unicodedata.normalize("NFKC", named.get(origin, "")) for at, origin in origins.items()}
    return {at: letters if letters in _LIGATURES else UNKNOWN_LETTER for at, letters in found.items()}


def _by_glyph_names(pdf: pypdfium2.PdfDocument, number: int) -> dict[tuple[float, float], str]:
    """The letters at each point of a copy of the page whose fonts have no maps to characters."""
    with closing(pypdfium2.PdfDocument.new()) as alone:
        alone.import_pages(pdf, [number - 1])
        alone.save(saved := io.BytesIO())
    letters: dict[tuple[float, float], str] = {}
    with closing(pypdfium2.PdfDocument(saved.getvalue().replace(b"/ToUnicode", b"/NoUnicode"))) as copy:
        text = copy[0].get_textpage()
        for index in range(text.count_chars()):
            if not raw.FPDFText_IsGenerated(text, index):
                origin = _origin(text, index)
                letters[origin] = letters.get(origin, "") + chr(raw.FPDFText_GetUnicode(text, index))
    return letters


def _origin(text: pypdfium2.PdfTextPage, index: int) -> tuple[float, float]:
    x, y = ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetCharOrigin(text, index, x, y)
    return round(x.value, 2), round(y.value, 2)

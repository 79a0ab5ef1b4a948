"""The program that reads an office file. It uses only anydoc's `to_document`, which makes no request."""

import io
import sys
import zipfile
import zlib
from collections.abc import Iterator
from xml.etree.ElementTree import ParseError

import anydoc
from msgspec.structs import replace
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from sitefacts.documents.child_process import serve
from sitefacts.documents.document import Document, Place, own_title
from sitefacts.documents.kinds import OLD_OFFICE_START
from sitefacts.documents.markdown import MAX_HEADING_LENGTH, Heading
from sitefacts.documents.office_markdown import render, render_block, words_of
from sitefacts.documents.office_package import Package
from sitefacts.domain.retrieval import MAX_DOCUMENT_BYTES, SourceFault

Part = tuple[str | None, list[anydoc.Block]]  # a slide or a sheet by its name, or the whole text

MAX_CELLS = 500_000  # the converter needs 1 to 2 KB of memory for each

_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")
_SAVE_AS = "save it as .docx, .pptx or .xlsx"
_DAMAGE = (anydoc.ConvertError, zipfile.BadZipFile, zlib.error, ParseError, LookupError, EOFError)


def read_office(body: bytes, kind: str) -> Document:
    """`body` is UTF-8 if `kind` is csv. Any other kind is told by the content."""
    try:
        if kind == "csv":
            _check_cells(body.count(b"\n") + max(map(body.count, b",;\t|")))
            return _written([(None, anydoc.to_document(body, "csv").blocks)], [])
        return _read_package(body)
    except anydoc.EncryptedError as error:
        raise _encrypted() from error
    except anydoc.ResourceLimitError as error:
        raise SourceFault("too_large", f"the file passes the reader's {error.limit}; split it") from error
    except _DAMAGE as error:
        raise SourceFault("office_corrupt", "the file is damaged, cut short or no office file") from error


def _check_cells(count: int) -> None:
    if count > MAX_CELLS:
        detail = f"a document may have {MAX_CELLS:,} cells; split it, or read it as a list with many = yes"
        raise SourceFault("too_large", detail)


def _encrypted() -> SourceFault:
    return SourceFault("office_encrypted", "the file needs a password; save a copy without one")


def _read_package(body: bytes) -> Document:
    if body.startswith(OLD_OFFICE_START):  # which is also how an encrypted file of today is wrapped
        if _ENCRYPTED_STREAM in body:
            raise _encrypted()
        raise SourceFault("unsupported_content", f"the file is in a format from before 2007; {_SAVE_AS}")
    kind = anydoc.format_from_bytes(body)
    if kind not in ("docx", "pptx", "xlsx", None):
        raise SourceFault("unsupported_content", f"the file is {kind}; {_SAVE_AS}")
    package = Package(body)
    if package.has_macros:
        raise SourceFault("unsupported_content", f"the file has macros; {_SAVE_AS}")
    _check_cells(package.cells())
    numbers = package.divide_slides() if kind == "pptx" else {}
    converted = anydoc.to_document(package.for_converter())
    parts: list[Part] = [(None, converted.blocks)]
    if kind != "docx":
        parts = list(
            _slides(converted.blocks, numbers) if kind == "pptx" else _sheets(converted.blocks, body)
        )
    document = _written(parts, converted.notes)
    title = own_title(package.title) or ("" if kind == "xlsx" else _opening_heading(parts))
    return replace(document, title=title, language=package.language(), unread=package.unread())


def _slides(blocks: list[anydoc.Block], numbers: dict[str, int]) -> Iterator[Part]:
    name, own = None, list[anydoc.Block]()
    for block in blocks:
        if number := numbers.get(words_of(block.content)):
            yield name, own
            name, own = f"slide {number}", []
        else:
            own.append(block)
    yield name, own


def _sheets(blocks: list[anydoc.Block], body: bytes) -> Iterator[Part]:
    """The converter puts each sheet's name in a heading, unless there is only one."""
    name, own = None, list[anydoc.Block]()
    for block in blocks:
        if block.kind == "heading":
            yield name, own
            name, own = f"sheet {words_of(block.content)}", []
        else:
            own.append(block)
    yield name or _lone_sheet(body), own


def _lone_sheet(body: bytes) -> str | None:
    sheets = CalamineWorkbook.from_filelike(io.BytesIO(body)).sheets_metadata
    shown = (each for each in sheets if each.visible == SheetVisibleEnum.Visible)
    return next((f"sheet {each.name}" for each in shown if each.typ == SheetTypeEnum.WorkSheet), None)


def _opening_heading(parts: list[Part]) -> str:
    first = next((block for _, blocks in parts for block in blocks), None)
    return words_of(first.content) if first and first.kind == "heading" else ""


def _written(parts: list[Part], notes: list[anydoc.Note]) -> Document:
    """A slide or sheet opens with its name as a heading, above all of its own."""
    texts: list[str] = []
    headings: list[Heading] = []
    places: list[Place] = []
    length = 0

    def write(text: str) -> None:
        nonlocal length
        texts.append(f"{text}\n\n")
        length += len(texts[-1])
        if length > MAX_DOCUMENT_BYTES:
            raise SourceFault("too_large", f"the text passes {MAX_DOCUMENT_BYTES >> 20} MiB")

    for name, blocks in parts:
        rendered = [(block, text) for block in blocks if (text := render_block(block))]
        if name and rendered:
            places.append(Place(length, name))
            headings.append(Heading(length, 1, name[0].upper() + name[1:]))
            write(f"# {headings[-1].text}")
        for block, text in rendered:
            if block.kind == "heading":
                level = max(block.level or 1, 2 if name else 1)
                headings.append(Heading(length, level, text.partition(" ")[2][:MAX_HEADING_LENGTH]))
            write(text)
    for note in notes:
        write(f"[^{note.id}]: {render(note.blocks, ' ')}")
    return Document("", "".join(texts), headings, places=places)


if __name__ == "__main__":
    sys.exit(serve(lambda body, arguments: read_office(body, *arguments)))

"""What has to be known of a zipped workbook before it is opened: its true size, and its number formats."""

import io
import re
import zipfile
from collections.abc import Iterator
from functools import cache
from xml.etree import ElementTree

from sitefacts.lists.tables.headings import sign_in
from sitefacts.lists.tables.rows import MAX_CELLS, too_large
from sitefacts.manifests.hyperlinks import column_number, sheet_files
from sitefacts.manifests.workbooks import MAX_UNPACKED_BYTES

# By a row's number: each column, from 0, with the width to which it pads a code, or its currency sign.
Formats = dict[int, list[tuple[int, int | str]]]

_MOST_PACKING = 150  # times; sheets pack some ten or twenty times
_ALWAYS_SMALL = 16 * 2**20
_CHUNK = 4 * 2**20
_LONG_TEXT = 1000  # bytes
_FILLED_CELL = rb"[^>]*(?<!/)>"
_FAR_COLUMN = re.compile(rb' r="([A-Z]{2,3})\d+"' + _FILLED_CELL)
_ROW = re.compile(rb' r="[A-Z]+(\d+)"' + _FILLED_CELL)
_SHARED = re.compile(rb't="s"[^>]*><(?:\w+:)?v>(\d+)')
_LOCALE_TAG = re.compile(r"\[\$([^\]-]*)[^\]]*\]")
_NEAR_COLUMNS = 26


def inspect_archive(body: bytes) -> dict[str, Formats]:
    """Each sheet's formats. Raises Unreadable for a small file that would fill the memory."""
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if size > MAX_UNPACKED_BYTES or size > max(_ALWAYS_SMALL, len(body) * _MOST_PACKING):
            raise too_large(
                f"{MAX_UNPACKED_BYTES >> 20} MB unpacked, or {_MOST_PACKING} times its packed size"
            )
        if "xl/workbook.xml" not in archive.namelist():
            return {}
        styles, long_texts = _styles(archive), _long_texts(archive)
        files = {name: file for name, file in sheet_files(archive).items() if file in archive.namelist()}
        return {name: _scan(archive, file, styles, long_texts) for name, file in files.items()}


def _chunks(archive: zipfile.ZipFile, file: str, end: bytes) -> Iterator[bytes]:
    """A member in pieces, each of which stops after an `end`. A false size fails its checksum."""
    rest = b""
    with archive.open(file) as member:
        while data := member.read(_CHUNK):
            whole, mark, rest = (rest + data).rpartition(end)
            yield whole + mark
    yield rest


def _long_texts(archive: zipfile.ZipFile) -> dict[int, int]:
    """The sizes of the shared strings that are long. The library copies one for each cell that shows it."""
    if "xl/sharedStrings.xml" not in archive.namelist():
        return {}
    chunks = _chunks(archive, "xl/sharedStrings.xml", b"</si>")
    sizes = (len(text) for chunk in chunks for text in chunk.split(b"</si>")[:-1])
    return {index: size for index, size in enumerate(sizes) if size > _LONG_TEXT}


def _styles(archive: zipfile.ZipFile) -> dict[bytes, int | str]:
    if "xl/styles.xml" not in archive.namelist():
        return {}
    root = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = {each.get("numFmtId"): each.get("formatCode", "") for each in root.iterfind("{*}numFmts/*")}
    shown = (_shown_by(codes.get(each.get("numFmtId"), "")) for each in root.iterfind("{*}cellXfs/*"))
    return {b"%d" % index: style for index, style in enumerate(shown) if style}


def _shown_by(code: str) -> int | str | None:
    if re.fullmatch(r"0{2,30}", code):
        return len(code)
    literal = re.sub(r"[_*].|\[[^\]]*\]", " ", _LOCALE_TAG.sub(r" \1 ", code.partition(";")[0]))
    return sign_in(re.sub(r'["#0.,?]', " ", literal.replace("\\", "")))


def _scan(
    archive: zipfile.ZipFile, file: str, styles: dict[bytes, int | str], long_texts: dict[int, int]
) -> Formats:
    """The library sets aside memory for every cell up to the last that is filled, however far off it is."""
    formats: Formats = {}
    styled = re.compile(rb' r="([A-Z]{1,3})(\d+)" s="(%b)"[^>/]*>' % b"|".join(styles))
    width, height, text = _NEAR_COLUMNS, 0, 0
    for chunk in _chunks(archive, file, b"</row>"):
        width = max([width, *map(_column, set(_FAR_COLUMN.findall(chunk)))])
        last_filled = chunk.rfind(b"</c>")
        tail = chunk[max(chunk.rfind(b"<row", 0, last_filled), 0) :] if last_filled >= 0 else chunk
        height = max([height, *map(int, _ROW.findall(tail))])
        text += sum(long_texts.get(int(index), 0) for index in _SHARED.findall(chunk)) if long_texts else 0
        if width * height > MAX_CELLS or text > MAX_UNPACKED_BYTES:
            raise too_large(f"{MAX_CELLS:,} cells, or {MAX_UNPACKED_BYTES >> 20} MB of text")
        for letters, row, style in styled.findall(chunk) if styles else ():
            formats.setdefault(int(row), []).append((_column(letters), styles[style]))
    return formats


@cache
def _column(letters: bytes) -> int:
    return column_number(letters.decode())

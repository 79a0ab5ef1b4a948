"""Where a workbook's cells lead, which their text need not show."""

import io
import posixpath
import re
import zipfile
from itertools import product
from urllib.parse import unquote
from xml.etree import ElementTree

from python_calamine import CalamineSheet

from sitefacts.domain.urls import canonical_url, masked
from sitefacts.manifests.formats import Flaw, shown
from sitefacts.manifests.rows import is_url

Position = tuple[int, int]  # row and column, from 0
Links = dict[int, dict[int, str]]  # by row, then by column counted from the first that is filled

_FORMULA = re.compile(r'\s*HYPERLINK\(\s*"((?:[^"]|"")*)"\s*[,)]', re.IGNORECASE)
_REFERENCE = re.compile(r"([A-Z]{1,3})([0-9]{1,7})")


def links_in(data: bytes, sheet: CalamineSheet) -> Links:
    """The web addresses of a sheet's links, and of its HYPERLINK formulas that spell theirs out."""
    targets = _formula_links(data, sheet.name)
    (_, first_column), (last_row, last_column) = sheet.start or (0, 0), sheet.end or (0, 0)
    for link in sheet.hyperlinks:
        if link.target:
            (top, left), (bottom, right) = link.range
            cells = product(range(top, min(bottom, last_row) + 1), range(left, min(right, last_column) + 1))
            targets |= dict.fromkeys(
                cells, f"{link.target}#{link.location}" if link.location else link.target
            )
    links: Links = {}
    for (row, column), target in targets.items():
        if is_url(target) and first_column <= column <= last_column:
            links.setdefault(row, {})[column - first_column] = target
    return links


def address_of(text: str, target: str, place: str) -> str:
    """Raises Flaw if the text is another address, as when only one of the two has been edited."""
    if not is_url(text):
        return target
    if _compared(text) != _compared(target):
        raise Flaw(
            f"the cell shows {shown(masked(text))} but links to {shown(masked(target))}. "
            "Correct one of them, or remove the link.",
            place,
        )
    return text


def _compared(url: str) -> str:
    try:
        return unquote(canonical_url(url.strip())).rstrip("/")
    except ValueError:
        return url


def _formula_links(data: bytes, sheet_name: str) -> dict[Position, str]:
    """The library gives only a formula's result, which is its label."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            content = archive.read(sheet_files(archive)[sheet_name])
    except KeyError:  # its parts are not where spreadsheets put them
        return {}
    links: dict[Position, str] = {}
    if b"HYPERLINK(" not in content:
        return links
    for _, element in ElementTree.iterparse(io.BytesIO(content)):
        if element.tag.endswith("}row"):
            for cell in element:
                formula = _FORMULA.match(cell.findtext("{*}f") or "")
                if formula and (reference := _REFERENCE.fullmatch(cell.get("r", ""))):
                    links[int(reference[2]) - 1, column_number(reference[1])] = formula[1].replace('""', '"')
            element.clear()
    return links


def sheet_files(archive: zipfile.ZipFile) -> dict[str, str]:
    """The name of each sheet's file in the archive, by the sheet's name."""
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {each.get("Id"): each.get("Target", "") for each in relations}
    files = {}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        relation = next((value for name, value in sheet.attrib.items() if name.endswith("}id")), None)
        files[sheet.get("name", "")] = posixpath.join("/xl", targets.get(relation, "")).lstrip("/")
    return files


def column_number(letters: str) -> int:
    """From 0."""
    number = 0
    for letter in letters:
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1


def column_letters(number: int) -> str:
    """The inverse of `column_number`."""
    higher, last = divmod(number, 26)
    return (column_letters(higher - 1) if higher else "") + chr(ord("A") + last)

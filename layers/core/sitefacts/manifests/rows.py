"""One row of a manifest becomes one checked Spec."""

import hashlib
import ipaddress
import json
import posixpath
import re
import unicodedata
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from sitefacts.domain.specs import MAX_ID_LENGTH, Spec
from sitefacts.domain.urls import MAX_URL_LENGTH, derived_id, host_of, masked
from sitefacts.manifests.formats import Flaw, shown

MAX_TEXT_LENGTH = 1024
MAX_LABEL_BYTES = 16 * 2**10
MAX_GROUPS = 100

# Spaces, and the invisible marks that come along when text is copied from a web page.
_PADDING = " \t\r\n\xa0\u2007\u202f\u3000\u200b\u200e\u200f\u202a\u202c\u2060\ufeff"
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_UNREADABLE = re.compile(f"{_CONTROL.pattern}|\ufffd")  # a lost letter changes a name, but only mars a title
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_ROUNDED_NUMBER = re.compile(r"\d([.,]\d+)?E\+\d\d")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!)")
_AUTHORITY = re.compile(r"https?://([^/?#]*)", re.IGNORECASE)
_SECOND_URL = re.compile(r"\shttps?://", re.IGNORECASE)
_HOST_NAME = re.compile(r"(?=.{1,253}$)[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*")
_YES = ("yes", "y", "true", "1", "x", "ja", "j", "oui", "si", "sí", "sì", "sim", "tak", "wahr", "vrai", "✓")
_NO = ("no", "n", "false", "0", "-", "nein", "non", "nee", "nej", "não", "nie", "falsch", "faux")
_PAGES = re.compile(r"(\d{1,6})(?:\s*[-–—]\s*(\d{1,6}))?")


def read_spec(cells: dict[str, Any]) -> Spec:
    fields: dict[str, Any] = {}
    labels: dict[str, str] = {}
    for column, cell in cells.items():
        if cell is None or (isinstance(cell, str) and not (cell := cell.strip(_PADDING))):
            continue
        if read := _READERS.get(column):
            fields[column] = read(column, cell)
        else:
            labels[column] = _read_text(column, cell if isinstance(cell, str) else _as_json(cell))
    if ("url" in fields) == ("file" in fields):
        raise Flaw(
            "give either a url or a file, not both." if "url" in fields else "there is no url or file."
        )
    if fields.get("many") and (pins := [name for name in ("sku", "variant") if name in fields]):
        raise Flaw(f"a list has no {pins[0]}: it yields every item. Leave the {pins[0]} or many empty.")
    if labels and len("".join([*labels, *labels.values()]).encode(errors="replace")) > MAX_LABEL_BYTES:
        raise Flaw(f"the labels are larger than the limit of {MAX_LABEL_BYTES:,} bytes a row.")
    if "id" not in fields:
        fields["id"] = derived_id(fields["url"]) if "url" in fields else _file_id(fields["file"])
    return Spec(**fields, labels=labels)


def blank_columns(cells: dict[str, Any], spec: Spec) -> tuple[str, ...]:
    """Those that the row has and leaves empty, which is not the same as lacking them."""
    return tuple(
        column
        for column in cells
        if column and not (getattr(spec, column) if column in _READERS else column in spec.labels)
    )


def guessed_column(cells: dict[str, Any]) -> str | None:
    """The first column that must be exact, and would be read otherwise in another encoding."""
    for column, cell in cells.items():
        text = cell.strip(_PADDING) if isinstance(cell, str) else _as_json(cell)
        if column in _READERS and column != "title" and not text.isascii():
            return column
    return None


def is_url(text: str) -> bool:
    return _AUTHORITY.match(text.strip(_PADDING)) is not None


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _file_id(file: str) -> str:
    path = unicodedata.normalize("NFC", posixpath.normpath(file.replace("\\", "/")))
    name = f"file:{path}"
    return name if len(name) <= MAX_ID_LENGTH else f"file:{hashlib.sha256(path.encode()).hexdigest()[:32]}"


def _read_text(column: str, text: str) -> str:
    if text.isascii():
        return text
    if _SURROGATE.search(text):
        raise Flaw(f"the {shown(column)} holds half of a Unicode character.")
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def _read_line(
    column: str, cell: object, limit: int = MAX_TEXT_LENGTH, refused: re.Pattern[str] = _UNREADABLE
) -> str:
    """The cell exactly as written, provided that it is one line of text."""
    if isinstance(cell, bool) or not isinstance(cell, str | int):
        raise Flaw(f"the {column} must be text, not {shown(_as_json(cell))}.")
    text = str(cell)
    if len(text) > limit:
        raise Flaw(f"the {column} has {len(text):,} characters; the limit is {limit:,}.")
    if not (text.isascii() and text.isprintable()) and (found := refused.search(text)):
        raise Flaw(f"the {column} holds a control or unreadable character, U+{ord(found[0]):04X}.")
    return text


def _read_name(column: str, cell: object) -> str:
    text = _read_text(column, _read_line(column, cell, MAX_ID_LENGTH))
    if _ROUNDED_NUMBER.fullmatch(text):
        raise Flaw(
            f"the {column} {shown(text)} is a long number that a spreadsheet has rounded. "
            "Format the column as text and enter it again."
        )
    if _SPREADSHEET_ERROR.fullmatch(text):
        raise Flaw(f"the {column} is the spreadsheet error {text}.")
    return text


def _read_title(column: str, cell: object) -> str:
    line = " ".join(cell.split()) if isinstance(cell, str) else cell
    return _read_text(column, _read_line(column, line, refused=_CONTROL))


def _read_url(column: str, cell: object) -> str:
    url = _read_line(column, cell, MAX_URL_LENGTH)
    authority = _AUTHORITY.match(url)
    if authority is None:
        problem: str | None = "must start with http:// or https://"
    elif " " in url and _SECOND_URL.search(url):
        problem = "holds more than one address"
    else:
        problem = _authority_problem(authority[1])
    if problem:
        raise Flaw(f"the {column} {shown(re.sub(r'[^/]*@', '', masked(url)))} {problem}.")
    return url


@lru_cache(maxsize=4096)
def _authority_problem(authority: str) -> str | None:
    if "@" in authority:
        return "holds a user name or password, which a manifest must not"
    try:
        parts = urlsplit(f"//{authority}")
        host = host_of(f"//{authority}")
        if authority.startswith("["):
            ipaddress.IPv6Address(host)
        elif not _HOST_NAME.fullmatch(host):
            return "has no valid host"
        return "has no valid port" if parts.port == 0 else None
    except ValueError:
        return "has no valid host and port"


def _read_pages(column: str, cell: object) -> tuple[int, int]:
    text = "-".join(map(str, cell)) if isinstance(cell, list) else str(cell)
    if found := _PAGES.fullmatch(text):
        first, last = int(found[1]), int(found[2] or found[1])
        if 1 <= first <= last:
            return first, last
    raise Flaw(
        f"the {column} {shown(text)} must be a page or a rising range such as 3-10. "
        "If a spreadsheet made a date of it, format the column as text."
    )


def _read_many(column: str, cell: object) -> bool:
    word = str(cell).casefold()
    if word not in _YES + _NO:
        raise Flaw(f"the column {column} must be yes or no, not {shown(str(cell))}.")
    return word in _YES


def _read_groups(column: str, cell: object) -> tuple[str, ...]:
    if isinstance(cell, str):
        cell = _split_groups(cell)
    names = [
        _read_name("group", name.strip(_PADDING) if isinstance(name, str) else name)
        for name in (cell if isinstance(cell, list) else [cell])
    ]
    if names and not any(names):
        raise Flaw(f"the {column} name no group. Leave the cell empty to let every reader find the source.")
    if len(names) > MAX_GROUPS:
        raise Flaw(f"there are {len(names):,} {column}; the limit is {MAX_GROUPS}.")
    return tuple(dict.fromkeys(filter(None, names)))


def _split_groups(text: str) -> object:
    try:
        if text.startswith("["):
            return json.loads(text)
        if "|" in text or not re.search("[,;]", text):
            return text.split("|")
    except (ValueError, RecursionError):
        pass
    raise Flaw(
        f'the groups {shown(text)} must be split by |, as in sales|legal, or be a list: ["a, b", "c"].'
    )


_READERS = {
    "id": _read_name,
    "url": _read_url,
    "file": _read_line,
    "sku": _read_name,
    "variant": _read_name,
    "title": _read_title,
    "pages": _read_pages,
    "open_url": _read_url,
    "groups": _read_groups,
    "many": _read_many,
}

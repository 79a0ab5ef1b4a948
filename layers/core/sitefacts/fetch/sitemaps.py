"""Sitemaps in the forms that the protocol allows: XML, an index, a feed or a list, each perhaps gzipped."""

import codecs
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from xml.parsers import expat

import turbohtml.detect  # noqa: F401  # it registers the whatwg-* codecs

from sitefacts.domain.retrieval import MAX_DOCUMENT_BYTES, Response, SourceFault
from sitefacts.fetch.bodies import GZIP_MAGIC, codings_of, decode

MAX_ENTRIES = 1_000_000

_MAX_GZIP_LAYERS = 3
_MAX_ELEMENT_DEPTH = 32
_MOST_LEADING_BYTES = 2**16  # of notices, comments and the like, before the root element
_LISTS = {"urlset", "sitemapindex"}
_ADDRESSES = {"url": "loc", "sitemap": "loc", "item": "link", "entry": "link"}  # by the entry's element

_ROOT = re.compile(rb"<(?:\w+:)?(?:urlset|sitemapindex|(?P<feed>rss|feed))[\s/>]", re.IGNORECASE)
_WEB_PAGE = re.compile(rb"<(?:!doctype )?html", re.IGNORECASE)
_DECLARATION = re.compile(rb"<\?xml\s[^<>]*>")
_ENCODING = re.compile(rb"""<\?xml\s[^<>]*encoding\s*=\s*["'](?!utf)([\w.:-]+)""", re.IGNORECASE)
_BARE_AMPERSAND = re.compile(rb"&(?!#?\w{1,32};)")
_LINE = re.compile(r"\S[^\r\n]*")
_SITEMAP_NAME = re.compile(r"[^?#]*\.xml(\.gz)?([?#]|$)")


@dataclass
class Sitemap:
    """Addresses are as written, so perhaps relative."""

    pages: list[str] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)
    flaw: SourceFault | None = None  # why some may be missing. Those that were read stand.

    def add(self, address: str, *, is_sitemap: bool = False) -> None:
        if len(self.pages) + len(self.sitemaps) == MAX_ENTRIES:
            raise SourceFault("too_large", f"a sitemap may have at most {MAX_ENTRIES:,} entries")
        # Some indexes list their sitemaps as pages.
        if is_sitemap or ("sitemap" in address.lower() and _SITEMAP_NAME.match(address)):
            self.sitemaps.append(address)
        else:
            self.pages.append(address)

    def doubt(self, problem: str) -> None:
        """Note a part that is not understood. Reading goes on."""
        self.flaw = self.flaw or SourceFault("bad_sitemap", problem)


def read_sitemap(response: Response) -> Sitemap:
    sitemap = Sitemap()
    try:
        body = _in_utf8(_unpacked(response))
        if (start := _root_position(body)) is not None:
            _XmlReader(sitemap).read(body[start:])
        elif b"<loc>" in body:
            raise SourceFault("bad_sitemap", "its entries stand in no urlset or sitemapindex")
        elif body.lstrip().startswith(b"<"):
            raise SourceFault("not_a_sitemap", "it is a web page or some other XML")
        else:
            _read_list(sitemap, body)
    except SourceFault as fault:
        sitemap.flaw = fault
    return sitemap


def _unpacked(response: Response) -> bytes:
    """Gzip is told by its bytes: servers compress .gz files again, and label plain ones as compressed."""
    body = response.body
    if set(codings_of(response.content_encoding)) != {"gzip"}:
        body = decode(body, response.content_encoding, MAX_DOCUMENT_BYTES)
    for _ in range(_MAX_GZIP_LAYERS):
        if body.startswith(GZIP_MAGIC):
            body = decode(body, "gzip", MAX_DOCUMENT_BYTES)
    return body


def _in_utf8(body: bytes) -> bytes:
    """By its byte order mark, or else its XML declaration. The parser knows few encodings itself."""
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return body.decode("utf-16", errors="replace").encode()
    if body.startswith(codecs.BOM_UTF8):
        return body.removeprefix(codecs.BOM_UTF8)
    if declared := _ENCODING.search(body, 0, _MOST_LEADING_BYTES):
        with suppress(LookupError):
            return body.decode(f"whatwg-{declared[1].decode()}").encode()
    return body


def _root_position(body: bytes) -> int | None:
    """What precedes it is skipped: a server's notices, and a document type with any entities of its own."""
    root = _ROOT.search(body, 0, _MOST_LEADING_BYTES)
    if root is None or (root["feed"] and _WEB_PAGE.search(body, 0, root.start())):
        return None
    return root.start()


def _read_list(sitemap: Sitemap, body: bytes) -> None:
    for line in map(re.Match.group, _LINE.finditer(body.decode(errors="replace"))):
        if line[:8].lower().startswith(("https://", "http://")):
            sitemap.add(line.rstrip())
        elif not line.startswith("#"):
            sitemap.doubt("one of its lines is no URL")
    if not (sitemap.pages or sitemap.sitemaps):
        raise SourceFault("not_a_sitemap", "it is neither XML nor a list of URLs")


@lru_cache(maxsize=256)
def _local_name(name: str) -> str:
    return name.rpartition(":")[2].lower()


class _XmlReader:
    """Knows an entry by its element, however the lists around it are nested or strung together."""

    def __init__(self, sitemap: Sitemap) -> None:
        self._sitemap = sitemap
        self._open_elements: list[str] = []  # their local names
        self._entry_depth = 0  # 0 between entries
        self._address_element = ""
        self._is_sitemap = self._has_address = False
        self._text: list[str] = []
        self._parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = self._open
        parser.EndElementHandler = self._close

    def read(self, body: bytes) -> None:
        # Many generators leave the & of a query unescaped.
        if b"<![CDATA[" not in body:
            body = _BARE_AMPERSAND.sub(b"&amp;", body)
        try:
            # One list may follow another, so they are read as the parts of one.
            self._parser.Parse(b"<urlset>")
            self._parser.Parse(_DECLARATION.sub(b"", body))
            self._parser.Parse(b"</urlset>", True)
        except expat.ExpatError as error:
            raise SourceFault("bad_sitemap", f"its XML is broken: {expat.ErrorString(error.code)}") from error
        finally:
            del self._parser  # it refers back to us, which would keep its copy of the body alive

    def _open(self, name: str, attributes: dict[str, str]) -> None:
        depth = len(self._open_elements)
        if depth > _MAX_ELEMENT_DEPTH:
            raise SourceFault("bad_sitemap", f"its elements are nested more than {_MAX_ELEMENT_DEPTH} deep")
        if not self._entry_depth:
            self._open_between_entries(name)
        elif depth == self._entry_depth and name.lower() == self._address_element:
            if "href" not in attributes:
                self._parser.CharacterDataHandler = self._text.append
            elif attributes.get("rel", "alternate") == "alternate":
                self._add(attributes["href"])
        elif _local_name(name) in ("url", "sitemap") and self._open_elements[-1] in (
            "url",
            "sitemap",
            *_LISTS,
        ):
            self._sitemap.doubt("one of its entries stands inside another")
        self._open_elements.append(_local_name(name))

    def _open_between_entries(self, name: str) -> None:
        element, parent = _local_name(name), self._open_elements[-1] if self._open_elements else ""
        in_list = parent in _LISTS
        if element in _ADDRESSES and (in_list or _ADDRESSES[element] == "link"):
            self._entry_depth = len(self._open_elements) + 1
            # With the entry's own prefix, which tells it from an image's address.
            self._address_element = name.lower().removesuffix(element) + _ADDRESSES[element]
            self._is_sitemap = element == "sitemap" or parent == "sitemapindex"
            self._has_address = False
            self._parser.CharacterDataHandler = None
        elif element in _LISTS:
            self._parser.CharacterDataHandler = self._note_stray_text
        elif element in ("rss", "feed"):
            self._parser.CharacterDataHandler = None
        elif in_list:
            self._sitemap.doubt(f"it has an element {element!r:.40} among its entries")

    def _close(self, name: str) -> None:
        depth = len(self._open_elements)
        self._open_elements.pop()
        if depth == self._entry_depth:
            self._entry_depth = 0
            if not self._has_address:
                self._sitemap.doubt("one of its entries has no address")
            if self._open_elements[-1] in _LISTS:
                self._parser.CharacterDataHandler = self._note_stray_text
        elif self._entry_depth and depth == self._entry_depth + 1 and name.lower() == self._address_element:
            self._parser.CharacterDataHandler = None
            self._add("".join(self._text))
            self._text.clear()

    def _add(self, address: str) -> None:
        if address := address.strip():
            self._has_address = True
            self._sitemap.add(address, is_sitemap=self._is_sitemap)

    def _note_stray_text(self, text: str) -> None:
        if text.strip("\ufeff\xa0 \t\r\n"):
            self._sitemap.doubt("it has text outside its entries")

"""Sitemaps in the forms that the protocol allows: XML, an index, a feed or a list, each perhaps gzipped."""

import codecs
import re
from dataclasses import dataclass, field
from typing import NoReturn
from xml.parsers import expat

from sitefacts.domain.retrieval import MAX_DOCUMENT_BYTES, Response, SourceFault
from sitefacts.fetch.bodies import GZIP_MAGIC, codings_of, decode

MAX_ENTRIES = 1_000_000

_MAX_GZIP_LAYERS = 3
_MAX_ELEMENT_DEPTH = 32
# By root element: how deep an entry's address stands, and its element's name.
_ADDRESSES = {"urlset": (3, "loc"), "sitemapindex": (3, "loc"), "rss": (4, "link"), "feed": (3, "link")}
_BARE_AMPERSAND = re.compile(rb"&(?!#?\w{1,32};)")
_LISTED_URL = re.compile(r"^[ \t]*(https?://[^\r\n]+)", re.IGNORECASE | re.MULTILINE)


@dataclass
class Sitemap:
    entries: list[str] = field(default_factory=list)  # as written, so perhaps relative
    is_index: bool = False
    flaw: SourceFault | None = None  # why reading stopped early. The entries before it stand.

    def add(self, entry: str) -> None:
        if len(self.entries) == MAX_ENTRIES:
            raise SourceFault("too_large", f"a sitemap may have at most {MAX_ENTRIES:,} entries")
        if entry := entry.strip():
            self.entries.append(entry)


def read_sitemap(response: Response) -> Sitemap:
    sitemap = Sitemap()
    try:
        body = _unpacked(response).removeprefix(codecs.BOM_UTF8).lstrip()
        if body.startswith((b"<", codecs.BOM_UTF16_LE + b"<", codecs.BOM_UTF16_BE + b"\0<")):
            _XmlReader(sitemap).read(body)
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


def _read_list(sitemap: Sitemap, body: bytes) -> None:
    for line in _LISTED_URL.finditer(body.decode(errors="replace")):
        sitemap.add(line[1])
    if not sitemap.entries:
        raise SourceFault("not_a_sitemap", "it is neither XML nor a list of URLs")


def _refuse_entity(*_: object) -> NoReturn:
    raise SourceFault("bad_sitemap", "it uses XML entities of its own, which are never expanded")


class _XmlReader:
    def __init__(self, sitemap: Sitemap) -> None:
        self._sitemap = sitemap
        self._depth = 0
        self._address = (0, "")
        self._text: list[str] = []
        self._parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = self._open_root
        parser.EndElementHandler = self._close
        parser.EntityDeclHandler = parser.SkippedEntityHandler = _refuse_entity

    def read(self, body: bytes) -> None:
        # Many generators leave the & of a query unescaped.
        if body.startswith(b"<") and b"<![CDATA[" not in body:
            body = _BARE_AMPERSAND.sub(b"&amp;", body)
        try:
            self._parser.Parse(body, True)
        except (expat.ExpatError, LookupError, ValueError) as error:
            reason = "bad_sitemap" if self._address[0] else "not_a_sitemap"
            raise SourceFault(reason, f"its XML is broken: {error}") from error
        finally:
            del self._parser  # it refers back to us, which would keep its copy of the body alive

    def _open_root(self, name: str, _: dict[str, str]) -> None:
        prefix, colon, root = name.rpartition(":")
        if root not in _ADDRESSES:
            raise SourceFault("not_a_sitemap", "it is a web page or some other XML")
        depth, element = _ADDRESSES[root]
        self._address, self._depth = (depth, prefix + colon + element), 1
        self._sitemap.is_index = root == "sitemapindex"
        self._parser.StartElementHandler = self._open

    def _open(self, name: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if (self._depth, name) == self._address:
            if "href" not in attributes:
                self._parser.CharacterDataHandler = self._text.append
            elif attributes.get("rel", "alternate") == "alternate":
                self._sitemap.add(attributes["href"])
        elif self._depth > _MAX_ELEMENT_DEPTH:
            raise SourceFault("bad_sitemap", f"its elements are nested more than {_MAX_ELEMENT_DEPTH} deep")

    def _close(self, name: str) -> None:
        if name == self._address[1] and self._depth == self._address[0]:
            self._parser.CharacterDataHandler = None
            self._sitemap.add("".join(self._text))
            self._text.clear()
        self._depth -= 1

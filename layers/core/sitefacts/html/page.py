"""A fetched page, parsed once and read lazily.

The parser nests elements at most 512 deep and attaches deeper ones beside the last, but shadow roots
and streamed blocks can add to that. Nothing that reads a page recurses over it.
"""

import re
import time
from copy import deepcopy
from functools import cached_property
from typing import Any
from urllib.parse import SplitResult, urlsplit

import turbohtml
from turbohtml import Document, Element

from sitefacts.domain.clock import timestamp
from sitefacts.domain.errors import BadInput
from sitefacts.domain.verdicts import Extraction
from sitefacts.html import structured
from sitefacts.html.composition import compose
from sitefacts.html.linked_data import Graph, objects
from sitefacts.html.links import absolute
from sitefacts.html.structured import Block
from sitefacts.html.text import MAX_CHARS, VisibleText, tidy
from sitefacts.html.visibility import Visibility
from sitefacts.values.lexicon import squash

MAX_TITLE_CHARS = 500
MAX_THINGS = 60

_FILES = (".jpg", ".jpeg", ".png", ".webp", ".pdf")
_SCRIPTS = (".php", ".asp", ".aspx")  # whose query names the page
_LINK = re.compile(r"(?:(?:https?:)?//(?P<host>[^/?#]*)|(?=/))(?P<path>[^?#]*)\??(?P<query>[^#]*)")
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
_XML_ENCODING = re.compile(rb"""\s*<\?xml\s[^<>]*encoding\s*=\s*["'](?!utf)([\w.:-]+)""", re.IGNORECASE)
_META_CHARSET = re.compile(rb"<meta[^<>]*charset\s*=", re.IGNORECASE)
_LANGUAGE_TAG = re.compile(r"[A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{2,8}){0,3}(?![A-Za-z])")


def _known_encoding(label: str) -> str | None:
    try:
        return turbohtml.parse(b"", encoding=label).encoding
    except LookupError:
        return None


class Page:
    def __init__(
        self, body: bytes, url: str, content_type: str | None = None, day: str | None = None
    ) -> None:
        """`day` is that of its retrieval, as ISO 8601, by default today. Dated prices are judged by it."""
        try:
            urlsplit(url)
        except ValueError as error:
            raise BadInput(f"The page's URL is malformed: {error}.") from error
        self.body = body
        self.url = url
        self.content_type = content_type
        self.day = (day or timestamp(time.time()))[:10]
        self._leads_away: dict[str, bool] = {}

    @cached_property
    def charset(self) -> str | None:
        """The charset that the server declares. Browsers ignore one that the Encoding Standard lacks."""
        declared = _CHARSET.search(self.content_type or "")
        return _known_encoding(declared[1]) if declared else None

    @property
    def xml_encoding(self) -> str | None:
        """That of an XML declaration. As in browsers, a meta tag outranks it unless the page is XHTML."""
        declared = _XML_ENCODING.match(self.body)
        is_xml = "xml" in (self.content_type or "").lower()
        if declared is None or (not is_xml and _META_CHARSET.search(self.body)):
            return None
        return _known_encoding(declared[1].decode())

    @cached_property
    def document(self) -> Document:
        """The tree that every reader shares. One that changes it takes a `copy` first."""
        encoding = self.charset or self.xml_encoding
        document = turbohtml.parse(
            self.body,
            encoding=encoding,
            positions=False,
            scripting=True,
            allow_declarative_shadow_roots=False,
        )
        compose(document)
        return document

    def copy(self) -> "Page":
        """The same page with a tree of its own, which costs less than parsing it again."""
        page = Page(self.body, self.url, self.content_type, self.day)
        page.document = deepcopy(self.document)
        return page

    @cached_property
    def visibility(self) -> Visibility:
        return Visibility(self.document)

    def text_of(self, element: Element, max_chars: int = MAX_CHARS) -> str:
        """What a reader sees of one element, with raised cents written after a decimal point."""
        return VisibleText(element, skip=self.visibility.hides, max_chars=max_chars).text

    @cached_property
    def base_url(self) -> str:
        """What relative links start from."""
        base = self.document.select_one("base[href]")
        url = absolute((base.attr("href") or "").strip(), self.url) if base else None
        return url if url and url.startswith(("http://", "https://")) else self.url

    @cached_property
    def content(self) -> Element:
        """The body element, or the root of a page that has none."""
        element = self.document.select_one("body") or self.document.root
        assert element is not None
        return element

    @cached_property
    def title(self) -> str | None:
        title = next((t for t in self.document.select("title") if not t.closest("svg")), None)
        return (tidy(title.text)[:MAX_TITLE_CHARS] or None) if title else None

    @property
    def titles(self) -> list[str]:
        """The names that the page gives itself for links and for tabs."""
        return [title for title in (self.opengraph.get("og:title"), self.title) if title]

    @cached_property
    def headings(self) -> dict[Element, str]:
        """The first few visible top-level headings, with their text."""
        found = (h for h in self.document.select("h1")[:12] if self.visibility.shows(h))
        return {h: text for h in found if (text := tidy(self.text_of(h, MAX_TITLE_CHARS)))}

    @cached_property
    def language(self) -> str | None:
        """The language tag that the page declares, such as "de" or "en-GB"."""
        root = self.document.root
        declared = (root.attr("lang") or root.attr("xml:lang")) if root else None
        tag = _LANGUAGE_TAG.match((declared or self.opengraph.get("og:locale", "")).strip())
        return tag[0].replace("_", "-") if tag else None

    @cached_property
    def canonical_url(self) -> str | None:
        for link in self.document.select("link"):
            if (link.attr("rel") or "").lower() == "canonical" and (href := link.attr("href")):
                return self.resolve(href)
        return None

    @cached_property
    def addresses(self) -> list[SplitResult]:
        """Where the page was fetched, and where it says that it lives: a mirror keeps the site's links."""
        own = self.canonical_url or self.resolve(self.opengraph.get("og:url", ""))
        return [urlsplit(url) for url in dict.fromkeys((self.url, own)) if url]

    @cached_property
    def text(self) -> str:
        """The visible text, a block to a line. It walks the whole page, so it is the costliest view."""
        return self.text_of(self.content)

    @cached_property
    def markup(self) -> list[Block]:
        """JSON-LD, microdata and OpenGraph."""
        return [
            *structured.read_json_ld(self.scripts),
            *structured.read_microdata(self.document),
            *self._meta,
        ]

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.markup)

    @cached_property
    def things(self) -> list[dict[str, Any]]:
        """The outermost objects of the markup."""
        return [thing.value for thing in objects(self.markup, MAX_THINGS)]

    @cached_property
    def structured(self) -> list[Block]:
        """The markup, then the state that scripts embed."""
        return [*self.markup, *structured.read_state(self.scripts)]

    @cached_property
    def scripts(self) -> dict[str, list[Element]]:
        """The inline scripts, by their type in lower case. Plain JavaScript has an empty type."""
        scripts: dict[str, list[Element]] = {}
        for script in self.document.select("script"):
            if len(script):
                kind = (script.attr("type") or "").partition(";")[0].strip().lower()
                scripts.setdefault("" if kind == "text/javascript" else kind, []).append(script)
        return scripts

    @property
    def opengraph(self) -> dict[str, str]:
        return self._meta[0].data if self._meta else {}

    def resolve(self, href: str) -> str | None:
        """A link as an absolute URL, or None if it is malformed. No link at all stands for the page."""
        href = href.strip()
        return absolute(href, self.url if href[:1] in ("", "#") else self.base_url)

    def leads_away(self, href: str) -> bool:
        """Whether a link leads to another page of the same site."""
        if href not in self._leads_away:
            is_here = href.startswith(("#", "?"))
            self._leads_away[href] = not is_here and self._is_sister(href.strip())
        return self._leads_away[href]

    def is_addressed_by(self, code: str) -> bool:
        """Whether the page's address holds a code, with or without its punctuation."""
        plain = squash(code)
        return len(plain) > 3 and any(plain in squash(url.path + url.query) for url in self.addresses)

    def verdict(self, outcome: str, reason: str | None = None, **fields: Any) -> Extraction:
        """An extraction that carries what the page says of itself."""
        described = {"title": self.title, "language": self.language, "canonical_url": self.canonical_url}
        return Extraction.model_validate({"outcome": outcome, "reason": reason, **described, **fields})

    @cached_property
    def _meta(self) -> list[Block]:
        return structured.read_opengraph(self.document)

    def _is_sister(self, href: str) -> bool:
        link = _LINK.match(href if href.startswith(("/", "http")) else self.resolve(href) or "")
        if not link or link["path"].endswith(_FILES):
            return False
        if link["host"] and all(link["host"] != here.netloc for here in self.addresses):
            return False
        return not any(
            link["path"] == here.path and (link["query"] == here.query or not here.path.endswith(_SCRIPTS))
            for here in self.addresses
        )

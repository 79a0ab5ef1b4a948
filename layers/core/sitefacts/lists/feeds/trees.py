"""JSON and XML as one kind of tree: objects, lists and values."""

import re
from decimal import Decimal
from html.entities import html5
from typing import Any
from xml.parsers import expat

import msgspec

from sitefacts.lists.tables.rows import MAX_CELLS, cut_short, damaged, too_large

MAX_DEPTH = 100
TEXT = "#text"  # of an element that also has attributes, which are named with an @

_JSON = msgspec.json.Decoder(float_hook=Decimal)
_CUT_SHORT = {
    expat.errors.codes[message]
    for message in (
        expat.errors.XML_ERROR_NO_ELEMENTS,
        expat.errors.XML_ERROR_UNCLOSED_TOKEN,
        expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
    )
}
_REFERENCE = re.compile(r"&([^#;&\s]{1,200});")
_JSON_LINES = re.compile(r"\{[^\n]*\}\s*\n\s*\{")
_GOOGLE = "g"  # the prefix of Google Merchant's own elements


def parse_json(text: str) -> Any:
    try:
        return _JSON.decode_lines(text) if _JSON_LINES.match(text) else _JSON.decode(text)
    except RecursionError as error:
        raise damaged("The JSON is nested too deeply.") from error
    except (msgspec.DecodeError, ArithmeticError) as error:
        if "truncated" in str(error):
            raise cut_short("The JSON breaks off before its end.") from error
        raise damaged(f"{error}.") from error


def parse_xml(text: str) -> dict[str, Any]:
    """Names lose their prefixes. No DTD is fetched, and no entity stands for more than one character."""
    builder = _Builder(text)
    parser = expat.ParserCreate()
    parser.buffer_text = parser.specified_attributes = True
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.texts.append
    parser.EntityDeclHandler, parser.SkippedEntityHandler = builder.declare, builder.skip
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        if error.code in _CUT_SHORT:
            raise cut_short(f"The XML breaks off in line {error.lineno}.") from error
        raise damaged(f"This is not valid XML: {error}.") from error
    return builder.open[0]


class _Builder:
    def __init__(self, source: str) -> None:
        self.open: list[dict[str, Any]] = [{}]
        self.texts: list[str] = []
        self._source = source
        self._used: set[str] | None = None
        self._names: dict[str, str] = {}
        self._count = 0

    def start(self, _: str, attributes: dict[str, str]) -> None:
        self._count += 1
        if len(self.open) > MAX_DEPTH or self._count > MAX_CELLS:
            raise too_large(f"{MAX_CELLS:,} elements, or {MAX_DEPTH} levels of them")
        self.texts.clear()
        own = attributes.items() if attributes else ()
        self.open.append({f"@{self._local(key)}": value for key, value in own if not key.startswith("xmlns")})

    def end(self, tag: str) -> None:
        node: Any = self.open.pop()
        text = "".join(self.texts).strip()
        self.texts.clear()
        if not node:
            node = text
        elif text:
            node[TEXT] = text
        parent, name = self.open[-1], self._local(tag)
        if name not in parent:
            parent[name] = node
        elif isinstance(parent[name], list):
            parent[name].append(node)
        elif tag.startswith(f"{_GOOGLE}:") and name in ("id", "title", "link", "description"):
            parent[name] = node  # which outranks that of RSS or Atom
        else:
            parent[name] = [parent[name], node]

    def declare(self, name: str, is_parameter: bool, value: str | None, *_: str | None) -> None:
        if is_parameter or (value is not None and len(value) <= 1):
            return
        if self._used is None:
            self._used = set(_REFERENCE.findall(self._source))
        if name in self._used or len(name) > 200:
            raise damaged(f"The XML uses the entity {name[:40]!r}, and entities are never expanded.")

    def skip(self, name: str, is_parameter: bool) -> None:
        """An entity of a DTD that was not fetched, which is known only if it is one of HTML's."""
        if not is_parameter and f"{name};" not in html5:
            raise damaged(f"The XML uses the entity {name[:40]!r}, which it does not declare.")
        self.texts.append("" if is_parameter else html5[f"{name};"])

    def _local(self, name: str) -> str:
        if name not in self._names:
            self._names[name] = name.rpartition(":")[2]
        return self._names[name]

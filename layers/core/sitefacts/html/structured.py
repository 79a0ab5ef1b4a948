"""The data that a page carries for machines, as plain lists and dictionaries."""

import html
import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from turbohtml import Document, Element

from sitefacts.html.text import VisibleText, tidy

JSON_LD = "application/ld+json"
MAX_BLOCKS = 200  # of each method
MAX_PROPERTIES = 3000  # of microdata
MAX_VALUE_NODES = 200
MAX_VALUE_CHARS = 20_000
MAX_REPAIR_CHARS = 200_000

_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_WRAPPING = re.compile(r"\A(?:\s|<!--|//|/\*|\*/|<!\[CDATA\[)+")
_TRAILING_COMMA = re.compile(r",(?=\s{0,200}[}\]])")
# A string ends at the first quote that JSON's punctuation follows, so an inch mark within it does not end it.
_LOOSE_STRING = re.compile(
    r"""(?:(")|(')|[“”„])((?:[^\\]|\\.?)*?)
        (?:(?(1)"|(?(2)'|[“”]))(?=\s{0,200}(?:[:}\]]|,\s{0,200}["'“”„{\[}\]]))|\Z)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE_OR_QUOTE = re.compile(r'(\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})|\\|(")')
_ESCAPED_START = re.compile(r"[\[{\s]+&(?:quot|#0*3[49]|#x2[27]|apos);")
_FULL_NAME = re.compile(r"schema\.org\\?/[a-z]")  # of a property; those of types have a capital
_VOCABULARY = r"https?://(?:www\.)?schema\.org/"
_ASSIGNMENT = re.compile(r"""=\s{0,9}(?=\[?\s{0,99}\{\s{0,99}")""")
_ASSIGNED_NAME = re.compile(r"""([\w$]+)["'\]\s]*\Z""")
_VALUE_ATTRIBUTES = {"a": "href", "link": "href", "img": "src", "time": "datetime", "data": "value"}


class Block(NamedTuple):
    """One piece of structured data. `method` is json-ld, microdata, opengraph or state."""

    method: str
    element: Element
    data: Any


def decode_json(text: str, start: int = 0) -> Any:
    """The JSON value that starts at an offset, whatever follows it; None if it is broken."""
    try:
        return _DECODER.raw_decode(text, start)[0]
    except (ValueError, RecursionError):
        return None


def read_json_ld(scripts: dict[str, list[Element]]) -> list[Block]:
    """Each block stands alone, so that a broken one costs only itself."""
    blocks = []
    for script in scripts.get(JSON_LD, [])[:MAX_BLOCKS]:
        text = _WRAPPING.sub("", script.text)
        if data := decode_json(text) or _decode_repaired(text):
            blocks.append(Block("json-ld", script, data))
    return blocks


def _decode_repaired(text: str) -> Any:
    """Only quotes and commas are mended. Completing a block that was cut short would invent a value."""
    if _ESCAPED_START.match(text):
        text = html.unescape(text)
    text = _TRAILING_COMMA.sub("", text)
    return decode_json(text) or decode_json(_LOOSE_STRING.sub(_requoted, text[:MAX_REPAIR_CHARS]))


def _requoted(string: re.Match[str]) -> str:
    inside = _ESCAPE_OR_QUOTE.sub(lambda found: found[1] or ('\\"' if found[2] else ""), string[3])
    return f'"{inside}"'


def without_prefixes(block: Block) -> Block:
    """JSON-LD with `price` for `schema:price`, for its full IRI, and for any prefix of the same meaning."""
    if block.method != "json-ld":
        return block
    context = block.data.get("@context") if isinstance(block.data, dict) else None
    parts = (part for part in (context if isinstance(context, list) else [context]) if isinstance(part, dict))
    own = [key for part in parts for key, iri in part.items() if re.fullmatch(_VOCABULARY, str(iri))]
    prefixes = ["schema:", *(f"{key}:" for key in own[:5])]
    text = block.element.text
    if not any(prefix in text for prefix in prefixes) and not _FULL_NAME.search(text):
        return block
    prefix = re.compile("|".join(f"^{each}" for each in (_VOCABULARY, *map(re.escape, prefixes))))

    def rename(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        return {prefix.sub("", key): value for key, value in pairs}

    try:
        return block._replace(data=json.loads(json.dumps(block.data), object_pairs_hook=rename))
    except RecursionError:
        return block


def read_microdata(document: Document) -> list[Block]:
    """Items in the shape of JSON-LD: `@type`, and a list where a property repeats."""
    items: dict[Element, dict[str, Any]] = {}
    blocks = []
    for element in document.select("[itemprop], [itemscope]")[:MAX_PROPERTIES]:
        names = (element.attr("itemprop") or "").split()[:3]
        if names and ":" in names[0]:
            names = [re.sub(f"^(?:schema:|{_VOCABULARY})", "", name) for name in names]
        parent = element.parent
        scope = parent.closest("[itemscope]") if names and isinstance(parent, Element) else None
        value: Any
        if element.attr("itemscope") is not None:
            value = items[element] = {"@type": (element.attr("itemtype") or "").strip().rpartition("/")[2]}
            if scope is None:
                blocks.append(Block("microdata", element, value))
            names = names[:1]  # an item under several names would multiply with each level
        elif scope is not None:
            value = _property_value(element)
        if scope is not None:
            for name in names:
                _add(items[scope], name, value)
    return blocks[:MAX_BLOCKS]


def read_opengraph(document: Document) -> list[Block]:
    """One block that maps each `og:` and `product:` property to its first value."""
    data: dict[str, str] = {}
    for meta in document.select("meta"):
        name = meta.attr("property") or meta.attr("name") or ""
        if name.startswith(("og:", "product:", "article:")) and (content := meta.attr("content")):
            data.setdefault(name, content.strip())
    return [Block("opengraph", document.root, data)] if data and document.root else []


def read_state(scripts: dict[str, list[Element]]) -> list[Block]:
    """JSON scripts whole, and each JSON value that a script assigns as `{name: value}`."""
    blocks: list[Block] = []
    for script in (script for kind, listed in scripts.items() if kind != JSON_LD for script in listed):
        if len(blocks) < MAX_BLOCKS:
            text = script.text.strip()
            whole = decode_json(text) if text.startswith(("{", "[")) else None
            blocks += (Block("state", script, data) for data in ([whole] if whole else _assigned(text)))
    return blocks


def _assigned(script: str) -> Iterator[dict[str, Any]]:
    at = 0
    for _ in range(20):
        if not (found := _ASSIGNMENT.search(script, at)):
            return
        at = found.end()
        name = _ASSIGNED_NAME.search(script, max(found.start() - 60, 0), found.start())
        if name and (value := decode_json(script, at)):
            yield {name[1]: value}


def _property_value(element: Element) -> str:
    content = element.attr("content")
    if content is None and (attribute := _VALUE_ATTRIBUTES.get(element.tag)):
        is_link_text = element.tag == "a" and element.attr("itemprop") in ("name", "brand")
        content = None if is_link_text else element.attr(attribute)
    if content is None and element.select_one("sup, sub"):
        content = VisibleText(element, skip=lambda _: False, max_nodes=MAX_VALUE_NODES).text
    elif content is None:
        content = "".join(islice(element.strings, MAX_VALUE_NODES))
    return tidy(content[:MAX_VALUE_CHARS])


def _add(item: dict[str, Any], name: str, value: Any) -> None:
    if name not in item:
        item[name] = value
    elif isinstance(item[name], list):
        item[name].append(value)
    else:
        item[name] = [item[name], value]

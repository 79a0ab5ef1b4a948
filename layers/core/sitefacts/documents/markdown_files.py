"""A Markdown file as a reader sees it: without front matter, anchors, comments, escapes, entities or tags.

A block that has none of those stays as it is, and every block stays on its line.
"""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate

import turbohtml
import yaml
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from sitefacts.documents.document import Document
from sitefacts.documents.markdown import MAX_HEADING_LENGTH, Heading, find_headings, indented, table_of
from sitefacts.documents.webpages import STYLE
from sitefacts.domain.wording import counted

_PARSER = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable("text_join")
_FRONT_MATTER = re.compile(
    r"---[ \t]*\n(?P<yaml>(?:[ \t]*\n|#.*\n)*[\w\"'-]+ *:(?s:.*?)\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)"
    r"|\+\+\+[ \t]*\n(?P<toml>(?s:.*?)\n)\+\+\+[ \t]*(?:\n|\Z)"
)
_MAX_FRONT_MATTER = 20_000  # characters; more is not read for a title
_ANCHOR = re.compile(r"\s*(?:\{:? ?#[^{}]*\}|[#¶](?<=\s.)|¶)\s*$")
# Any other name in angle brackets is text, such as a <placeholder>.
_TAG = re.compile(
    r"<[!?]|</?(?:a|abbr|b|big|center|cite|code|del|div|em|font|i|ins|kbd|mark|nobr|p|s|samp|small|span|strong"
    r"|sub|sup|tt|u|var|wbr|(?P<space>br|li|ol|ul|details|summary)|(?P<picture>img))[\s/>]",
    re.IGNORECASE,
)


def read_markdown(text: str) -> Document:
    fields, text = _split_front_matter(text)
    try:
        return _cleaned(fields, text)
    except RecursionError:  # marks within marks, hundreds deep
        return Document(fields.get("title", ""), text, find_headings(text))


def _cleaned(fields: dict[str, str], text: str) -> Document:
    lines, writer = text.split("\n"), _Writer()
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    parts: list[str] = []
    headings, length, done = [], 0, 0
    for block in SyntaxTreeNode(_PARSER.parse(text)).children:
        first, end = block.map or (0, 0)
        gap, written = _without_definitions(text[done : starts[first]]), "\n".join(lines[first:end])
        done = starts[first] + len(written)
        is_prose = _is_underlined_prose(block, written)
        if not is_prose and _needs_writing(block, written):
            clean = writer.block(block)
            written = clean + "\n" * (written.count("\n") - clean.count("\n"))
        if block.type in ("heading", "html_block") and written.strip() and not is_prose:
            headings += _headings(block, written, length + len(gap))
        parts.append(gap + written)
        length += len(parts[-1])
    parts.append(_without_definitions(text[done:]))
    title = fields.get("title") or next((heading.text for heading in headings), "")
    return Document(
        title,
        "".join(parts),
        headings,
        language=fields.get("lang") or fields.get("language"),
        unread=[counted(writer.pictures, "picture")] if writer.pictures else [],
    )


def _split_front_matter(text: str) -> tuple[dict[str, str], str]:
    """Its values that are text, and what follows it."""
    block = _FRONT_MATTER.match(text)
    if block is None:
        return {}, text
    fields = None
    if block.end() <= _MAX_FRONT_MATTER:
        with suppress(yaml.YAMLError, tomllib.TOMLDecodeError, RecursionError):
            fields = (
                yaml.load(block["yaml"], yaml.BaseLoader) if block["yaml"] else tomllib.loads(block["toml"])
            )
    if not isinstance(fields, dict):  # what its author meant by it is left to the reader
        return {}, block[block.lastgroup or 0] + "\n" + text[block.end() :]
    texts = {name: each for name, each in fields.items() if isinstance(each, str)}
    return {name: each.encode(errors="replace").decode() for name, each in texts.items()}, text[block.end() :]


def _without_definitions(gap: str) -> str:
    """Between two blocks stand only blank lines and the addresses of links, which the links have taken."""
    return re.sub(r"(?m)^(?!\[\^).*\S.*", "", gap)


def _is_underlined_prose(block: SyntaxTreeNode, source: str) -> bool:
    """A paragraph above a rule or a formula's lone = is a heading to the parser, and to no reader."""
    text, _, rule = source.rpartition("\n")
    is_underlined = block.type == "heading" and not block.markup.startswith("#")
    return is_underlined and (len(text) > MAX_HEADING_LENGTH or len(rule.strip()) == 1)


def _needs_writing(block: SyntaxTreeNode, source: str) -> bool:
    if block.type == "heading" and (not block.markup.startswith("#") or _ANCHOR.search(source)):
        return True
    for node in block.walk():
        if node.type in ("text_special", "html_block", "image") or (
            node.type == "hardbreak" and "\\\n" in source
        ):
            return True
        if node.type == "html_inline" and _TAG.match(node.content):
            return True
        if node.type == "link" and (f"]({node.attrs['href']})" not in source or "](#" in source):
            return True
    return False


def _headings(block: SyntaxTreeNode, written: str, offset: int) -> list[Heading]:
    if block.type == "heading":
        text = _Writer(is_plain=True).block(block).partition(" ")[2]
        return [Heading(offset, int(block.tag[1]), text[:MAX_HEADING_LENGTH])] if text else []
    return [Heading(offset + each.offset, each.level, each.text) for each in find_headings(written)]


class _Writer:
    def __init__(self, *, is_plain: bool = False) -> None:
        self._is_plain = is_plain  # only the words, with no marks
        self.pictures = 0

    def block(self, node: SyntaxTreeNode) -> str:
        match node.type:
            case "heading":
                text = _ANCHOR.sub("", " ".join(self._inlines(node).split()))
                return text and f"{'#' * int(node.tag[1])} {text}"
            case "paragraph":
                return self._inlines(node).strip()
            case "bullet_list" | "ordered_list":
                return "\n".join(self._items(node))
            case "blockquote":
                return re.sub(r"(?m)^(?=.)", "> ", self._blocks(node, "\n\n"))
            case "table":
                rows = (row for section in node.children for row in section.children)
                return table_of([self._inlines(cell) for cell in row.children] for row in rows)
            case "fence" | "code_block":
                fence = node.markup or "```"
                return f"{fence}{node.info}\n{node.content.rstrip()}\n{fence}"
            case "html_block":
                return self._html(node.content)
        return node.markup

    def _blocks(self, node: SyntaxTreeNode, separator: str) -> str:
        return separator.join(filter(None, map(self.block, node.children)))

    def _items(self, node: SyntaxTreeNode) -> Iterator[str]:
        for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
            yield indented(f"{number}. " if node.type == "ordered_list" else "- ", self._blocks(item, "\n"))

    def _html(self, source: str) -> str:
        page = turbohtml.parse(f"<body>{source}")
        body = page.select_one("body")
        assert body is not None
        self.pictures += len(body.select("img"))
        body.remove("script, style, template, [hidden]")
        for anchor in body.select("a:not([href]), a[href^='#']"):
            anchor.unwrap()
        return body.to_markdown(STYLE).replace("&#160;", " ").replace("\xa0", " ").strip()

    def _inlines(self, node: SyntaxTreeNode) -> str:
        return "".join(map(self._inline, node.children))

    def _inline(self, node: SyntaxTreeNode) -> str:
        match node.type:
            case "code_inline" | "link" | "strong" | "em" if self._is_plain:
                return node.content if node.type == "code_inline" else self._inlines(node)
            case "text" | "text_special":
                return node.content.replace("\xa0", " ")
            case "softbreak" | "hardbreak":
                return "\n"
            case "code_inline":
                return f"{node.markup}{node.content}{node.markup}"
            case "link":
                text, target = self._inlines(node), str(node.attrs["href"])
                if text.startswith("^"):  # a footnote of one word, which the parser takes for an address
                    return f"[{text}]"
                is_bare = node.markup == "autolink" or target.startswith("#") or not text.strip()
                return text if is_bare else f"[{text}]({target})"
            case "image":
                self.pictures += 1
                return "" if self._is_plain else self._inlines(node)
            case "html_inline":
                tag = _TAG.match(node.content)
                self.pictures += bool(tag and tag["picture"])
                return node.content if tag is None else " " if tag["space"] else ""
            case "strong" | "em":
                mark = "**" if node.type == "strong" else "*"
                return f"{mark}{self._inlines(node)}{mark}"
        return self._inlines(node)

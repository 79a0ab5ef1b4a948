"""The Markdown that documents are kept in: its headings, its plain words, and writing lists and tables."""

import re
from collections.abc import Iterable, Sequence

import msgspec

MAX_HEADING_LENGTH = 300

_BLOCKS = re.compile(
    r"^[ ]{0,3}(?P<fence>`{3,}(?=[^`\n]*$)|~{3,})(?s:.*?)(?:^[ ]{0,3}(?P=fence)[`~]*[ \t]*$|\Z)"
    r"|^[ ]{0,3}(?P<hashes>\#{1,6})[ \t]+(?P<text>[^\n]+)"
    r"|(?:\A|(?<=\n\n))(?P<underlined>\w[^\n]*)\n(?P<rule>={3,}|-{3,})[ \t]*$",
    re.MULTILINE,
)
_LINK = re.compile(r"!?\[((?:\\.|[^\[\]\\]){0,1000})\]\((?:[^()\n]|\([^()\n]{0,200}\)){0,2000}\)")
TABLE_HEADER = re.compile(r"^(\|.*)\n\|[ :|-]+$", re.MULTILINE)
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")


class Heading(msgspec.Struct, frozen=True, array_like=True):
    offset: int  # where its section starts
    level: int  # from 1
    text: str


def find_headings(markdown: str) -> list[Heading]:
    """The headings outside fenced code."""
    headings = []
    for block in _BLOCKS.finditer(markdown):
        if block["fence"]:
            continue
        level = len(block["hashes"]) if block["hashes"] else 1 + block["rule"].startswith("-")
        if text := plain_text(block["text"] or block["underlined"]).rstrip("#¶ ").strip():
            headings.append(Heading(block.start(), level, text[:MAX_HEADING_LENGTH]))
    return headings


def plain_text(markdown: str) -> str:
    """The words that a reader sees, without link targets, escapes, or the marks of bold and code."""
    return _ESCAPE.sub(r"\1", _LINK.sub(r"\1", markdown).replace("**", "").replace("`", ""))


def statement(part: str, markdown: str) -> str:
    """A sentence, list item or table row of `markdown` in plain words. Cells get their columns' names."""
    headers = [header[1] for header in TABLE_HEADER.finditer(markdown, 0, max(markdown.find(part), 0))]
    if headers and part.startswith("|"):
        names, cells = (re.split(r"(?<!\\)\|", row.strip().strip("|")) for row in (headers[-1], part))
        pairs = zip(map(str.strip, names), map(str.strip, cells), strict=False)
        part = "; ".join(f"{name}: {cell}" if name else cell for name, cell in pairs if cell) + "."
    return " ".join(plain_text(part).removeprefix("- ").split())


def indented(marker: str, text: str) -> str:
    """A list item, with its later lines under the first."""
    return marker + re.sub(r"\n(?=.)", "\n" + " " * len(marker), text)


def table_of(rows: Iterable[Sequence[str]]) -> str:
    """The first row is its header."""
    cells = [[" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in rows]
    cells.insert(1, ["---"] * len(cells[0]))
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)

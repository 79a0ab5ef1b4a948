"""A document cut into passages that follow its pages, headings and sentences."""

import hashlib
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import msgspec

from sitefacts.documents.document import Document
from sitefacts.documents.markdown import Heading, plain_text

CHUNK_TOKENS = 160
CONTEXT_TOKENS = 640
_LABEL_TOKENS = 56  # of the model's window, for the title and headings
_SPARE_TOKENS = 8  # for the model's own marks and prefix

# Where text may be cut, from the most willingly to the least.
_BREAKS = re.compile(
    r"(\n[ \t]*\n\s*)"
    r"|((?<=[.!?。])[\"”’)]?[ \t]*\n|\n(?=[ \t]*(?:[|*•-]|\d+\.) ))"
    r"|((?<=[.!?])(?<!\b[A-Za-z]\.)(?<!\bal\.)(?<!\b[Ff]ig\.)[\"”’)]? ++(?!\.)|(?<=[。！？]))"
    r"|(\n)"
)
_WORD_BREAK = 0
_HEADING_LINE = re.compile(r"^#{1,6} (.+)\n*", re.MULTILINE)

CountTokens = Callable[[str], int]


class Chunk(msgspec.Struct, frozen=True):
    id: str
    headings: tuple[str, ...]
    page: int | None
    start: int  # offsets in the document's Markdown
    end: int
    text: str
    label: str  # the title and headings, as the model is given them
    context: tuple[int, int]  # offsets of the longer passage around it

    @property
    def embedded_text(self) -> str:
        return labelled(self.label, self.text)


def labelled(label: str, markdown: str) -> str:
    """The label, then the words. A heading that the label repeats would count twice, and is left out."""
    words = _HEADING_LINE.sub(lambda line: "" if line[1] in label else line[0], plain_text(markdown))
    return f"{label}\n{words}"


class _Piece(NamedTuple):
    start: int
    end: int
    tokens: int
    cut: tuple[int, int]  # how good a place its start is for a cut: the kind of break, then a hash


def split_document(source_id: str, document: Document, count_tokens: CountTokens, window: int) -> list[Chunk]:
    """Chunks that cover all the words, each within one page and section, and within `window` tokens."""
    label_limit = min(_LABEL_TOKENS, window // 4)
    limit = min(CHUNK_TOKENS, window - label_limit - _SPARE_TOKENS)
    markdown = document.markdown
    chunks, seen = [], Counter[str]()
    for start, end, headings in _sections(document):
        label = _label(document.title, headings, count_tokens, label_limit)
        pieces = _join(list(_pieces(markdown, start, end, count_tokens, limit)), limit)
        contexts = iter(_join(pieces, CONTEXT_TOKENS))
        context = None
        for piece in pieces:
            if context is None or piece.start >= context.end:
                context = next(contexts)
            text = markdown[piece.start : piece.end].strip()
            if not re.search(r"\w", text):
                continue
            offset = markdown.index(text, piece.start)
            content = "\0".join((source_id, *headings, text))
            seen[content] += 1
            chunk_id = hashlib.sha256(f"{content}\0{seen[content]}".encode()).hexdigest()[:32]
            page = document.page_at(offset)
            chunks.append(
                Chunk(chunk_id, headings, page, offset, offset + len(text), text, label, context[:2])
            )
    return chunks


def sentences(text: str) -> list[str]:
    """A chunk's sentences, list items and table rows. A line break alone may be a PDF's, and ends none."""
    ends = [found.end() for found in _BREAKS.finditer(text) if found.lastindex != _BREAKS.groups]
    return [text[start:end].strip() for start, end in pairwise([0, *ends, len(text)])]


def _sections(document: Document) -> Iterator[tuple[int, int, tuple[str, ...]]]:
    """Each stretch between two headings or page breaks, with the headings above it."""
    starts: dict[int, list[Heading]] = {}
    for heading in document.headings:
        starts.setdefault(heading.offset, []).append(heading)
    page_starts = set(document.page_offsets)
    path: list[Heading] = []
    pending = None
    for start, end in pairwise(sorted({0, *starts, *page_starts, len(document.markdown)})):
        for heading in starts.get(start, ()):
            path = [above for above in path if above.level < heading.level] + [heading]
        opens_subsection = start in starts and end in starts and starts[end][0].level > path[-1].level
        if opens_subsection and end not in page_starts and "\n" not in document.markdown[start:end].strip():
            pending = start if pending is None else pending  # a bare heading goes with what follows
            continue
        yield start if pending is None else pending, end, tuple(above.text for above in path)
        pending = None


def _label(title: str, headings: tuple[str, ...], count_tokens: CountTokens, limit: int) -> str:
    """The nearest headings say the most, so the title and the outer ones are the first to go."""
    names = list(dict.fromkeys((title, *headings)))[-3:]
    while len(names) > 1 and count_tokens(" > ".join(names)) > limit:
        del names[0]
    label = " > ".join(names)
    while count_tokens(label) > limit:
        label = label[: len(label) * 7 // 8]
    return label


def _pieces(markdown: str, start: int, end: int, count_tokens: CountTokens, limit: int) -> Iterator[_Piece]:
    strength = 0
    for found in _BREAKS.finditer(markdown, start, end):
        yield from _fitted(markdown, start, found.end(), strength, count_tokens, limit)
        start, strength = found.end(), _BREAKS.groups + 1 - (found.lastindex or 0)
    yield from _fitted(markdown, start, end, strength, count_tokens, limit)


def _fitted(
    markdown: str, start: int, end: int, strength: int, count_tokens: CountTokens, limit: int
) -> Iterator[_Piece]:
    """A sentence whole or, if it is too long for one chunk, word by word."""
    text = markdown[start:end]
    # Link targets and endless words cost few tokens, but must not make a chunk of any length.
    tokens = len(text) // 16
    if tokens <= limit:
        tokens = max(tokens, count_tokens(plain_text(text)))
    if tokens > limit:
        cuts = [start + space.end() for space in re.finditer(r"\s(?=\S)", text)] or [(start + end) // 2]
        for left, right in pairwise([start, *cuts, end]):
            yield from _fitted(markdown, left, right, strength, count_tokens, limit)
            strength = _WORD_BREAK
    elif text:
        yield _Piece(
            start, end, tokens, (strength, zlib.crc32(markdown[start : min(end, start + 64)].encode()))
        )


def _join(pieces: list[_Piece], limit: int) -> list[_Piece]:
    """Join neighbours across the weakest breaks first, while they fit.

    Breaks of one kind are ordered by their text and not by their position. So an edit moves only the cuts
    near it, where filling each chunk in turn would move every later one.
    """
    runs = dict(enumerate(pieces))  # by the number of a run's first piece
    first_of, last_of = list(runs), list(runs)  # for the piece at one end of a run, the one at its other
    for right in sorted(range(1, len(pieces)), key=lambda number: pieces[number].cut):
        left = first_of[right - 1]
        tokens = runs[left].tokens + runs[right].tokens
        if tokens <= limit:
            runs[left] = _Piece(runs[left].start, runs.pop(right).end, tokens, runs[left].cut)
            last_of[left] = last_of[right]
            first_of[last_of[left]] = left
    return list(runs.values())

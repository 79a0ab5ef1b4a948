"""The passages in which two versions of a document differ."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import takewhile
from typing import NamedTuple

import msgspec

from sitefacts.documents.document import Document
from sitefacts.documents.markdown import plain_text

_PASSAGE_CHARACTERS = 600
_LEAD_CHARACTERS = 100  # of a long passage, shown ahead of its first difference
_MOST_MATCHED = 3000  # sentences that differ; matching more can take seconds
# A PDF's lines break anew around an edit, so only a blank line, a row or a list's item ends a sentence early.
_BREAK = re.compile(r"(?<=[.!?。])\s+|\n\s*\n|\n(?=[ \t]*(?:[|#]|[-*+] ))")


class Passage(msgspec.Struct, frozen=True):
    heading: str | None
    page: int | None
    old: str | None  # None where text was only added
    new: str | None


class _Sentence(NamedTuple):
    offset: int
    text: str


def changed_passages(old: Document, new: Document) -> Iterator[Passage]:
    """Runs of sentences, in the document's order. Other spacing is no difference."""
    before, after = _sentences(old), _sentences(new)
    for lost, gained in _differing([each.text for each in before], [each.text for each in after]):
        document, first = (new, after[gained.start]) if after[gained] else (old, before[lost.start])
        was, now = (plain_text(" ".join(each.text for each in run)) for run in (before[lost], after[gained]))
        start = max(_shared_start(was, now) - _LEAD_CHARACTERS, 0)
        section = bisect_right(document.headings, first.offset, key=lambda heading: heading.offset)
        yield Passage(
            document.headings[section - 1].text if section else None,
            document.page_at(first.offset),
            _excerpt(was, start),
            _excerpt(now, start),
        )


def _sentences(document: Document) -> list[_Sentence]:
    text, start, found = document.markdown, 0, []
    for end, following in (*(each.span() for each in _BREAK.finditer(text)), (len(text), len(text))):
        if words := text[start:end].split():
            found.append(_Sentence(start, " ".join(words)))
        start = following
    return found


def _differing(old: list[str], new: list[str]) -> Iterator[tuple[slice, slice]]:
    """Too much to match is one passage."""
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if len(set(old) ^ set(new)) > _MOST_MATCHED:
        yield slice(head, head + len(old)), slice(head, head + len(new))
        return
    for verb, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if verb != "equal":
            yield slice(head + old_start, head + old_end), slice(head + new_start, head + new_end)


def _shared_start(one: str | list[str], other: str | list[str]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))


def _excerpt(text: str, start: int) -> str | None:
    if len(text) <= _PASSAGE_CHARACTERS:
        return text or None
    end = start + _PASSAGE_CHARACTERS
    return f"{'…' if start else ''}{text[start:end]}{'…' if end < len(text) else ''}"

"""The passages in which two versions of a document differ."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import pairwise, takewhile
from operator import itemgetter
from typing import NamedTuple

import msgspec

from sitefacts.documents.document import Document
from sitefacts.documents.markdown import plain_text

_PASSAGE_CHARACTERS = 600
_LEAD_CHARACTERS = 100  # of a long passage, shown ahead of its first difference
_LONGEST_GAP = 100  # sentences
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
    """difflib is quadratic, so it gets only short gaps between anchors. A longer gap is one passage."""
    for (a, b), (a_end, b_end) in pairwise([(-1, -1), *_anchors(old, new), (len(old), len(new))]):
        head = 1 + _shared_start(old[a + 1 : a_end], new[b + 1 : b_end])
        a, b = a + head, b + head
        tail = _shared_start(old[a:a_end][::-1], new[b:b_end][::-1])
        lost, gained = old[a : a_end - tail], new[b : b_end - tail]
        if max(len(lost), len(gained)) > _LONGEST_GAP:
            yield slice(a, a_end - tail), slice(b, b_end - tail)
        elif lost or gained:
            for verb, start, end, new_start, new_end in SequenceMatcher(None, lost, gained).get_opcodes():
                if verb != "equal":
                    yield slice(a + start, a + end), slice(b + new_start, b + new_end)


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The places of the most sentences that stand once in each version, and in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    places = {text: place for place, text in enumerate(new) if in_old[text] == in_new[text] == 1}
    ends: list[tuple[int, int]] = []  # of the best chain of each length
    earlier: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in ((place, places[text]) for place, text in enumerate(old) if text in places):
        length = bisect_right(ends, pair[1], key=itemgetter(1))
        earlier[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    chain = ends[-1:]
    while chain and (before := earlier[chain[-1]]):
        chain.append(before)
    return chain[::-1]


def _shared_start(one: str | list[str], other: str | list[str]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))


def _excerpt(text: str, start: int) -> str | None:
    if len(text) <= _PASSAGE_CHARACTERS:
        return text or None
    end = start + _PASSAGE_CHARACTERS
    return f"{'…' if start else ''}{text[start:end]}{'…' if end < len(text) else ''}"

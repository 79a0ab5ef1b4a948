"""Text cut into pieces, so that a template can mark quotes without trusting any of it as markup."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from itertools import accumulate, groupby
from typing import NamedTuple

RIVAL, SETTLED = "rival", "settled"  # a mark starts with one of these

_SHORT_LINES = 40  # a text of no more is not folded
_LINES_AROUND = 4
_FIRST_LINES = 30  # are shown where nothing is marked
_SHOWN_OF_EACH = 2  # places of one quote
_LONGEST_LINE = 400
# A script that puts spaces between its words.
_LETTER = r"[^\W\d_\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]"


class Piece(NamedTuple):
    text: str
    mark: str | None = None
    amount: str | None = None  # the sum of money that it states, if that can be picked


class Stretch(NamedTuple):
    """Some lines of a page."""

    pieces: list[Piece]
    lines: int
    is_folded: bool


class _Span(NamedTuple):
    start: int
    end: int
    mark: str | None
    amount: str | None = None


def highlighted(text: str, marks: Mapping[str, str]) -> list[Piece]:
    """`marks` names the mark of each quote."""
    return _pieces(text, _quoted(text, marks), 0, len(text))


def stretches(text: str, marks: Mapping[str, str], amounts: Iterable[tuple[int, int, str]]) -> list[Stretch]:
    """All of a page's text. What is far from every candidate is folded, so that they are in view together."""
    spans = _with_amounts(_quoted(text, marks), amounts)
    lines = re.findall(rf"[^\n]{{1,{_LONGEST_LINE}}}(?:\n|\Z)|[^\n]{{0,{_LONGEST_LINE}}}[ \n]|.+", text)
    starts = [0, *accumulate(map(len, lines))]
    anchors = [bisect_right(starts, span.start) - 1 for span in _anchors(text, spans)]
    shown = {near for line in anchors for near in range(line - _LINES_AROUND, line + _LINES_AROUND + 1)}
    shown = set(range(len(lines))) if len(lines) <= _SHORT_LINES else shown or set(range(_FIRST_LINES))
    found = []
    for is_shown, run in groupby(range(len(lines)), key=lambda line: line in shown):
        numbers = list(run)
        pieces = _pieces(text, spans, starts[numbers[0]], starts[numbers[-1] + 1])
        found.append(Stretch(pieces, len(numbers), not is_shown and len(numbers) > _LINES_AROUND))
    return found


def _anchors(text: str, spans: list[_Span]) -> list[_Span]:
    """Of each quote, the places that are nearest to the others: a menu may state the same amount."""
    marked = [span for span in spans if span.mark]
    rivals = [span for span in marked if str(span.mark).startswith(RIVAL)]
    by_quote: dict[str, list[_Span]] = {}
    for span in marked:
        by_quote.setdefault(text[span.start : span.end].lower(), []).append(span)
    if not by_quote:
        return [span for span in spans if span.amount][:_SHOWN_OF_EACH]
    # The longest quote is most likely the product's name, and a candidate beside it the product's own.
    name = by_quote[max(by_quote, key=len)][:_FIRST_LINES]
    centre = min(rivals or name, key=lambda span: min(abs(span.start - each.start) for each in name)).start
    return [
        span
        for places in by_quote.values()
        for span in sorted(places, key=lambda span: abs(span.start - centre))[
            : _SHOWN_OF_EACH if places[0] in rivals else 1
        ]
    ]


def _quoted(text: str, marks: Mapping[str, str]) -> list[_Span]:
    quotes = sorted(filter(str.strip, marks), key=len, reverse=True)
    if not quotes:
        return []
    spelled = "|".join("(" + r"\s*".join(map(re.escape, quote.split())) + ")" for quote in quotes)
    # 89.00 is not a quote from 189.00, nor 89 from 89.50, nor EUR from Europe.
    edge = rf"(?!(?<={_LETTER}){_LETTER})"
    pattern = re.compile(rf"(?<!\d)(?<!\d[.,]){edge}(?:{spelled}){edge}(?![.,]?\d)", re.IGNORECASE)
    return [
        _Span(*found.span(), marks[quotes[(found.lastindex or 1) - 1]]) for found in pattern.finditer(text)
    ]


def _with_amounts(quoted: list[_Span], amounts: Iterable[tuple[int, int, str]]) -> list[_Span]:
    """An amount takes the place of the quotes that it overlaps, and a candidate's mark with it."""
    ends, spans, replaced = [span.end for span in quoted], [], set()
    for start, end, value in amounts:
        at, marks = bisect_right(ends, start), []
        while at < len(quoted) and quoted[at].start < end:
            marks.append(str(quoted[at].mark))
            replaced.add(at)
            at += 1
        spans.append(_Span(start, end, min(marks, default=None), value))
    return sorted(
        [*spans, *(span for at, span in enumerate(quoted) if at not in replaced)], key=lambda span: span.start
    )


def _pieces(text: str, spans: list[_Span], start: int, end: int) -> list[Piece]:
    pieces, at = [], start
    for span in spans:
        if span.end > at and span.start < end:
            begins, ends = max(span.start, at), min(span.end, end)
            pieces += [Piece(text[at:begins]), Piece(text[begins:ends], span.mark, span.amount)]
            at = ends
    return [*pieces, Piece(text[at:end])]

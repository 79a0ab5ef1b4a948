"""From the raw text of a PDF's pages to Markdown: clean lines, no running headers, and headings."""

import re
import unicodedata
from collections import defaultdict

from sitefacts.documents.markdown import MAX_HEADING_LENGTH, Heading
from sitefacts.documents.pdfium import Bookmark

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\xad\uffff]")
_LIGATURES = re.compile(r"[\ufb00-\ufdff\ufe70-\ufefc]+")
_BROKEN_WORD = re.compile(r"\b(\w+)\ufffe(\w+)")  # PDFium's mark for a hyphen at the end of a line
_DOT_LEADER = re.compile(r"(?: ?\.){6,} ?")
_FOLIO = re.compile(r"(?i)^(?:page )?(\d{1,5})(?: of \d+)?(?: |$)| (?:page )?(\d{1,5})(?: of \d+)?$")
_NUMBERING = re.compile(r"(?i)^(?:(?:chapter|section|part|appendix) )?(?:\d+|[a-z]|[ivx]+)(?:\.\d+)*[.:]? ")

_NEARBY_PAGES = 4
_FULL_PAGE_LINES = 8  # a page with fewer is too short to tell its margins from its text

Pages = dict[int, list[str]]


def lay_out(texts: dict[int, str], bookmarks: list[Bookmark]) -> tuple[str, list[int], list[Heading]]:
    """The Markdown, the offset at which each page starts, and the headings."""
    words = {word for text in texts.values() for word in re.findall(r"[\w\ufffe]+", text.lower())}
    pages = {page: _lines(text, words) for page, text in texts.items()}
    running = _running_lines(pages)
    marks = _place_bookmarks(bookmarks, pages)
    parts, offsets, headings, length = [], [], [], 0
    for page, lines in pages.items():
        offsets.append(length)
        for number, line in enumerate(lines):
            here = marks.get((page, number), [])
            headings += [Heading(length, mark.level, _tidy(mark.title)) for mark in here]
            if here and _is_heading(line, here[-1].title):
                line = f"{'#' * min(here[-1].level, 6)} {line}"
            elif (page, number) in running:
                continue
            parts.append(line + "\n")
            length += len(line) + 1
        parts.append("\n")
        length += 1
    return "".join(parts), offsets, headings


def _lines(text: str, words: set[str]) -> list[str]:
    text = _BROKEN_WORD.sub(lambda halves: _mend(halves[1], halves[2], words), text).replace("\ufffe", "-")
    text = _LIGATURES.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    text = _DOT_LEADER.sub(" … ", _CONTROLS.sub("", text))
    return [line.strip() for line in text.strip().split("\n")]


def _mend(first: str, second: str, words: set[str]) -> str:
    """Whether the hyphen is the word's own, as in a part number, is judged by the document's other words."""
    is_compound = all(len(half) > 3 and half.lower() in words for half in (first, second))
    is_plain = first[-1].islower() and second[0].islower() and not is_compound
    return first + second if is_plain or (first + second).lower() in words else f"{first}-{second}"


def _running_lines(pages: Pages) -> set[tuple[int, int]]:
    """The page and line numbers of headers and footers. The first of each stays, so it can be found."""
    places: defaultdict[tuple[str, int | None], list[tuple[int, int]]] = defaultdict(list)
    for page, lines in pages.items():
        if len(lines) < _FULL_PAGE_LINES:
            continue
        for outer, inner in ((0, 1), (len(lines) - 1, len(lines) - 2)):
            for number in (outer, inner) if lines[outer].isdigit() else (outer,):
                places[lines[number], None].append((page, number))
                if folio := _FOLIO.search(lines[number]):
                    words = lines[number].replace(folio[0], "", 1)
                    places[words, page - int(folio[1] or folio[2])].append((page, number))
    running = set()
    for (words, _), found in places.items():
        repeated = {
            place
            for three in zip(found, found[1:], found[2:], strict=False)
            if 2 <= three[2][0] - three[0][0] <= _NEARBY_PAGES
            for place in three
        }
        running |= repeated - {found[0]} if words else repeated
    return running


def _place_bookmarks(bookmarks: list[Bookmark], pages: Pages) -> dict[tuple[int, int], list[Bookmark]]:
    """The line at which each bookmark's section starts."""
    marks: defaultdict[tuple[int, int], list[Bookmark]] = defaultdict(list)
    first_page = min(pages)
    reached: dict[int, int] = {}
    for mark in sorted(bookmarks, key=lambda mark: mark.page):
        if not _tidy(mark.title):
            continue
        if mark.page < first_page:  # a range of pages starts inside this section, or after it
            marks[first_page, 0] = [above for above in marks[first_page, 0] if above.level < mark.level]
            marks[first_page, 0].append(mark)
        elif lines := pages.get(mark.page):
            last = reached.get(mark.page, -1)
            found = (at for at in range(last + 1, len(lines)) if _is_heading(lines[at], mark.title))
            reached[mark.page] = next(found, last)
            marks[mark.page, max(reached[mark.page], 0)].append(mark)
    return marks


def _is_heading(line: str, title: str) -> bool:
    """Whether the line is the title, with or without its number, or a long title's first line."""
    titles = {_letters(title), _letters(_NUMBERING.sub("", _tidy(title)))}
    return any(
        words == whole or (len(words) > 20 and whole.startswith(words))
        for words in (_letters(line), _letters(_NUMBERING.sub("", line)))
        for whole in titles
        if words
    )


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).casefold()


def _tidy(title: str) -> str:
    return _CONTROLS.sub("", " ".join(title.split()))[:MAX_HEADING_LENGTH]

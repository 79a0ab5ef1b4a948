"""The tables of a PDF. Columns are found as the bands of the page that its rows' cells cover."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from statistics import median

from sitefacts.documents.pdfium import Word, read_words
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.verdicts import Doubt
from sitefacts.lists.tables.cells import is_amount, is_code, is_money, read_price
from sitefacts.lists.tables.grids import Sheet, can_be_header, count_known, find_tables
from sitefacts.lists.tables.headings import meaning_of
from sitefacts.lists.tables.pdf_lines import Line, lines_of
from sitefacts.lists.tables.rows import Note, Row, Table, Unreadable
from sitefacts.manifests.tables import Cells
from sitefacts.values.lexicon import squash

MAX_PDF_PAGES = 2000

_STRAY = 0.02  # of a table's rows may run across the gap between two columns
_LINE_SPACING = 1.45  # in heights: lines that are further apart are not of one cell
_BARE_SHARE = 0.1
_FOOTER_GAP = 4  # heights
_HEADING_WORDS = 7  # a longer line is prose
_LEAST_ROWS = 3  # with no header

Band = tuple[float, float]


@dataclass
class _Block:
    """A header, of one or two lines, and the lines below it wherever it is repeated."""

    header: list[Line]
    lines: list[Line] = field(default_factory=list)


def read_pdf_tables(body: bytes, wanted: Iterable[str]) -> list[Table]:
    if b"%%EOF" not in body[-2048:]:
        raise Unreadable(Doubt("truncated_body", "The PDF is cut short."))
    try:
        pages = read_words(body, MAX_PDF_PAGES)
    except SourceFault as fault:
        raise Unreadable(Doubt(fault.reason, fault.detail or "")) from fault
    if not any(pages):
        raise Unreadable(Doubt("nothing_found", "The PDF has no text. A scanned price list cannot be read."))
    lines, running = lines_of(pages)
    wanted = list(wanted)
    loose, *blocks = _blocks(lines, frozenset(map(squash, wanted)))
    tables, notes = _headless(loose.lines)
    for block in blocks:
        tables += find_tables(_grid(block), Sheet(), wanted)
    notes += [Note(line.place, line.text) for line in running]
    for table in tables:
        table.notes = notes + table.notes
    return tables


def _blocks(lines: list[Line], wanted: frozenset[str]) -> list[_Block]:
    """The first holds the lines that are under no header."""
    blocks: dict[object, _Block] = {None: (block := _Block([]))}
    for is_header, group in groupby(enumerate(lines), lambda each: _is_header(each[1], wanted)):
        places, found = zip(*group, strict=True)
        if not is_header:
            is_lower_half = len(block.header) and _is_half(found[0], block.header[-1], lines[places[0] - 1])
            if is_lower_half and not block.lines:
                block.header.append(found[0])
            block.lines += found[1:] if is_lower_half else found
            continue
        header = list(found[-2:])
        if len(header) == 1 and block.lines and _is_half(block.lines[-1], header[0], header[0]):
            header.insert(0, block.lines.pop())
        key = tuple((word.text, round(word.left)) for line in header for word in line.words)
        block = blocks.setdefault(key, _Block(header))
    return list(blocks.values())


def _is_header(line: Line, wanted: frozenset[str]) -> bool:
    if sum(word.text[0].isdecimal() for word in line.words) > len(line.words) * 2 / 3:
        return False
    if any(is_money(word.text) for word in line.words if word.text[-1].isdecimal()):
        return False
    cells = [cell.text for cell in line.cells()]
    if len(cells) < 2 or not can_be_header(cells):
        return False
    words = [word.text for word in line.words] if line.is_monospaced else []
    return max(count_known(cells), count_known(words)) > 1 or sum(squash(c) in wanted for c in cells) > 1


def _is_half(line: Line, header: Line, beside: Line) -> bool:
    """Whether a line right `beside` a header is its other half: short labels, close to it."""
    is_close = line.page == beside.page and abs(line.middle - beside.middle) <= line.height * _LINE_SPACING
    cells = line.cells()
    if not is_close or not can_be_header([cell.text for cell in cells]) or ":" in line.text:
        return False
    labels = [
        cell for cell in cells if meaning_of(cell.text).field or not meaning_of(cell.text).pricing.unknown
    ]
    is_indented = cells[0].left > header.words[0].right
    return (is_indented and len(cells) > 1) or (
        len(labels) == len(cells) and not any(map(is_amount, (c.text for c in cells[:1])))
    )


def _is_row(line: Line) -> bool:
    cells = line.words if line.is_monospaced else line.cells()
    return len(cells) > 1 and any(is_amount(cell.text) for cell in cells[1:])


def _bands(lines: list[Line]) -> list[Band]:
    """The stretches from left to right that more than a few stray rows cover."""
    edges: Counter[float] = Counter()
    for line in lines:
        for cell in line.words if line.is_monospaced else line.cells():
            edges[round(cell.left, 1)] += 1
            edges[round(cell.right, 1)] -= 1
    bands: list[Band] = []
    covering, start, least = 0, None, len(lines) * _STRAY
    for at in sorted(edges):
        covering += edges[at]
        if covering > least and start is None:
            start = at
        elif covering <= least and start is not None:
            bands.append((start, at))
            start = None
    return bands


def _overlap(word: Word, band: Band) -> float:
    """Negative where they lie apart."""
    return min(word.right, band[1]) - max(word.left, band[0])


def _nearest(word: Word, bands: list[Band]) -> int:
    after = bisect_right(bands, (word.left, word.left))
    return max(range(max(after - 1, 0), min(after + 2, len(bands))), key=lambda at: _overlap(word, bands[at]))


def _labels(line: Line, bands: list[Band]) -> Iterator[Word]:
    """A header's cells, or the words of those that are so close that they run over several columns."""
    for cell in line.cells():
        if sum(_overlap(cell, band) > 0 for band in bands) > 1:
            yield from (word for word in line.words if cell.left <= word.left < cell.right)
        else:
            yield cell


def _columns(block: _Block) -> tuple[list[Band], list[str]]:
    rows = list(filter(_is_row, block.lines))
    bands = _bands([line for line in rows if any(is_money(word.text) for word in line.words)] or rows)
    labels = [label for line in block.header for label in _labels(line, bands)]
    headed = {band for band in bands if any(_overlap(label, band) > 0 for label in labels)}
    for cell in block.header[-1].cells():
        # A heading over no cells belongs to the bare column beside it, or else heads an empty one.
        if all(_overlap(cell, band) <= 0 for band in bands):
            at = _nearest(cell, bands) if bands else 0
            if bands and bands[at] not in headed:
                bands[at] = min(bands[at][0], cell.left), max(bands[at][1], cell.right)
                headed.add(bands[at])
            else:
                bands = sorted([*bands, (cell.left, cell.right)])
    headings = _texts(labels, bands)
    for at in reversed(range(1, len(bands))):
        # In a typewriter's type, the spaces within a few names can line up by chance.
        if not headings[at] and block.header[0].is_monospaced:
            bands[at - 1 : at + 1] = [(bands[at - 1][0], bands[at][1])]
            del headings[at]
    return bands, headings


def _texts(words: Iterable[Word], bands: list[Band]) -> list[str]:
    texts = [""] * len(bands)
    for word in words:
        at = _nearest(word, bands)
        texts[at] = f"{texts[at]} {word.text}".lstrip()
    return texts


def _grid(block: _Block) -> Iterator[Cells]:
    bands, headings = _columns(block)
    yield block.header[-1].place, headings
    prices = [at for at, heading in enumerate(headings) if meaning_of(heading).field == "price"]
    rows = [(line, _cells_of(line, bands, prices)) for line in block.lines]
    _set_footers_apart(rows, prices)
    _unwrap(rows, bands, prices)
    yield from ((line.place, cells) for line, cells in rows)


def _cells_of(line: Line, bands: list[Band], prices: list[int]) -> list[str]:
    """Prose that runs across the prices is one cell."""
    parts = line.words if line.is_monospaced else line.cells()
    cells = _texts(parts, bands)
    is_priced = any(is_amount(cells[at]) or read_price(cells[at]).kind == "on_request" for at in prices)
    is_prose = len(line.cells()) == 1 or any(
        sum(_overlap(part, band) > 0 for band in bands) > 2 for part in line.cells()
    )
    if is_priced or not is_prose or cells.count("") == len(cells) - 1:
        return cells
    return [line.text, *[""] * (len(bands) - 1)]


def _set_footers_apart(rows: list[tuple[Line, list[str]]], prices: list[int]) -> None:
    """Well below a page's last price stands the firm's address, whose numbers may lie under the prices."""
    amounts = [cells[at] for _, cells in rows for at in prices if is_amount(cells[at])]
    if len({amount for amount in amounts if not is_money(amount)}) > max(1, len(amounts) * _BARE_SHARE):
        return  # where prices are often bare numbers, nothing tells them from an address's
    for _, on_page in groupby(rows, lambda row: row[0].page):
        page = list(on_page)
        priced = [at for at, (_, cells) in enumerate(page) if any(is_money(cells[n]) for n in prices)]
        is_footer = False
        for (above, _), (line, cells) in pairwise(page[priced[-1] :] if priced else []):
            is_prose = len(line.words) > _HEADING_WORDS and cells.count("") == len(cells) - 1
            is_footer |= is_prose or line.middle - above.middle > line.height * _FOOTER_GAP
            is_item = is_code(cells[0]) or any(read_price(cells[n]).kind == "on_request" for n in prices)
            if is_footer and not is_item:
                cells[:] = [line.text, *[""] * (len(cells) - 1)]


def _unwrap(rows: list[tuple[Line, list[str]]], bands: list[Band], prices: list[int]) -> None:
    """Give the further lines of a wrapped name to the row that has the price."""
    priced = [any(cells[at] for at in prices) for _, cells in rows]
    steps = [
        b.middle - a.middle
        for (a, _), (b, _), p, q in zip(rows, rows[1:], priced, priced[1:], strict=False)
        if p and q
    ]
    pitch = median(steps) if steps else float("inf")
    start = 0
    for end in range(1, len(rows) + 1):
        if (
            end < len(rows)
            and _is_wrapped(rows[end - 1], rows[end], bands, pitch)
            and not (priced[end] and any(priced[start:end]))
        ):
            continue
        if end - start > 1 and any(priced[start:end]):
            whole = [
                " ".join(filter(None, column))
                for column in zip(*(cells for _, cells in rows[start:end]), strict=True)
            ]
            for at in range(start, end):
                rows[at][1][:] = whole if priced[at] else [""] * len(bands)
        start = end


def _is_wrapped(
    upper: tuple[Line, list[str]], lower: tuple[Line, list[str]], bands: list[Band], pitch: float
) -> bool:
    (above, first), (below, second) = upper, lower
    step = below.middle - above.middle
    if (
        above.page != below.page
        or step > above.height * _LINE_SPACING
        or abs(above.height - below.height) > 0.5
    ):
        return False
    shared = [at for at in range(len(bands)) if first[at] and second[at]]
    if not shared:
        return step < above.height  # cells that are set in the middle of a row of two lines
    if any(not any(map(str.isalpha, first[at])) or " " not in first[at] for at in shared):
        return False
    if any(len(line.cells()) == 1 and _overlap(line.cells()[0], bands[-1]) > 0 for line in (above, below)):
        return False  # prose
    if step < pitch * 0.9 and pitch != float("inf"):
        return True
    at = shared[0]
    last = [word for word in above.words if _nearest(word, bands) == at][-1:]
    following = [word for word in below.words if _nearest(word, bands) == at][:1]
    if not last or not following or (at == 0 and second[at][0].isupper()):
        return False
    is_full = last[0].right + following[0].right - following[0].left + above.height / 3 > bands[at][1]
    return is_full or second[at][0].islower()


def _headless(lines: list[Line]) -> tuple[list[Table], list[Note]]:
    """Names that are followed by amounts, also where two such lists stand side by side."""
    tables: dict[tuple[int, int], Table] = {}
    notes: list[Note] = []
    section = None
    for line in lines:
        runs = [list(run) for _, run in groupby(line.cells(), lambda cell: is_money(cell.text))]
        if len(runs) < 2 or is_money(runs[0][0].text):
            notes.append(Note(line.place, line.text))
            section = (
                notes[-1] if len(line.words) <= _HEADING_WORDS and not line.text.endswith(".") else section
            )
            continue
        for names, amounts in zip(runs[::2], runs[1::2], strict=False):
            columns = [f"column {at + 1}" for at in range(len(names) + len(amounts))]
            table = tables.setdefault((len(names), len(amounts)), Table(columns, has_header=False))
            cells = dict(zip(columns, (cell.text for cell in names + amounts), strict=True))
            table.rows.append(Row(line.place, cells, section))
    found = [table for table in tables.values() if len(table.rows) >= _LEAST_ROWS]
    return list(tables.values()) if found else [], notes

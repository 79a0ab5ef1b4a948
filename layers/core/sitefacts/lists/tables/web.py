"""A web page whose list is a plain table. Programs also save such pages under the name of a workbook."""

from collections.abc import Iterator
from dataclasses import replace

from turbohtml import Element

from sitefacts.html.page import Page
from sitefacts.html.text import tidy
from sitefacts.lists.results import ListPage
from sitefacts.lists.tables.columns import find_fields
from sitefacts.lists.tables.grids import Sheet, count_known, find_tables
from sitefacts.lists.tables.mapper import map_tables, wanted_headings
from sitefacts.lists.tables.rows import Derived, Note, Table, Unreadable
from sitefacts.manifests.tables import Cells
from sitefacts.settings.lists import ListRules
from sitefacts.settings.rules import Recipe

FORMAT = "price table"

_LEAST_ROWS = 2
_LEAST_SHARE = 0.3  # of the text of a page whose table has no article numbers, unlike a review's
_ROWS_TO_TRY = 20
_MOST_SPAN = 100
_MOST_TABLES = 500
_MAX_CELL_CHARS = 1000
_MOST_NOTES = 60
_LINK = "link"


def read_price_tables(page: Page, recipe: Recipe, rules: ListRules) -> ListPage | None:
    """The items of the page's tables that have a header, or None if they list nothing."""
    wanted = wanted_headings(recipe, rules)
    elements = [each for each in page.document.select("table")[:_MOST_TABLES] if not each.select_one("table")]
    tables: list[Table] = []
    size = 0
    for number, element in enumerate(elements, 1):
        if page.visibility.shows(element) and (found := _tables_in(page, element, number, wanted)):
            tables += found
            size += len(tidy(element.text))
    if not tables or not (wanted or _is_the_list(page, tables, size)):
        return None
    notes = _notes_around(page)
    try:
        listed = map_tables(
            FORMAT, [replace(t, notes=t.notes + notes) for t in tables], page.url, recipe, rules
        )
    except Unreadable as error:
        return None if error.doubt.reason == "nothing_found" else ListPage(FORMAT, refusal=error.doubt)
    # Pages have tables of many kinds, so one that no rule asks for has to prove itself.
    if wanted or listed.question:
        return listed
    entries = list(listed.entries)
    is_priced = any((entry.read().data or {}).get("price") for entry in entries[:_ROWS_TO_TRY])
    return replace(listed, entries=entries) if is_priced else None


def _tables_in(page: Page, element: Element, number: int, wanted: list[str]) -> list[Table]:
    links: dict[str, str] = {}
    heading = element.select_one("caption") or _heading_before(element)
    title = [(f"table {number}", [page.text_of(heading, _MAX_CELL_CHARS)])] if heading else []
    tables = find_tables([*title, *_grid(page, element, number, links)], Sheet(), wanted)
    tables = [
        t
        for t in tables
        if t.has_header
        and (count_known(t.columns) or not set(wanted).isdisjoint(t.columns) or _names_several(t, wanted))
    ]
    for table in tables:
        if links and _LINK not in table.columns:
            table.columns.append(_LINK)
            for row in table.rows:
                row.cells |= (
                    {_LINK: Derived(links[row.place], links[row.place])} if row.place in links else {}
                )
    return tables


def _heading_before(table: Element) -> Element | None:
    found = table.xpath("preceding-sibling::*[self::h2 or self::h3][1]")
    return found[0] if isinstance(found, list) and found and isinstance(found[0], Element) else None


def _names_several(table: Table, wanted: list[str]) -> bool:
    return len({name.lower() for name in wanted} & {column.lower() for column in table.columns}) > 1


def _grid(page: Page, table: Element, number: int, links: dict[str, str]) -> Iterator[Cells]:
    """A cell that spans rows stands in each of them, and one that spans columns in the first."""
    carried: dict[int, tuple[str, int]] = {}
    for index, row in enumerate(table.select("tr"), 1):
        if page.visibility.hides(row):
            continue
        place, cells = f"table {number}, row {index}", list[str]()
        for cell in [*row.select("th, td"), None]:
            while carried.get(len(cells), ("", 0))[1] >= index:
                cells.append(carried[len(cells)][0])
            if cell is not None:
                text = _text(page, cell)
                carried[len(cells)] = text, index + _span(cell, "rowspan") - 1
                cells += [text, *[""] * (_span(cell, "colspan") - 1)]
        targets = {a.attr("href") or "" for a in row.select("a[href]") if a.text.strip()}
        if len(targets) == 1 and page.leads_away(href := targets.pop()) and "cart" not in href:
            links[place] = page.resolve(href) or ""
        yield place, cells


def _text(page: Page, cell: Element) -> str:
    """Without a price that is struck out beside the present one, and without the cell's buttons."""
    text = tidy(page.text_of(cell, _MAX_CELL_CHARS))
    for part in cell.select("del, s, strike, button"):
        text = text.replace(tidy(page.text_of(part, _MAX_CELL_CHARS)), "", 1)
    return text.strip()


def _span(cell: Element, attribute: str) -> int:
    digits = (cell.attr(attribute) or "").strip()[:4]
    return min(max(int(digits), 1), _MOST_SPAN) if digits.isdecimal() else 1


def _is_the_list(page: Page, tables: list[Table], size: int) -> bool:
    fields = [find_fields(table, set()) for table in tables]
    if sum(len(table.rows) for table in tables) < _LEAST_ROWS:
        return False
    if any("sku" in each or "gtin" in each for each in fields):
        return True
    main = page.document.select_one("main, article") or page.content
    is_named = any(count_known(table.columns) > 1 for table in tables)
    return is_named and size >= len(page.text_of(main)) * _LEAST_SHARE


def _notes_around(page: Page) -> list[Note]:
    outside = [each for each in page.document.select("h1, p, small") if not each.closest("table, nav")]
    shown = (each for each in outside[:_MOST_NOTES] if page.visibility.shows(each))
    return [Note(each.tag, page.text_of(each, _MAX_CELL_CHARS)) for each in shown]

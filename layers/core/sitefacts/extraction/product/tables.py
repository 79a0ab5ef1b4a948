"""The cells that say what a table's cell is about."""

from turbohtml import Axis, Element

from sitefacts.html.text import text_prefix

MAX_COLUMNS = 60


def row_title(element: Element) -> Element | None:
    """The first other cell of an element's row that has any text."""
    cell = element.closest("td")
    others = _cells(cell.closest("tr")) if cell else ()
    return next((other for other in others if other != cell and text_prefix(other, 1)), None)


def top_cell(element: Element) -> Element | None:
    """The first cell of an element's column."""
    cell = element.closest("td, th")
    row, table = (cell.closest("tr"), cell.closest("table")) if cell else (None, None)
    if not table or cell not in (cells := _cells(row)):
        return None
    for top in table.find_all("tr", limit=2):  # the first may be a title for the whole table
        if len(tops := _cells(top)) > 1 or len(cells) == 1:
            return tops[cells.index(cell)] if top != row and len(tops) == len(cells) else None
    return None


def column_title(element: Element) -> Element | None:
    """The heading of an element's column, where the table has a row of headings."""
    top = top_cell(element)
    return top if top and (top.tag == "th" or top.closest("thead")) else None


def _cells(row: Element | None) -> list[Element]:
    return row.find_all(axis=Axis.CHILDREN, limit=MAX_COLUMNS) if row else []

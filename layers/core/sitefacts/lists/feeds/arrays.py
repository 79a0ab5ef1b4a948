"""JSON whose rows are arrays, with the columns' names in the first row or beside the rows."""

from typing import Any

from sitefacts.lists.tables.grids import count_known
from sitefacts.values.lexicon import squash

_SEARCH_DEPTH = 4
_NAMING_KEYS = ("name", "title", "label", "field", "id")


def with_named_cells(tree: Any, wanted: list[str], depth: int = 0) -> Any:
    """The tree with such rows as objects. A header's row stays, so that a path still counts it."""
    if _is_grid(tree):
        header = _header(tree[0], wanted)
        return [tree[0], *_named(tree[1:], header)] if header else tree
    if not isinstance(tree, dict) or depth > _SEARCH_DEPTH:
        return tree
    named = {key: with_named_cells(value, wanted, depth + 1) for key, value in tree.items()}
    for key, rows in named.items():
        if _is_grid(rows):
            headers = {tuple(found) for each in tree.values() if (found := _header(each, wanted))}
            if len(headers) == 1:
                named[key] = _named(rows, list(headers.pop()))
    return named


def _is_grid(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, list) for row in value)


def _header(value: Any, wanted: list[str]) -> list[str] | None:
    """Distinct names, among which are a price and what it is for, or a name that the user has given."""
    if not isinstance(value, list):
        return None
    names = [
        next((each[key] for key in _NAMING_KEYS if key in each), None) if isinstance(each, dict) else each
        for each in value
    ]
    headings = [name for name in names if isinstance(name, str)]
    if len(set(headings)) < len(names):
        return None
    is_wanted = not set(map(squash, wanted)).isdisjoint(map(squash, headings))
    return headings if is_wanted or count_known(headings) else None


def _named(rows: list[list[Any]], header: list[str]) -> list[Any]:
    """A row may leave out its last cells. If one has too many, the header is not theirs."""
    if any(len(row) > len(header) for row in rows):
        return list(rows)
    return [dict(zip(header, row, strict=False)) for row in rows]

"""JSON and JSON Lines, read an entry at a time so that each has a line to be named by."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from sitefacts.manifests.columns import COLUMNS, column_of, name_columns
from sitefacts.manifests.formats import Flaw, Rows, shown
from sitefacts.manifests.rows import is_url
from sitefacts.manifests.url_column import with_url_column

_SPACE = re.compile(r"[\s\ufeff]*")
_AFTER_ENTRY = re.compile(r"\s*(,?)\s*")


def read_objects(text: str, url_column: str | None = None) -> Rows:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    line, counted, previous_line = 1, 0, 0
    try:
        for number, (start, entry) in enumerate(_entries(text), 1):
            line += text.count("\n", counted, start)
            place = f"line {line}" if line != previous_line else f"line {line} (entry {number})"
            counted, previous_line = start, line
            try:
                yield place, cells_of(entry, url_column)
            except Flaw as flaw:
                yield Flaw(str(flaw), place)
    except json.JSONDecodeError as error:
        raise Flaw(
            f"this is not valid JSON: {error.msg} (column {error.colno}).", f"line {error.lineno}"
        ) from error


def _entries(text: str) -> Iterator[tuple[int, Any]]:
    """Each entry of a list, or each of a series of values, with its offset."""
    # Fractions stay as written, since 1.10 is not the id 1.1; NaN is how pandas writes an empty cell.
    decoder = json.JSONDecoder(parse_float=str, parse_constant=lambda _: None, object_pairs_hook=_object)
    at = _skip(_SPACE, text, 0).end()
    in_list = text.startswith("[", at)
    if in_list:
        at = _skip(_SPACE, text, at + 1).end()
    while at < len(text) and not (in_list and text[at] == "]"):
        try:
            entry, end = decoder.raw_decode(text, at)
        except json.JSONDecodeError:
            raise
        except (ValueError, RecursionError, Flaw) as error:
            problem = "Nested too deeply" if isinstance(error, RecursionError) else str(error)
            raise json.JSONDecodeError(problem, text, at) from error
        yield at, entry
        gap = _skip(_AFTER_ENTRY, text, end)
        at = gap.end()
        if in_list and not gap[1] and not text.startswith("]", at):
            raise json.JSONDecodeError("Expecting ',' or ']'", text, at)
    if in_list and text[at:].strip() != "]":
        raise json.JSONDecodeError("Expecting the file to end with the list's ']'", text, at)


def _skip(pattern: re.Pattern[str], text: str, at: int) -> re.Match[str]:
    found = pattern.match(text, at)
    assert found  # both patterns match the empty string
    return found


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entry = dict(pairs)
    if len(entry) < len(pairs):
        [(repeated, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise Flaw(f"The key {shown(repeated)} appears twice")
    return entry


def cells_of(entry: Any, url_column: str | None) -> dict[str, Any]:
    """An entry's values by column. It takes the labels out of the entry."""
    if isinstance(entry, str):
        return {"url": entry}
    if not isinstance(entry, dict):
        raise Flaw('each entry must be an object such as {"url": "https://..."}.')
    if isinstance(entry.get("labels"), dict):  # as in an export
        labels = entry.pop("labels")
        if misplaced := COLUMNS.intersection(map(column_of, labels)):
            raise Flaw(f"{shown(min(misplaced))} belongs beside the labels, not among them.")
        return dict(zip(name_columns((*entry, *labels)), [*entry.values(), *labels.values()], strict=True))
    if len(entry) == 1 and isinstance(next(iter(entry.values())), list):
        raise Flaw(f"the file must be the list itself, not an object with the list under {shown(*entry)}.")
    columns = name_columns(tuple(entry))
    if entry and (url_column or not ("url" in columns or "file" in columns)):
        with_urls = [
            at for at, value in enumerate(entry.values()) if isinstance(value, str) and is_url(value)
        ]
        columns = name_columns(tuple(with_url_column(list(entry), with_urls, url_column)))
    return dict(zip(columns, entry.values(), strict=True))

"""Public office files, against the headings, lists, tables and places that each should give.

python -m benchmarks.office DATA
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from sitefacts.documents.document import Document
from sitefacts.documents.reader import read_document
from sitefacts.html.page import Page


def tables_of(markdown: str) -> list[list[list[str]]]:
    tables = re.findall(r"(?m)(?:^\|.*\n)+", markdown)
    return [[[cell.strip() for cell in row.split("|")[1:-1]] for row in each.splitlines()] for each in tables]


def has_row(row: list[str], wanted: list[str]) -> bool:
    """Side by side, but for empty cells."""
    cells = [cell for cell in row if cell]
    return any(cells[at : at + len(wanted)] == wanted for at in range(len(cells)))


def checks(document: Document, expected: dict) -> Iterator[tuple[str, bool]]:
    text, tables = document.markdown, tables_of(document.markdown)
    for heading in expected.get("headings", ()):
        yield f"heading {heading}", heading in [each.text for each in document.headings]
    for kind, indent in (("list_items", " *"), ("nested_items", " +")):
        for item in expected.get(kind, ()):
            yield f"item {item}", bool(re.search(rf"(?m)^{indent}(?:-|\d+\.) .*{re.escape(item)}", text))
    for phrase in expected.get("phrases", ()):
        yield f"phrase {phrase}", phrase in text
    for wanted in expected.get("table_rows", ()):
        yield f"row {wanted}", any(has_row(row, wanted) for table in tables for row in table)
    for cell, header in expected.get("under_header", {}).items():
        above = {table[0][row.index(cell)] for table in tables for row in table if cell in row}
        yield f"{cell} under {header}", above == {header}
    for phrase, place in expected.get("places", {}).items():
        yield f"{phrase} on {place}", phrase in text and document.place_at(text.index(phrase)) == place


def main(data: str) -> None:
    folder, results = Path(data, "data/office"), []
    for expected in map(json.loads, (folder / "expected.jsonl").read_bytes().splitlines()):
        document = read_document(Page((folder / expected["file"]).read_bytes(), expected["file"]))
        for name, is_met in checks(document, expected):
            results.append(is_met)
            if not is_met:
                print(f"  {expected['file']} misses: {name}")
    print(f"  {sum(results)} of {len(results)} checks are met")
    sys.exit(not all(results))


if __name__ == "__main__":
    main(*sys.argv[1:])

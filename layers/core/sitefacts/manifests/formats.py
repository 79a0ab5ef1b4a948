"""What the readers and writers of every format share."""

import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any, Literal

from sitefacts.domain.errors import BadInput

Format = Literal["json", "jsonl", "csv", "tsv", "xlsx", "txt"]
# Where a row stands, as messages say it ("line 3"), and its filled cells by column.
Row = tuple[str, dict[str, Any]]

# Text that a spreadsheet would run is written behind an apostrophe, which reading takes off again.
FORMULA = re.compile(r"'*\s*[=+\-@]")

_FORMATS: dict[str, Format] = {
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".csv": "csv",
    ".tsv": "tsv",
    ".xlsx": "xlsx",
    ".txt": "txt",
}


class Flaw(BadInput):
    """Something wrong with a manifest. `read_manifest` adds the file's name."""

    def __init__(self, problem: str, place: str | None = None) -> None:
        super().__init__(problem)
        self.place = place


# A bad row is given in its turn and not raised, so that the rows after it are checked too.
Rows = Iterator[Row | Flaw]


def format_of(name: str) -> Format:
    extension = PurePath(name).suffix.lower() or ".txt"
    if extension not in _FORMATS:
        raise BadInput(f"{name}: a manifest's name must end in one of {', '.join(_FORMATS)}.")
    return _FORMATS[extension]


def shown(value: object) -> str:
    """A cell as a message may show it: short, and with nothing that a terminal would act on."""
    text = str(value)
    return repr(text if len(text) <= 80 else text[:77] + "...")

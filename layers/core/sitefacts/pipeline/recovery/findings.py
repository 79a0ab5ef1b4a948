"""What a check finds, and how it can be mended."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Literal, NamedTuple, TypeVar

import msgspec

from sitefacts.storage.protocols import Write
from sitefacts.storage.rows import Rows, Stored
from sitefacts.storage.store import Store

_T = TypeVar("_T")

Part = Literal[
    "row", "settings", "source", "record", "observation", "page", "document", "answer", "extractor", "alias",
    "feed", "run", "index", "counts",
]  # fmt: skip
# Make it again from the rest of the store, fetch the source again, or give up what cannot be had again.
Remedy = Literal["derive", "fetch", "drop"]


class Problem(msgspec.Struct, frozen=True):
    dataset: str | None
    id: str | None  # the source's
    part: Part
    detail: str
    remedy: Remedy | None = None  # what a repair would try


class Finding(NamedTuple):
    problem: Problem
    mend: Callable[[], object] | None = None  # may raise Conflict, if the store has moved on


class Findings(list[Finding]):
    """Those about one dataset, or one of its sources."""

    def __init__(self, store: Store, dataset: str | None, source_id: str | None = None) -> None:
        super().__init__()
        self._store, self._dataset, self._source_id = store, dataset, source_id

    def note(
        self, part: Part, detail: str, remedy: Remedy | None = None, mend: Callable[[], object] | None = None
    ) -> None:
        self.append(Finding(Problem(self._dataset, self._source_id, part, detail, remedy), mend))

    def rewrite(self, part: Part, detail: str, *writes: Write, remedy: Remedy = "derive") -> None:
        """Note a problem that one commit mends."""
        self.note(part, detail, remedy, partial(self._store.table.commit, writes))


def at_rest(
    rows: Rows[_T], stored: Stored[_T], check: Callable[[Stored[_T]], Iterable[Finding]]
) -> list[Finding]:
    """What the check finds while the row stays as it is. All that it reads is written only with that row."""
    while findings := list(check(stored)):
        latest = rows.get(stored.name)
        if latest is None:
            break
        if latest.etag == stored.etag:
            return findings
        stored = latest
    return []

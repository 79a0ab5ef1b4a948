"""A dataset's changes: oldest first one after another, or newest first a page at a time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from sitefacts.api import arguments
from sitefacts.api.records import PAGE_SIZE
from sitefacts.domain.urls import host_of
from sitefacts.pipeline.changes import read_entries, sequence_changes
from sitefacts.pipeline.core.records import Json
from sitefacts.pipeline.core.time_input import read_time
from sitefacts.pipeline.reporting.change_filter import KINDS, ChangeFilter
from sitefacts.pipeline.reporting.change_lines import described, newest_lines
from sitefacts.pipeline.reporting.change_words import (
    by_change,
    spelled_change,
    spelled_kind,
    spelled_passages,
    spelled_values,
    without_repeats,
)
from sitefacts.storage.store import Store

__all__ = [
    "KINDS",
    "ChangePage",
    "Changes",
    "by_change",
    "spelled_change",
    "spelled_kind",
    "spelled_passages",
    "spelled_values",
    "without_repeats",
]


@dataclass(frozen=True)
class ChangePage:
    lines: list[Json]
    older: str | None  # for `before`, unless the feed ends here. Even a short page may have one.


class Changes(Iterator[Json]):
    """An iterator over the lines, oldest first."""

    def __init__(self, store: Store, dataset: str, since: str | None, wanted: ChangeFilter) -> None:
        self._store, self._dataset, self._since, self._wanted = store, dataset, since, wanted
        self._lines: Iterator[Json] | None = None
        read_entries(store, dataset, since)  # a bad `since` is refused at once

    def __next__(self) -> Json:
        if self._lines is None:
            store, dataset = self._store, self._dataset
            sequence_changes(store, dataset)
            self._lines = described(store, dataset, read_entries(store, dataset, self._since), self._wanted)
        return next(self._lines)

    def page(self, size: int = PAGE_SIZE, *, before: str | None = None) -> ChangePage:
        """The newest lines, or those that another page's `older` names. `since` must be a time."""
        size, before = arguments.positive("size", size), arguments.optional_text("before", before)
        since = read_time(self._since) if self._since else 0
        return ChangePage(*newest_lines(self._store, self._dataset, self._wanted, size, before, since))


def checked_filter(
    fields: object, min_change: object, hosts: object, labels: object, kinds: object
) -> ChangeFilter:
    if (
        isinstance(min_change, bool)
        or not isinstance(min_change, int | float)
        or not 0 <= min_change < math.inf
    ):
        raise arguments.wrong("min_change", "a share such as 0.05", min_change)
    return ChangeFilter(
        tuple(arguments.names("fields", fields)),
        min_change,
        tuple(map(_host, arguments.names("hosts", hosts))),
        arguments.labels(labels),
        tuple(arguments.one_of("kinds", kind, KINDS) for kind in arguments.names("kinds", kinds)),
    )


def _host(text: str) -> str:
    try:
        return host_of(text if "://" in text else f"http://{text}")
    except ValueError as error:
        raise arguments.wrong("hosts", "names such as shop.example", text) from error

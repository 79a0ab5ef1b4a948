"""The records and changes that a member of some groups may see. Nothing here tells of any other source."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from sitefacts.domain.errors import BadInput
from sitefacts.domain.sources import Source
from sitefacts.pipeline.changes import entries_backwards
from sitefacts.pipeline.core.records import Json, record_before, records
from sitefacts.pipeline.reporting.change_filter import ChangeFilter
from sitefacts.pipeline.reporting.change_lines import Subject, described_lines, subjects
from sitefacts.pipeline.search.access import is_open_to
from sitefacts.search.access import Access
from sitefacts.storage.rows import Stored
from sitefacts.storage.store import Store, could_name_a_row

# Each would tell that another source, which may be restricted, has the same page.
_ABOUT_ANOTHER_SOURCE = ("duplicate_source", "duplicate_canonical")


@dataclass
class Reach:
    """How many sources one request may look at. Only visible ones count, so that it tells of no others."""

    most: int
    stopped_at: str | None = None  # the last id that was looked at, if there are more


class Visible:
    """For one request: it reads each list's groups once."""

    def __init__(self, store: Store, dataset: str, access: Access) -> None:
        self._store, self._dataset, self._access = store, dataset, access
        self._open_lists: dict[str, bool] = {}

    def source(self, source_id: str) -> Source:
        source = self._store.sources(self._dataset).value(source_id) if could_name_a_row(source_id) else None
        if source is None or not self._is_open(source):
            raise BadInput(f"There is no source {source_id!r:.250}.")
        return source

    def sources(self, after: str = "", reach: Reach | None = None) -> Iterator[Stored[Source]]:
        """By id."""
        rows = self._store.sources(self._dataset).scan(after=after)
        for number, row in enumerate(row for row in rows if self._is_open(row.value)):
            if reach and number == reach.most:
                reach.stopped_at = after
                return
            yield row
            after = row.name

    def records(self, wanted: ChangeFilter, after: str = "", reach: Reach | None = None) -> Iterator[Json]:
        """Of the sources that are not removed, and have the hosts and the labels that are asked for."""
        rows = (
            row
            for row in self.sources(after, reach)
            if not row.value.removed and self._is_wanted(row.value, wanted)
        )
        return records(self._store, self._dataset, rows)

    def changes(
        self, wanted: ChangeFilter, source_id: str | None, since: float, before: str | None
    ) -> Iterator[Json]:
        """Newest first, each with how its source stands now. A list's changes are those of its items.

        `before` is a line's `change_id`, since the feed's cursors would count the hidden changes between two.
        """
        entries = entries_backwards(self._store, self._dataset, since=since)
        # An item's id starts with its list's.
        chosen = (entry for entry in entries if entry.change.source_id.startswith(source_id or ""))
        found = (
            each
            for each in subjects(self._store, self._dataset, chosen, wanted)
            if source_id is None or source_id in (each.source.spec.id, each.source.spec.listed_by)
        )
        is_reached = before is None
        for subject in found:
            ids = [line.change_id for line in subject.entry.lines]
            if not (is_reached or before in ids) or not self._may_tell(subject, wanted):
                continue
            first = 0 if is_reached else ids.index(before or "") + 1
            for line in islice(described_lines(self._store, self._dataset, subject), first, None):
                del line["cursor"]
                yield line | {"status": subject.source.status}
            is_reached = True
        if not is_reached:
            raise BadInput("That cursor is of no change in this list. Start again without it.")

    def _may_tell(self, subject: Subject, wanted: ChangeFilter) -> bool:
        """Today's groups say nothing of a page that the source named earlier, nor of a lost source."""
        source, change = subject.source, subject.entry.change
        if not (source.spec.address and self._is_open(source) and self._is_wanted(source, wanted)):
            return False
        earlier = record_before(self._store, self._dataset, change.source_id, change.generation)
        told = (subject.record, earlier if change.fields else None)
        return all(record.subject == source.spec.subject_id for record in told if record)

    def _is_wanted(self, source: Source, wanted: ChangeFilter) -> bool:
        return self._access.wants(source.spec.labels) and wanted.allows_host(source.host)

    def _is_open(self, source: Source) -> bool:
        if source.reason in _ABOUT_ANOTHER_SOURCE:
            return False
        list_id = source.spec.listed_by
        return is_open_to(source, self._access.groups) and (list_id is None or self._is_open_list(list_id))

    def _is_open_list(self, list_id: str) -> bool:
        """Its items get its new groups only a little later."""
        if list_id not in self._open_lists:
            listing = self._store.sources(self._dataset).value(list_id)
            self._open_lists[list_id] = listing is not None and is_open_to(listing, self._access.groups)
        return self._open_lists[list_id]

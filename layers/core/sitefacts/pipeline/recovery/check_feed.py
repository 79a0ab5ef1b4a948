"""The change feed, against itself and the sources' histories."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import pairwise

from msgspec.structs import replace

from sitefacts.domain.comparison import comparable, news
from sitefacts.domain.records import Change, Record
from sitefacts.domain.sources import Source
from sitefacts.pipeline.changes import (
    FeedPage,
    feed_pages,
    is_cursor_of,
    new_page,
    outbox_name,
    page_counts,
    page_name,
)
from sitefacts.pipeline.core.records import observations
from sitefacts.pipeline.recovery.check_history import is_borne_out
from sitefacts.pipeline.recovery.findings import Finding, Findings
from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import ABSENT, DamagedRow
from sitefacts.storage.rows import Stored
from sitefacts.storage.store import Store, generation_name


class FeedCheck:
    def __init__(
        self, store: Store, dataset: str, changed: dict[str, list[int]], removed: dict[str, Source]
    ) -> None:
        """`changed` and `removed` are as the sources were read, which must be before the feed is."""
        self._store, self._dataset = store, dataset
        self._untold = changed  # each generation is taken out when the feed tells of it
        self._removed = removed
        self._pages = feed_pages(store, dataset)
        self._removals: dict[str, Change] = {}  # each removed source's last removal or restoration
        self.count = 0

    def check(self) -> Iterator[Finding]:
        # In this order, a change that moves from the outbox to a page meanwhile is seen in one or both.
        for row in self._store.change_outbox(self._dataset).scan():
            self._tell(row.value)
        yield from self._check_pages()
        yield from self._check_announcer()
        for source_id, generations in self._untold.items():
            if generations and not self._was_purged(source_id, generations[0]):
                findings = Findings(self._store, self._dataset, source_id)
                detail = f"The feed lacks {len(generations)} of its changes."
                findings.note("feed", detail, "derive", partial(self._tell_again, source_id, generations))
                yield from findings
        for source_id, source in self._removed.items():
            if (last := self._removals.get(source_id)) is None or last.kind != "removed":
                findings = Findings(self._store, self._dataset, source_id)
                change = Change(
                    source_id, source.settled, self._store.clock.now(), "removed", origin="review"
                )
                put = self._store.change_outbox(self._dataset).put(outbox_name(change), change)
                findings.rewrite("feed", "The feed lacks its removal.", put)
                yield from findings

    def _tell(self, change: Change) -> None:
        source_id = change.source_id
        if change.origin != "correction" and change.generation in self._untold.get(source_id, ()):
            self._untold[source_id].remove(change.generation)
        if change.kind != "changed" and (source := self._removed.get(source_id)):
            last = self._removals.get(source_id)
            if (last.generation if last else 0) <= change.generation <= source.settled:
                self._removals[source_id] = change

    def _check_pages(self) -> Findings:
        findings, counts = Findings(self._store, self._dataset), page_counts(self._store)
        before, last, latest = counts.value(self._dataset) or 0, 0, 0.0
        for page in self._pages.scan():
            self._note_gap(range(last + 1, int(page.name)), latest, findings)
            last, latest = int(page.name), page.value.latest
            self.count += len(page.value.changes)
            for change in page.value.changes:
                self._tell(change)
            for place, record in self._contradicted(page.value.changes).items():
                self._note_contradiction(page, place, record, findings)
        self._note_gap(range(last + 1, before + 1), latest, findings)
        count = counts.get(self._dataset)
        if (count.value if count else 0) < last:
            findings.rewrite(
                "feed", "The count of its pages is too low.", counts.replace(self._dataset, count, last)
            )
        return findings

    def _note_gap(self, numbers: range, latest: float, findings: Findings) -> None:
        """The changes of a lost page are told again at the feed's end."""
        for number in numbers:
            empty = self._pages.put(page_name(number), new_page([], latest), expect=ABSENT)
            findings.rewrite("feed", f"The feed's page {number} is lost.", empty)

    def _contradicted(self, changes: list[Change]) -> dict[int, Record]:
        """By their places: the changes whose new values are not those observed, with what was."""
        logs = [self._store.observations(self._dataset, change.source_id) for change in changes]
        keys = [log.key(generation_name(each.generation)) for log, each in zip(logs, changes, strict=True)]
        distinct = list(set(keys))
        rows, wrong = dict(zip(distinct, self._store.table.get_many(distinct), strict=True)), {}
        for place, change in enumerate(changes):
            with suppress(DamagedRow):  # that, or its loss, is reported with its source
                row = rows[keys[place]]
                record = logs[place].parse(row).value.record if row else None
                if record and change.origin != "correction" and _as_observed(change, record) != change:
                    wrong[place] = record
        return wrong

    def _note_contradiction(
        self, page: Stored[FeedPage], place: int, record: Record, findings: Findings
    ) -> None:
        """History counts only where the stored page bears it out."""
        changes = list(page.value.changes)
        source_id, changes[place] = changes[place].source_id, _as_observed(changes[place], record)
        detail = f"The change {changes[place].generation} of {source_id} has other values than its history."
        source = self._store.sources(self._dataset).value(source_id)
        if source and is_borne_out(self._store, self._dataset, source, record):
            findings.rewrite(
                "feed", detail, self._pages.replace(page.name, page, replace(page.value, changes=changes))
            )
        else:
            findings.note("feed", detail)

    def _check_announcer(self) -> Findings:
        findings, cursors = Findings(self._store, self._dataset), self._store.rows(Partition.ANNOUNCED, str)
        if (cursor := cursors.get(self._dataset)) and not is_cursor_of(
            self._store, self._dataset, cursor.value
        ):
            detail = "The cursor of the stack's events is not of this feed. A repair sends them all again."
            findings.rewrite("feed", detail, cursors.delete(self._dataset, expect=cursor.etag))
        return findings

    def _was_purged(self, source_id: str, generation: int) -> bool:
        """Since it was read."""
        source = self._store.sources(self._dataset).value(source_id)
        log = self._store.observations(self._dataset, source_id)
        return (
            source is None
            or source.purged
            or self._store.table.get(log.key(generation_name(generation))) is None
        )

    def _tell_again(self, source_id: str, generations: list[int]) -> None:
        store, outbox = self._store, self._store.change_outbox(self._dataset)
        for (_, old), (seen, new) in pairwise(observations(store, self._dataset, source_id)):
            if seen.generation in generations and seen.origin != "correction":
                change = Change(
                    source_id,
                    seen.generation,
                    seen.at,
                    "changed",
                    news(old, new),
                    comparable(old, new),
                    seen.origin,
                )
                store.table.commit([outbox.put(outbox_name(change), change)])


def _as_observed(change: Change, record: Record) -> Change:
    return replace(
        change, fields={name: (old, record.data.get(name)) for name, (old, _) in change.fields.items()}
    )

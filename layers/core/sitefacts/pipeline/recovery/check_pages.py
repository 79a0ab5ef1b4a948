"""The stored pages: each is unpacked and held against its hash."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import groupby

from msgspec.structs import replace

from sitefacts.domain.digests import digest
from sitefacts.pipeline.core.evidence import Copy, Unpacker, address_of, copies, page_blobs, samples
from sitefacts.pipeline.recovery.findings import Findings
from sitefacts.storage.parallel import batches, in_parallel
from sitefacts.storage.protocols import Missing
from sitefacts.storage.rows import Stored
from sitefacts.storage.store import Store

_ADDRESSES_A_TASK = 8


class PageCheck:
    def __init__(self, store: Store, dataset: str) -> None:
        self._store, self._dataset = store, dataset
        self._copies = copies(store, dataset)
        self.count = 0
        self.damaged: set[str] = set()  # the names of the rows that do not give their page
        self.reported: set[str] = set()  # those of them that a source has been found to need

    def unpack_all(self) -> Iterator[int]:
        """Yields the count so far."""
        groups = (list(rows) for _, rows in groupby(self._copies.scan(), lambda row: address_of(row.name)))
        for count, damaged in in_parallel(self._unpack, batches(groups, _ADDRESSES_A_TASK)):
            self.count += count
            self.damaged.update(damaged)
            yield self.count

    def _unpack(self, groups: list[list[Stored[Copy]]]) -> tuple[int, list[str]]:
        rows = sorted((row for group in groups for row in group), key=lambda row: row.value.whole)
        unpacker = Unpacker(self._store.blobs)
        return len(rows), [row.name for row in rows if not _is_intact(unpacker, row.name, row.value)]

    def rejected_samples(self) -> Findings:
        """The damaged pages that no record, and no source's latest reading, needs."""
        findings = Findings(self._store, self._dataset)
        if not (others := self.damaged - self.reported):
            return findings
        rows = samples(self._store, self._dataset)
        sampled = {row.value.copy: row for row in rows.scan() if row.value.copy in others}
        for row in self._still_damaged(others):
            if sample := sampled.get(row.name):
                detail = (
                    f"A rejected page of {sample.value.source_id} is lost or damaged ({row.value.whole})."
                )
                deletes = self._copies.delete(row.name, expect=row.etag), rows.delete(sample.name)
                findings.rewrite("page", detail, *deletes, remedy="drop")
        return findings

    def _still_damaged(self, names: Iterable[str]) -> Iterator[Stored[Copy]]:
        """A sweep or a purge deletes the row before the blob, so the row is read again afterwards."""
        for row in self._copies.get_many(sorted(names)).values():
            if (
                not _is_intact(Unpacker(self._store.blobs), row.name, row.value)
                and self._copies.get(row.name) == row
            ):
                yield row

    def relinker(self, source_id: str, name: str) -> Callable[[], object] | None:
        """What gives the source the row of a page, or of a base, whose blob is still there."""
        copy = self._copies.value(name) or self._from_blobs(name)
        if copy is None:
            return None

        def join(old: Copy | None) -> Copy:
            return replace(
                old or copy, sources=tuple(dict.fromkeys((*(old or copy).sources, digest(source_id))))
            )

        return partial(self._copies.update, name, join)

    def _from_blobs(self, name: str) -> Copy | None:
        unpacker = Unpacker(self._store.blobs)
        wholes = (Copy(blob.key, ()) for blob in self._store.blobs.list(page_blobs(self._dataset, name)))
        return next((copy for copy in wholes if _is_intact(unpacker, name, copy)), None)


def _is_intact(unpacker: Unpacker, name: str, copy: Copy) -> bool:
    with suppress(Missing):
        unpacker.page(name, copy)
        return True
    return False

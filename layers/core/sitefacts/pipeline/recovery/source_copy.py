"""Copying one source as it stands at one moment, over whatever a copy has of it.

All of a source's rows are written only together with its own. So what is read between two reads of that row
that find it the same belongs together.
"""

import gzip
from contextlib import suppress
from typing import Any, NamedTuple

from msgspec.structs import replace

from sitefacts.domain.digests import digest
from sitefacts.domain.sources import Source, final_url
from sitefacts.pipeline.core.evidence import (
    Copy,
    SourcePages,
    Unpacker,
    address_of,
    copies,
    put_page_blob,
    samples,
)
from sitefacts.pipeline.recovery.copying import as_put, blob_keys, copy_blob, has_blob, readable, write_all
from sitefacts.storage.layout import Folder, Partition
from sitefacts.storage.protocols import ANYTHING, Delete, Missing, Put, Write
from sitefacts.storage.rows import Rows
from sitefacts.storage.store import Store, source_blobs

_LOGS = [partition for partition in Partition if partition.scope == ("dataset", "source")]
_BY_ID = (
    Partition.RECORDS,
    Partition.HELD,
    Partition.RULINGS,
    Partition.REMOVAL_HOLDS,
    Partition.PURGE_OUTBOX,
    Partition.LISTS,
    Partition.LIST_OUTBOX,
)


class Taken(NamedTuple):
    source_id: str
    writes: list[Write]  # which give the copy the origin's rows of it, but for those of its pages
    addresses: set[str]  # the digests of all that it has had, in either
    pages: dict[str, Copy]


class SourceCopier:
    def __init__(self, origin: Store, copy: Store, dataset: str) -> None:
        self._origin, self._copy, self._dataset = origin, copy, dataset
        self._pages = copies(copy, dataset)
        self.spare_blobs: list[str] = []  # of pages, which the copy may no longer name

    def take(self, source_id: str) -> Taken:
        """Read its rows and copy its blobs. Many can be taken at once."""
        rows = self._origin.sources(self._dataset)
        stored = rows.get(source_id)
        while True:
            assert stored is not None  # no source's row is ever deleted
            own = replace(rows.put(source_id, stored.value), etag=stored.etag)
            taken, before = self._read(stored.value, own), stored
            if (stored := rows.get(source_id)) == before:
                return taken

    def _read(self, source: Source, own: Put) -> Taken:
        origin, copy, dataset, source_id = self._origin, self._copy, self._dataset, source.spec.id
        former = copy.sources(dataset).value(source_id)
        versions = [source, former] if former else [source]
        urls = {url for each in versions for url in (each.spec.url, final_url(each)) if url}
        rows = {row.key: row for row in self._rows_in(origin, source_id, urls)}
        gone = [
            Delete(row.key, ANYTHING) for row in self._rows_in(copy, source_id, urls) if row.key not in rows
        ]
        addresses = {digest(each.spec.address) for each in versions}
        addresses.update(*(each.listing.addresses for each in versions if each.listing))
        addresses |= self._addresses_in(origin, source_id) | self._addresses_in(copy, source_id)
        pages = SourcePages(origin, dataset, source_id)
        seen = (
            {}
            if source.purged
            else {row.name: row.value for each in addresses for row in pages.at_address(each)}
        )
        self._copy_blobs(
            source, {key for page in seen.values() for key in (page.whole, page.difference_blob) if key}
        )
        return Taken(source_id, [*gone, *rows.values(), own], addresses, seen)

    def _rows_in(self, store: Store, source_id: str, urls: set[str]) -> list[Put]:
        dataset = self._dataset
        rows = [row for log in _LOGS for row in store.table.dump(log.key(dataset, source_id))]
        named: list[Rows[Any]] = [store.rows(partition, object, dataset) for partition in _BY_ID]
        named += {aliases.pk: aliases for url in urls for aliases in [store.aliases(dataset, url)]}.values()
        found = store.table.get_many([each.key(source_id) for each in named])
        rows += [as_put(each, row) for each, row in zip(named, found, strict=True) if row]
        sampled = SourcePages(store, dataset, source_id).samples()
        return rows + [samples(store, dataset).put(row.name, row.value) for row in sampled]

    def _addresses_in(self, store: Store, source_id: str) -> set[str]:
        seen = (row.value for row in readable(store.observations(self._dataset, source_id)))
        urls = {
            each.record.provenance.requested_url if each.record else each.provenance.get("requested_url")
            for each in seen
        }
        sampled = SourcePages(store, self._dataset, source_id).samples()
        return {digest(url) for url in urls if url} | {address_of(row.value.copy) for row in sampled}

    def _copy_blobs(self, source: Source, of_pages: set[str]) -> None:
        origin, copy = self._origin.blobs, self._copy.blobs
        document = source.accepted.document if source.accepted else None
        proposal = source.page.proposal if source.page else None
        for key in {*of_pages, *blob_keys(origin, source_blobs(self._dataset, source.spec.id))}:
            is_fixed = key in of_pages or "-document-" in key
            if not (is_fixed and has_blob(copy, key)):
                copy_blob(origin, copy, key)
        for key in filter(None, (document, proposal, source.delivery)):
            if not has_blob(copy, key):
                # A sweeper has it aside, or has put it back by now.
                for aside in blob_keys(origin, f"{Folder.EXPIRING}/{self._dataset}/"):
                    copy_blob(origin, copy, aside)
                copy_blob(origin, copy, key)

    def put(self, taken: Taken) -> None:
        """One at a time, since sources share the rows of pages. The others keep their place on those."""
        table, pages = self._copy.table, SourcePages(self._copy, self._dataset, taken.source_id)
        write_all(table, taken.writes)
        for row in (row for address in taken.addresses for row in pages.at_address(address)):
            if row.name not in taken.pages:
                write, blob = pages.release(row)
                table.commit([write])
                self.spare_blobs += [blob] if blob else []
        for name, page in sorted(
            taken.pages.items(), key=lambda each: each[0] != each[1].base
        ):  # bases first
            table.commit([self._pages.put(name, self._merged(name, page, digest(taken.source_id)))])

    def _merged(self, name: str, page: Copy, us: str) -> Copy:
        """The page's row. Where the copy's other sources have it stored in another way, it is kept whole."""
        known = self._pages.value(name)
        sources = tuple(dict.fromkeys((*(known.sources if known else ()), us)))
        ways = [page, known] if known else [page]
        if page.base != name and (base := self._pages.value(page.base)):
            page = replace(page, whole=base.whole)  # the same bytes, under the key that the copy has them by
        if known and sources != (us,) and _stored_as(known) != _stored_as(page):
            wholes = (
                each for each in (known, page) if each.base == name and has_blob(self._copy.blobs, each.whole)
            )
            page = next(wholes, None) or self._as_whole(name, page) or known
        self.spare_blobs += [
            each.own_blob for each in ways if each.own_blob and each.own_blob != page.own_blob
        ]
        return replace(page, sources=sources)

    def _as_whole(self, name: str, page: Copy) -> Copy | None:
        with suppress(Missing):
            body = Unpacker(self._copy.blobs).page(name, page)
            return Copy(put_page_blob(self._copy, self._dataset, name, "gz", gzip.compress(body)), ())
        return None


def _stored_as(page: Copy) -> tuple[object, ...]:
    return page.whole, page.difference, page.difference_blob

"""Pages kept as evidence: each is stored whole, or as its difference from one earlier page that is.

Sources with one address share its copies. A source leans only on bases that it has itself seen, so a purge
of one source never has to leave its pages behind for another's sake.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from sitefacts.domain.digests import content_hash, digest
from sitefacts.domain.retrieval import MAX_DOCUMENT_BYTES, SourceFault
from sitefacts.fetch.bodies import as_gzip, decode
from sitefacts.fetch.zstd import apply_difference, difference
from sitefacts.storage.layout import Folder, Partition
from sitefacts.storage.protocols import Blobs, Missing, Put, Row, Write
from sitefacts.storage.rows import Rows, Stored
from sitefacts.storage.store import Store, format_1_page, generation_name

# A longer difference gets a blob. Up to here a row is cheaper than a disk block, or than a write to S3.
_INLINE_BYTES = 3000
_ADDRESS_CHARS = 16


class Copy(msgspec.Struct, frozen=True, array_like=True):
    """How one page of one address is stored."""

    whole: str  # the blob of the page, or of its base, gzipped. No key is ever used for a second row.
    sources: tuple[str, ...]  # digests of the ids of those that have seen it
    difference: bytes = b""
    difference_blob: str | None = None
    spent: int = 0  # bytes of differences since the base was taken, or last found good enough

    @property
    def base(self) -> str:
        """The name of the row that holds the whole page, which may be this one."""
        return row_of_blob(self.whole)

    @property
    def own_blob(self) -> str | None:
        return self.difference_blob if self.difference or self.difference_blob else self.whole


class Sample(msgspec.Struct, frozen=True):
    """A page that a source saw and did not accept. Any other page is kept for good."""

    source_id: str
    copy: str
    generation: int
    at: float


class NewPage(NamedTuple):
    content_hash: str
    body: bytes
    # As it arrived, which saves compressing it again.
    encoded: bytes = b""
    content_encoding: str | None = None


def copies(store: Store, dataset: str) -> Rows[Copy]:
    """By address, then hash."""
    return store.rows(Partition.PAGES, Copy, dataset)


def samples(store: Store, dataset: str) -> Rows[Sample]:
    """By source, then generation."""
    return store.rows(Partition.SAMPLES, Sample, dataset)


def copy_name(address: str, page_hash: str) -> str:
    return beside(digest(address), page_hash)


def beside(name: str, page_hash: str) -> str:
    """The name of another page of the same address as the named one."""
    return address_of(name) + page_hash.removeprefix("sha256:")[:16]


def address_of(name: str) -> str:
    """The digest that starts the names of all the pages of one address."""
    return name[:_ADDRESS_CHARS]


def page_blobs(dataset: str, name: str) -> str:
    """The prefix of the blobs of the rows whose names start so, given at least two characters."""
    return f"{Folder.EVIDENCE}/{dataset}/pages/{name[:2]}/{name}"


def put_page_blob(store: Store, dataset: str, name: str, suffix: str, data: bytes) -> str:
    """Store it under a new key, for the row of this name."""
    key = f"{page_blobs(dataset, name)}-{os.urandom(4).hex()}.{suffix}"
    store.blobs.put(key, data)
    return key


def row_of_blob(key: str) -> str:
    return key.rpartition("/")[2].partition("-")[0]


def delete_unnamed(store: Store, dataset: str, keys: list[str]) -> None:
    """Delete those of these pages' blobs that no row names. None may be one that is about to be named."""
    rows = copies(store, dataset).get_many(list({row_of_blob(key) for key in keys}))
    for key in set(keys) - {row.value.own_blob for row in rows.values()}:
        store.blobs.delete(key)


class Unpacker:
    """Makes pages of copies. It keeps the latest base, so one that serves many is unpacked once."""

    def __init__(self, blobs: Blobs) -> None:
        self._blobs = blobs
        self._base = ("", b"")

    def page(self, name: str, copy: Copy) -> bytes:
        """Checked against the hash in its row's name. Raises Missing if it is lost or damaged."""
        body = self.restore(copy)
        if beside(name, content_hash(body)) != name:
            raise _damaged()
        return body

    def restore(self, copy: Copy) -> bytes:
        whole = self.whole(copy.whole)
        encoded = self._blob(copy.difference_blob) if copy.difference_blob else copy.difference
        try:
            return apply_difference(whole, encoded, MAX_DOCUMENT_BYTES) if encoded else whole
        except ValueError as error:
            raise _damaged() from error

    def whole(self, key: str) -> bytes:
        if self._base[0] != key:
            self._base = key, _unpacked(self._blob(key))
        return self._base[1]

    def _blob(self, key: str) -> bytes:
        try:
            return self._blobs.get(key)
        except Missing as error:
            raise Missing("The stored page is gone.") from error


class SourcePages:
    """The stored pages of one source."""

    def __init__(self, store: Store, dataset: str, source_id: str) -> None:
        self._store, self._dataset, self._source_id = store, dataset, source_id
        self._copies = copies(store, dataset)
        self._us = digest(source_id)

    def read(self, address: str, page_hash: str) -> bytes:
        """The page, byte for byte. Raises Missing if it is lost or damaged."""
        name = copy_name(address, page_hash)
        copy = self._copies.value(name)
        if copy is None:
            with suppress(Missing):
                key = format_1_page(self._dataset, self._source_id, page_hash)
                return _checked(Unpacker(self._store.blobs).whole(key), page_hash)
            copy = self._copies.value(name)  # the migration may have moved it just now
        if copy is None:
            raise Missing("The stored page is gone.")
        return _checked(self._restore(copy), page_hash)

    def blob_of(self, address: str, page_hash: str) -> str:
        """The key of the page's gzip file, or of its base's."""
        copy = self._copies.value(copy_name(address, page_hash))
        return copy.whole if copy else format_1_page(self._dataset, self._source_id, page_hash)

    def has(self, address: str, page_hash: str) -> bool:
        """Whether the page's blobs are there and not empty. It reads none of them."""
        copy = self._copies.value(copy_name(address, page_hash))
        if copy is None or self._us not in copy.sources:
            return False
        with suppress(Missing):
            return all(self._store.blobs.size(key) for key in (copy.whole, copy.difference_blob) if key)
        return False

    def keep(self, address: str, page: NewPage, *, after: str | None, sample_of: int | None) -> list[Write]:
        """Store the page's blob, if it needs one, and give the rows for a commit that also writes the source.

        `after` is the hash of the page that the source saw last. `sample_of` is the generation that saw this
        one, unless it was accepted. A copy that is damaged is mended.
        """
        name = copy_name(address, page.content_hash)
        old = self._copies.get(name)
        if old:
            copy = self._join(name, old.value, page)
        elif after is None and sample_of is None:  # a first good page is unlike any error page before it
            copy = self._encode(name, page, None)
        else:
            copy = self._encode(name, page, self._previous(name, after))
        writes: list[Write] = [] if old and copy == old.value else [self._copies.replace(name, old, copy)]
        if sample_of is not None and not (old and self._us in old.value.sources):
            sample = Sample(self._source_id, name, sample_of, self._store.clock.now())
            key = f"{self._us}#{generation_name(sample_of)}#{name}"
            writes.append(samples(self._store, self._dataset).put(key, sample))
        return writes

    def keep_for_good(self, address: str, page: NewPage, *, after: str | None) -> list[Write]:
        """As `keep`, for a page that other sources' rows may name. Neither it nor its base stays a sample."""
        name = copy_name(address, page.content_hash)
        writes = self.keep(address, page, after=after, sample_of=None)
        if not (sampled := list(self.samples())):
            return writes
        puts = (Row(name, each.etag, each.value) for each in writes if isinstance(each, Put))
        new = next(puts, None)
        copy = self._copies.parse(new).value if new else self._copies.value(name)
        kept = {name, copy.base} if copy else {name}
        rows = samples(self._store, self._dataset)
        return [*writes, *(rows.delete(row.name) for row in sampled if row.value.copy in kept)]

    def samples(self) -> Iterator[Stored[Sample]]:
        """Newest first."""
        rows = samples(self._store, self._dataset).scan(after=f"{self._us}$", reverse=True)
        return takewhile(lambda row: row.name.startswith(self._us), rows)

    def at_address(self, address_digest: str) -> list[Stored[Copy]]:
        rows = takewhile(
            lambda row: row.name.startswith(address_digest), self._copies.scan(after=address_digest)
        )
        return [row for row in rows if self._us in row.value.sources]

    def release(self, row: Stored[Copy]) -> tuple[Write, str | None]:
        """The write by which the source lets go of a page, and the blob to delete after it, if any."""
        if others := tuple(each for each in row.value.sources if each != self._us):
            return self._copies.replace(row.name, row, replace(row.value, sources=others)), None
        return self._copies.delete(row.name, expect=row.etag), row.value.own_blob

    def _previous(self, name: str, after: str | None) -> Copy | None:
        """The copy of what the source last saw at this address: a page, or else an error page."""
        before = beside(name, after) if after else next((row.value.copy for row in self.samples()), "")
        copy = self._copies.value(before) if address_of(before) == address_of(name) else None
        return copy if copy and self._us in copy.sources else None

    def _join(self, name: str, copy: Copy, page: NewPage) -> Copy:
        is_ours = self._us in copy.sources
        sources = copy.sources if is_ours else (*copy.sources, self._us)
        if copy.base == name:
            if not self._is_intact(copy, page):
                self._store.blobs.put(copy.whole, _gzipped(page))  # which mends its differences too
            return replace(copy, sources=sources)
        base = None if is_ours else self._copies.value(copy.base)
        if (is_ours or (base and self._us in base.sources)) and self._is_intact(copy, page):
            return replace(copy, sources=sources)
        return Copy(self._put(name, "gz", _gzipped(page)), sources)

    def _encode(self, name: str, page: NewPage, previous: Copy | None) -> Copy:
        with suppress(Missing):
            if previous and (copy := self._as_difference(name, page, previous)):
                return copy
        return Copy(self._put(name, "gz", _gzipped(page)), (self._us,))

    def _as_difference(self, name: str, page: NewPage, previous: Copy) -> Copy | None:
        """None where a new base would take less room."""
        packed = self._store.blobs.get(previous.whole)
        encoded = difference(_unpacked(packed), page.body)
        spent = previous.spent + len(encoded)
        if len(encoded) > max(len(packed) / 2, _INLINE_BYTES):
            return None
        if spent > max(len(packed), _INLINE_BYTES):
            # They have cost as much as a base. Has the page drifted, or does it always change so much?
            if len(encoded) > 2 * len(difference(self._restore(previous), page.body)):
                return None
            spent = 0
        if len(encoded) <= _INLINE_BYTES:
            return Copy(previous.whole, (self._us,), difference=encoded, spent=spent)
        return Copy(previous.whole, (self._us,), difference_blob=self._put(name, "zst", encoded), spent=spent)

    def _put(self, name: str, suffix: str, data: bytes) -> str:
        return put_page_blob(self._store, self._dataset, name, suffix, data)

    def _is_intact(self, copy: Copy, page: NewPage) -> bool:
        with suppress(Missing):
            return self._restore(copy) == page.body
        return False

    def _restore(self, copy: Copy) -> bytes:
        return Unpacker(self._store.blobs).restore(copy)


def _gzipped(page: NewPage) -> bytes:
    return as_gzip(page.encoded, page.content_encoding, page.body)


def _unpacked(packed: bytes) -> bytes:
    if not packed:
        raise _damaged()
    try:
        return decode(packed, "gzip", MAX_DOCUMENT_BYTES)
    except SourceFault as error:
        raise _damaged() from error


def _checked(body: bytes, page_hash: str) -> bytes:
    if content_hash(body) != page_hash:
        raise _damaged()
    return body


def _damaged() -> Missing:
    return Missing("The stored page is damaged.")

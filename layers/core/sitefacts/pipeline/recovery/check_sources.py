"""One source against its record, its history, and every page and blob that they name."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import replace

from sitefacts.domain.digests import digest
from sitefacts.domain.records import Attempt, Record
from sitefacts.domain.sources import Source, final_url
from sitefacts.pipeline.core.derived import Receipts, stored_document, stored_proposal
from sitefacts.pipeline.core.evidence import SourcePages, copies, copy_name
from sitefacts.pipeline.core.items import listed_pages
from sitefacts.pipeline.core.job import Job
from sitefacts.pipeline.core.versions import keep_extractor, stored_extractor, versions_of
from sitefacts.pipeline.migration import Step, has_migrated
from sitefacts.pipeline.recovery.check_history import History
from sitefacts.pipeline.recovery.check_pages import PageCheck
from sitefacts.pipeline.recovery.findings import Findings
from sitefacts.pipeline.removal.purge import Purge, begin_purge, finish_purges
from sitefacts.pipeline.retention.source_blobs import is_set_aside
from sitefacts.pipeline.worker.healing import remake_document
from sitefacts.pipeline.worker.services import reading_of
from sitefacts.settings.dataset import Settings
from sitefacts.storage.layout import Partition
from sitefacts.storage.protocols import Missing
from sitefacts.storage.rows import Stored
from sitefacts.storage.store import Store, source_blobs


@dataclass
class SourceCheck:
    """Safe to share between threads."""

    store: Store
    dataset: str
    settings: Settings | None  # None if they are lost
    pages: PageCheck
    observations: dict[str, int] = field(default_factory=dict)  # by source: how many it has
    changed: dict[str, list[int]] = field(default_factory=dict)  # by source: when its data changed
    extractors: dict[str, str] = field(default_factory=dict)  # by version: a host that it has read

    def __post_init__(self) -> None:
        self._knows_final_urls = has_migrated(self.store, self.dataset, Step.SOURCES)

    def check(self, stored: Stored[Source]) -> Findings:
        source, findings = stored.value, Findings(self.store, self.dataset, stored.name)
        if not source.spec.listed_by:
            self._check_aliases(stored, findings)
        self._check_list(source, findings)
        if source.purged:
            self._check_purge(source, findings)
            return findings
        if self._is_being_purged(source):  # one of format 1, which is not marked yet
            return findings
        history = History(self.store, self.dataset, stored)
        history.check(findings)
        self.observations[stored.name] = history.count
        self.changed[stored.name] = history.changed
        self.extractors |= dict.fromkeys(history.extractors, source.host)
        self._check_held(source, findings)
        self._check_pages(source, history.pages, findings)
        for key, record in history.documents.items():
            self._check_document(source, key, record, findings)
        self._check_answers(source, findings)
        return findings

    def _check_aliases(self, stored: Stored[Source], findings: Findings) -> None:
        source, rows = stored.value, self.store.sources(self.dataset)
        for url in filter(None, (source.spec.url, final_url(source) if self._knows_final_urls else None)):
            aliases = self.store.aliases(self.dataset, url)
            if aliases.get(stored.name) is None:
                guard = rows.replace(stored.name, stored, source)
                findings.rewrite(
                    "alias", "It cannot be found by its URL.", aliases.put(stored.name, True), guard
                )

    def _check_list(self, source: Source, findings: Findings) -> None:
        lists = self.store.lists(self.dataset)
        if source.spec.many and lists.get(source.spec.id) is None:
            findings.rewrite("source", "It is missing among the lists.", lists.put(source.spec.id, True))

    def _latest_pages(self, source: Source) -> set[tuple[str, str]]:
        """Each by address and hash. A list has many, and so may an item."""
        refs = (
            [source.page.ref, *(source.page.beside.refs if source.page.beside else ())] if source.page else []
        )
        if source.spec.many and source.listing:
            rows = [row.value for row in listed_pages(self.store, self.dataset, source.spec.id).scan()]
            refs += [row.stored.ref for row in rows if row.address == digest(source.spec.address)]
            refs += filter(None, [source.listing.shop])
        return {(source.spec.address, ref.content_hash) for ref in refs}

    def _is_being_purged(self, source: Source) -> bool:
        purges = self.store.rows(Partition.PURGE_OUTBOX, Purge, self.dataset)
        return source.retired and purges.get(source.spec.id) is not None

    def _check_purge(self, source: Source, findings: Findings) -> None:
        store, dataset, source_id = self.store, self.dataset, source.spec.id
        if self._is_being_purged(source):
            return
        pages = SourcePages(store, dataset, source_id)
        if (
            store.records(dataset).get(source_id)
            or store.held(dataset).get(source_id)
            or next(store.table.scan(store.observations(dataset, source_id).pk), None)
            or next(store.blobs.list(source_blobs(dataset, source_id)), None)
            or pages.at_address(digest(source.spec.address))
        ) and not self._is_being_purged(source):
            findings.note(
                "source",
                "It was purged, and some of its content is left.",
                "derive",
                partial(self._purge, source),
            )

    def _purge(self, source: Source) -> None:
        store, rows = self.store, self.store.sources(self.dataset)
        if (stored := rows.get(source.spec.id)) and stored.value.purged:
            writes = begin_purge(store, self.dataset, stored.name, stored.value.settled)
            store.table.commit([*writes, rows.replace(stored.name, stored, stored.value)])
            finish_purges(store, self.dataset)

    def _check_held(self, source: Source, findings: Findings) -> None:
        if (
            source.page
            and source.page.outcome == "review"
            and self.store.held(self.dataset).get(source.spec.id) is None
        ):
            findings.note(
                "record",
                "The reading that is held for review is lost.",
                "fetch",
                partial(self._unjudge, source),
            )

    def _unjudge(self, source: Source) -> None:
        def unjudged(now: Source | None) -> Source | None:
            return replace(now, page=replace(now.page, judged_by="")) if now and now.page else None

        self.store.sources(self.dataset).update(source.spec.id, unjudged)

    def _check_pages(self, source: Source, named: set[tuple[str, str]], findings: Findings) -> None:
        source_id, rows = source.spec.listed_by or source.spec.id, copies(self.store, self.dataset)
        latest = self._latest_pages(source)
        names = {copy_name(*page): page for page in sorted(named | latest)}
        found = rows.get_many(list(names))
        bases = {row.value.base for row in found.values()}
        found |= rows.get_many(list(bases - names.keys()))
        self.pages.reported.update(self.pages.damaged.intersection([*names, *bases]))
        us = digest(source_id)
        for name in sorted({*names, *bases}):
            is_linked = name in found and us in found[name].value.sources
            if is_linked and name not in self.pages.damaged:
                continue
            is_readable = name not in names or self._is_readable(source_id, *names[name])
            if is_readable and (is_linked or (name not in found and name not in bases)):
                continue  # mended since it was unpacked, or still in its file of format 1
            if not is_linked and (relink := self.pages.relinker(source_id, name)):
                findings.note(
                    "page",
                    f"The row of the stored page {name} is lost or does not list it.",
                    "derive",
                    relink,
                )
            elif not is_readable:
                can_fetch = not source.retired and (names[name] in latest or name in bases)
                findings.note(
                    "page",
                    f"The stored page {names[name][1]} is lost or damaged.",
                    "fetch" if can_fetch else None,
                )

    def _is_readable(self, source_id: str, address: str, page_hash: str) -> bool:
        with suppress(Missing):
            SourcePages(self.store, self.dataset, source_id).read(address, page_hash)
            return True
        return False

    def _check_document(self, source: Source, key: str, record: Record, findings: Findings) -> None:
        store = self.store
        # It is read a second time, since a sweeper may have put it back meanwhile.
        if (
            stored_document(store, key)
            or is_set_aside(store, self.dataset, key)
            or stored_document(store, key)
        ):
            return
        detail = f"The document of its record of {record.provenance.retrieved_at} is lost or damaged."
        job = self._job(source)
        is_current = source.accepted is not None and source.accepted.document == key and not source.retired
        findings.note(
            "document",
            detail,
            "fetch" if is_current else "derive",
            partial(remake_document, job, record) if job else None,
        )

    def _job(self, source: Source) -> Job | None:
        """One that pays for nothing."""
        if self.settings is None:
            return None
        attempt = Attempt(self.store.clock.now())
        return Job(self.store, self.dataset, self.settings, source, attempt, dry_run=True)

    def _check_answers(self, source: Source, findings: Findings) -> None:
        store, page = self.store, source.page
        if page is None or source.retired:
            return
        if (key := page.proposal) and not (
            stored_proposal(store, key) is not None or is_set_aside(store, self.dataset, key)
        ):
            findings.note(
                "answer", "The values that a provider sent with its page are lost or damaged.", "fetch"
            )
        job = self._job(source)
        if job and (job.site.recipe.model or job.site.recipe.ocr != "off") and page.judged_by:
            receipts = Receipts(store, self.dataset, source.spec.id)
            receipt = receipts.latest()
            if receipt and receipt.reading == reading_of(job, page) and receipts.lost(receipt):
                findings.note(
                    "answer", "A model's answer, or the text of its scan, is lost or damaged.", "fetch"
                )

    def check_extractors(self) -> Findings:
        """Those of the sources that have been checked."""
        findings = Findings(self.store, self.dataset)
        for version, host in sorted(self.extractors.items()):
            try:
                stored_extractor(self.store, self.dataset, version)
            except Missing as error:
                site = self.settings and self.settings.site(host)
                detail = str(error)
                if site and versions_of(site).extractor == version:
                    keep = partial(keep_extractor, self.store, self.dataset, site, again=True)
                    findings.note("extractor", detail, "derive", keep)
                else:
                    findings.note("extractor", detail)
        return findings

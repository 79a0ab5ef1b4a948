"""Replay: today's rules over the stored pages, with no fetch."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any, ClassVar

import msgspec
from msgspec.structs import replace

from sitefacts.domain import sources
from sitefacts.domain.clock import LONGEST_WAIT
from sitefacts.domain.comparison import as_product_value
from sitefacts.domain.errors import SitefactsError
from sitefacts.domain.records import Attempt
from sitefacts.domain.retrieval import SourceFault
from sitefacts.domain.sources import Source, StoredPage
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.job import Job, errors_as_faults
from sitefacts.pipeline.core.results import Result
from sitefacts.pipeline.core.throttle import Deferred, paused_providers
from sitefacts.pipeline.reading.check import Past, check, judged_by
from sitefacts.pipeline.reading.read import Reading, read
from sitefacts.pipeline.reading.rendered import rendering_notes
from sitefacts.pipeline.reading.templates import has_learned_since
from sitefacts.pipeline.worker.services import stored_inputs
from sitefacts.pipeline.worker.store import store_result
from sitefacts.settings.dataset import Settings
from sitefacts.settings.secrets import Secrets
from sitefacts.storage.protocols import Conflict
from sitefacts.storage.rows import Stored
from sitefacts.storage.store import Store

LOST = "worker_lost", "The page hung or crashed the process that read it."

Readings = dict[tuple[str, str, str], Reading]  # of one source: by page, address and recipe


class Replayed(msgspec.Struct, frozen=True):
    id: str
    outcome: str  # as in a run; `skipped` where there is nothing to read anew, or a fetch is on its way
    reason: str | None = None
    detail: str | None = None
    reason_before: str | None = None
    differences: dict[str, dict[str, Any]] = {}  # by field: `old` and `new`
    is_first_record: bool = False

    @property
    def spelled_outcome(self) -> str:
        return "new" if self.is_first_record else self.outcome

    @property
    def differs(self) -> bool:
        return bool(self.differences) or self.reason != self.reason_before


def described(stored: Stored[Source], result: Result, reason_before: str | None) -> Replayed:
    differences = result.differences
    if result.record and stored.value.accepted is None:
        differences = {
            field: (None, value) for field, value in result.record.data.items() if value is not None
        }
    changes = {field: {"old": old, "new": new} for field, (old, new) in differences.items()}
    is_first = sources.is_first_record(stored.value, result.outcome)
    return Replayed(
        stored.name, result.outcome, result.reason, result.detail, reason_before, changes, is_first
    )


def _is_no_better(result: Result, page: StoredPage) -> bool:
    return result.page is not None and (result.page.reason, result.page.nulls) == (page.reason, page.nulls)


def _price_on(job: Job, page: StoredPage) -> str | None:
    with suppress(SourceFault), errors_as_faults():
        found = read(job, stored_inputs(job, page)).extraction
        price: str | None = as_product_value("price", (found.product or found.data or {}).get("price"))
        return price
    return None


@dataclasses.dataclass(frozen=True)
class Replay:
    tries: ClassVar[int] = 1  # processes that a source may take down before it counts as lost

    store: Store
    dataset: str
    settings: Settings
    dry_run: bool = False  # commits nothing and pays for nothing
    secret: Secrets = os.environ.get
    parsing: Callable[[], AbstractContextManager[None]] = nullcontext
    # A host's few sample pages are asked about for each of its prices that moves.
    _unread_prices: dict[tuple[str, str, str], str | None] = dataclasses.field(
        default_factory=dict, init=False
    )

    def over(self, rows: Iterable[Stored[Source]] | None = None) -> Iterator[Replayed]:
        """Every source by default. Stopping halfway loses nothing: the next replay skips what is done."""
        return map(self.one, self.store.sources(self.dataset).scan() if rows is None else rows)

    def portable(self) -> dict[str, Any]:
        """Its arguments, less those that another process has to make for itself."""
        names = {field.name for field in dataclasses.fields(self) if field.init} - {
            "store",
            "secret",
            "parsing",
        }
        return {name: getattr(self, name) for name in names}

    def is_due(self, source: Source) -> bool:
        """Whether there may be anything to do for it."""
        return self._is_unread(source) or self._is_outdated_list(source)

    def one(self, stored: Stored[Source]) -> Replayed:
        if self._is_outdated_list(stored.value) and not self.dry_run:
            # Only a run finds new items, and the next has to read it even if the rules are changed back.
            self.store.sources(self.dataset).update(stored.name, lambda old: old and replace(old, recipe=""))
        return self._replay(stored, {})

    def skipped(self, stored: Stored[Source]) -> Replayed:
        return Replayed(stored.name, "skipped")

    def lost(self, stored: Stored[Source]) -> Replayed:
        """In place of `one`, for a source that has taken its process down. It reads no page."""
        return Replayed(stored.name, "failed", *LOST, stored.value.reason)

    def _is_unread(self, source: Source) -> bool:
        """Whether it has a page that is yet to be read under these rules, and no fetch on its way."""
        if source.page is None or source.phase != "idle" or source.removed or source.spec.many:
            return False
        job = self._job(source)
        return source.page.judged_by != judged_by(job) or has_learned_since(job, source.page)

    def _is_outdated_list(self, source: Source) -> bool:
        return source.spec.many and source.recipe not in ("", self._job(source).site.recipe_id)

    def _job(self, source: Source) -> Job:
        attempt = Attempt(self.store.clock.now())
        return Job(
            self.store, self.dataset, self.settings, source, attempt, self.secret, self.parsing, self.dry_run
        )

    def _replay(self, stored: Stored[Source], readings: Readings) -> Replayed:
        source, page, job = stored.value, stored.value.page, self._job(stored.value)
        if page is None or not self._is_unread(source):
            return self.skipped(stored)
        try:
            result = self._read(job, page, readings)
            if page.judged_by == judged_by(job) and _is_no_better(result, page):
                return self.skipped(stored)  # it was read only to try the host's template
            if not self.dry_run:
                # An undo may have withdrawn a rule while its replay goes on.
                saved = saved_settings(self.store, self.dataset).site_of(source.spec, source.host)
                if saved.recipe_id != job.site.recipe_id:
                    return self.skipped(stored)
                serving = replace(sources.preempt(source), recipe=job.site.recipe_id)
                store_result(job, stored, serving, result)
        except Conflict:
            return self.skipped(stored)  # the source has moved on, and newer evidence wins
        except SourceFault as fault:
            return Replayed(stored.name, "failed", fault.reason, fault.detail, source.reason)
        return described(stored, result, page.reason)

    def _read(self, job: Job, stored: StoredPage, readings: Readings, past: Past | None = None) -> Result:
        job.attempt.final_url, job.attempt.content_hash = stored.url, stored.content_hash
        job.attempt.provider, job.read_price = rendering_notes(job, stored), self._unread_price
        key = stored.content_hash, stored.url, job.site.recipe_id
        while True:
            try:
                with errors_as_faults():
                    if key not in readings:
                        readings[key] = read(job, stored_inputs(job, stored))
                    return replace(check(job, readings[key], past), origin="replay")
            except Deferred as wait:
                self._wait(wait.until)

    def _unread_price(self, source: Source) -> str | None:
        job = dataclasses.replace(self._job(source), dry_run=True)
        if source.page is None or source.page.judged_by == judged_by(job):
            return None
        key = source.spec.id, source.page.content_hash, job.site.recipe_id
        if key not in self._unread_prices:
            self._unread_prices[key] = _price_on(job, source.page)
        return self._unread_prices[key]

    def _wait(self, until: float) -> None:
        clock = self.store.clock
        for gate in paused_providers(self.store, self.settings.providers_in_use).values():
            if gate.open_until - clock.now() > LONGEST_WAIT:
                raise SitefactsError(gate.message)
            until = max(until, gate.open_until)
        clock.sleep(until - clock.now())


Runner = Callable[
    [Replay, Iterable[Stored[Source]]], Iterator[Replayed]
]  # `Replay.over`, or that in processes

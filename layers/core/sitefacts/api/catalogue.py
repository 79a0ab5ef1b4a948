"""Records that can be searched, sorted and downloaded, for a program that keeps a dataset open."""

import threading
import time
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import BinaryIO, NamedTuple

from sitefacts.api import arguments
from sitefacts.api.background import Task
from sitefacts.api.dataset import Dataset
from sitefacts.api.records import PAGE_SIZE
from sitefacts.domain.product_schema import FIELDS
from sitefacts.domain.records import STAMPS
from sitefacts.domain.sources import Source
from sitefacts.extraction.fields.shapes import NUMERIC
from sitefacts.pipeline.changes import page_counts
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.decision_log import newest_first
from sitefacts.pipeline.core.records import Json, exported, records
from sitefacts.pipeline.export.columns import Layout
from sitefacts.pipeline.export.exporting import FORMATS, write_rows
from sitefacts.pipeline.reporting.catalogue import ID, RETRIEVED, Catalogue, Field, Query, likely_sources
from sitefacts.pipeline.reporting.change_lines import TEXT
from sitefacts.pipeline.runs.summary import latest_runs
from sitefacts.storage.counts.reading import SourceCounts
from sitefacts.storage.rows import Stored

__all__ = ["ID", "RETRIEVED", "Choices", "Field", "Finder", "Found", "Query"]

_OF_PRODUCTS = ("name", "sku", "price", "availability")
_MOST_FIELDS = 12
_SMALL = 3000  # sources, which are read again before each answer
_PAUSE_SECONDS = 0.002
_REST = 2  # after a reading in the background, this many times as long goes by without one
_RUN_SECONDS = 5  # how soon an open run is taken to have changed something
_TRUSTED_SECONDS = 60
_AT_ONCE = 100
_MEANWHILE = 500  # sources that an answer looks at until the first reading has ended
_MOST_HOSTS = 201  # one more than a page offers


class Found(NamedTuple):
    records: list[Json]  # of one page, as they stand now. A list's has `is_list`.
    total: int
    page: int  # from 1
    pages: int
    fields: list[Field]  # the columns of the schema that some record fills
    is_behind: bool  # which records match, and their order, may lack the latest changes
    is_partial: bool  # the dataset is still being read, and only a few of its sources were looked at


class Choices(NamedTuple):
    """What a dataset can be filtered by."""

    hosts: list[str]  # of very many, those with the most problems
    reasons: list[str]
    labels: list[str]  # each as NAME=VALUE
    fields: list[str]  # of the schema


class Finder:
    """Keeps a catalogue of the dataset. That of a large one follows changes in the background."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._catalogue: Catalogue | None = None
        self._version: object = None
        self._task: Task | None = None
        self._rests_until = 0.0
        self._turn, self._starting = threading.Lock(), threading.Lock()

    def prepare(self, timeout: float = 0) -> None:
        """Begin the first reading, without which a large dataset's answers are partial."""
        if self._catalogue is None:
            self._read_in_background(0).wait(timeout)

    def find(self, query: Query, page: int = 1, size: int = PAGE_SIZE) -> Found:
        """A page beyond the last gives the last."""
        catalogue, is_behind = self._current(query)
        places = self._places(catalogue, query)
        pages = max(-(-len(places) // arguments.positive("size", size)), 1)
        page = min(arguments.positive("page", page), pages)
        store, name = self._dataset.store, self._dataset.name
        sources = list(self._sources(catalogue.ids(places[(page - 1) * size : page * size])))
        rows = {row["id"]: row for row in records(store, name, sources)}
        return Found(
            [rows.get(each.name) or exported(each.value, None) | {"is_list": True} for each in sources],
            len(places),
            page,
            pages,
            list(filter(catalogue.is_used, catalogue.fields)),
            is_behind,
            catalogue.is_partial,
        )

    def choices(self) -> Choices:
        known = self._catalogue if self._version == self._present_version() else None
        catalogue = known or self._current(Query())[0]
        counts = SourceCounts(self._dataset.store, self._dataset.name, may_lag=True)
        return Choices(
            sorted(counts.neediest_hosts(_MOST_HOSTS)),
            sorted({standing.reason for standing in counts.standings} - {""}),
            catalogue.labels,
            list(dict.fromkeys(field.path[0] for field in self._all_fields())),
        )

    def export(self, query: Query, file: BinaryIO, format: str) -> None:
        """Write all that match, in order, as `Dataset.export` would."""
        store, name = self._dataset.store, self._dataset.name
        catalogue, is_behind = self._current(query)
        catalogue = self._read_now() if is_behind else catalogue
        sources = self._sources(catalogue.ids(self._places(catalogue, query)))
        write_rows(
            store, name, records(store, name, sources), file, arguments.one_of("format", format, FORMATS)
        )

    def _places(self, catalogue: Catalogue, query: Query) -> Sequence[int]:
        arguments.one_of("The order", query.order, list(catalogue.orders))
        return catalogue.find(query)

    def _sources(self, ids: Iterator[str]) -> Iterator[Stored[Source]]:
        sources = self._dataset.store.sources(self._dataset.name)
        while batch := list(islice(ids, _AT_ONCE)):
            found = sources.get_many(batch)
            yield from (found[name] for name in batch if name in found)

    def _current(self, query: Query) -> tuple[Catalogue, bool]:
        """The catalogue, and whether it is behind. A small one is read again, and none waits for a large."""
        store, name, catalogue = self._dataset.store, self._dataset.name, self._catalogue
        if catalogue is None or len(catalogue) <= _SMALL:
            counts = SourceCounts(store, name, may_lag=True)
            if counts.total <= _SMALL and not counts.is_behind:
                return self._read_now(), False
            self._read_in_background(_PAUSE_SECONDS)
            only = likely_sources(store, name, query, _MEANWHILE)
            return Catalogue(store, name, self._fields(), only=only), True
        now, is_behind = time.monotonic(), self._version != self._present_version()
        # A replay can settle sources and leave no other trace, so even a current one is read again in time.
        if now >= self._rests_until and (is_behind or now >= self._rests_until + _TRUSTED_SECONDS):
            self._read_in_background(_PAUSE_SECONDS)
        return catalogue, is_behind

    def _read_now(self) -> Catalogue:
        with self._turn:
            return self._read(0)

    def _read_in_background(self, pause: float) -> Task:
        with self._starting:
            if self._task is None or not self._task.working:
                self._task = Task(partial(self._read, pause), self._turn)
            return self._task

    def _read(self, pause: float) -> Catalogue:
        store, name, started = self._dataset.store, self._dataset.name, time.monotonic()
        version = self._present_version()  # taken first, so that a change during the reading is not missed
        self._catalogue = catalogue = Catalogue(store, name, self._fields(), self._catalogue, pause)
        self._version = version
        self._rests_until = time.monotonic() + (_REST * (time.monotonic() - started) if pause else 0)
        return catalogue

    def _present_version(self) -> object:
        """What differs after a run, a decision or a change of settings, and is quick to read."""
        store, name = self._dataset.store, self._dataset.name
        is_running = store.has_open_run(name)
        return (
            store.dataset(name).etag,
            self._dataset.background.working,
            next(latest_runs(store, name), None),
            next(iter(newest_first(store, name)), None),
            page_counts(store).value(name),
            next(store.change_outbox(name).scan(reverse=True), None),
            is_running and time.monotonic() // _RUN_SECONDS,
        )

    def _fields(self) -> list[Field]:
        """Of a product, the few that tell it from others and those that the settings add."""
        fields = self._all_fields()
        if saved_settings(self._dataset.store, self._dataset.name).dataset.record_schema == "product":
            fields = [each for each in fields if each.name in _OF_PRODUCTS or each.name not in FIELDS]
        return fields[:_MOST_FIELDS]

    def _all_fields(self) -> list[Field]:
        return [
            Field(".".join(column.path[1:]), column.path[1:], column.kind in NUMERIC)
            for column in Layout(self._dataset.store, self._dataset.name, of_observations=False).columns
            if column.path[0] == "data" and column.path[1] not in (*STAMPS, TEXT)
        ]

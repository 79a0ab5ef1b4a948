"""What a run's finished discovery means for the dataset's sources."""

from collections.abc import Callable
from functools import cache, cached_property

from msgspec.structs import replace

from sitefacts.domain.discoveries import FOUND_BY, REVIEW, Discovery
from sitefacts.domain.readable_ids import page_id
from sitefacts.domain.runs import Entry, Run
from sitefacts.domain.sources import Source, host_for
from sitefacts.domain.specs import Spec
from sitefacts.domain.urls import canonical_url, derived_id
from sitefacts.pipeline.discovery.bounds import Bounds
from sitefacts.pipeline.discovery.coverage import final_account
from sitefacts.pipeline.discovery.frontier import Frontier, crawled_page
from sitefacts.pipeline.discovery.shops import scopes_of, shop_scopes
from sitefacts.settings.dataset import Settings
from sitefacts.storage.counts.reading import SourceCounts
from sitefacts.storage.protocols import ABSENT, MAX_WRITES, Conflict, Write
from sitefacts.storage.store import Store

_BATCH = MAX_WRITES // 2 - 1  # pages in one commit, at two writes each


class Findings:
    def __init__(self, store: Store, dataset: str, run: Run, settings: Settings) -> None:
        """Raises Conflict once it has changed a run whose frontier is lost, which must be read again."""
        self._store, self._dataset, self._settings = store, dataset, settings
        self._shops = [(shop_id, Bounds(scope)) for shop_id, scope in shop_scopes(store, dataset)]
        self._load(run)

    def _load(self, run: Run) -> None:
        frontier = Frontier.load(self._store.blobs, run.frontier)
        if frontier is None and run.frontier:
            _note_loss(self._store, self._dataset, run)
            raise Conflict
        self._blob = run.frontier
        self._frontier = frontier or Frontier("", run.started_at)
        self._keys = list(self._frontier.listed)

    @cached_property
    def _bounds(self) -> list[Bounds]:
        return [Bounds(scope) for scope in scopes_of(self._store, self._dataset)] if self._blob else []

    def _id_for(self, key: str) -> str:
        shop_id = next((name for name, bounds in self._shops if not bounds.objection(key)), None)
        return page_id(shop_id, key) if shop_id else derived_id(key)

    def admit(self, run: Run) -> tuple[Run, list[Write]]:
        """Make sources of the next new pages. They are idle until the run asks for every source."""
        assert run.discovery is not None
        if run.frontier != self._blob:  # the discovery has been made again
            self._load(run)
        keys = self._keys[run.admitted : run.admitted + _BATCH]
        ids, rows = [self._id_for(key) for key in keys], self._store.sources(self._dataset)
        known = set(rows.get_many(list(set(ids))))
        writes: list[Write] = []
        for key, source_id in zip(keys, ids, strict=True):
            aliases = self._store.aliases(self._dataset, key)
            # A source that a person removed keeps its row and its alias, and so does not come back.
            if source_id not in known and next(aliases.scan(), None) is None:
                known.add(source_id)  # two spellings of an address may share an id
                source = self._source(run, source_id, key)
                writes += [rows.put(source_id, source, expect=ABSENT), aliases.put(source_id, True)]
        discovery = replace(run.discovery, added=run.discovery.added + len(writes) // 2)
        return replace(run, admitted=run.admitted + len(keys), discovery=discovery), writes

    @cached_property
    def _has_records(self) -> Callable[[str], bool]:
        """By host."""
        counts = SourceCounts(self._store, self._dataset)
        return cache(lambda host: any(each.status in ("fresh", "stale") for each in counts.of_host(host)))

    def _source(self, run: Run, source_id: str, key: str) -> Source:
        labels = {FOUND_BY: "scope"} | (
            {REVIEW: "duplicate_canonical"} if key in self._frontier.ambiguous else {}
        )
        spec = Spec(source_id, self._frontier.url_of(key), labels=labels)
        host = host_for(spec)
        is_news = run.refresh and self._has_records(host)
        return Source(spec, host, self._settings.site(host).recipe_id, is_news=is_news)

    def entry(self, run: Run, source: Source) -> Entry:
        """With the crawled page, unless the source has been asked for or read since that was fetched."""
        spec, key = source.spec, _key(source)
        if self._frontier.delivered.get(key, 0) > max(source.requested_at, source.last_attempt_at or 0):
            return Entry(spec.id, delivery=crawled_page(self._dataset, run.id, key))
        return Entry(spec.id)

    def misses(self, source: Source) -> bool:
        """Whether the source lies inside the scope, and was not listed."""
        key, frontier = _key(source), self._frontier
        if source.removed or key in frontier.listed or key in frontier.redirected:
            return False
        return any(bounds.objection(key) is None for bounds in self._bounds)


def _note_loss(store: Store, dataset: str, seen: Run) -> None:
    """The discovery starts again, unless the run has begun to ask for sources and cannot take in more."""
    runs = store.runs(dataset)
    stored = runs.get(seen.id)
    if stored is None or stored.value != seen or seen.discovery is None:
        return
    if seen.planned:
        discovery = replace(
            seen.discovery, complete=False, reasons=(*seen.discovery.reasons, "findings_lost")
        )
        run = replace(seen, frontier=None, discovery=discovery)
    else:
        discovery = Discovery(seen.discovery.scope, seen.discovery.started_at)
        run = replace(seen, frontier=None, discovery=discovery, admitted=0)
    store.table.commit([runs.replace(run.id, stored, run), *final_account(store, dataset, discovery)])


def _key(source: Source) -> str:
    return canonical_url(source.spec.url) if source.spec.url else ""

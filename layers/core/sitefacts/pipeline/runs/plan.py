"""Plan: turn a trigger into a run, and a run's input into requests."""

import math
import secrets
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import msgspec
from msgspec.structs import replace

from sitefacts.domain import sources
from sitefacts.domain.clock import timestamp
from sitefacts.domain.discoveries import Discovery
from sitefacts.domain.gates import AWAKE_SECONDS, woken
from sitefacts.domain.runs import Entry, Run
from sitefacts.domain.sources import DELIVERED, Source
from sitefacts.domain.specs import amended
from sitefacts.pipeline.core.datasets import saved_settings
from sitefacts.pipeline.core.folders import folders
from sitefacts.pipeline.core.items import follow_up_writes
from sitefacts.pipeline.core.members import members_write
from sitefacts.pipeline.core.sessions import LOGIN_FAILED
from sitefacts.pipeline.discovery.coverage import discoveries, final_account, last_discovery
from sitefacts.pipeline.discovery.findings import Findings
from sitefacts.pipeline.discovery.page_cache import PageCache
from sitefacts.pipeline.discovery.shops import scopes_of
from sitefacts.pipeline.runs.folders import admit_new_files, with_files
from sitefacts.pipeline.runs.inputs import PART_SIZE, Input
from sitefacts.settings.dataset import Settings
from sitefacts.settings.scope import joint_id
from sitefacts.storage.protocols import ABSENT, MAX_WRITES, Conflict, Missing, Write
from sitefacts.storage.rows import UNDECODABLE, Stored
from sitefacts.storage.store import Store, run_inputs, run_name

_BATCH = 48  # entries in one commit, at the two writes of a new source
_ROWS_A_BATCH = 5000  # that are read to find those, since a list's items are passed over
_WAKE_AGAIN_SECONDS = AWAKE_SECONDS / 4


def new_run_id(store: Store) -> str:
    compact = timestamp(store.clock.now())[:19].replace("-", "").replace(":", "")
    return f"{compact}-{secrets.token_hex(3)}"


def start_run(
    store: Store,
    dataset: str,
    run_id: str,
    *,
    trigger: str,
    entries: Input | None = None,
    refresh: bool = False,
    urgent: bool = False,
) -> Run:
    """Make the run unless it exists, so a repeated trigger adds nothing. No entries means every source.

    A run that is still discovering will ask for every source, so it is given back in place of a second.
    """
    runs = store.runs(dataset)
    if existing := runs.value(run_id) or (None if entries else _join_discovery(store, dataset, refresh)):
        return existing
    entries, accounts = with_files(store, dataset, entries) if entries else (None, [])
    for number, part in enumerate(entries.parts if entries else ()):
        store.blobs.put(_part_key(dataset, run_id, number), part)
    count = entries.count if entries else None
    run = Run(
        run_id, trigger, store.clock.now(), refresh=refresh, urgent=urgent, entries=count, folders=accounts
    )
    if entries is None:
        run = replace(run, discovery=_due_discovery(store, dataset, run))
        if folders(store, dataset):
            run = replace(run, folders_through="")
    try:
        store.table.commit(
            [
                runs.put(run_id, run, expect=ABSENT),
                store.run_order(dataset).put(run_name(run), run_id),
                store.open_runs(dataset).put(run_name(run), run_id),
                *([discoveries(store).put(dataset, run.discovery)] if run.discovery else []),
            ]
        )
    except Conflict:
        if existing := runs.value(run_id):
            return existing
        raise
    return run


def _join_discovery(store: Store, dataset: str, refresh: bool) -> Run | None:
    def join(run: Run | None) -> Run | None:
        return replace(run, refresh=run.refresh or refresh) if run and run.discovering else None

    joined = (store.runs(dataset).update(row.value, join) for row in store.open_runs(dataset).scan())
    return next(filter(None, joined), None)


def _due_discovery(store: Store, dataset: str, run: Run) -> Discovery | None:
    """Each refresh discovers the scopes again. Another run does so until these scopes have given any page."""
    scopes, last = scopes_of(store, dataset), last_discovery(store, dataset)
    if not scopes or (last and last.scope == joint_id(scopes) and last.discovered and not run.refresh):
        return None
    return Discovery(joint_id(scopes), run.started_at)


def _part_key(dataset: str, run_id: str, number: int) -> str:
    return f"{run_inputs(dataset, run_id)}{number}.json"


def input_keys(dataset: str, run: Run) -> list[str]:
    return [_part_key(dataset, run.id, number) for number in range(math.ceil((run.entries or 0) / PART_SIZE))]


def _read_part(store: Store, dataset: str, run_id: str, number: int) -> list[Entry]:
    try:
        return msgspec.json.decode(store.blobs.get(_part_key(dataset, run_id, number)), type=list[Entry])
    except UNDECODABLE as error:
        raise Missing("The run's input is damaged.") from error


def unplanned(store: Store, dataset: str, run: Run) -> Iterator[Entry]:
    """The entries of its input that the run has yet to plan. Raises Missing if they are lost or damaged."""
    if run.state == "planning" and run.entries and run.planned < run.entries:
        for number in range(run.planned // PART_SIZE, math.ceil(run.entries / PART_SIZE)):
            yield from _read_part(store, dataset, run.id, number)[max(run.planned - number * PART_SIZE, 0) :]


class Planner:
    """Makes a run's requests. The cursor moves in the same commit, so it can stop and resume anywhere."""

    def __init__(self, store: Store, dataset: str, run_id: str) -> None:
        self._store = store
        self._dataset = dataset
        self._run_id = run_id
        self._part: tuple[int, list[Entry]] = (-1, [])
        self._findings: Findings | None = None
        self._page_cache = PageCache(store)
        self._written = ""  # the etag that it last gave the run's row
        self._rows: Iterator[Stored[Source]] | None = None  # the sources after those in `_ahead`
        self._ahead: deque[Stored[Source]] = deque()  # read, and perhaps not yet planned
        self.woken: dict[str, float] = {}  # the hosts that were given work, and when

    def plan(self, deadline: float = math.inf) -> Run:
        clock = self._store.clock
        while True:
            run = self._store.runs(self._dataset).get(self._run_id)
            assert run is not None
            if run.value.state != "planning" or run.value.discovering or clock.now() >= deadline:
                return run.value
            if run.value.folders_through is not None and not self._store.files.is_reachable:
                return run.value  # the next tick lists them
            try:
                self._step(run, deadline)
            except Conflict:
                self._rows = None
                if deadline < math.inf and self._store.runs(self._dataset).get(self._run_id) != run:
                    return run.value  # another planner is at it, and each commit that lost would be billed
                clock.sleep(0.01)
            except Missing:
                self._give_up(run)

    def _give_up(self, stored: Stored[Run]) -> None:
        """End a run whose input is lost with what it has planned, or it would hold up every later one."""
        saved_settings(self._store, self._dataset)  # if it is those that are lost, the run can wait for them
        run = replace(stored.value, state="sealed", entries=stored.value.planned, input_lost=True)
        with suppress(Conflict):  # then another planner has ended it, and its input was rightly deleted
            self._store.table.commit([self._store.runs(self._dataset).replace(run.id, stored, run)])

    def _step(self, stored: Stored[Run], deadline: float) -> None:
        store, dataset, run = self._store, self._dataset, stored.value
        if run.discovery and self._findings is None:
            self._findings = Findings(store, dataset, run, saved_settings(store, dataset))
        if run.folders_through is not None:
            run = admit_new_files(store, dataset, run, deadline)
            store.table.commit([store.runs(dataset).replace(run.id, stored, run)])
        elif self._findings and run.discovery and run.admitted < run.discovery.discovered:
            run, writes = self._findings.admit(run)
            store.table.commit([*writes, store.runs(dataset).replace(run.id, stored, run)])
        else:
            self._plan_batch(stored)

    def _plan_batch(self, stored: Stored[Run]) -> None:
        store, run, now = self._store, stored.value, self._store.clock.now()
        if stored.etag != self._written:
            self._rows = None
        settings = saved_settings(store, self._dataset)
        writes: list[Write] = []
        asked: dict[str, int] = {}
        to_wake: set[str] = set()
        planned, through = run.planned, run.planned_through
        skipped = not_seen = returned = purged = 0
        for entry, old in self._upcoming(run):
            if old and old.value.spec.listed_by and run.entries is None:
                through = entry.id  # its list answers for it
                continue
            if old is None and not run.refresh and settings.dataset.record_schema == "none":
                entry = self._page_cache.attach(entry, self._dataset, run.id)
            source = _requested(run, entry, old.value if old else None, settings, now)
            needed = [] if source is None else self._writes(old, source)
            if len(writes) + len(needed) + len(to_wake) + 2 >= MAX_WRITES:
                break
            writes += needed
            planned, through = planned + 1, entry.id
            not_seen += bool(old and self._findings and self._findings.misses(old.value))
            returned += bool(old and old.value.retired and source)
            purged += bool(old and old.value.purged)
            if source is None or source.phase == "idle":
                skipped += 1
                continue
            asked[entry.id] = source.wanted
            if now - self.woken.get(source.host, -math.inf) > _WAKE_AGAIN_SECONDS:
                to_wake.add(source.host)
        if asked:
            writes.append(members_write(store, self._dataset, run.id, planned, asked))
        writes += self._wake(sorted(to_wake), run.urgent)
        run = replace(
            run,
            state="sealed"
            if (planned, through) == (run.planned, run.planned_through) or planned == run.entries
            else "planning",
            planned=planned,
            planned_through=through,
            returned=run.returned + returned,
            purged=run.purged + purged,
            outcomes=run.outcomes | {"skipped": run.outcomes.get("skipped", 0) + skipped},
            discovery=run.discovery and replace(run.discovery, not_seen=run.discovery.not_seen + not_seen),
        )
        if run.discovery and run.state == "sealed":
            writes += final_account(store, self._dataset, run.discovery)
        cursor = store.runs(self._dataset).replace(run.id, stored, run)
        store.table.commit([*writes, cursor])
        self._written = cursor.etag
        self.woken |= dict.fromkeys(to_wake, now)

    def _upcoming(self, run: Run) -> Iterator[tuple[Entry, Stored[Source] | None]]:
        rows = self._store.sources(self._dataset)
        if run.entries is None:
            return self._known(run)
        number, offset = divmod(run.planned, PART_SIZE)
        if self._part[0] != number and run.planned < run.entries:
            self._part = number, _read_part(self._store, self._dataset, run.id, number)
        entries = self._part[1][offset : offset + _BATCH]
        existing = rows.get_many([entry.id for entry in entries])
        return ((entry, existing.get(entry.id)) for entry in entries)

    def _known(self, run: Run) -> Iterator[tuple[Entry, Stored[Source]]]:
        rows, room = self._after(run.planned_through), MAX_WRITES
        for row in islice((row for row in rows if not row.value.retired), _ROWS_A_BATCH):
            is_item = row.value.spec.listed_by is not None
            yield (
                self._findings.entry(run, row.value) if self._findings and not is_item else Entry(row.name),
                row,
            )
            if not (room := room - (not is_item)):
                return

    def _after(self, source_id: str) -> Iterator[Stored[Source]]:
        """One scan serves many batches. A row that has changed fails its write, which starts another."""
        if self._rows is None:
            self._rows = self._store.sources(self._dataset).scan(after=source_id)
            self._ahead.clear()
        while self._ahead and self._ahead[0].name <= source_id:
            self._ahead.popleft()
        yield from list(self._ahead)
        for row in self._rows:
            self._ahead.append(row)
            yield row

    def _writes(self, stored: Stored[Source] | None, source: Source) -> list[Write]:
        store, dataset, spec = self._store, self._dataset, source.spec
        old = stored.value if stored else None
        writes: list[Write] = []
        if source != old:
            writes.append(store.sources(dataset).replace(spec.id, stored, source))
        if old is None or old.spec.url != spec.url:
            writes += self._move_alias(spec.id, old, spec.url)
        if old and old.accepted and old.accepted.document and old.spec != spec:
            writes.append(store.index_outbox(dataset).put(spec.id, True))
        if spec.many and not (old and old.spec.many):
            writes.append(store.lists(dataset).put(spec.id, True))
        if old and old.spec != spec:
            writes += follow_up_writes(store, dataset, source)
        return writes

    def _move_alias(self, source_id: str, old: Source | None, url: str | None) -> list[Write]:
        writes: list[Write] = []
        for old_url in filter(None, (old.spec.url, sources.final_url(old)) if old else ()):
            writes.append(self._store.aliases(self._dataset, old_url).delete(source_id))
        if url:
            writes.append(self._store.aliases(self._dataset, url).put(source_id, True))
        return list({write.key: write for write in writes}.values())  # two spellings can share one row

    def _wake(self, hosts: list[str], urgent: bool) -> list[Write]:
        """In the commit of their sources, so that no crash leaves work in the lane of a sleeping host."""
        plans, now = self._store.host_plans(self._dataset), self._store.clock.now()
        stored = plans.get_many(hosts)
        old = {host: row.value for host, row in stored.items()}
        return [
            plans.replace(host, stored.get(host), woken(old.get(host), now, urgent=urgent)) for host in hosts
        ]


def _requested(run: Run, entry: Entry, old: Source | None, settings: Settings, now: float) -> Source | None:
    """The source as this run leaves it. It stays idle if it is done and is not asked for again."""
    spec = entry.spec or (old.spec if old and not old.retired else None)
    if spec is None or spec.listed_by or (old and old.purged):
        return None
    if old and entry.blank is not None and spec != old.spec:
        spec = amended(old.spec, spec, entry.blank)
    host = old.host if old and old.spec.url == spec.url else sources.host_for(spec)
    recipe = settings.site_of(spec, host).recipe_id
    if old:
        source = sources.respecify(old, spec, recipe, now)
    else:
        source = Source(spec, host, recipe, is_news=entry.is_news)
    awaits_sign_in = source.phase == "idle" and source.reason == LOGIN_FAILED  # the password may be mended
    if old is None or not old.wanted or old.retired or run.refresh or awaits_sign_in:
        source = sources.request(source, now, urgent=run.urgent)
    if old and source.wanted == old.wanted:
        return source
    if entry.delivery and source.phase == "waiting":
        source = sources.wait(source, DELIVERED)
    return replace(source, run=run.id, requested_at=run.started_at, retired=False, delivery=entry.delivery)

"""A back end's parts, with the rows and blobs that every step uses."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache

import msgspec

from sitefacts.domain.clock import Clock
from sitefacts.domain.datasets import DatasetRow, Steps
from sitefacts.domain.digests import digest
from sitefacts.domain.errors import BadInput, StoreError
from sitefacts.domain.gates import Gate, HostPlan, RobotsCopy
from sitefacts.domain.lists import FollowUp
from sitefacts.domain.records import Attempt, Change, DeadLetter, Held, Observation, Record, State
from sitefacts.domain.runs import Members, Run
from sitefacts.domain.sources import Source, SourceTag
from sitefacts.domain.urls import canonical_url
from sitefacts.storage.layout import Folder, Partition
from sitefacts.storage.parallel import Mapper
from sitefacts.storage.protocols import Blobs, Files, Key, Queue, Table
from sitefacts.storage.rows import Index, Rows, Stored, T
from sitefacts.storage.source_rows import SourceRows
from sitefacts.storage.source_rows import host_lane as host_lane

FORMAT_VERSION = 2
RESTORATION = "restore"  # the name of its row


class Restoration(msgspec.Struct, frozen=True):
    """A restore that has begun and not ended."""

    backup: str  # the checksum of the backup's checksums
    is_usable: bool = False  # all is there but the search indexes


@dataclass(frozen=True)
class Store:
    table: Table
    blobs: Blobs
    files: Files
    dead_letters: Queue
    clock: Clock = field(default_factory=Clock)
    owner: str = ""  # starts each token, so that a laptop can tell whose process has died
    map: Mapper = map  # for independent requests, which overlap where each waits for the network

    def new_token(self) -> str:
        return f"{self.owner}.{os.urandom(8).hex()}"

    def check_usable(self) -> int:
        """Refuse a store that is half restored, or that a later release has written. Gives its format."""
        if (restoration := self.restorations().value(RESTORATION)) and not restoration.is_usable:
            raise StoreError(
                "This store is only partly restored. Unless that is still under way, give the same"
                " `sitefacts restore` command again."
            )
        version = self.versions().value("format") or FORMAT_VERSION
        if version > FORMAT_VERSION:
            raise StoreError(
                f"This store has format {version}, and this release of sitefacts reads up to"
                f" format {FORMAT_VERSION}. Upgrade sitefacts."
            )
        return version

    def check_format(self) -> None:
        """Refuse a store that cannot be used, and mark an earlier release's for migration."""
        if self.check_usable() < FORMAT_VERSION:
            with suppress(StoreError):  # whoever may only read finds it as it was
                for row in self.datasets().scan():
                    self.migrations().update(row.name, lambda begun: begun or Steps())
                self.versions().update("format", lambda _: FORMAT_VERSION)

    def migrations(self) -> Rows[Steps]:
        """The datasets that have yet to be migrated."""
        return self.rows(Partition.MIGRATIONS, Steps)

    def rows(
        self, partition: Partition, kind: type[T], *names: str, index: Callable[[T], Index] | None = None
    ) -> Rows[T]:
        """One partition's rows, as values of a type. `names` are those of the partition's scope."""
        return Rows(self.table, partition.key(*names), kind, index, binary=partition is Partition.PAGES)

    def versions(self) -> Rows[int]:
        return self.rows(Partition.STORE, int)

    def restorations(self) -> Rows[Restoration]:
        return self.rows(Partition.STORE, Restoration)

    def datasets(self) -> Rows[DatasetRow]:
        return self.rows(Partition.DATASETS, DatasetRow)

    def dataset(self, name: str) -> Stored[DatasetRow]:
        row = self.datasets().get(name)
        if row is None:
            names = ", ".join(each.name for each in self.datasets().scan()) or "none"
            raise BadInput(f"This store has no dataset named {name}. It has: {names}.")
        return row

    # Sources, by id

    def sources(self, dataset: str) -> Rows[Source]:
        return SourceRows(self.table, dataset)

    def sources_where(
        self, dataset: str, wanted: Callable[[SourceTag], bool], *, after: str = "", reverse: bool = False
    ) -> Iterator[Stored[Source]]:
        """By id. It passes over every source, so where `SourceCounts` can answer, that is better."""
        tagged = lru_cache(maxsize=4096)(lambda tag: wanted(SourceTag.parse(tag)))
        return self.sources(dataset).scan(after=after, tagged=tagged, reverse=reverse)

    def records(self, dataset: str) -> Rows[Record]:
        return self.rows(Partition.RECORDS, Record, dataset)

    def held(self, dataset: str) -> Rows[Held]:
        return self.rows(Partition.HELD, Held, dataset)

    def lists(self, dataset: str) -> Rows[bool]:
        """The sources that are lists, or have been."""
        return self.rows(Partition.LISTS, bool, dataset)

    def aliases(self, dataset: str, url: str) -> Rows[bool]:
        """The sources whose URL has the same canonical form, or leads to it by a redirect."""
        return self.rows(Partition.ALIASES, bool, dataset, digest(canonical_url(url)))

    # One source's log, by generation

    def observations(self, dataset: str, source_id: str) -> Rows[Observation]:
        return self.rows(Partition.OBSERVATIONS, Observation, dataset, source_id)

    def attempts(self, dataset: str, source_id: str) -> Rows[Attempt]:
        return self.rows(Partition.ATTEMPTS, Attempt, dataset, source_id)

    def states(self, dataset: str, source_id: str) -> Rows[State]:
        return self.rows(Partition.STATES, State, dataset, source_id)

    # Hosts and providers, by name

    def gates(self) -> Rows[Gate]:
        return self.rows(Partition.GATES, Gate)

    def robots(self) -> Rows[RobotsCopy]:
        return self.rows(Partition.ROBOTS, RobotsCopy)

    def host_plans(self, dataset: str) -> Rows[HostPlan]:
        lane = hosts_lane(dataset)
        return self.rows(
            Partition.HOST_PLANS, HostPlan, dataset, index=lambda plan: Index(None, lane, plan.due_at)
        )

    # Runs

    def runs(self, dataset: str) -> Rows[Run]:
        return self.rows(Partition.RUNS, Run, dataset)

    def run_order(self, dataset: str) -> Rows[str]:
        """Every run's id, by starting time."""
        return self.rows(Partition.RUN_ORDER, str, dataset)

    def open_runs(self, dataset: str) -> Rows[str]:
        """The unfinished runs' ids, by starting time."""
        return self.rows(Partition.OPEN_RUNS, str, dataset)

    def unfinished_runs(self, dataset: str) -> list[Run]:
        """Oldest first."""
        run_ids = [row.value for row in self.open_runs(dataset).scan()]
        return [row.value for row in self.runs(dataset).get_many(run_ids).values()]

    def has_open_run(self, dataset: str) -> bool:
        return next(self.open_runs(dataset).scan(), None) is not None

    def members(self, dataset: str, run_id: str) -> Rows[Members]:
        """The idempotency keys of a run's requests, with the generation that will answer each."""
        return self.rows(Partition.MEMBERS, Members, dataset, run_id)  # type: ignore[arg-type]

    # Outboxes: written in the commit that causes them, and emptied by whoever acts on them

    def dead_letter_outbox(self, dataset: str) -> Rows[DeadLetter]:
        return self.rows(Partition.DEAD_LETTER_OUTBOX, DeadLetter, dataset)

    def change_outbox(self, dataset: str) -> Rows[Change]:
        return self.rows(Partition.CHANGE_OUTBOX, Change, dataset)

    def finished_outbox(self, dataset: str) -> Rows[bool]:
        """The runs that have finished and are yet to be reported."""
        return self.rows(Partition.FINISHED_OUTBOX, bool, dataset)

    def list_outbox(self, dataset: str) -> Rows[FollowUp]:
        """The lists whose items have yet to follow them."""
        return self.rows(Partition.LIST_OUTBOX, FollowUp, dataset)

    def index_outbox(self, dataset: str) -> Rows[bool]:
        """The sources whose document, access rule or removal the search index has yet to see."""
        return self.rows(Partition.INDEX_OUTBOX, bool, dataset)


def hosts_lane(dataset: str) -> str:
    return f"hosts#{dataset}"


def drift_lane(dataset: str) -> str:
    return f"drift#{dataset}"


def generation_name(generation: int) -> str:
    return f"{generation:010}"


def attempt_name(generation: int, retry: int | None = None) -> str:
    """The final attempt sorts after the retries, under a name that needs only the generation."""
    return f"{generation_name(generation)}#{'final' if retry is None else f'{retry:03}'}"


def final_attempt_key(dataset: str, source_id: str, generation: int) -> Key:
    return Key(Partition.ATTEMPTS.key(dataset, source_id), attempt_name(generation))


def time_name(seconds: float) -> str:
    """Fixed in width, so that rows sort by time."""
    return f"{seconds:017.6f}"


def run_name(run: Run) -> str:
    return f"{time_name(run.started_at)}#{run.id}"


def could_name_a_row(text: str) -> bool:
    """Whether what a user typed can be looked up at all."""
    encoded = text.encode(errors="replace")
    return 0 < len(encoded) < 1000 and encoded.decode() == text


def source_blobs(dataset: str, source_id: str) -> str:
    """The prefix of a source's blobs. No two sources share one, so each can be purged alone."""
    name = digest(source_id)
    return f"{Folder.EVIDENCE}/{dataset}/{name[:2]}/{name}-"


def format_1_page(dataset: str, source_id: str, page_hash: str) -> str:
    """Where a page is kept, gzipped, until the migration to format 2 reaches it."""
    return f"{source_blobs(dataset, source_id)}{page_hash.removeprefix('sha256:')}.gz"


def run_blobs(dataset: str, run_id: str) -> str:
    return f"{Folder.RUNS}/{dataset}/{digest(run_id)}/"


def run_inputs(dataset: str, run_id: str) -> str:
    return f"{run_blobs(dataset, run_id)}input-"

"""`Dataset`, the whole product. Methods import what they need, so that opening one to read it stays quick."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple, get_args

import msgspec

from sitefacts.api import arguments
from sitefacts.api.arguments import AnyPath, Names
from sitefacts.api.connection import Connection
from sitefacts.api.records import Records
from sitefacts.domain.datasets import checked_name
from sitefacts.domain.errors import BadInput
from sitefacts.pipeline.core import records
from sitefacts.pipeline.core.deployment import Deployment, Progress, silent
from sitefacts.pipeline.core.records import Json
from sitefacts.pipeline.reporting.listing import STATUSES, Counts, Filter, Listing
from sitefacts.storage.store import Store

if TYPE_CHECKING:
    from sitefacts.api.adding import Given, Plan
    from sitefacts.api.alerts import Tested
    from sitefacts.api.changes import Changes
    from sitefacts.api.exports import Rows as ExportRows
    from sitefacts.api.monitors import Monitors
    from sitefacts.api.readers import Readers
    from sitefacts.api.recovery import Backup, Restored, Verification
    from sitefacts.api.results import Answer, Hit, PriceHistory, Replayed, RunSummary, Survey
    from sitefacts.api.review import Review
    from sitefacts.api.runs import Manifest, Run
    from sitefacts.api.status import Status
    from sitefacts.api.watching import Notice
    from sitefacts.domain.verdicts import Extraction
    from sitefacts.extraction.golden import Checked
    from sitefacts.lists.extractor import ListExtraction
    from sitefacts.pipeline.search.access import Where
    from sitefacts.settings.dataset import Settings

DEFAULT_STORE = "sitefacts-data"


def open_dataset(
    name: str = "default",
    *,
    store: AnyPath | None = None,
    stack: str | None = None,
    config: AnyPath | None = None,
) -> Dataset:
    """A dataset in a folder or on a deployed stack. Nothing is made until the first run."""
    if store is not None and stack is not None:
        raise BadInput("Give a store or a stack, not both.")
    deployment: Deployment
    if stack is None:
        from sitefacts.laptop.deployment import Laptop

        deployment = Laptop(arguments.path("store", store or DEFAULT_STORE))
    else:
        from sitefacts.aws.client.stack import Stack

        deployment = Stack(arguments.text("stack", stack))
    settings_file = None if config is None else arguments.path("config", config)
    return Dataset(checked_name(arguments.text("name", name)), deployment, settings_file)


class IndexState(NamedTuple):
    on: bool  # the saved settings ask for search
    behind: bool  # some change has yet to reach the index


class Dataset:
    def __init__(self, name: str, deployment: Deployment, config: Path | None = None) -> None:
        self.name = name
        self.deployment = deployment
        self._config = config
        self._connection = Connection(name, deployment)
        self.background = self._connection.background

    def __repr__(self) -> str:
        return f"<Dataset {self.name}>"

    @property
    def store(self) -> Store:
        """Raises BadInput if no run has made this dataset yet."""
        return self._connection.store

    def exists(self) -> bool:
        """Whether a run has made this dataset."""
        return self.deployment.exists() and self.deployment.open().datasets().get(self.name) is not None

    def sibling(self, name: str) -> Dataset:
        """Another dataset of the same store or stack, under the same settings file."""
        return Dataset(checked_name(arguments.text("name", name)), self.deployment, self._config)

    def settings(self) -> Settings:
        """What a run would use now: the settings file's, or with no file the saved ones."""
        from sitefacts.pipeline.core.datasets import chosen_settings

        return chosen_settings(
            self.deployment.open() if self.deployment.exists() else None, self.name, self._config
        )

    # Changing the dataset

    def run(
        self,
        manifest: Manifest | None = None,
        *,
        refresh: bool = False,
        url_column: str | None = None,
        progress: Progress = silent,
    ) -> RunSummary:
        """Add the sources of a manifest, or of a list of dictionaries, and work on whatever is unfinished.

        With `refresh`, observe the manifest's sources again, or all of them if there is no manifest.
        """
        from sitefacts.api import runs

        return runs.run(self._connection, self.settings(), manifest, refresh, progress, url_column)

    def start(
        self,
        manifest: Manifest | None = None,
        *,
        refresh: bool = False,
        url_column: str | None = None,
        progress: Progress = silent,
    ) -> Run:
        """As `run`, but it returns once the run is in the store, and the work goes on in the background."""
        from sitefacts.api import runs

        return runs.start(self._connection, self.settings(), manifest, refresh, progress, url_column)

    def plan(
        self, given: Given, *, id: str | None = None, quick: bool = False, progress: Progress = silent
    ) -> Plan:
        """Work out what each address or file is, and how `add` would cover it. It stores nothing.

        One that cannot be added has a `reason`. With `quick`, a list's pages are not fetched to count them.
        """
        from sitefacts.api import adding

        return adding.plan(self._connection, self.settings(), given, id, quick, progress)

    def add(self, plan: Plan | Given, *, id: str | None = None, progress: Progress = silent) -> RunSummary:
        """Add and read what a plan holds. Addresses or files are planned first, and none may fail."""
        from sitefacts.api import adding

        return adding.run(self._connection, self.settings(), self._planned(plan, id, progress), progress)

    def start_adding(self, plan: Plan | Given, *, id: str | None = None, progress: Progress = silent) -> Run:
        """As `add`, but it returns once the run is in the store, and the work goes on in the background."""
        from sitefacts.api import adding

        return adding.start(self._connection, self.settings(), self._planned(plan, id, progress), progress)

    def _planned(self, given: Plan | Given, id: str | None, progress: Progress) -> Plan:
        from sitefacts.api.adding import Plan

        if isinstance(given, Plan):
            if id is not None:
                raise BadInput("A plan has its ids already. Give id to `plan`.")
            return given
        plan = self.plan(given, id=id, quick=True, progress=progress)
        if plan.failed:
            raise BadInput(plan.failures)
        return plan

    def find_run(self, run_id: str | None = None) -> Run:
        """A run by its id, or else the latest, whoever started it."""
        from sitefacts.api import runs

        return runs.find(self._connection, arguments.optional_text("run_id", run_id))

    def carry_out(self, run_id: str, progress: Progress = silent) -> RunSummary:
        """See a started run to its end, or to a long wait, in this thread."""
        from sitefacts.api import runs

        return runs.carry_out(self._connection, self.find_run(run_id).id, progress)

    def watch(self, tell: Callable[[Notice], None] = lambda _: None, *, whole_store: bool = False) -> None:
        """Refresh this dataset, or each of its store, on schedule, until interrupted."""
        from sitefacts.api.watching import watch

        arguments.function("tell", tell)
        watch(self._connection, self._config, whole_store, tell)

    def test_alerts(self) -> list[Tested]:
        """Send each alert a test message. One whose `error` is None has taken it."""
        from sitefacts.api.alerts import try_alerts

        return try_alerts(self._connection, self.settings())

    def replay(self, *, dry_run: bool = False, progress: Progress = silent) -> list[Replayed]:
        """Read the stored pages again under today's rules. Gives the sources that were read anew."""
        from sitefacts.api.replaying import replay_all

        arguments.function("progress", progress)
        replayed = replay_all(self.deployment, self.store, self.name, self.settings(), dry_run, progress)
        if not dry_run:
            self.deployment.publish(self.name, progress)
        return replayed

    def remove(self, ids: Names, *, purge: bool = False, progress: Progress = silent) -> list[str]:
        """Remove sources deliberately. Gives those that were not removed before."""
        from sitefacts.pipeline.removal.remove import remove

        arguments.function("progress", progress)
        removed = remove(self.store, self.name, arguments.names("ids", ids), purge=purge)
        self.deployment.publish(self.name, progress)
        return removed

    def lift_purge(self, ids: Names) -> list[str]:
        """Let a manifest bring purged sources back. Gives those that were purged."""
        from sitefacts.pipeline.removal.purge import lift_purges

        return lift_purges(self.store, self.name, arguments.names("ids", ids))

    @property
    def review(self) -> Review:
        from sitefacts.api.review import Review

        return Review(self._connection)

    @property
    def monitors(self) -> Monitors:
        from sitefacts.api.monitors import Monitors

        return Monitors(self._connection)

    @property
    def readers(self) -> Readers:
        from sitefacts.api.readers import Readers

        return Readers(self._connection)

    # Reading it

    def records(
        self,
        *,
        status: str | None = None,
        reason: str | None = None,
        host: str | None = None,
        labels: Mapping[str, str] | None = None,
        in_review: bool | None = None,
        id_prefix: str | None = None,
        url: str | None = None,
    ) -> Records:
        """One row for each source that meets all that is given, accepted or not, as `export` writes it."""
        wanted = Filter(
            status=None if status is None else arguments.one_of("status", status, STATUSES),
            reason=arguments.optional_text("reason", reason),
            host=None if host is None else arguments.text("host", host).lower(),
            in_review=arguments.one_of("in_review", in_review, (True, False, None)),
            labels=arguments.labels(labels),
            id_prefix=arguments.optional_text("id_prefix", id_prefix) or "",
            url=arguments.optional_text("url", url),
        )
        return Records(self.store, self.name, wanted)

    def record(self, source_id: str) -> Json:
        store = self.store
        source = records.find_source(store, self.name, arguments.text("id", source_id))
        return next(records.records(store, self.name, [source]), None) or records.exported(source.value, None)

    def counts(self) -> Counts:
        """How many sources there are, by status, host, outcome and reason."""
        return Listing(self.store, self.name, Filter()).counts()

    def history(self, source_id: str) -> list[Json]:
        """A source's observations, oldest first."""
        return records.history(self.store, self.name, arguments.text("id", source_id))

    def prices(self, source_id: str) -> PriceHistory | None:
        """A product's prices that can be compared with its latest. None if it never had one."""
        from sitefacts.pipeline.reporting.prices import price_history

        return price_history(self.store, self.name, arguments.text("id", source_id))

    def explain(self, source_id: str) -> Json:
        """A source's record, its evidence checked again against the stored page, and its recent attempts."""
        from sitefacts.pipeline.reporting.explain import explain

        return explain(self.store, self.name, arguments.text("id", source_id))

    def page(self, source_id: str, content_hash: str | None = None) -> bytes:
        """A stored page, byte for byte: the record's, or one that history or an attempt names."""
        from sitefacts.pipeline.reporting.explain import stored_page

        page_hash = arguments.optional_text("content_hash", content_hash)
        return stored_page(self.store, self.name, arguments.text("id", source_id), page_hash)

    def overview(self, run_id: str | None = None, *, whole: bool = False) -> Status:
        """A run's progress and funnel (by default the latest's), with the dataset's coverage and drift.

        Of hosts, lists and a breakdown's parts it gives the first hundred or so; with `whole`, all.
        """
        from sitefacts.pipeline.reporting.status import status

        return status(self.store, self.name, arguments.optional_text("run_id", run_id), whole=whole)

    def status(self, run_id: str | None = None, *, whole: bool = False) -> Json:
        """The overview as a dictionary."""
        return dict(msgspec.to_builtins(self.overview(run_id, whole=whole)))

    def changes(
        self,
        since: str | datetime | None = None,
        *,
        fields: Names = (),
        min_change: float = 0,
        hosts: Names = (),
        labels: Mapping[str, str] | None = None,
        kinds: Names = (),
    ) -> Changes:
        """Field-level changes that meet all that is given, after a line's `cursor` or from a time."""
        from sitefacts.api.changes import Changes, checked_filter

        start = since.isoformat() if isinstance(since, datetime) else arguments.optional_text("since", since)
        return Changes(self.store, self.name, start, checked_filter(fields, min_change, hosts, labels, kinds))

    def export(
        self,
        output: AnyPath | BinaryIO,
        *,
        format: str | None = None,
        rows: ExportRows = "records",
        as_of: str | datetime | None = None,
        groups: Iterable[str] | None = None,
        vectors: bool = False,
    ) -> None:
        """Write records, observations or chunks to a path, an s3:// address or an open file."""
        from sitefacts.api import exports

        is_binary_file = hasattr(output, "write") and not isinstance(output, io.TextIOBase)
        if not (is_binary_file or isinstance(output, str | os.PathLike)):
            raise arguments.wrong("output", "a path or a file that is open for bytes", output)
        if not isinstance(as_of, str | datetime | None):
            raise arguments.wrong("as_of", "a time", as_of)
        arguments.one_of("rows", rows, get_args(exports.Rows))
        format = format or exports.format_of(output)
        exports.write(exports.Export(self.store, self.name, format, rows, as_of, groups, vectors), output)

    # Searching it

    def search(
        self, query: str, *, limit: int = 10, groups: Iterable[str] | None = None, where: Where | None = None
    ) -> list[Hit]:
        """The best passages that a member of `groups` may see. With no group, only unrestricted ones.

        A source needs each label of `where`, with the value given or one of a list.
        """
        from sitefacts.pipeline.search.queries import search

        return search(self.store, self.name, query, limit=limit, groups=groups, where=where)

    def ask(
        self, question: str, *, groups: Iterable[str] | None = None, where: Where | None = None
    ) -> Answer:
        """Claims that each cite a passage and a quote found in it, or an explicit unknown."""
        from sitefacts.pipeline.search.queries import ask

        def secret(name: str) -> str | None:
            """The model is asked from this machine, whose user may have no access to a stack's keys."""
            return os.environ.get(name) or self.deployment.secret(name)

        store, model = self.store, self.settings().model
        return ask(store, self.name, question, groups=groups, where=where, secret=secret, model=model)

    def search_labels(self, *, groups: Iterable[str] | None = None) -> dict[str, list[str]]:
        """What `where` can name: the labels of the sources that the caller may find, with their values."""
        from sitefacts.pipeline.search.labels import search_labels

        return search_labels(self.store, self.name, groups)

    def where_notes(self, where: Where | None, *, groups: Iterable[str] | None = None) -> list[str]:
        """A sentence for each label or value of `where` that is not among `search_labels`."""
        from sitefacts.pipeline.search.labels import where_notes

        return where_notes(self.store, self.name, where, groups)

    def index_state(self) -> IndexState:
        from sitefacts.pipeline.core.datasets import saved_settings
        from sitefacts.pipeline.search.index_state import is_behind

        store = self.store
        return IndexState(saved_settings(store, self.name).dataset.search, is_behind(store, self.name))

    # The whole store, with all its datasets

    def verify(self, *, repair: bool = False, progress: Progress = silent) -> Verification:
        """Check every record, stored page and index against the others. With `repair`, mend them first."""
        from sitefacts.pipeline.recovery import verify

        arguments.function("progress", progress)
        store = self.deployment.open()
        return verify.repair(store, self.deployment, progress) if repair else verify.verify(store, progress)

    def backup(self, folder: AnyPath, *, progress: Progress = silent) -> Backup:
        """Write a consistent copy to a new or empty folder, even during a run."""
        from sitefacts.pipeline.recovery.backup import back_up

        arguments.function("progress", progress)
        path = arguments.path("folder", folder)
        return back_up(self.deployment.open_unchanged(), path, self.deployment.kind, progress)

    def restore(self, folder: AnyPath, *, progress: Progress = silent) -> Restored:
        """Copy a backup into this store or stack, which must be empty, and build its search indexes."""
        from sitefacts.pipeline.recovery.restore import restore

        arguments.function("progress", progress)
        return restore(arguments.path("folder", folder), self.deployment, progress)

    # Trying its settings, with no change to it

    def extract(
        self, url: str, *, saved: AnyPath | None = None, sku: str | None = None, variant: str | None = None
    ) -> Extraction:
        """Read one page as a run would. With `saved`, that file stands for it and nothing is fetched."""
        from sitefacts.pipeline.worker.preview import store_for_sign_ins, try_page

        file = None if saved is None else arguments.path("saved", saved)
        url, settings = arguments.text("url", url), self.settings()
        sign_ins = None if file else store_for_sign_ins(self.deployment, settings)
        return try_page(url, settings, saved=file, sku=sku, variant=variant, sign_ins=sign_ins)

    def extract_list(
        self, url: str, *, saved: AnyPath | None = None, id: str | None = None
    ) -> ListExtraction:
        """Read the first page of a list, or a file, under the rules of the list `id`. It stores nothing."""
        from sitefacts.pipeline.worker.preview import store_for_sign_ins, try_list

        url = arguments.text("url", url)
        saved = url if saved is None and "://" not in url else saved
        file = None if saved is None else arguments.path("saved", saved)
        settings = self.settings()
        sign_ins = None if file else store_for_sign_ins(self.deployment, settings)
        return try_list(url, settings, saved=file, list_id=id, sign_ins=sign_ins)

    def check(self, folder: AnyPath) -> list[Checked]:
        """Read each golden case in or below the folder. A case with no `differences` passes."""
        from sitefacts.extraction.golden import check_cases

        return list(check_cases(arguments.path("folder", folder), self.settings().recipe_for))

    def discover(
        self, url: str, *, output: AnyPath | None = None, progress: Progress = silent, **scope: Any
    ) -> Survey:
        """Find the pages under a URL, and write them to the manifest `output`. `scope` is as in settings."""
        from sitefacts.api.discovery import discover
        from sitefacts.settings.scope import checked_scope

        manifest = None if output is None else arguments.path("output", output)
        return discover(self.deployment, self.settings(), checked_scope(url, **scope), manifest, progress)

"""Starting a run, carrying it out, and following it."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import Any

from sitefacts.api.arguments import AnyPath, function, optional_text, wrong
from sitefacts.api.background import Task
from sitefacts.api.connection import Connection
from sitefacts.domain.errors import BadInput
from sitefacts.manifests.reading import MAX_MANIFEST_BYTES
from sitefacts.pipeline.core.datasets import check_secrets, save_settings, saved_settings
from sitefacts.pipeline.core.deployment import Progress, silent
from sitefacts.pipeline.core.throttle import try_providers_again
from sitefacts.pipeline.runs.inputs import Input, listed_input, manifest_input, request_digest
from sitefacts.pipeline.runs.outages import try_hosts_again
from sitefacts.pipeline.runs.plan import new_run_id, start_run
from sitefacts.pipeline.runs.summary import RunSummary, find_run, latest_runs, summarize
from sitefacts.settings.dataset import Settings

Manifest = AnyPath | Iterable[Mapping[str, Any] | str]


class Run:
    """A run that has been started. What it says is read from the store each time."""

    def __init__(self, connection: Connection, run_id: str) -> None:
        self.id = run_id
        self._connection = connection
        self._task: Task | None = None

    def __repr__(self) -> str:
        return f"<Run {self.id} of {self._connection.name}>"

    @property
    def started_at(self) -> datetime:
        run = find_run(self._connection.store, self._connection.name, self.id)
        return datetime.fromtimestamp(run.started_at, UTC)

    @property
    def finished_at(self) -> datetime | None:
        run = find_run(self._connection.store, self._connection.name, self.id)
        return None if run.finished_at is None else datetime.fromtimestamp(run.finished_at, UTC)

    @property
    def working(self) -> bool:
        """Whether this handle is carrying it out in the background."""
        return self._task is not None and self._task.working

    def summary(self) -> RunSummary:
        """Its outcomes so far. The rest are `pending`, as are those of a large run until they are tallied."""
        return _summary(self._connection, self.id, exact=False)

    def resume(self, progress: Progress = silent) -> "Run":
        """Carry it out in the background, unless that is under way."""
        if not self.working:
            self._task = self._connection.background.start(
                "run", lambda: carry_out(self._connection, self.id, progress)
            )
        return self

    def wait(self, timeout: float | None = None) -> RunSummary:
        """The summary once the work has ended, or after `timeout` seconds. Raises what stopped the work."""
        if timeout is not None and not (isinstance(timeout, int | float) and timeout >= 0):
            raise wrong("timeout", "a number of seconds", timeout)
        if self._task is None and self.finished_at is None:
            self.resume()
        if self._task:
            self._task.wait(timeout)
            if self._task.error:
                raise self._task.error
        return _summary(self._connection, self.id, exact=not self.working)


def _summary(connection: Connection, run_id: str, *, exact: bool) -> RunSummary:
    store, name = connection.store, connection.name
    return summarize(store, name, find_run(store, name, run_id), exact=exact)


def find(connection: Connection, run_id: str | None) -> Run:
    store, name = connection.store, connection.name
    found = next(latest_runs(store, name), None) if run_id is None else find_run(store, name, run_id)
    if found is None:
        raise BadInput(f"The dataset {name} has no run.")
    return Run(connection, found.id)


def run(
    connection: Connection,
    settings: Settings,
    manifest: Manifest | None,
    refresh: bool,
    progress: Progress,
    url_column: str | None = None,
) -> RunSummary:
    function("progress", progress)
    entries = _prepare(connection, settings, manifest, url_column)
    request, new_id = request_digest(settings, entries, refresh), new_run_id(connection.store)
    with connection.deployment.starting(connection.name, request, new_id) as run_id:
        return carry_out(connection, _record(connection, run_id, entries, refresh), progress)


def start(
    connection: Connection,
    settings: Settings,
    manifest: Manifest | None,
    refresh: bool,
    progress: Progress,
    url_column: str | None = None,
) -> Run:
    function("progress", progress)
    entries = _prepare(connection, settings, manifest, url_column)
    run_id = _record(connection, new_run_id(connection.store), entries, refresh)
    return Run(connection, run_id).resume(progress)


def carry_out(connection: Connection, run_id: str, progress: Progress) -> RunSummary:
    store, name = connection.store, connection.name
    try_providers_again(store, saved_settings(store, name).providers_in_use)
    try_hosts_again(store, name)
    connection.deployment.carry_out(name, run_id, progress)
    return _summary(connection, run_id, exact=True)


def _prepare(
    connection: Connection, settings: Settings, manifest: Manifest | None, url_column: str | None
) -> Input | None:
    """Read the whole manifest, and only then make the dataset and save its settings."""
    entries = (
        None if manifest is None else _read(connection, manifest, optional_text("url_column", url_column))
    )
    check_secrets(settings, connection.deployment.secret)
    adds_sources = entries or settings.dataset.scope
    store = connection.deployment.open(create=True) if adds_sources else connection.store
    save_settings(store, connection.name, settings)
    return entries


def _record(connection: Connection, run_id: str, entries: Input | None, refresh: bool) -> str:
    store, name = connection.store, connection.name
    return start_run(store, name, run_id, trigger="command", entries=entries, refresh=bool(refresh)).id


def _read(connection: Connection, manifest: Manifest, url_column: str | None) -> Input:
    deployment, name = connection.deployment, connection.name
    if isinstance(manifest, str | PathLike):
        path = Path(manifest)
        try:
            with path.open("rb") as file:
                data = file.read(MAX_MANIFEST_BYTES + 1)
        except OSError as error:
            raise BadInput(f"Cannot read {path}: {error.strerror}.") from error
        return manifest_input(
            data, str(path), lambda file: deployment.file_name(name, path.parent / file), url_column
        )
    if isinstance(manifest, Mapping | bytes) or not isinstance(manifest, Iterable):
        raise wrong("manifest", "a path or a list of dictionaries", manifest)
    return listed_input(manifest, lambda file: deployment.file_name(name, Path(file)), url_column)

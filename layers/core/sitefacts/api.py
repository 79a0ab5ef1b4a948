"""The Python API. Methods import what they need, so that opening a dataset to read it stays quick."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import msgspec

from sitefacts.domain.datasets import checked_name
from sitefacts.domain.errors import BadInput
from sitefacts.pipeline.core import records
from sitefacts.pipeline.core.deployment import Deployment, Progress, silent
from sitefacts.storage.store import Store

if TYPE_CHECKING:
    from datetime import datetime

    from sitefacts.pipeline.discovery.survey import Survey
    from sitefacts.pipeline.export.exporting import Rows as ExportRows
    from sitefacts.pipeline.runs.inputs import Input
    from sitefacts.pipeline.runs.summary import RunSummary
    from sitefacts.pipeline.worker.replay import Replayed
    from sitefacts.search.answers import Answer
    from sitefacts.search.citations import Hit
    from sitefacts.settings.dataset import Settings

DEFAULT_STORE = "sitefacts-data"

AnyPath = str | PathLike[str]
Json = dict[str, Any]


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

        deployment = Laptop(Path(store or DEFAULT_STORE))
    else:
        from sitefacts.aws.client.stack import Stack

        deployment = Stack(stack)
    return Dataset(checked_name(name), deployment, None if config is None else Path(config))


class Records:
    """Read from the store on each iteration, so that a large dataset is never in memory."""

    def __init__(self, store: Store, dataset: str) -> None:
        self._store = store
        self._dataset = dataset

    def __iter__(self) -> Iterator[Json]:
        return records.records(self._store, self._dataset)

    def __len__(self) -> int:
        return self._store.count_sources(self._dataset)


class Dataset:
    def __init__(self, name: str, deployment: Deployment, config: Path | None = None) -> None:
        self.name = name
        self.deployment = deployment
        self._config = config

    @property
    def store(self) -> Store:
        """Raises BadInput if no run has made this dataset yet."""
        store = self.deployment.open()
        store.dataset(self.name)
        return store

    def settings(self) -> Settings:
        """What a run would use now: the settings file's, or with no file the saved ones."""
        from sitefacts.pipeline.core.datasets import chosen_settings

        return chosen_settings(
            self.deployment.open() if self.deployment.exists() else None, self.name, self._config
        )

    def run(
        self, manifest: AnyPath | None = None, *, refresh: bool = False, progress: Progress = silent
    ) -> RunSummary:
        """Add a manifest's sources and work on whatever is unfinished.

        With `refresh`, observe the manifest's sources again, or all of them if there is no manifest.
        """
        from sitefacts.pipeline.core.datasets import save_settings
        from sitefacts.pipeline.runs.inputs import request_digest
        from sitefacts.pipeline.runs.plan import new_run_id, start_run

        settings = self.settings()
        entries = None if manifest is None else self._read(Path(manifest))
        store = self.deployment.open(create=True) if entries or settings.dataset.scope else self.store
        save_settings(store, self.name, settings)
        request = request_digest(settings, entries, refresh)
        with self.deployment.starting(self.name, request, new_run_id(store)) as run_id:
            run = start_run(store, self.name, run_id, trigger="command", entries=entries, refresh=refresh)
            return self.carry_out(run.id, progress)

    def _read(self, manifest: Path) -> Input:
        from sitefacts.manifests import MAX_MANIFEST_BYTES
        from sitefacts.pipeline.runs.inputs import manifest_input

        try:
            with manifest.open("rb") as file:
                data = file.read(MAX_MANIFEST_BYTES + 1)
        except OSError as error:
            raise BadInput(f"Cannot read {manifest}: {error.strerror}.") from error
        return manifest_input(
            data, str(manifest), lambda file: self.deployment.file_name(self.name, manifest.parent / file)
        )

    def carry_out(self, run_id: str, progress: Progress = silent) -> RunSummary:
        """See a started run to its end, or to a long wait."""
        from sitefacts.pipeline.core.datasets import saved_settings
        from sitefacts.pipeline.core.throttle import try_providers_again
        from sitefacts.pipeline.runs.outages import try_hosts_again
        from sitefacts.pipeline.runs.summary import find_run, summarize

        store = self.store
        try_providers_again(store, saved_settings(store, self.name).providers_in_use)
        try_hosts_again(store, self.name)
        self.deployment.carry_out(self.name, run_id, progress)
        return summarize(store, self.name, find_run(store, self.name, run_id))

    def replay(self, *, dry_run: bool = False, progress: Progress = silent) -> list[Replayed]:
        """Read the stored pages again under today's rules. Gives the sources that were read anew."""
        from sitefacts.pipeline.core.datasets import save_settings
        from sitefacts.pipeline.worker.replay import Replay

        store, settings = self.store, self.settings()
        if not dry_run:
            save_settings(store, self.name, settings)
        total, replayed = store.count_sources(self.name), []
        for done, each in enumerate(
            Replay(store, self.name, settings, dry_run, self.deployment.secret).over(), 1
        ):
            progress("Replay", done, total)
            if each.outcome != "skipped":
                replayed.append(each)
        if not dry_run:
            self.deployment.publish(self.name, progress)
        return replayed

    def discover(self, url: str, *, progress: Progress = silent, **scope: Any) -> Survey:
        """Find the pages under a URL, and change no dataset. `scope` takes the keys of a dataset's scope."""
        from sitefacts.pipeline.discovery.survey import discover
        from sitefacts.settings.scope import checked_scope

        return discover(self.deployment, self.settings(), checked_scope(url, **scope), progress)

    def remove(
        self, ids: str | Iterable[str], *, purge: bool = False, progress: Progress = silent
    ) -> list[str]:
        """Remove sources deliberately. Gives those that were not removed before."""
        from sitefacts.pipeline.removal.remove import remove

        removed = remove(self.store, self.name, [ids] if isinstance(ids, str) else ids, purge=purge)
        self.deployment.publish(self.name, progress)
        return removed

    def records(self) -> Records:
        """One row for each source, accepted or not, as `export` writes it."""
        return Records(self.store, self.name)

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
        from sitefacts.pipeline.export.destinations import replacing, staged
        from sitefacts.pipeline.export.exporting import Export, format_for

        name = str(output) if isinstance(output, str | PathLike) else ""
        export = Export(self.store, self.name, format or format_for(name), rows, as_of, groups, vectors)
        if not isinstance(output, str | PathLike):
            return export.write(output)
        if name.startswith("s3://"):
            from sitefacts.aws.storage.buckets import split_url, upload

            split_url(name)  # a bad address is refused before the work
            destination = staged(lambda path: upload(path, name))
        else:
            destination = replacing(Path(output).expanduser())
        with destination as file:
            return export.write(file)

    def status(self, run_id: str | None = None) -> Json:
        """A run's progress and funnel (by default the latest's), with the dataset's coverage and drift."""
        from sitefacts.pipeline.reporting.status import status

        return dict(msgspec.to_builtins(status(self.store, self.name, run_id)))

    def changes(self, since: str | None = None) -> Iterator[Json]:
        """Field-level changes, oldest first, after a line's `cursor` or from a time."""
        from sitefacts.pipeline.changes import changes

        return map(msgspec.to_builtins, changes(self.store, self.name, since))

    def search(self, query: str, *, limit: int = 10, groups: Iterable[str] | None = None) -> list[Hit]:
        """The best passages that a member of `groups` may see. With no group, only unrestricted ones."""
        from sitefacts.pipeline.search.queries import search

        return search(self.store, self.name, query, limit=limit, groups=groups)

    def ask(self, question: str, *, groups: Iterable[str] | None = None) -> Answer:
        """Claims that each cite a passage and a quote found in it, or an explicit unknown."""
        from sitefacts.pipeline.search.queries import ask

        return ask(self.store, self.name, question, groups=groups, secret=self.deployment.secret)

    def history(self, source_id: str) -> list[Json]:
        """A source's observations, oldest first."""
        return records.history(self.store, self.name, source_id)

    def explain(self, source_id: str) -> Json:
        """A source's record, its evidence checked again against the stored page, and its recent attempts."""
        from sitefacts.pipeline.reporting.explain import explain

        return explain(self.store, self.name, source_id)

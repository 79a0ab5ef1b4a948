"""A store in a folder, worked on by this machine."""

import os
from contextlib import AbstractContextManager
from importlib.util import find_spec
from pathlib import Path

from sitefacts.domain.errors import MissingExtra
from sitefacts.pipeline.core.deployment import Progress
from sitefacts.storage import local
from sitefacts.storage.counts.folding import fold_counts
from sitefacts.storage.counts.reading import SourceCounts
from sitefacts.storage.folder import disk_errors
from sitefacts.storage.layout import Folder
from sitefacts.storage.store import Store

_SWEEP_SECONDS = 10  # a longer sweep goes on after the next command
_MIGRATION_SECONDS = 60  # and so does a longer migration
_SEARCH_MODULES = ("numpy", "pypdfium2", "tantivy", "trafilatura")
_MODEL_MODULES = ("huggingface_hub", "onnxruntime", "tokenizers")


class Laptop:
    kind = "store"
    webhook_url = None

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self._store: Store | None = None

    @property
    def address(self) -> dict[str, str]:
        return {"store": str(self.folder)}

    def secret(self, name: str) -> str | None:
        return os.environ.get(name)

    def exists(self) -> bool:
        return local.exists(self.folder)

    def open(self, *, create: bool = False) -> Store:
        if self._store is None:
            self._store = local.open_local(self.folder, create=create)
        return self._store

    def open_unchanged(self, *, create: bool = False) -> Store:
        if create and not self.exists():
            local.check_unused(self.folder)
        return self._store or local.open_unchanged(self.folder, create=create)

    def file_name(self, dataset: str, path: Path) -> str:
        """An upload's is relative to the store, as on a stack, so that the store can be moved."""
        path, root = path.resolve(), self.folder.resolve()
        return path.relative_to(root).as_posix() if path.is_relative_to(root / Folder.UPLOADS) else str(path)

    def keep_file(self, dataset: str, source_id: str, name: str, body: bytes) -> None:
        from sitefacts.laptop.uploads import keep_upload

        keep_upload(self.open_unchanged(), dataset, source_id, name, body)

    def starting(self, dataset: str, request: str, new_id: str) -> AbstractContextManager[str]:
        from sitefacts.laptop.resumption import Note

        return Note(self.folder, dataset).kept(request, new_id)

    def carry_out(self, dataset: str, run_id: str, progress: Progress) -> None:
        from sitefacts.laptop.driver import drive

        check_extras(self.open(), dataset)
        run = self.open().runs(dataset).value(run_id)
        known = SourceCounts(self.open(), dataset).total
        listed = known if run is None or run.entries is None else run.entries
        expected = listed if run and run.refresh else max(listed - known, 0)
        drive(self.open(), self.folder, dataset, progress, expected=expected)
        self._alert_of_runs(dataset)
        self.publish(dataset, progress)

    def _alert_of_runs(self, dataset: str) -> None:
        """Ahead of indexing, which can take long or fail."""
        from sitefacts.pipeline.alerts.queueing import queue_early_digests, report_runs

        report_runs(self.open(), dataset)
        queue_early_digests(self.open(), dataset, at_once=True)
        self.send_alerts(dataset, at_once=True)

    def send_alerts(self, dataset: str, *, at_once: bool = False) -> None:
        """Without `at_once`, an alert that has failed waits for its retry time."""
        from filelock import FileLock

        from sitefacts.pipeline.core.alert_queue import alert_states

        store = self.open()
        if next(alert_states(store, dataset).scan(), None):
            from sitefacts.pipeline.alerts.sending import send_digests

            # A lock ends with its process, so what a killed command was sending goes out at once.
            with disk_errors(self.folder), FileLock(self.folder / "commands" / f"{dataset}.alerts"):
                send_digests(store, dataset, self.secret, at_once=at_once)

    def publish(self, dataset: str, progress: Progress) -> None:
        from sitefacts.laptop.resumption import Note
        from sitefacts.laptop.uploads import erase_purged_uploads

        Note(self.folder, dataset).discard()
        erase_purged_uploads(self.open(), dataset)
        publish(self.open(), dataset, progress)


def check_extras(store: Store, dataset: str) -> None:
    """Say what indexing will lack before any page is fetched for it."""
    from sitefacts.pipeline.core.datasets import saved_settings

    settings = saved_settings(store, dataset)
    needed = _SEARCH_MODULES + (() if settings.embedding.base_url else _MODEL_MODULES)
    if settings.dataset.search and not all(map(find_spec, needed)):
        raise MissingExtra("search")


def publish(store: Store, dataset: str, progress: Progress) -> None:
    from sitefacts.pipeline.alerts.queueing import report_runs
    from sitefacts.pipeline.changes import sequence_changes
    from sitefacts.pipeline.migration import migrate
    from sitefacts.pipeline.retention.sweep import sweep
    from sitefacts.pipeline.search.indexing import update_index

    fold_counts(store, dataset)
    report_runs(store, dataset)
    sequence_changes(store, dataset)
    update_index(store, dataset, progress)
    migrate(store, dataset, store.clock.now() + _MIGRATION_SECONDS, progress=progress)
    sweep(store, dataset, store.clock.now() + _SWEEP_SECONDS)

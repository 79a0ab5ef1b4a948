"""Each run holds a file lock while it lives, so the next one can tell at once whose work is orphaned."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from sitefacts.pipeline.runs.recovery import take_back
from sitefacts.storage.folder import disk_errors
from sitefacts.storage.store import Store


@contextmanager
def owning(store: Store, folder: Path, dataset: str) -> Iterator[Store]:
    """The store under a new owner's name. The caller's workers must have stopped before this ends."""
    owner = secrets.token_hex(4)
    with disk_errors(folder):
        (folder / "owners").mkdir(exist_ok=True)
        lock = FileLock(folder / "owners" / f"{owner}.lock")
        lock.acquire()
        # The marker comes second, so that nobody finds it while the lock is still free.
        (folder / "owners" / f"{owner}.alive").write_text(dataset)
    try:
        yield replace(store, owner=owner)
    finally:
        lock.release()
        take_over_from_the_dead(store, folder)


def is_worked_on(folder: Path, dataset: str) -> bool:
    """Whether a living process is carrying out the dataset's runs."""
    for marker in (folder / "owners").glob("*.alive"):
        try:
            if marker.read_text() == dataset:
                with FileLock(marker.with_suffix(".lock"), timeout=0):
                    continue
        except Timeout:
            return True
        except OSError:  # its run has ended just now
            continue
    return False


def take_over_from_the_dead(store: Store, folder: Path) -> bool:
    """Whether there were any. Their sources get their attempts back: no page kills a whole run."""
    found = False
    with disk_errors(folder):
        for marker in (folder / "owners").glob("*.alive"):
            with suppress(Timeout), FileLock(marker.with_suffix(".lock"), timeout=0):
                take_back(store, (f"{marker.stem}.",))
                found = True
                for path in marker.parent.glob(f"{marker.stem}.*"):
                    with suppress(OSError):  # Windows keeps a file that is open
                        path.unlink()
    return found

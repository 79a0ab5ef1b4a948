"""Temporary files. When Lambda stops a function for time or memory, the next process finds /tmp as it was."""

import os
import shutil
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout


@cache
def claim_scratch() -> BaseFileLock:
    """Give this process a temporary folder of its own, and delete those of processes that have died."""
    root = Path(tempfile.gettempdir(), "sitefacts-scratch")
    for folder in root.glob("*/"):
        with suppress(Timeout), _lock(folder):
            shutil.rmtree(folder, ignore_errors=True)
    own = root / os.urandom(8).hex()
    root.mkdir(exist_ok=True)
    lock = _lock(own)
    lock.acquire()
    own.mkdir()
    tempfile.tempdir = str(own)
    return lock  # the cache keeps it, and so holds it


def _lock(folder: Path) -> BaseFileLock:
    return FileLock(folder.with_suffix(".lock"), timeout=0)

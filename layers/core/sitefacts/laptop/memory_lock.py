"""Worker processes take turns at huge pages, so that their memory does not add up."""

import ctypes
import sys
from pathlib import Path

from filelock import FileLock


class HugeTurn:
    def __init__(self, folder: Path) -> None:
        self._lock = FileLock(folder / "huge.lock")

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        # glibc keeps what is freed, so each process would stay as large as its largest page made it.
        if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
            trim(0)
        self._lock.release()

"""The watch over a worker process's parsing, by which a page that hangs or crashes it is found out."""

import faulthandler
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PARSE_SECONDS = 30

_MARK_BYTES = 64


class Watchdog:
    """Lets one thread parse at a time, and notes which, in case the parser takes the process down."""

    def __init__(self, path: Path) -> None:
        self._mark = path.open("wb", buffering=0)
        self._lock = threading.Lock()
        self._parsing_since: float | None = None
        threading.Thread(target=self._keep_alive, daemon=True).start()

    @contextmanager
    def parsing(self, token: str) -> Iterator[None]:
        with self._lock:
            self._note(token)
            self._parsing_since = time.monotonic()
            try:
                yield
            finally:
                self._parsing_since = None
                self._note("")

    def _keep_alive(self) -> None:
        """Put off the timer that ends the process. It needs no interpreter, so a hang in C cannot stop it."""
        with Path(os.devnull).open("w") as quiet:
            while True:
                since = self._parsing_since
                spent = 0 if since is None else time.monotonic() - since
                faulthandler.dump_traceback_later(max(PARSE_SECONDS - spent, 0.01), exit=True, file=quiet)
                time.sleep(1)

    def _note(self, token: str) -> None:
        self._mark.seek(0)
        self._mark.write(token.ljust(_MARK_BYTES).encode())
